// Package gonumgraph joins Tandem and the graph packages of gonum. [Import] copies a gonum graph, to
// run Tandem's algorithms on it. [NewDirected] and [NewUndirected] show a Tandem graph to gonum's
// algorithms, without a copy of its edges.
package gonumgraph

import (
	"context"

	"gonum.org/v1/gonum/graph"

	"github.com/tandemgraph/tandem"
)

// Import returns a copy of a gonum graph, with its loops. A node's ID, in decimal, is its id.
//
// The copy is undirected if g is a [graph.Undirected], and weighted if g is a [graph.Weighted]. The
// lines between two nodes of a multigraph become the one edge that it gives for them.
func Import(ctx context.Context, g graph.Graph) (*tandem.Graph, error) {
	weighted, isWeighted := g.(graph.Weighted)
	_, undirected := g.(graph.Undirected)
	b := tandem.Build[int64]{Undirected: undirected, Weighted: isWeighted, KeepLoops: true}
	for nodes := g.Nodes(); nodes.Next() && ctx.Err() == nil; {
		b.Vertices = append(b.Vertices, nodes.Node().ID())
	}
	return tandem.FromEdges(ctx, func(yield func(tandem.Edge[int64]) bool) {
		for _, u := range b.Vertices {
			for to := g.From(u); to.Next(); {
				e := tandem.Edge[int64]{Source: u, Target: to.Node().ID()}
				if undirected && e.Target < u {
					continue
				}
				if isWeighted {
					e.Weight = weighted.WeightedEdge(u, e.Target).Weight()
				}
				if !yield(e) {
					return
				}
			}
		}
	}, b)
}
