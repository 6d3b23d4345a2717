package special

import (
	"slices"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/graph"
)

// A triangle w < u < v is found from its middle vertex u: the lower neighbours of u are marked, and
// the row of each higher neighbour v is read until it reaches u. Hubs have the lowest numbers, so
// that part of a row is short.

const (
	// triangleSpan is small because a few vertices hold most of the work.
	triangleSpan = 32
	// fetchAhead is the number of rows whose cache misses overlap.
	fetchAhead = 32
	// searchFactor is how many steps along a row cost as much as one binary search in it.
	searchFactor = 32
)

// TriangleTotal counts the triangles of a graph.
type TriangleTotal struct {
	markers []*marker
	corners Corners
}

type marker struct {
	marked []uint8
	// fetched keeps the loads of fetch from being optimised away.
	fetched uint32
}

// Trial implements [Kernel].
func (k *TriangleTotal) Trial(r *Run) int64 {
	if !r.Placement.CPU {
		return k.corners.Trial(r).Triangles
	}
	rows, n := r.rows(graph.Simple), r.Graph.Linked
	needEach(r, &k.markers, n, func(m *marker) { need(r, &m.marked, n) })
	var total atomic.Int64
	r.sweep(n, triangleSpan, func(worker int, lo, hi uint32) (arcs int) {
		m, found := k.markers[worker], 0
		for u := lo; u < hi; u++ {
			lower, higher := split(rows, u)
			if len(lower) == 0 || len(higher) == 0 {
				continue
			}
			arcs += len(higher)
			for _, w := range lower {
				m.marked[w] = 1
			}
			for ; len(higher) > 0 && r.ok(); higher = higher[min(fetchAhead, len(higher)):] {
				found += m.count(rows, lower, higher[:min(fetchAhead, len(higher))])
			}
			for _, w := range lower {
				m.marked[w] = 0
			}
		}
		total.Add(int64(found))
		return arcs
	})
	return total.Load()
}

// count returns the number of arcs from higher to lower, which is marked.
func (m *marker) count(rows *graph.Rows, lower, higher []uint32) (found int) {
	m.fetched = fetch(rows, higher)
	for _, v := range higher {
		ends := row(rows, v)
		if !worthSearching(ends, lower) {
			found += countMarked(ends, m.marked[:lower[len(lower)-1]+1])
			continue
		}
		for _, w := range lower {
			_, in := slices.BinarySearch(ends, w)
			found += bit(in)
		}
	}
	return found
}

//go:noinline
func countMarked(ends []uint32, marked []uint8) (found int) {
	for _, w := range ends {
		if int(w) >= len(marked) {
			break
		}
		found += int(marked[w])
	}
	return found
}

// split returns the neighbours of u that are below it, and those above.
func split(rows *graph.Rows, u uint32) (lower, higher []uint32) {
	ends := row(rows, u)
	at, _ := slices.BinarySearch(ends, u)
	return ends[:at], ends[at:]
}

// fetch brings the start of some rows, none of them empty, into the cache.
func fetch(rows *graph.Rows, vertices []uint32) (sum uint32) {
	for _, v := range vertices {
		sum += rows.Ends[rows.Offsets[v]]
	}
	return sum
}

// worthSearching reports whether looking up each of lower in a row beats reading the row. That keeps
// a hub from costing the square of its degree where vertices are not numbered by degree.
func worthSearching(ends, lower []uint32) bool {
	far := searchFactor * len(lower)
	return far < len(ends) && ends[far] < lower[len(lower)-1]
}
