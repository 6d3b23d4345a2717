package gonumgraph_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/multi"
	"gonum.org/v1/gonum/graph/network"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/algo"
	"github.com/tandemgraph/tandem/gonumgraph"
)

const size = 60

// idOf scatters the IDs, below 0 too.
func idOf(v int) int64 { return int64(v*v - 100) }

type weightedBuilder interface {
	graph.Weighted
	graph.WeightedBuilder
}

// random returns a skewed graph whose weights add up exactly.
func random(seed uint64, directed bool) weightedBuilder {
	var g weightedBuilder = simple.NewWeightedUndirectedGraph(0, math.Inf(1))
	if directed {
		g = simple.NewWeightedDirectedGraph(0, math.Inf(1))
	}
	for v := range size {
		g.AddNode(simple.Node(idOf(v)))
	}
	r := rand.New(rand.NewPCG(seed, 0))
	for range 2 * size {
		if u, v := r.IntN(size), size-1-r.IntN(1+r.IntN(size)); u != v {
			weight := float64(1+r.IntN(4)) * (1 + float64(seed%2)*0x1p-30)
			g.SetWeightedEdge(g.NewWeightedEdge(g.Node(idOf(u)), g.Node(idOf(v)), weight))
		}
	}
	return g
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eachGraph(t *testing.T, test func(t *testing.T, theirs graph.Weighted, ours *tandem.Graph)) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			theirs := random(seed, seed < 4)
			ours := must(gonumgraph.Import(t.Context(), theirs))
			defer ours.Close()
			if info := ours.Info(); info.Directed != (seed < 4) || !info.Weighted || info.Vertices != size || info.DuplicatesMerged != 0 {
				t.Fatalf("imported as %+v", info)
			}
			test(t, theirs, ours)
		})
	}
}

func ids(nodes []graph.Node) (sorted []int64) {
	for _, node := range nodes {
		sorted = append(sorted, node.ID())
	}
	slices.Sort(sorted)
	return sorted
}

func viewOf(ctx context.Context, g *tandem.Graph) graph.Weighted {
	if g.Info().Directed {
		return must(gonumgraph.NewDirected(ctx, g))
	}
	return must(gonumgraph.NewUndirected(ctx, g))
}

// answers lists what a graph says of two IDs.
func answers(g graph.Weighted, u, v int64) string {
	weight, ok := g.Weight(u, v)
	all := []any{
		g.Node(u), g.From(u).Len(), ids(graph.NodesOf(g.From(u))),
		g.HasEdgeBetween(u, v), g.Edge(u, v), g.WeightedEdge(u, v), weight, ok,
	}
	if d, ok := g.(graph.Directed); ok {
		all = append(all, d.HasEdgeFromTo(u, v), ids(graph.NodesOf(d.To(u))))
	}
	if d, ok := g.(graph.WeightedUndirected); ok {
		all = append(all, d.WeightedEdgeBetween(u, v), g.(graph.Undirected).EdgeBetween(u, v))
	}
	return fmt.Sprintln(all...)
}

func TestAViewOfAnImportAnswersAsTheOriginal(t *testing.T) {
	eachGraph(t, func(t *testing.T, theirs graph.Weighted, ours *tandem.Graph) {
		file := filepath.Join(t.TempDir(), "g.tdm")
		if err := ours.Save(t.Context(), file, tandem.Output{}); err != nil {
			t.Fatal(err)
		}
		stored := must(tandem.Open(t.Context(), file, tandem.Input{}))
		views := []graph.Weighted{viewOf(t.Context(), ours), viewOf(t.Context(), stored)}
		stored.Close()
		runtime.GC()
		known := ids(graph.NodesOf(theirs.Nodes()))
		asked := append(slices.Clone(known), -98, math.MinInt64, math.MaxInt64)
		for _, view := range views {
			if got := ids(graph.NodesOf(view.Nodes())); !slices.Equal(got, known) {
				t.Fatalf("got the nodes %v, want %v", got, known)
			}
			for _, u := range asked {
				for _, v := range asked {
					if got, want := answers(view, u, v), answers(theirs, u, v); got != want {
						t.Fatalf("of %d and %d: got %s, want %s", u, v, got, want)
					}
				}
			}
		}
	})
}

