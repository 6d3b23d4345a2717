package graph

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/par"
)

// summarize fills in what the Summary says of the Out rows, into which listed edges went.
func (g *Graph) summarize(ctx context.Context, l *ledger, rows *Rows, listed int64) error {
	if g.KeepLoops {
		var loops atomic.Int64
		err := rows.eachRow(ctx, g.Config.Threads, func(v uint32) {
			if _, found := slices.BinarySearch(rows.row(v), v); found {
				loops.Add(1)
			}
		})
		if err != nil {
			return err
		}
		g.LoopsKept = loops.Load()
	}
	g.Arcs = int64(len(rows.Ends))
	if g.Edges = g.Arcs; !g.Directed {
		g.Edges = (g.Arcs + g.LoopsKept) / 2
	}
	g.DuplicatesMerged = listed - g.Edges
	if err := g.summarizeDegrees(ctx, l, rows); err != nil || !g.Weighted {
		return err
	}
	if err := g.summarizeWeights(ctx, rows); err != nil {
		return err
	}
	return narrowWeights(ctx, g.Config.Threads, l, rows)
}

func (g *Graph) summarizeDegrees(ctx context.Context, l *ledger, rows *Rows) error {
	scratch := g.Config.ledger()
	defer scratch.clear()
	ins, degrees := rows.Degrees, rows.Degrees
	if g.Directed {
		counted, err := g.countInDegrees(ctx, l, rows)
		if err != nil {
			return err
		}
		g.inDegrees.value.Store(counted)
		if ins, degrees = *counted, borrow[uint32](scratch, g.Vertices); scratch.err != nil {
			return scratch.err
		}
		if err := addCounts(ctx, g.Config.Threads, degrees, 2*g.Arcs, rows.Degrees, ins); err != nil {
			return err
		}
	}
	c, err := takeCensus(ctx, g.Config.Threads, degrees)
	if err != nil || g.Linked == 0 {
		return err
	}
	g.MaxOutDegree, g.MaxInDegree = slices.Max(rows.Degrees[:g.Linked]), slices.Max(ins[:g.Linked])
	g.HubShare = c.top(spans(g.Vertices, 100)) / c.top(g.Vertices)
	return nil
}

// weightTally describes some weights.
type weightTally struct {
	// sum is scaled by weightScale, so that it cannot overflow.
	least, most, sum float64
	finite           int64
	nan, minus, plus bool
}

const weightScale = 1.0 / (1 << 48)

func (t *weightTally) add(w float64) {
	if w-w != 0 {
		t.nan, t.minus, t.plus = t.nan || w != w, t.minus || w < 0, t.plus || w > 0
		return
	}
	if w < t.least {
		t.least = w
	}
	if w > t.most {
		t.most = w
	}
	t.sum += float64(w * weightScale)
	t.finite++
}

// summarizeWeights takes each edge once, in fixed spans, so that the mean is rounded the same way
// on any number of threads.
func (g *Graph) summarizeWeights(ctx context.Context, rows *Rows) error {
	const width = 1024
	all := weightTally{least: math.Inf(1), most: math.Inf(-1)}
	tallies := make([]weightTally, spans(g.Linked, width))
	err := par.Spans(ctx, g.Config.Threads, g.Linked, width, func(lo, hi int) {
		tally := all
		for v := uint32(lo); v < uint32(hi); v++ {
			for i, end := range rows.row(v) {
				if end > v && !g.Directed {
					break
				}
				tally.add(rows.weight(rows.Offsets[v] + uint64(i)))
			}
		}
		tallies[lo/width] = tally
	})
	for _, t := range tallies {
		all = weightTally{
			min(all.least, t.least), max(all.most, t.most), all.sum + t.sum, all.finite + t.finite,
			all.nan || t.nan, all.minus || t.minus, all.plus || t.plus,
		}
	}
	if all.finite > 0 {
		g.MinWeight, g.MaxWeight = all.least, all.most
		g.MeanWeight = min(max(all.sum/(float64(all.finite)*weightScale), all.least), all.most)
	}
	switch {
	case all.nan:
		g.NonFinite = "NaN"
	case all.minus:
		g.NonFinite = "-Inf"
	case all.plus:
		g.NonFinite = "+Inf"
	}
	return err
}

// narrowWeights turns Weights64 into Weights32 if that loses nothing.
func narrowWeights(ctx context.Context, threads int, l *ledger, rows *Rows) error {
	wide := rows.Weights64
	if wide == nil {
		return nil
	}
	var inexact atomic.Bool
	err := par.Spans(ctx, threads, len(wide), pieceEdges, func(lo, hi int) {
		if !inexact.Load() && !fitFloat32(wide[lo:hi]) {
			inexact.Store(true)
		}
	})
	if err != nil || inexact.Load() {
		return err
	}
	narrow := keep[float32](l, len(wide))
	if l.err != nil {
		return l.err
	}
	setWeights(rows, narrow)
	defer drop(l, wide)
	return par.Spans(ctx, threads, len(wide), pieceEdges, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			narrow[i] = float32(wide[i])
		}
	})
}
