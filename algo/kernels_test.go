package algo_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/algo"
	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/graph/graphtest"
	"github.com/tandemgraph/tandem/internal/launch"
	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/internal/plan"
	"github.com/tandemgraph/tandem/internal/source"
)

var kernelChecks = []check{
	{name: "triangles", reach: plan.OneProcessor, run: checkTriangles},
	{name: "lcc", reach: plan.OneProcessor, run: func(t *testing.T, g subject, o tandem.Options) {
		wantClose(t, must[float64](t)(algo.LCC(t.Context(), g.Graph, o)), serialLCC(g.Case), 1e-15)
	}},
	{name: "scc", reach: plan.CPUOnly, run: func(t *testing.T, g subject, o tandem.Options) {
		wantEqual(t, must[tandem.Vertex](t)(algo.SCC(t.Context(), g.Graph, o)), serialSCC(g.Case))
	}},
	{name: "cdlp", reach: plan.CPUOnly, run: func(t *testing.T, g subject, o tandem.Options) {
		for rounds, given := range map[int]*int{0: new(0), 3: new(3), 10: nil} {
			got := must[tandem.Vertex](t)(algo.CDLP(t.Context(), g.Graph, algo.CDLPParams{Iterations: given}, o))
			wantEqual(t, got, serialCDLP(g.Case, rounds))
		}
	}},
	{name: "degree", reach: plan.CPUOnly, run: func(t *testing.T, g subject, o tandem.Options) {
		wantEqual(t, must[algo.Degrees](t)(algo.Degree(t.Context(), g.Graph, o)), serialDegrees(g.Case))
	}},
	{name: "betweenness many sources", reach: plan.CPUOnly, run: func(t *testing.T, g subject, o tandem.Options) {
		from, ids := someSources(g, 24)
		got := must[float64](t)(algo.Betweenness(t.Context(), g.Graph, algo.BetweennessParams{Sources: ids}, o))
		wantClose(t, got, serialBetweenness(g.Case, from), 1e-9)
	}},
	{name: "betweenness weighted", reach: plan.CPUOnly, run: checkWeightedBetweenness},
	{name: "subgraph", reach: plan.CPUOnly, run: checkSubgraph(algo.SubgraphParams{Hops: 2})},
	{name: "subgraph both", reach: plan.CPUOnly, run: checkSubgraph(algo.SubgraphParams{Hops: 3, Direction: tandem.Both})},
	{name: "subgraph crossing", reach: plan.CPUOnly, run: checkSubgraph(algo.SubgraphParams{Crossing: true})},
	{name: "subgraph crossing in", reach: plan.CPUOnly, run: checkSubgraph(algo.SubgraphParams{Hops: 1, Crossing: true, Direction: tandem.In})},
}

func checkTriangles(t *testing.T, g subject, o tandem.Options) {
	counts, total := serialTriangles(g.Case)
	result, err := algo.Triangles(t.Context(), g.Graph, o)
	wantEqual(t, must[int64](t)(result, err), counts)
	got, report, err := algo.TotalTriangles(t.Context(), g.Graph, o)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, []int64{got, int64(report.Figures["triangles"]), int64(result.Report.Figures["triangles"])}, []int64{total, total, total})
}

// checkWeightedBetweenness gives the library tenths, whose sums round, and the twin whole numbers.
func checkWeightedBetweenness(t *testing.T, g subject, o tandem.Options) {
	from, ids := someSources(g, 7)
	for _, unit := range []float64{1, 0.1} {
		whole, scaled := g.Case, g.Case
		whole.Edges, scaled.Edges, scaled.Weighted = nil, nil, true
		for _, e := range g.Case.Edges {
			e.Weight = 1 + math.Floor(e.Weight/2)
			whole.Edges = append(whole.Edges, e)
			e.Weight *= unit
			scaled.Edges = append(scaled.Edges, e)
		}
		p := algo.BetweennessParams{Sources: ids, Weighted: true}
		got := must[float64](t)(algo.Betweenness(t.Context(), openWithLoops(t, scaled, graphtest.Tiny).Graph, p, o))
		wantClose(t, got, serialWeightedBetweenness(whole, from), 1e-9)
	}
}

