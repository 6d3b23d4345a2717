package graph

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/internal/par"
)

// Rules say what becomes of loops and repeated edges.
type Rules struct {
	KeepLoops bool
	// Duplicates is "min", "max" or "sum" of the repeats' weights, and "" means min. On unweighted
	// input, sum makes the number of repeats the weight. A NaN survives any of them.
	Duplicates string
}

// Build turns a list of edges, which it frees, into a graph with its Out rows. The result depends
// on neither the order of the edges nor the number of threads. Build also takes over the charges
// for the list's IDs and Index, even if it fails.
//
// It counts degrees, numbers the vertices, deals the arcs into buckets of consecutive sources, and
// sorts each bucket within the processor's cache.
func Build(ctx context.Context, list *EdgeList, rules Rules, config Config) (*Graph, error) {
	g := &Graph{Config: config, Summary: Summary{
		Vertices:   list.IDs.Count,
		Directed:   list.Directed,
		Weighted:   list.Weighted || rules.Duplicates == "sum",
		KeepLoops:  rules.KeepLoops,
		Duplicates: rules.Duplicates,
	}}
	g.ids.value.Store(list.IDs)
	g.charge.Store(heldBytes(list.IDs.Ints) + heldBytes(list.IDs.Offsets) + heldBytes(list.IDs.Text))
	b := &builder{g: g, list: list, index: list.Index}
	rows, err := charged(g, func(l *ledger) (*Rows, error) { return b.build(ctx, l) })
	list.Free(config.Memory)
	mem.Drop(config.Memory, list.Index)
	if list.Index = nil; err != nil {
		g.Release()
		return nil, err
	}
	g.rows[Out].value.Store(rows)
	return g, nil
}

// BuildBytes returns about how much memory a list of edges and its Build need together.
func BuildBytes(vertices, edges int64, directed, weighted bool) int64 {
	listed, built := 8*edges, 4*edges
	if !directed {
		built *= 2
	}
	if weighted {
		listed, built = 2*listed, 2*built
	}
	return built + max(listed+16*vertices, 24*vertices)
}

// builder is the state of one Build.
type builder struct {
	g      *Graph
	list   *EdgeList
	merge  merge
	pieces []piece
	// index is that of the list, or nil once the pieces hold indexes.
	index []uint32
	// listed counts the edges that become arcs, repeats included.
	listed int64
	// inexact says that some listed weight does not fit a float32.
	inexact atomic.Bool
}

// piece is the part of a chunk that a thread takes at a time.
type piece struct {
	Chunk
	chunk int
}

const (
	pieceEdges = 1 << 16
	// Numbers are fetched aheadEdges before they are needed, in steps so short that the processor
	// can deal arcs while it waits for them.
	stepEdges  = 16
	aheadEdges = 64
)

func (b *builder) build(ctx context.Context, l *ledger) (*Rows, error) {
	g := b.g
	var known bool
	if b.merge, known = merges[g.Duplicates]; !known {
		return nil, fmt.Errorf("duplicates must be min, max or sum, not %q", g.Duplicates)
	}
	if g.Vertices > MaxVertices {
		return nil, fmt.Errorf("the graph has %d vertices, and the limit is %d", g.Vertices, MaxVertices)
	}
	if err := g.Config.Memory.Fits(BuildBytes(int64(g.Vertices), 0, false, false)); err != nil {
		return nil, err
	}
	b.divide()
	counts := g.Config.ledger()
	defer counts.clear()
	degrees, err := b.count(ctx, counts)
	if err != nil {
		return nil, err
	}
	order, err := g.number(ctx, l, degrees.all)
	if err != nil {
		return nil, err
	}
	g.order.value.Store(order)
	plan, err := g.planBuckets(ctx, g.Linked, func(v int) uint32 { return degrees.out[order.Index[v]] })
	if err != nil {
		return nil, err
	}
	counts.clear()
	numbers, err := b.numbersByKey(ctx, counts, order)
	if err != nil {
		return nil, err
	}
	build := buildRows[float32]
	if b.inexact.Load() || b.merge == mergeSum {
		build = buildRows[float64]
	}
	rows, err := build(ctx, l, b, plan, numbers)
	if counts.clear(); err != nil {
		return nil, err
	}
	return rows, g.summarize(ctx, l, rows, b.listed)
}

func (b *builder) divide() {
	for c, chunk := range b.list.Chunks {
		for lo, edges := 0, len(chunk.Ends)/2; lo < edges; lo += pieceEdges {
			hi := min(lo+pieceEdges, edges)
			p := piece{Chunk{Ends: chunk.Ends[2*lo : 2*hi]}, c}
			if b.list.Weighted {
				p.Weights = chunk.Weights[lo:hi]
			}
			b.pieces, b.listed = append(b.pieces, p), b.listed+int64(hi-lo)
		}
	}
}

// buildRows deals the pieces into buckets, freeing each chunk as it is used up, and sorts them.
func buildRows[W weight](ctx context.Context, l *ledger, b *builder, plan *bucketPlan, number []uint32) (*Rows, error) {
	g, chunks := b.g, b.list.Chunks
	left := make([]atomic.Int32, len(chunks))
	for _, p := range b.pieces {
		left[p.chunk].Add(1)
	}
	return sortArcs(ctx, g, l, plan, b.merge, len(b.pieces), func(s *stage[W], i int) {
		p := b.pieces[i]
		feedPiece(s, p.Chunk, number, g.Directed)
		if chunk := &chunks[p.chunk]; left[p.chunk].Add(-1) == 0 {
			mem.Free(g.Config.Memory, chunk.Ends)
			mem.Free(g.Config.Memory, chunk.Weights)
			*chunk = Chunk{}
		}
	})
}

func feedPiece[W weight](s *stage[W], p Chunk, number []uint32, directed bool) {
	for lo, edges := 0, len(p.Ends)/2; lo < edges; lo += stepEdges {
		hi := min(lo+stepEdges, edges)
		prefetchEach(number, p.Ends[2*min(lo+aheadEdges, edges):2*min(hi+aheadEdges, edges)])
		arcs, weights := s.batch(hi - lo)
		renumber(arcs, p.Ends[2*lo:2*hi], number)
		for j := range weights {
			weights[j] = 1
			if p.Weights != nil {
				weights[j] = W(p.Weights[lo+j])
			}
		}
		s.add(arcs, weights)
		if !directed {
			s.add(reverse(arcs, weights))
		}
	}
}

// renumber turns pairs of keys into arcs.
func renumber(arcs []uint64, ends, number []uint32) {
	for i, pair := range mem.View[[2]uint32](mem.Bytes(ends))[:len(arcs)] {
		arcs[i] = uint64(number[pair[0]])<<32 | uint64(number[pair[1]])
	}
}

// reverse turns arcs round in place, and leaves out the loops.
func reverse[W weight](arcs []uint64, weights []W) ([]uint64, []W) {
	n := 0
	for i, arc := range arcs {
		turned := arc<<32 | arc>>32
		if turned == arc {
			continue
		}
		arcs[n] = turned
		if weights != nil {
			weights[n] = weights[i]
		}
		n++
	}
	return arcs[:n], weights[:min(n, len(weights))]
}

// workers returns how many threads par.For uses for n tasks, and at least one.
func (c Config) workers(n int) int { return max(1, min(par.Threads(c.Threads), n)) }
