package cpu

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// This file has the supersteps in which every open vertex pulls, range by range.

// Sharer hands the last ranges of a pull to helpers while the CPU works up from the first.
type Sharer interface {
	// Start sets the helpers to work. They write to out, by vertex, what step.Helper describes.
	Start(ctx context.Context, call *step.Call, in step.Inputs, out []byte) error
	// Claim reports whether range i is the CPU's, and keeps it for the CPU if so.
	Claim(i int) bool
	// Wait returns the ranges that the helpers have pulled, once they have.
	Wait() (first, end int, err error)
}

// sweep is the layouts of the current pull, and how its ranges are cut into pieces of work.
type sweep struct {
	// tiles is nil if the pull reads only rows, and rows is nil if it reads only tiles.
	rows  *graph.Rows
	tiles *graph.Tiles
	cuts  []uint32
	// split says that a range with many arcs is cut into several pieces.
	split  bool
	pieces []piece
	next   atomic.Int64
	sharer Sharer
}

// piece is the arcs [lo, hi) of a range, in its tiles if it has any and else in the rows.
type piece struct {
	index  int
	lo, hi uint64
	// shared is set if the range has other pieces, among which this is number part.
	shared *sharedRange
	part   int
}

// sharedRange holds the sums of each piece of a range. Whoever finishes last merges and applies.
type sharedRange struct {
	sums []array
	done atomic.Int32
}

func (s *sweep) tiled(index int) bool { return s.tiles != nil && s.tiles.Thin[index] == 0 }

func (s *sweep) tilesOf(index int) []graph.Tile {
	return s.tiles.Tiles[s.tiles.FirstTile[index]:s.tiles.FirstTile[index+1]]
}

// plan chooses the layouts for the current call, and cuts the pieces unless they are at hand.
func (p *Processor) plan(ctx context.Context) (err error) {
	var rows *graph.Rows
	var tiles *graph.Tiles
	if p.call.Program.Loops.Tile != nil {
		if tiles, err = p.layouts.tiles(ctx, p.call.Direction); err != nil {
			return err
		}
	}
	if tiles == nil || slices.Contains(tiles.Thin, 1) {
		if rows, err = p.layouts.rows(ctx, p.call.Direction.Reverse()); err != nil {
			return err
		}
		p.task.Rows, p.task.Heads = whole(rows), rows.Heads
	}
	s, split := &p.sweep, !p.call.Program.Traits.Has(abi.First)
	if s.rows == rows && s.tiles == tiles && s.split == split {
		return nil
	}
	s.rows, s.tiles, s.split = rows, tiles, split
	if tiles != nil {
		s.cuts = tiles.Cuts
	} else {
		s.cuts = rows.Cuts
	}
	s.cut(max(uint64(p.g.Arcs)/uint64(8*len(p.workers)), p.layouts.pageArcs()))
	return nil
}

// cut makes the pieces, of about size arcs at most if ranges may be split.
func (s *sweep) cut(size uint64) {
	s.pieces = s.pieces[:0]
	for index := range len(s.cuts) - 1 {
		var lo, hi uint64
		if !s.tiled(index) {
			lo, hi = s.rows.Offsets[s.cuts[index]], s.rows.Offsets[s.cuts[index+1]]
		} else if tiles := s.tilesOf(index); len(tiles) > 0 {
			lo, hi = tiles[0].Lo, tiles[len(tiles)-1].Hi
		}
		parts := (hi - lo) / size
		if parts < 2 || !s.split {
			s.pieces = append(s.pieces, piece{index: index, lo: lo, hi: hi})
			continue
		}
		shared := &sharedRange{sums: make([]array, parts)}
		for k := range parts {
			s.pieces = append(s.pieces, piece{index, lo + (hi-lo)*k/parts, lo + (hi-lo)*(k+1)/parts, shared, int(k)})
		}
	}
}

// overRanges runs own on the pieces that the CPU gets, in order, and then dealt on each range that
// helpers pulled into p.dealt. It returns the workers' summed Count.
func (p *Processor) overRanges(ctx context.Context, own func(*worker, *piece), dealt func(*worker)) (uint64, error) {
	if err := p.plan(ctx); err != nil {
		return 0, err
	}
	if err := p.startSharing(ctx); err != nil {
		return 0, err
	}
	s := &p.sweep
	s.next.Store(0)
	p.doPiece = own
	err := p.phase(ctx, len(s.pieces), func(w *worker, _ int) {
		s := &w.p.sweep
		piece := &s.pieces[s.next.Add(1)-1]
		if s.sharer == nil || s.sharer.Claim(piece.index) {
			w.Lo, w.Hi = s.cuts[piece.index], s.cuts[piece.index+1]
			w.p.doPiece(w, piece)
		}
	})
	count := p.count
	if s.sharer == nil {
		return count, err
	}
	first, end, helpersErr := s.sharer.Wait()
	if err != nil {
		return 0, err
	} else if helpersErr != nil {
		return 0, helpersErr
	}
	err = p.phase(ctx, end-first, func(w *worker, i int) {
		w.Lo, w.Hi = s.cuts[first+i], s.cuts[first+i+1]
		dealt(w)
		w.Arcs = 0
	})
	return count + p.count, err
}

func (p *Processor) startSharing(ctx context.Context) error {
	program := p.call.Program
	first := program.Traits.Has(abi.First)
	if p.sweep.sharer = p.Sharer; p.Sharer == nil || first && program.Traits.Has(abi.Gathers|abi.Improves) {
		p.sweep.sharer = nil
		return nil
	}
	in := step.Inputs{States: p.perVertex(p.states, p.setup.StateSize), Frontier: p.task.Frontier, Closed: p.task.Closed}
	size := 4
	if !first {
		in.Messages, size = p.perVertex(p.messages, program.MessageSize), program.SumSize
	}
	if err := p.grow(&p.dealt, p.g.Vertices*size); err != nil {
		return err
	}
	return p.Sharer.Start(ctx, p.call, in, p.perVertex(p.dealt, size))
}