// checkSubgraph names the set by Among if there are no hops.
func checkSubgraph(p algo.SubgraphParams) func(*testing.T, subject, tandem.Options) {
	return func(t *testing.T, g subject, o tandem.Options) {
		from, ids := someSources(g, 3)
		if p.Sources = ids; p.Hops == 0 {
			p.Sources, p.Among = nil, ids
		}
		sub, err := algo.Subgraph(t.Context(), g.Graph, p, o)
		if err != nil {
			t.Fatal(err)
		}
		defer sub.Close()
		kept, edges := serialSubgraph(g.Case, from, p)
		if info := sub.Info(); info.Vertices != len(kept) || int(info.Edges) != len(edges) || info.Directed != g.Directed {
			t.Fatalf("got %+v, want %d vertices and %d edges", info, len(kept), len(edges))
		}
		order, _ := launch.Core(sub).Order(t.Context())
		rows, _ := launch.Core(sub).Rows(t.Context(), graph.Out)
		number := map[int]uint32{}
		for v, id := range kept {
			if number[id] = order.Number[v]; sub.ID(tandem.Vertex(v)) != fmt.Sprint(id) {
				t.Fatalf("vertex %d has the id %s, want %d", v, sub.ID(tandem.Vertex(v)), id)
			}
		}
		for _, e := range edges {
			if u := number[int(e.From)]; !slices.Contains(rows.Ends[rows.Offsets[u]:rows.Offsets[u+1]], number[int(e.To)]) {
				t.Fatalf("the edge %v is missing", e)
			}
		}
	}
}

func openWithLoops(t testing.TB, c graphtest.Case, config graph.Config) subject {
	core, err := graph.Build(t.Context(), c.List(t, config), graph.Rules{KeepLoops: true}, config)
	if err != nil {
		t.Fatal(err)
	}
	return subject{c, (*tandem.Graph)(source.Wrap(core, new(source.Graph)))}
}

// randomCase has loops and opposite edges, and is anything from a few short paths to nearly complete.
func randomCase(seed uint64) graphtest.Case {
	r := rand.New(rand.NewPCG(seed, 0))
	c := graphtest.Case{Name: fmt.Sprint("seed ", seed), Vertices: 1 + r.IntN(1<<(3+seed%6)), Directed: seed%5 < 3, Weighted: true}
	seen, reach := map[[2]int]bool{}, 1+r.IntN(c.Vertices)>>r.IntN(6)
	for range r.IntN(c.Vertices << r.IntN(6)) {
		u := r.IntN(c.Vertices)
		v := (u + c.Vertices + r.IntN(2*reach+1) - reach) % c.Vertices
		if !seen[[2]int{u, v}] && (c.Directed || !seen[[2]int{v, u}]) {
			seen[[2]int{u, v}] = true
			c.Edges = append(c.Edges, graphtest.Edge{From: uint32(u), To: uint32(v), Weight: float64(r.IntN(6))})
		}
	}
	return c
}

func TestKernelsOnRandomGraphsWithLoops(t *testing.T) {
	for seed := range uint64(90) {
		g, o := openWithLoops(t, randomCase(seed), graphtest.Tiny), tandem.Options{Threads: 1 + int(seed%4), Trials: int(seed % 3)}
		for _, c := range kernelChecks {
			t.Run(c.name+"/"+g.Name, func(t *testing.T) { c.run(t, g, o) })
		}
		wantEqual(t, must[tandem.Vertex](t)(algo.WCC(t.Context(), g.Graph, o)), serialWCC(g.Case))
	}
}

// linked returns the graph of the edges that draw gives.
func linked(t testing.TB, directed bool, draw func(link func(from, to int, weight float64))) subject {
	c := graphtest.Case{Directed: directed, Weighted: true}
	draw(func(from, to int, weight float64) {
		c.Vertices = max(c.Vertices, from+1, to+1)
		c.Edges = append(c.Edges, graphtest.Edge{From: uint32(from), To: uint32(to), Weight: weight})
	})
	return open(t, c, graph.Config{})
}

