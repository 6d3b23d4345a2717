package graph

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/internal/par"
)

// vertexSpan is how many vertices a thread takes at a time in a loop that does little for each.
const vertexSpan = 1 << 16

var (
	errUnknownKey = errors.New("an edge names a vertex that the graph does not have")
	errHugeDegree = errors.New("too many edges meet at one place: the limit is 4294967295 for a vertex")
)

// counters are an array of counts for each thread, so that counting needs no atomics.
type counters [][]uint32

// counters makes the arrays for counting so many items. It uses fewer threads where adding
// their arrays up would take longer than the counting.
func (c Config) counters(l *ledger, size int, items int64) counters {
	all := make(counters, c.workers(int(items/int64(max(size, pieceEdges)))))
	for i := range all {
		all[i] = borrow[uint32](l, size)
	}
	return all
}

// sum adds the counts into total. They must come to want, or else one has overflowed.
func (c counters) sum(ctx context.Context, threads int, total []uint32, want int64) error {
	var got atomic.Int64
	err := par.Spans(ctx, threads, len(total), vertexSpan, func(lo, hi int) {
		into, sum := total[lo:hi], int64(0)
		for _, counts := range c {
			for i, count := range counts[lo:hi] {
				into[i] += count
			}
		}
		for _, count := range into {
			sum += int64(count)
		}
		got.Add(sum)
	})
	if err == nil && got.Load() != want {
		return errHugeDegree
	}
	return err
}

// count cleans the pieces and returns, by index, the arcs that leave each vertex and its degree.
// Both include repeats.
func (b *builder) count(ctx context.Context, l *ledger) (sizes, degrees []uint32, err error) {
	g, scratch := b.g, b.g.Config.ledger()
	defer scratch.clear()
	var ends int64
	for _, p := range b.pieces {
		ends += int64(len(p.Ends))
	}
	outs := g.Config.counters(scratch, g.Vertices, ends/2)
	ins := outs
	if g.Directed {
		ins = g.Config.counters(scratch, g.Vertices, ends/2)
	}
	if scratch.err != nil {
		return nil, nil, scratch.err
	}
	var listed, loops atomic.Int64
	err = par.For(ctx, len(outs), len(b.pieces), func(worker, i int) error {
		p := &b.pieces[i]
		found, err := b.clean(p)
		if err != nil {
			return err
		}
		loops.Add(found)
		listed.Add(int64(len(p.Ends) / 2))
		countEnds(p.Ends, outs[worker], ins[worker], g.Directed)
		if !b.inexact.Load() && !fitFloat32(p.Weights) {
			b.inexact.Store(true)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	b.listed = listed.Load()
	ends = 2 * b.listed
	if !g.KeepLoops {
		g.LoopsDropped = loops.Load()
	} else if !g.Directed {
		ends -= loops.Load()
	}

	degrees = borrow[uint32](l, g.Vertices)
	sizes = degrees
	if g.Directed {
		sizes = borrow[uint32](l, g.Vertices)
	}
	if l.err != nil {
		return nil, nil, l.err
	}
	if g.Directed {
		if err := outs.sum(ctx, g.Config.Threads, sizes, b.listed); err != nil {
			return nil, nil, err
		}
		ins = append(ins, sizes)
	}
	return sizes, degrees, ins.sum(ctx, g.Config.Threads, degrees, ends)
}

// clean turns the keys of a piece into indexes, and removes the loops that are not kept and the
// second listings of mirrored edges. It returns the number of loops that it met.
func (b *builder) clean(p *piece) (loops int64, err error) {
	if index := b.list.Index; index != nil {
		for i, key := range p.Ends {
			if int(key) >= len(index) {
				return 0, errUnknownKey
			}
			p.Ends[i] = index[key]
		}
	}
	pairs, weights, n := mem.View[[2]uint32](mem.Bytes(p.Ends)), p.Weights, 0
	vertices, keepLoops, mirrored := uint32(b.g.Vertices), b.g.KeepLoops, b.list.Mirrored && !b.g.Directed
	for i, pair := range pairs {
		if pair[0] >= vertices || pair[1] >= vertices {
			return 0, errUnknownKey
		}
		if pair[0] == pair[1] {
			if loops++; !keepLoops {
				continue
			}
		}
		if mirrored && pair[0] > pair[1] {
			continue
		}
		if n < i {
			pairs[n] = pair
			if weights != nil {
				weights[n] = weights[i]
			}
		}
		n++
	}
	p.Ends, p.Weights = p.Ends[:2*n], weights[:min(n, len(weights))]
	return loops, nil
}

func countEnds(ends, outs, ins []uint32, directed bool) {
	for _, pair := range mem.View[[2]uint32](mem.Bytes(ends)) {
		outs[pair[0]]++
		if pair[0] != pair[1] || directed {
			ins[pair[1]]++
		}
	}
}

// fitFloat32 reports whether the weights lose nothing as float32.
func fitFloat32(weights []float64) bool {
	return !slices.ContainsFunc(weights, func(w float64) bool { return float64(float32(w)) != w && w == w })
}

// countInDegrees returns how often each vertex is an end in the rows.
func (g *Graph) countInDegrees(ctx context.Context, l *ledger, rows *Rows) (*[]uint32, error) {
	scratch, ends := g.Config.ledger(), rows.Ends
	defer scratch.clear()
	counts, degrees := g.Config.counters(scratch, g.Vertices, int64(len(ends))), keep[uint32](l, g.Vertices)
	if err := cmp.Or(scratch.err, l.err); err != nil {
		return nil, err
	}
	err := par.For(ctx, len(counts), spans(len(ends), pieceEdges), func(worker, i int) error {
		mine := counts[worker]
		for _, end := range ends[i*pieceEdges : min(len(ends), (i+1)*pieceEdges)] {
			mine[end]++
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &degrees, counts.sum(ctx, g.Config.Threads, degrees, int64(len(ends)))
}

// spans returns how many spans of a width cover n items.
func spans(n, width int) int { return (n + width - 1) / width }