// pullFirst is the bottom-up step of a search.
func (p *Processor) pullFirst(ctx context.Context) (step.Tally, error) {
	p.task.Frontier = p.frontier.asBits()
	count, err := p.overRanges(ctx, func(w *worker, piece *piece) {
		if piece.lo < piece.hi {
			w.p.call.Program.Loops.Pull(&w.Task)
		}
	}, func(w *worker) {
		// What a helper found stands in for the first neighbour, and there is no row behind it.
		w.Heads, w.Rows.Hi = mem.View[uint32](mem.Bytes(w.p.dealt)), 0
		w.p.call.Program.Loops.Pull(&w.Task)
	})
	return p.takeMarks(count), err
}

func (p *Processor) pull(ctx context.Context) (step.Tally, error) {
	if err := p.sendFrontier(ctx); err != nil {
		return step.Tally{}, err
	}
	_, err := p.overRanges(ctx, func(w *worker, piece *piece) {
		if piece.lo < piece.hi {
			w.listOpen()
			if w.combine(piece) {
				w.apply()
			}
		}
	}, func(w *worker) {
		w.listOpen()
		w.Sums, w.Base = w.p.dealt.start(), 0
		w.apply()
	})
	return p.takeFound(), err
}

// listOpen lists the vertices of [w.Lo, w.Hi) that are not settled.
func (w *worker) listOpen() {
	list := w.batch[:0]
	for base := w.Lo; base < w.Hi; base += 64 {
		open := ^uint64(0) >> (64 - min(64, w.Hi-base))
		if w.Closed != nil {
			open &^= w.Closed[base>>6]
		}
		for ; open != 0; open &= open - 1 {
			list = append(list, base+abi.Lowest(open))
		}
	}
	w.batch, w.List = list, list
}

// sweepAll runs a superstep of a program with All. If sent, p.ahead holds its messages.
func (p *Processor) sweepAll(ctx context.Context, sent bool) (tally step.Tally, err error) {
	program := p.call.Program
	size := p.g.Vertices * program.MessageSize
	if sent {
		p.messages, p.ahead = p.ahead, p.messages
	}
	if err := p.grow(&p.messages, size); err != nil {
		return tally, err
	}
	p.task.Messages = p.messages.start()
	if !sent {
		if err := p.overVertices(ctx, p.g.Linked, (*worker).send); err != nil {
			return tally, err
		}
	}
	// The driver may change parameters before the next sweep, but nothing else that Send reads.
	if !program.Traits.Has(abi.SendReadsParameters) {
		if err := p.grow(&p.ahead, size); err != nil {
			return tally, err
		}
		p.aheadFor = *p.call
	}
	tally.Active, err = p.overRanges(ctx, func(w *worker, piece *piece) {
		if w.combine(piece) {
			w.applyAndSend()
		}
	}, func(w *worker) {
		w.Sums, w.Base = w.p.dealt.start(), 0
		w.applyAndSend()
	})
	p.takeFound()
	return tally, err
}

// applyAndSend applies a range, which also sends for the next sweep if there is room ahead.
func (w *worker) applyAndSend() {
	w.Messages = w.p.ahead.start()
	w.apply()
	w.Messages = w.p.messages.start()
}

// combine pulls a piece, and reports whether w.Sums now holds the sums of its whole range.
func (w *worker) combine(piece *piece) bool {
	program, s := w.p.call.Program, &w.p.sweep
	w.Base = w.Lo
	words := int(w.Hi-w.Lo)*program.SumSize/8 + 1
	if shared := piece.shared; shared != nil {
		shared.sums[piece.part] = slices.Grow(shared.sums[piece.part][:0], words)
		w.Sums = shared.sums[piece.part].start()
		program.Loops.Identity(&w.Task)
	} else if w.Sums = w.sums.start(); w.sumsFor != program || w.sumsWidth < w.Hi-w.Lo {
		w.sums = slices.Grow(w.sums[:0], words)
		w.Sums, w.sumsFor, w.sumsWidth = w.sums.start(), program, w.Hi-w.Lo
		program.Loops.Identity(&w.Task)
	}
	if s.tiled(piece.index) {
		w.pullTiles(piece)
	} else {
		w.Rows = window(s.rows, piece.lo, piece.hi)
		program.Loops.Pull(&w.Task)
	}
	return piece.shared == nil || w.merge(piece.shared)
}

func (w *worker) pullTiles(piece *piece) {
	s := &w.p.sweep
	loop := tileLoop(w.p.call.Program)
	for _, tile := range s.tilesOf(piece.index) {
		if lo, hi := max(tile.Lo, piece.lo), min(tile.Hi, piece.hi); lo < hi {
			w.Tile, w.TileSource = s.tiles.Arcs[lo:hi], uint32(tile.Source)
			loop(&w.Task)
			w.Arcs += hi - lo
		}
	}
}

// merge counts a piece as done. If it was the last, it merges all into w.Sums and returns true.
func (w *worker) merge(shared *sharedRange) bool {
	if int(shared.done.Add(1)) < len(shared.sums) {
		return false
	}
	shared.done.Store(0)
	w.Sums = shared.sums[0].start()
	for _, other := range shared.sums[1:] {
		w.Other = other.start()
		w.p.call.Program.Loops.Merge(&w.Task)
	}
	return true
}