// A hub too small to make the numbering go by degree has its row searched, not read.
func TestTrianglesAroundALateHub(t *testing.T) {
	const n, hub = 3000, 2500
	g := linked(t, true, func(link func(int, int, float64)) {
		for v := range n {
			for step := 1; step <= 2 && v != hub; step++ {
				link(v, (v+step)%n, 1)
			}
			if v%20 < 2 && v < hub-2 {
				link(hub, v, 1)
			}
		}
	})
	if launch.Core(g.Graph).ByDegree {
		t.Fatal("the hub came first")
	}
	for _, c := range kernelChecks[:2] {
		c.run(t, g, tandem.Options{Threads: 3})
	}
}

// The graphs are larger than a worker's span, and deeper than a recursion would like.
func TestComponentsOfLongGraphs(t *testing.T) {
	const n = 120_000
	id := rand.New(rand.NewPCG(1, 1)).Perm(n)
	for _, size := range []int{1, 3, n / 3, n} {
		for _, chained := range []bool{false, true} {
			strong := make([]tandem.Vertex, n)
			g := linked(t, true, func(link func(int, int, float64)) {
				for first := 0; first < n; first += size {
					least := slices.Min(id[first : first+size])
					for i := range size {
						link(id[first+i], id[first+(i+1)%size], 1)
						strong[id[first+i]] = tandem.Vertex(least)
					}
					if chained && first > 0 {
						link(id[first-1], id[first], 1)
					}
				}
			})
			weak, o := strong, tandem.Options{Threads: 4, Trials: 2}
			if chained {
				weak = make([]tandem.Vertex, n)
			}
			wantEqual(t, must[tandem.Vertex](t)(algo.SCC(t.Context(), g.Graph, o)), strong)
			wantEqual(t, must[tandem.Vertex](t)(algo.WCC(t.Context(), g.Graph, o)), weak)
		}
	}
}

func TestKernelsAgreeOnALargeSkewedGraph(t *testing.T) {
	g, err := tandem.Open(t.Context(), "rmat:19,degree=1", tandem.Input{})
	if err != nil {
		t.Fatal(err)
	}
	defer g.Close()
	one, many := tandem.Options{Threads: 1, Traversal: "push"}, tandem.Options{Threads: 4}
	wantEqual(t, must[tandem.Vertex](t)(algo.WCC(t.Context(), g, many)), must[tandem.Vertex](t)(algo.WCC(t.Context(), g, one)))
	wantEqual(t, must[tandem.Vertex](t)(algo.SCC(t.Context(), g, many)), must[tandem.Vertex](t)(algo.SCC(t.Context(), g, one)))
}

func TestDegreesOfManyVertices(t *testing.T) {
	const n = 300_000
	g := linked(t, true, func(link func(int, int, float64)) {
		for v := 1; v < n; v++ {
			link(v, v-1, 1)
			link(0, v, 1)
		}
	})
	degrees, err := algo.Degree(t.Context(), g.Graph, tandem.Options{Threads: 3, Trials: 2})
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, algo.DegreeHistogram(degrees), []algo.DegreeCount{{1, 2, n - 1}, {2, n - 2, 0}, {n - 1, 0, 1}})
}

// diamonds has 2^count shortest paths from end to end.
func diamonds(t testing.TB, count int) subject {
	return linked(t, true, func(link func(int, int, float64)) {
		for v := 0; v < 3*count; v += 3 {
			for _, side := range []int{v + 1, v + 2} {
				link(v, side, 1)
				link(side, v+3, 1)
			}
		}
	})
}

func TestBetweennessOfManySourcesCountsPastFloat64(t *testing.T) {
	g, p := diamonds(t, 1100), algo.BetweennessParams{Sources: []string{"0", "1", "2", "3"}}
	got := must[float64](t)(algo.Betweenness(t.Context(), g.Graph, p, tandem.Options{Threads: 1}))
	wantClose(t, got, serialBetweenness(g.Case, []int{0, 1, 2, 3}), 1e-9)
}

