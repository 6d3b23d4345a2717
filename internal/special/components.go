package special

import (
	"math"

	"github.com/tandemgraph/tandem/internal/graph"
)

const (
	// pollSize is the number of vertices that are asked which set is the largest.
	pollSize = 256
	// sampleStride is the distance between the vertices that link one more arc ahead of the rest.
	sampleStride = 8
)

// Components labels each linked vertex with the smallest index in its weak component.
//
// A few arcs are enough to join most of the largest component, whose other arcs are then never read:
// Sutton, Ben-Nun and Barak, "Optimizing Parallel Graph Connectivity Computation via Subgraph Sampling".
type Components struct {
	parents, labels []uint32
}

// Trial implements [Kernel].
func (k *Components) Trial(r *Run) []uint32 {
	n := r.Graph.Linked
	sides := []*graph.Rows{r.rows(graph.Out)}
	if r.Graph.Directed {
		sides = append(sides, r.rows(graph.In))
	}
	need(r, &k.parents, n)
	need(r, &k.labels, n)
	sets := forest(k.parents)
	r.sweep(n, wideSpan, func(_ int, lo, hi uint32) int {
		parents, out, in := sets[lo:hi], sides[0].Heads[lo:hi], sides[len(sides)-1].Heads[lo:hi]
		for i := range parents {
			parents[i] = min(lo+uint32(i), out[i], in[i])
		}
		return len(parents) * len(sides)
	})
	if n == 0 || !r.ok() {
		return nil
	}
	largest, votes := sets.largest()
	if votes < pollSize*7/8 {
		r.sweep(n, wideSpan, func(_ int, lo, hi uint32) (arcs int) {
			for v := lo; v < hi; v += sampleStride {
				if ends := row(sides[0], v); len(ends) > 1 {
					sets.unite(v, ends[1])
					arcs++
				}
			}
			return arcs
		})
		largest, _ = sets.largest()
	}
	r.sweep(n, wideSpan, func(_ int, lo, hi uint32) (arcs int) {
		skipped := sets.find(largest)
		for v := lo; v < hi; v++ {
			if root := sets.find(v); root != skipped {
				for _, side := range sides {
					ends := row(side, v)
					for _, u := range ends {
						if other := sets.find(u); other != root {
							root = sets.unite(root, other)
						}
					}
					arcs += len(ends)
				}
				skipped = sets.find(skipped)
			}
		}
		return arcs
	})
	k.label(r, sets)
	return k.labels
}

func (k *Components) label(r *Run, sets forest) {
	index, labels := r.Order.Index, k.labels
	if !r.Graph.ByDegree {
		r.spans(len(sets), wideSpan, func(_ int, lo, hi uint32) {
			for v := lo; v < hi; v++ {
				labels[v] = index[sets.find(v)]
			}
		})
		return
	}
	r.spans(len(sets), wideSpan, func(_ int, lo, hi uint32) {
		for v := lo; v < hi; v++ {
			labels[v] = math.MaxUint32
		}
	})
	r.spans(len(sets), wideSpan, func(_ int, lo, hi uint32) {
		for v := lo; v < hi; v++ {
			atomicMin(&labels[sets.find(v)], index[v])
		}
	})
	r.spans(len(sets), wideSpan, func(_ int, lo, hi uint32) {
		for v := lo; v < hi; v++ {
			if root := sets.find(v); root != v {
				labels[v] = labels[root]
			}
		}
	})
}

// largest returns the root that most of pollSize scattered vertices have, and how many do.
func (f forest) largest() (root uint32, most int) {
	votes := make(map[uint32]int, pollSize)
	for i := range uint32(pollSize) {
		const golden = 0x9e3779b9
		found := f.find(uint32(uint64(i*golden) * uint64(len(f)) >> 32))
		if votes[found]++; votes[found] > most {
			root, most = found, votes[found]
		}
	}
	return root, most
}