func TestAlgorithmsAgreeWithGonums(t *testing.T) {
	eachGraph(t, func(t *testing.T, theirs graph.Weighted, ours *tandem.Graph) {
		ctx, o, view := t.Context(), tandem.Options{}, viewOf(t.Context(), ours)
		near := func(what string, v int, got, want float64) {
			if got != want && !(math.Abs(got-want) <= 1e-7*max(1, want)) {
				t.Errorf("%s of %d is %v, and gonum's %v", what, idOf(v), got, want)
			}
		}
		source := simple.Node(idOf(size - 1))
		routes := must(algo.SSSP(ctx, ours, algo.SSSPParams{Sources: []string{fmt.Sprint(source)}}, o))
		plain := must(algo.Betweenness(ctx, ours, algo.BetweennessParams{}, o))
		weighted := must(algo.Betweenness(ctx, ours, algo.BetweennessParams{Weighted: true}, o))
		ranks := must(algo.PageRank(ctx, ours, algo.PageRankParams{Weighted: true, Tolerance: new(1e-12)}, o))
		labels := must(algo.SCC(ctx, ours, o))
		directed := must(gonumgraph.NewDirected(ctx, ours))
		theirRanks := network.PageRank(directed, 0.85, 1e-12)

		// Gonum counts a pair of an undirected graph from both ends.
		pairs := 2.0
		if ours.Info().Directed {
			pairs = 1
		}
		for _, g := range []graph.Weighted{theirs, view} {
			shortest := path.DijkstraFrom(source, g)
			between, betweenWeighted := network.Betweenness(g), network.BetweennessWeighted(g, path.DijkstraAllPaths(g))
			for v := range size {
				near("the distance", v, routes.At(tandem.Vertex(v)).Distance, shortest.WeightTo(idOf(v)))
				near("the betweenness", v, pairs*plain.At(tandem.Vertex(v)), between[idOf(v)])
				near("the weighted betweenness", v, pairs*weighted.At(tandem.Vertex(v)), betweenWeighted[idOf(v)])
				near("the rank", v, ranks.At(tandem.Vertex(v)), theirRanks[idOf(v)])
			}
		}
		for _, component := range topo.TarjanSCC(directed) {
			for _, node := range component {
				v, _ := directed.Vertex(node.ID())
				near("the component", int(v), float64(directed.NodeOf(labels.At(v)).ID()), float64(ids(component)[0]))
			}
		}
	})
}

func TestIDsThatAreNoInt64GiveVertices(t *testing.T) {
	for _, pair := range [][]string{{"ann", "bob"}, {"007", "8"}, {"5", "99999999999999999999"}} {
		g := must(tandem.FromSlices(t.Context(), pair[:1], pair[1:], nil, tandem.Build[string]{}))
		view := must(gonumgraph.NewDirected(t.Context(), g))
		if weight, ok := view.Weight(0, 1); weight != 1 || !ok || view.HasEdgeFromTo(1, 0) {
			t.Errorf("%v: the edge from 0 to 1 has %v, %v", pair, weight, ok)
		}
	}
}

func TestNodesCanBeReadAgain(t *testing.T) {
	g := must(tandem.FromSlices(t.Context(), []int{4}, []int{9}, nil, tandem.Build[int]{}))
	nodes := must(gonumgraph.NewDirected(t.Context(), g)).Nodes()
	for range 2 {
		var seen []any
		for more := true; more; more = nodes.Next() {
			seen = append(seen, nodes.Node(), nodes.Len())
		}
		if got := fmt.Sprint(seen, nodes.Node()); got != "[<nil> 2 4 1 9 0] <nil>" {
			t.Errorf("got %s", got)
		}
		nodes.Reset()
	}
}

func TestImportOfAMultigraph(t *testing.T) {
	theirs := multi.NewWeightedUndirectedGraph()
	for _, line := range [][3]int64{{1, 2, 3}, {2, 1, 4}, {2, 2, 5}} {
		theirs.SetWeightedLine(theirs.NewWeightedLine(multi.Node(line[0]), multi.Node(line[1]), float64(line[2])))
	}
	view := viewOf(t.Context(), must(gonumgraph.Import(t.Context(), theirs)))
	if sum, loop := view.WeightedEdge(2, 1).Weight(), view.WeightedEdge(2, 2).Weight(); sum != 7 || loop != 5 {
		t.Errorf("the edge weighs %v and the loop %v, want 7 and 5", sum, loop)
	}
}

func TestRefusals(t *testing.T) {
	g := must(gonumgraph.Import(t.Context(), random(0, true)))
	if _, err := gonumgraph.NewUndirected(t.Context(), g); !errors.Is(err, tandem.ErrUsage) {
		t.Errorf("an undirected view of a directed graph: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := gonumgraph.Import(ended, random(0, true)); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled import: %v", err)
	}
	g.Close()
	if _, err := gonumgraph.NewDirected(t.Context(), g); err == nil {
		t.Error("got a view of a closed graph")
	}
}
