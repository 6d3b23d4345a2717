package special

import (
	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// Cut builds the subgraph of the vertices within Hops of some sources, with the edges among them.
// The subgraph is the caller's, so it is for a single trial.
type Cut struct {
	// Sources are distinct.
	Sources   []abi.Index
	Hops      int
	Direction graph.Direction
	// Crossing takes the edges that lead away from those vertices instead, and their other ends.
	Crossing bool
}

// Trial implements [Kernel].
func (k *Cut) Trial(r *Run) *graph.Graph {
	outward, inward := k.Direction != graph.In, k.Direction != graph.Out
	var sides []*graph.Rows
	if k.Hops > 0 && (outward || !r.Graph.Directed) {
		sides = append(sides, r.rows(graph.Out))
	}
	if k.Hops > 0 && inward && r.Graph.Directed {
		sides = append(sides, r.rows(graph.In))
	}
	sources := make([]uint32, len(k.Sources))
	for i, index := range k.Sources {
		sources[i] = r.Order.Number[index]
	}
	var f flood
	f.setUp(r)
	if f.spread(r, sources, k.Hops, sides, nil); !r.ok() {
		return nil
	}
	inside := func(v uint32) bool { return f.colours[v] != 0 }
	keep := func(u, v uint32) bool { return inside(u) && inside(v) }
	if k.Crossing {
		keep = func(u, v uint32) bool {
			return inside(u) != inside(v) && (outward && inside(u) || inward && inside(v))
		}
	}
	cut, err := r.Graph.Select(r.ctx, keep, inside)
	if r.fail(err); err == nil && !r.ok() {
		cut.Release()
	}
	return cut
}
