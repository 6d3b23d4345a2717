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

	rows     *Rows
	order    *Order
	directed bool
}

const (
	listingArcs = 1 << 16
	// longRow is the length from which radix sorting beats comparing.
	longRow = 96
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
	return &Listing{Cuts: cuts, rows: rows, order: order, directed: g.Directed}, nil
}

// Span yields the edges whose source index is in [lo, hi).
func (l *Listing) Span(lo, hi uint32) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		var sorter rowSorter
		for source := lo; source < hi; source++ {
			v := l.order.Number[source]
			start := l.rows.Offsets[v]
			for _, arc := range sorter.byIndex(l.rows.row(v), l.order.Index, source*uint32(bit(!l.directed))) {
				if !yield(Edge{source, uint32(arc >> 32), l.rows.weight(start + uint64(uint32(arc)))}) {
					return
				}
			}
		}
	}
}

// rowSorter is room for putting a row in id order.
type rowSorter struct {
	arcs, spare []uint64
	counts      digitCounts
}

// byIndex returns index<<32 | position for the ends whose index is at least from, sorted.
func (s *rowSorter) byIndex(row, index []uint32, from uint32) []uint64 {
	s.arcs = slices.Grow(s.arcs[:0], len(row))
	arcs, n := s.arcs[:len(row)], 0
	for position, end := range row {
		arcs[n] = uint64(index[end])<<32 | uint64(position)
		n += bit(index[end] >= from)
	}
	if arcs = arcs[:n]; n < longRow {
		slices.Sort(arcs)
		return arcs
	}
	s.spare = slices.Grow(s.spare[:0], n)
	by := keyRange{32, bits.Len(uint(len(index)))}
	return radixSort(context.Background(), keyed[uint64, float32]{keys: arcs}, keyed[uint64, float32]{keys: s.spare[:n]}, by, &s.counts).keys
}
