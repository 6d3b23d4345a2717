package graph

import (
	"context"
	"iter"
	"math/bits"
	"slices"
)

// Edge is an edge between two indexes. Its weight is 1 in an unweighted graph.
type Edge struct {
	Source, Target uint32
	Weight         float64
}

// Listing lists a graph's edges in id order of source and then target. An undirected edge comes
// once, from the end that is first in id order. It is safe for concurrent use.
type Listing struct {
	// Cuts divides the source indexes into spans [Cuts[i], Cuts[i+1]) that are about equally
	// much work to list: some tens of thousands of edges, unless one vertex has more.
	Cuts []uint32

	rows               *Rows
	order              *Order
	directed, weighted bool
}

const (
	listingArcs = 1 << 16
	// longRow is the length from which radix sorting beats comparing.
	longRow = 24
)

// Listing returns the listing of the graph's edges.
func (g *Graph) Listing(ctx context.Context) (*Listing, error) {
	rows, err := g.Rows(ctx, Out)
	if err != nil {
		return nil, err
	}
	order, err := g.Order(ctx)
	if err != nil {
		return nil, err
	}
	cuts, work := []uint32{0}, 0
	for i, v := range order.Number {
		if work += 1 + int(rows.Degrees[v]); work >= listingArcs || i == g.Vertices-1 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			cuts, work = append(cuts, uint32(i+1)), 0
		}
	}
	return &Listing{Cuts: cuts, rows: rows, order: order, directed: g.Directed, weighted: g.Weighted}, nil
}

// Span yields the edges whose source index is in [lo, hi).
func (l *Listing) Span(lo, hi uint32) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		var sorter rowSorter
		for source := lo; source < hi; source++ {
			row := sorter.sort(l, source)
			for i, target := range row.keys {
				edge := Edge{source, target, 1}
				if row.weights != nil {
					edge.Weight = row.weights[i]
				}
				if !yield(edge) {
					return
				}
			}
		}
	}
}

// rowSorter is room for putting a row in id order.
type rowSorter struct {
	targets []uint32
	weights []float64
	counts  digitCounts
}

// sort returns the targets of a source's edges as indexes, with their weights.
func (s *rowSorter) sort(l *Listing, source uint32) keyed[uint32, float64] {
	v, index := l.order.Number[source], l.order.Index
	ends, start := l.rows.row(v), l.rows.Offsets[v]
	s.targets = slices.Grow(s.targets[:0], 2*len(ends))[:2*len(ends)]
	if l.weighted {
		s.weights = slices.Grow(s.weights[:0], 2*len(ends))[:2*len(ends)]
	}
	prefetchEach(index, ends)
	n, least := 0, source*uint32(bit(!l.directed))
	for i, end := range ends {
		if s.targets[n] = index[end]; l.weighted {
			s.weights[n] = l.rows.weight(start + uint64(i))
		}
		n += bit(index[end] >= least)
	}
	row, spare := keyed[uint32, float64]{keys: s.targets[:n]}, keyed[uint32, float64]{keys: s.targets[n : 2*n]}
	if l.weighted {
		row.weights, spare.weights = s.weights[:n], s.weights[n:2*n]
	}
	switch {
	case slices.IsSorted(row.keys):
	case n < longRow && !l.weighted:
		slices.Sort(row.keys)
	default:
		row = radixSort(context.Background(), row, spare, bits.Len(uint(len(index)-1)), &s.counts)
	}
	return row
}
