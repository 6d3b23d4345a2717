package algo_test

import (
	"math"
	"slices"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/algo"
)

var programChecks = []check{
	{name: "bfs", run: checkBFS(1, tandem.Out, false)},
	{name: "bfs parents in", run: checkBFS(3, tandem.In, true)},
	{name: "bfs parents both", run: checkBFS(1, tandem.Both, true)},
	{name: "sssp", run: checkSSSP(1, tandem.Out, false)},
	{name: "sssp parents both", run: checkSSSP(3, tandem.Both, true)},
	{name: "pagerank", run: checkPageRank(0, algo.PageRankParams{}, 1e-9)},
	{name: "pagerank single both", run: checkPageRank(0, algo.PageRankParams{Precision: "single", Direction: tandem.Both}, 1e-5)},
	{name: "pagerank restart in", run: checkPageRank(2, algo.PageRankParams{Direction: tandem.In}, 1e-9)},
	{name: "pagerank weighted", run: checkPageRank(0, algo.PageRankParams{Weighted: true}, 1e-9)},
	{name: "pagerank weighted restart", run: checkPageRank(3, algo.PageRankParams{Weighted: true, Direction: tandem.In}, 1e-9)},
	{name: "wcc", run: func(t *testing.T, g subject, o tandem.Options) {
		wantEqual(t, must[tandem.Vertex](t)(algo.WCC(t.Context(), g.Graph, o)), serialWCC(g.Case))
	}},
	{name: "kcore", run: func(t *testing.T, g subject, o tandem.Options) {
		wantEqual(t, must[int](t)(algo.KCore(t.Context(), g.Graph, o)), serialKCore(g.Case))
	}},
	{name: "betweenness", run: func(t *testing.T, g subject, o tandem.Options) {
		from, ids := someSources(g, 2)
		got := must[float64](t)(algo.Betweenness(t.Context(), g.Graph, algo.BetweennessParams{Sources: ids}, o))
		wantClose(t, got, serialBetweenness(g.Case, from), 1e-9)
	}},
	{name: "eccentricity", run: checkEccentricity},
}

func checkBFS(count int, d tandem.Direction, parents bool) func(*testing.T, subject, tandem.Options) {
	return func(t *testing.T, g subject, o tandem.Options) {
		from, ids := someSources(g, count)
		hops := must[algo.Hop](t)(algo.BFS(t.Context(), g.Graph, algo.BFSParams{Sources: ids, Direction: d, Parents: parents}, o))
		rows := adjacency(g.Case, d)
		depths, _ := serialBFS(rows, from...)
		for v, hop := range hops {
			parent := int(hop.Parent)
			follows := depths[parent] == hop.Depth-1 && slices.ContainsFunc(rows[parent], func(a arc) bool { return a.to == v })
			switch {
			case hop.Depth != depths[v]:
				t.Fatalf("vertex %d has depth %d, want %d", v, hop.Depth, depths[v])
			case parents && (hop.Depth == 0 && parent != v || hop.Depth > 0 && !follows):
				t.Fatalf("vertex %d at depth %d cannot have the parent %d", v, hop.Depth, parent)
			}
		}
	}
}

func checkSSSP(count int, d tandem.Direction, parents bool) func(*testing.T, subject, tandem.Options) {
	return func(t *testing.T, g subject, o tandem.Options) {
		from, ids := someSources(g, count)
		routes := must[algo.Route](t)(algo.SSSP(t.Context(), g.Graph, algo.SSSPParams{Sources: ids, Direction: d, Parents: parents}, o))
		rows := adjacency(g.Case, d)
		distances := serialSSSP(rows, from...)
		for v, route := range routes {
			if route.Distance != distances[v] {
				t.Fatalf("vertex %d has distance %v, want %v", v, route.Distance, distances[v])
			}
			if !parents || math.IsInf(route.Distance, 1) {
				continue
			}
			at := v
			for steps := 0; int(routes[at].Parent) != at; steps++ {
				parent := int(routes[at].Parent)
				tight := func(a arc) bool { return a.to == at && distances[parent]+a.weight == distances[at] }
				if steps > len(routes) || !slices.ContainsFunc(rows[parent], tight) {
					t.Fatalf("the parents of vertex %d are no shortest path, at %d", v, at)
				}
				at = parent
			}
			if !slices.Contains(from, at) {
				t.Fatalf("the parents of vertex %d end at %d, which is no source", v, at)
			}
		}
	}
}

func checkPageRank(count int, p algo.PageRankParams, relative float64) func(*testing.T, subject, tandem.Options) {
	const rounds, damping = 6, 0.8
	return func(t *testing.T, g subject, o tandem.Options) {
		from, ids := someSources(g, count)
		p := p
		p.Sources, p.Iterations, p.Damping = ids, new(rounds), new(damping)
		got := must[float64](t)(algo.PageRank(t.Context(), g.Graph, p, o))
		wantClose(t, got, serialPageRank(adjacency(g.Case, p.Direction), from, p.Weighted, damping, rounds), relative)
	}
}

// exactEccentricities is by the name of the graph, since the serial twin is quadratic.
var exactEccentricities = map[string][]int{}

// checkEccentricity wants the exact values from the CPU, and from a device the CPU's bounds.
func checkEccentricity(t *testing.T, g subject, o tandem.Options) {
	bounds := func(samples int, o tandem.Options) []int {
		return must[int](t)(algo.Eccentricity(t.Context(), g.Graph, algo.EccentricityParams{Samples: samples}, o))
	}
	if exactEccentricities[g.Name] == nil {
		exactEccentricities[g.Name] = serialEccentricity(g.Case)
	}
	exact, sampled := exactEccentricities[g.Name], bounds(70, o)
	wantAll(t, sampled, exact, func(bound, exact int) bool { return bound <= exact && bound >= min(exact, 1) })
	wantEqual(t, sampled, bounds(70, tandem.Options{Threads: 1}))
	if len(o.On) == 0 && !testing.Short() {
		wantEqual(t, bounds(g.Vertices, o), exact)
	}
}
