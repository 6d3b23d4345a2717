package algo_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/internal/gpu/gputest"
	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/graph/graphtest"
	"github.com/tandemgraph/tandem/internal/plan"
	"github.com/tandemgraph/tandem/internal/source"
)

// TestMain asks PoCL for two devices.
func TestMain(m *testing.M) {
	if err := os.Setenv("POCL_DEVICES", "pthread pthread"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// subject is a graph as the library and as the serial twins see it. Id i is vertex i.
type subject struct {
	graphtest.Case
	*tandem.Graph
}

func open(t testing.TB, c graphtest.Case, config graph.Config) subject {
	return subject{c, (*tandem.Graph)(source.Wrap(c.Build(t, config), new(source.Graph)))}
}

// check runs one algorithm and compares it with its serial twin.
type check struct {
	name  string
	reach plan.Reach
	run   func(t *testing.T, g subject, o tandem.Options)
}

func allChecks() []check { return slices.Concat(programChecks, kernelChecks) }

type placement struct {
	name string
	// on names the processors, where "opencl" and "cuda" stand for the test devices.
	on      []string
	options tandem.Options
	// long is left out by -short.
	long bool
}

var placements = []placement{
	{name: "one thread", options: tandem.Options{Threads: 1}},
	{name: "five threads, twice", options: tandem.Options{Threads: 5, Trials: 2}},
	{name: "push", options: tandem.Options{Threads: 3, Traversal: "push"}},
	{name: "pull", options: tandem.Options{Threads: 3, Traversal: "pull"}},
	{name: "notify", options: tandem.Options{Threads: 3, Traversal: "notify"}},
	{name: "opencl", on: []string{"opencl"}, options: tandem.Options{Trials: 2}, long: true},
	{name: "opencl push", on: []string{"opencl"}, options: tandem.Options{Traversal: "push"}, long: true},
	{name: "opencl pull", on: []string{"opencl"}, options: tandem.Options{Traversal: "pull"}, long: true},
	{name: "cpu and opencl", on: []string{"cpu", "opencl"}, options: tandem.Options{Threads: 2, Split: "pages"}, long: true},
	{name: "cpu and opencl pull", on: []string{"cpu", "opencl"}, options: tandem.Options{Traversal: "pull"}, long: true},
	{name: "two opencl", on: []string{"opencl", "opencl:1"}, long: true},
	{name: "cuda", on: []string{"cuda"}, long: true},
	{name: "cpu and cuda", on: []string{"cpu", "cuda"}, long: true},
}

func (p placement) resolve(t *testing.T) tandem.Options {
	if p.long && testing.Short() {
		t.Skip("compiles kernels")
	}
	o := p.options
	for _, name := range p.on {
		switch name {
		case "opencl":
			name = gputest.OpenCL(t)
		case "cuda":
			name = gputest.StandIn(t)
		}
		o.On = append(o.On, name)
	}
	return o
}

func (p placement) within(reach plan.Reach) bool {
	return len(p.on) == 0 || reach == plan.Anywhere || reach == plan.OneProcessor && len(p.on) == 1
}

func TestEveryAlgorithmOnEveryPlacement(t *testing.T) {
	var graphs []subject
	for _, c := range graphtest.Cases() {
		if c.Vertices < 1000 || !testing.Short() {
			graphs = append(graphs, open(t, c, graphtest.Tiny))
		}
	}
	for _, p := range placements {
		t.Run(p.name, func(t *testing.T) {
			o := p.resolve(t)
			for _, c := range allChecks() {
				for _, g := range graphs {
					if p.within(c.reach) {
						t.Run(c.name+"/"+g.Name, func(t *testing.T) { c.run(t, g, o) })
					}
				}
			}
		})
	}
}

func must[T any](t testing.TB) func(*tandem.Result[T], error) []T {
	return func(result *tandem.Result[T], err error) []T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		var values []T
		for _, value := range result.All() {
			values = append(values, value)
		}
		return values
	}
}

func wantEqual[T comparable](t testing.TB, got, want []T) {
	t.Helper()
	wantAll(t, got, want, func(a, b T) bool { return a == b })
}

func wantClose(t testing.TB, got, want []float64, relative float64) {
	t.Helper()
	wantAll(t, got, want, func(a, b float64) bool { return a == b || math.Abs(a-b) <= relative*math.Abs(b) })
}

func wantAll[T any](t testing.TB, got, want []T, same func(a, b T) bool) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d values, want %d", len(got), len(want))
	}
	for v := range want {
		if !same(got[v], want[v]) {
			t.Fatalf("vertex %d is %v, want %v", v, got[v], want[v])
		}
	}
}

// someSources returns up to count vertices of g that are spread over its ids, and those ids.
func someSources(g subject, count int) (vertices []int, ids []string) {
	for i := range count {
		v := (g.Vertices/2 + i*37) % g.Vertices
		if i == 0 && len(g.Case.Edges) > 0 {
			v = int(g.Case.Edges[len(g.Case.Edges)/3].From)
		}
		if !slices.Contains(vertices, v) {
			vertices, ids = append(vertices, v), append(ids, fmt.Sprint(v))
		}
	}
	return vertices, ids
}
