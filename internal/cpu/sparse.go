package cpu

import (
	"context"
	"slices"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// This file has the supersteps that work from lists, and so cost what their frontier costs.

// hubSlice is one page of a hub's row.
type hubSlice struct {
	vertex [1]uint32
	rows   abi.Rows
}

func (p *Processor) push(ctx context.Context) (step.Tally, error) {
	program := p.call.Program
	if !program.Traits.Has(abi.First) {
		if err := p.readySums(ctx); err != nil {
			return step.Tally{}, err
		}
	}
	err := p.alongFrontier(ctx, program.Loops.Push)
	if err == nil && !program.Traits.Has(abi.First) {
		err = p.overMarked(ctx, len(p.found) > serialVertices, (*worker).apply)
	}
	return p.takeFound(), err
}

func (p *Processor) notify(ctx context.Context) (step.Tally, error) {
	if err := p.alongFrontier(ctx, markNeighbours); err != nil {
		return step.Tally{}, err
	}
	parallel, err := p.readyPullOf(ctx, p.found)
	if err == nil {
		err = p.overMarked(ctx, parallel, (*worker).pullAndApply)
	}
	return p.takeFound(), err
}

// Retrace implements step.Processor.
func (p *Processor) Retrace(ctx context.Context, call *step.Call) (step.Tally, error) {
	top := len(p.savedAt) - 1
	receivers := p.saved[p.savedAt[top]:]
	p.saved, p.savedAt = p.saved[:p.savedAt[top]], p.savedAt[:top]
	err := p.begin(ctx, call)
	if call.Program.Traits.Has(abi.Settles) {
		p.settleFrontier()
	}
	if err == nil && p.frontier.count > 0 {
		var parallel bool
		if parallel, err = p.readyPullOf(ctx, receivers); err == nil {
			err = p.overList(ctx, receivers, parallel, (*worker).pullAndApply)
		}
	}
	p.found = append(p.found[:0], receivers...)
	return p.takeFound(), err
}

// alongFrontier runs a loop over the frontier's rows.
func (p *Processor) alongFrontier(ctx context.Context, loop func(*abi.Task)) error {
	rows, err := p.layouts.rows(ctx, p.call.Direction)
	if err != nil {
		return err
	}
	list := p.frontier.asList()
	p.task.Rows, p.loop = whole(rows), loop
	parallel := p.heavy(rows, list)
	if !parallel || p.maxDegree() <= p.layouts.pageArcs() {
		return p.overList(ctx, list, parallel, (*worker).along)
	}
	if err := p.overList(ctx, list, true, (*worker).alongAllButHubs); err != nil {
		return err
	}
	p.slices = p.slices[:0]
	for _, v := range p.hubs {
		for lo, end := rows.Offsets[v], rows.Offsets[v+1]; lo < end; lo += p.layouts.pageArcs() {
			p.slices = append(p.slices, hubSlice{[1]uint32{v}, window(rows, lo, min(end, lo+p.layouts.pageArcs()))})
		}
	}
	p.hubs, p.task.Shared = p.hubs[:0], len(p.workers) > 1
	return p.phase(ctx, len(p.slices), func(w *worker, i int) {
		slice := &w.p.slices[i]
		w.List, w.Rows = slice.vertex[:], slice.rows
		w.p.loop(&w.Task)
	})
}

func (w *worker) alongAllButHubs() {
	offsets, limit := w.Rows.Offsets, w.p.layouts.pageArcs()
	w.batch = w.batch[:0]
	for _, v := range w.List {
		if offsets[v+1]-offsets[v] > limit {
			w.hubs = append(w.hubs, v)
		} else {
			w.batch = append(w.batch, v)
		}
	}
	w.List = w.batch
	w.along()
}

func (w *worker) along() { w.overRows(w.p.loop) }

// shortRow is the mean length up to which rows share cache lines, and are not worth touching first.
const shortRow = 8

// overRows runs a loop on w.List in batches, and first touches the rows of each. Those loads do not
// depend on each other, so the processor waits for many at once.
func (w *worker) overRows(loop func(*abi.Task)) {
	const batch = 128
	list, rows := w.List, &w.Rows
	if len(rows.Ends) <= shortRow*w.p.g.Linked {
		loop(&w.Task)
		return
	}
	weights := mem.View[uint32](mem.Bytes(rows.Weights32))
	if !w.p.call.Program.Traits.Has(abi.Gathers) || len(weights) == 0 {
		weights = rows.Ends
	}
	for w.List = range slices.Chunk(list, batch) {
		w.touched += touch(rows.Offsets, rows.Ends, weights, w.List)
		loop(&w.Task)
	}
	w.List = list
}

func touch(offsets []uint64, ends, weights, list []uint32) (sum uint32) {
	last := uint64(len(ends) - 1)
	for _, v := range list {
		from, to := min(offsets[v], last), min(offsets[v+1], last)
		middle := (from + to) / 2
		sum += ends[from] + ends[middle] + ends[to] + weights[from] + weights[middle] + weights[to]
	}
	return sum
}

// maxDegree bounds the length of a row in any direction.
func (p *Processor) maxDegree() uint64 {
	if p.g.Directed {
		return uint64(p.g.MaxOutDegree) + uint64(p.g.MaxInDegree)
	}
	return uint64(p.g.MaxOutDegree)
}

// heavy reports whether the rows of list are worth several threads.
func (p *Processor) heavy(rows *graph.Rows, list []uint32) bool {
	limit := min(serialArcs, 4*p.layouts.pageArcs())
	return uint64(len(list)) > limit/4 || countArcs(rows.Offsets, list) > limit
}

// markNeighbours is the loop that notifies: it marks and finds the open neighbours of a list.
func markNeighbours(t *abi.Task) {
	for _, u := range t.List {
		from, to := t.Rows.Row(u)
		for _, v := range t.Rows.Ends[from:to] {
			if (t.Closed == nil || !abi.Has(t.Closed, v)) && !abi.HasShared(t.Next, v) && abi.Claim(t.Next, v) {
				t.Found = append(t.Found, v)
			}
		}
		t.Arcs += uint64(to - from)
	}
}

// overMarked runs do on lists of the vertices that are marked and in p.found, and empties both.
func (p *Processor) overMarked(ctx context.Context, parallel bool, do func(w *worker)) error {
	p.touched, p.found = p.found, p.touched[:0]
	if len(p.touched) <= len(p.marks) {
		clearAround(p.marks, p.touched)
		return p.overList(ctx, p.touched, parallel, do)
	}
	// With this many, the bitmap is no longer to read than the list, and is in order.
	p.doMarked = do
	return p.overVertices(ctx, p.g.Linked, func(w *worker) {
		marks := w.words(w.Next)
		w.batch = appendBits(w.batch[:0], marks, w.Lo)
		clear(marks)
		w.List = w.batch
		w.p.doMarked(w)
	})
}

// readySums points the task at a sum for every vertex, each the program's identity.
func (p *Processor) readySums(ctx context.Context) error {
	program := p.call.Program
	err := p.grow(&p.sums, p.g.Vertices*program.SumSize)
	p.task.Sums = p.sums.start()
	if err != nil || p.sumsFor == program {
		return err
	}
	// Programs that take turns, as a forward and a backward pass do, usually both add.
	same := p.sumsFor != nil && p.sumsFor.SumSize == program.SumSize &&
		(p.sumsFor.Traits & program.Traits).Has(abi.Adds)
	if p.sumsFor = program; same {
		return nil
	}
	return p.overVertices(ctx, p.g.Vertices, func(w *worker) { w.p.call.Program.Loops.Identity(&w.Task) })
}

// sendFrontier points the task at the frontier and its messages.
func (p *Processor) sendFrontier(ctx context.Context) error {
	if err := p.grow(&p.messages, p.g.Vertices*p.call.Program.MessageSize); err != nil {
		return err
	}
	p.task.Messages, p.task.Frontier = p.messages.start(), p.frontier.asBits()
	return p.overList(ctx, p.frontier.asList(), p.frontier.count > serialVertices, (*worker).send)
}

// readyPullOf readies the task for the receivers to pull, and says if that is worth several threads.
func (p *Processor) readyPullOf(ctx context.Context, receivers []uint32) (parallel bool, err error) {
	rows, err := p.layouts.rows(ctx, p.call.Direction.Reverse())
	if err != nil {
		return false, err
	}
	if err := p.readySums(ctx); err != nil {
		return false, err
	}
	p.task.Rows = whole(rows)
	return p.heavy(rows, receivers), p.sendFrontier(ctx)
}

func (w *worker) send()  { w.p.call.Program.Loops.Send(&w.Task) }
func (w *worker) apply() { w.p.call.Program.Loops.Apply(&w.Task) }

func (w *worker) pullAndApply() {
	w.overRows(w.p.call.Program.Loops.Pull)
	w.apply()
}