func TestWeightedBetweennessOfOddWeights(t *testing.T) {
	path := func(weights ...float64) subject {
		return linked(t, false, func(link func(int, int, float64)) {
			for v, weight := range weights {
				link(v, v+1, weight)
			}
		})
	}
	p := algo.BetweennessParams{Weighted: true}
	for want, g := range map[string]subject{
		"one is 0":              path(1, 0),
		"one is -2":             path(1, -2),
		"NaN":                   path(1, math.NaN()),
		"the weight 1e-15 from": path(1, 1e-15, 1),
		"more than float64":     path(1e308, 1e308),
		"more than 2^900":       diamonds(t, 1100),
	} {
		if _, err := algo.Betweenness(t.Context(), g.Graph, p, tandem.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	got := must[float64](t)(algo.Betweenness(t.Context(), path(1, 1, math.Inf(1), 1).Graph, p, tandem.Options{}))
	wantEqual(t, got, []float64{0, 1, 0, 0, 0})
}

// kernelCalls runs each kernel on a weighted graph that has the id 0, and keeps no result.
var kernelCalls = map[string]func(context.Context, *tandem.Graph, tandem.Options) error{
	"triangles": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		_, _, err := algo.TotalTriangles(ctx, g, o)
		return err
	},
	"lcc": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.LCC(ctx, g, o))
	},
	"wcc": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.WCC(ctx, g, o))
	},
	"scc": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.SCC(ctx, g, o))
	},
	"degree": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.Degree(ctx, g, o))
	},
	"cdlp": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.CDLP(ctx, g, algo.CDLPParams{}, o))
	},
	"betweenness": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.Betweenness(ctx, g, algo.BetweennessParams{}, o))
	},
	"weighted betweenness": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		return failure(algo.Betweenness(ctx, g, algo.BetweennessParams{Weighted: true}, o))
	},
	"subgraph": func(ctx context.Context, g *tandem.Graph, o tandem.Options) error {
		sub, err := algo.Subgraph(ctx, g, algo.SubgraphParams{Sources: []string{"0"}, Hops: 2}, o)
		if err != nil {
			return err
		}
		return sub.Close()
	},
}

func TestKernelsStopAndKeepTheirBudget(t *testing.T) {
	const limit = 1 << 30
	account, o := mem.NewAccount("memory", limit), tandem.Options{Threads: 2, Trials: 2}
	g := open(t, diamonds(t, 40).Case, graph.Config{Memory: account})
	free := func() int64 {
		exceeded, _ := errors.AsType[*mem.ExceededError](account.Fits(limit))
		return 2*limit - exceeded.Need
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, call := range kernelCalls {
		if err := call(t.Context(), g.Graph, o); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if err := call(ended, g.Graph, o); !errors.Is(err, context.Canceled) {
			t.Errorf("%s, cancelled: %v", name, err)
		}
		before := free()
		for left := int64(0); left < 1<<14; left += 200 {
			if err := account.Reserve(before - left); err != nil {
				t.Fatalf("%s has kept a charge: %v", name, err)
			}
			err := call(t.Context(), g.Graph, o)
			if _, refused := errors.AsType[*mem.ExceededError](err); !refused && (err != nil || left == 0) {
				t.Errorf("%s with %d bytes: %v", name, left, err)
			}
			account.Release(before - left)
		}
		if after := free(); after != before {
			t.Errorf("%s left %d bytes charged", name, before-after)
		}
	}
}

func TestKernelsRefuseWrongUsage(t *testing.T) {
	g, zero := diamonds(t, 2).Graph, []string{"0"}
	subgraph := func(p algo.SubgraphParams) error { return failure(algo.Subgraph(t.Context(), g, p, tandem.Options{})) }
	refusals := map[string]error{
		"--iterations -1":    failure(algo.CDLP(t.Context(), g, algo.CDLPParams{Iterations: new(-1)}, tandem.Options{})),
		"needs --source":     subgraph(algo.SubgraphParams{Hops: 1}),
		"--hops -1":          subgraph(algo.SubgraphParams{Sources: zero, Hops: -1}),
		"--among names":      subgraph(algo.SubgraphParams{Sources: zero, Among: zero}),
		"and --hops":         subgraph(algo.SubgraphParams{Among: zero, Hops: 1}),
		`--direction "back"`: subgraph(algo.SubgraphParams{Sources: zero, Direction: "back"}),
	}
	for _, name := range []string{"scc", "cdlp", "degree", "subgraph", "weighted betweenness"} {
		refusals[name+" runs only on the CPU"] = kernelCalls[name](t.Context(), g, tandem.Options{On: []string{"opencl:0"}})
	}
	for want, err := range refusals {
		if !errors.Is(err, tandem.ErrUsage) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a usage error with %q", err, want)
		}
	}
}
