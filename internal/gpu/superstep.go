package gpu

import (
	"context"
	"errors"
	"fmt"
	"math/bits"

	"github.com/tandemgraph/tandem/internal/gpu/device"
	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/vertex/abi"
)

func (p *processor) Superstep(ctx context.Context, call *step.Call, how step.Traversal) (step.Tally, error) {
	program := call.Program
	first, push := program.Traits.Has(abi.First), how == step.Push && !program.Traits.Has(abi.All)
	if push && !pushes(program) {
		return step.Tally{}, fmt.Errorf("%s cannot be pushed: its messages are not of 4 or 8 bytes", program.Name)
	}
	m, l := p.start(ctx, call)
	if first || program.Traits.Has(abi.Settles) {
		l.closed = p.closed.use()
	}
	switch {
	case push:
		p.push(m, l, p.layout(call.Direction))
	case first:
		p.pullFirst(m, l, p.layout(call.Direction.Reverse()))
	default:
		p.pullSums(m, l, p.layout(call.Direction.Reverse()))
	}
	tally := p.collect(m, call)
	if !p.ok() {
		m.sumsStale, p.touched.empty = true, false
		return tally, p.end()
	}
	// A vertex from the buckets may have been put there by Schedule, and never applied.
	p.frontier.settled = first && !hasPriority(program)
	p.frontier.mapped = first && !push
	if hasPriority(program) {
		tally = p.nextBucket(m, l, call)
	}
	return tally, p.end()
}

// unsettled returns closed if the frontier has yet to be added to it.
func (p *processor) unsettled(closed device.Buffer) device.Buffer {
	if p.frontier.settled {
		return nil
	}
	return closed
}

// unmapped returns bits, emptied, if the frontier has yet to be put there.
func (p *processor) unmapped() device.Buffer {
	if p.frontier.mapped {
		return nil
	}
	p.clear(&p.bits)
	return p.bits.use()
}

// listShift returns the lanes for each of count listed rows, which have that many arcs: about one
// for two arcs, and a whole warp while threads are idle.
func (p *processor) listShift(count, arcs uint64) uint32 {
	if !p.info.GPU || count == 0 {
		return 0
	}
	lanes := max(arcs/count/2, uint64(p.info.Units)*unitThreads/count, 1)
	return min(uint32(bits.Len64(lanes)-1), warpShift)
}

func (p *processor) push(m *module, l launch, out *layout) {
	count, arcs := p.frontier.count, p.frontierArcs(out)
	out.bindArcs(&l, m.program)
	out.bindLate(&l)
	appliesLater := true
	switch traits := m.program.Traits; {
	case !traits.Has(abi.First):
		p.bindSums(&l, m)
	case traits.Has(abi.Improves):
		p.bindClaims(&l, m)
	default:
		appliesLater = false
	}
	p.mark(launch{closed: p.unsettled(l.closed)})

	l.shift = p.listShift(count, arcs)
	m.run("tk_push", p.blocksForThreads(count<<l.shift), l.over(p.list, 0, count))
	if arcs > out.longRow && out.lateSlices > 0 {
		// Enough blocks that what each appends should fit in its shared memory.
		blocks := max(min(uint64(out.lateBlocks()), arcs/out.longRow), min(out.lateSlices, arcs/maxSliceArcs))
		m.run("tk_push", int(blocks), l.overCounted(nil, countSlices))
	}
	if appliesLater {
		l.next = p.list
		m.run("tk_apply", p.blocksForThreads(min(arcs, uint64(p.setup.Graph.Linked))), l.overCounted(p.spare, countTouched))
	} else {
		p.swapLists()
	}
}

// bindSums gives a push the sums of its program, all at the identity.
func (p *processor) bindSums(l *launch, m *module) {
	p.reserve(need{&m.sums, p.byVertex(m.program.SumSize)})
	p.clear(&p.touched)
	l.sums, l.marks = m.sums, p.touched.buffer
	if m.sumsStale {
		linked := uint64(p.setup.Graph.Linked)
		fill := l.over(nil, 0, linked)
		fill.task = taskClear
		m.run("tk_apply", p.blocksForThreads(linked), fill)
		m.sumsStale = false
	}
}

// bindClaims gives a search with Improves room for the messages of the vertices that it claims.
func (p *processor) bindClaims(l *launch, m *module) {
	p.reserve(need{&p.messages, p.byVertex(m.program.MessageSize)})
	l.messages = p.messages
}

func (p *processor) pullFirst(m *module, l launch, in *layout) {
	in.bindSearch(&l, m.program)
	// Once the frontier is in bits, its list is free to take the vertices that are applied later.
	rest, appliesLater := p.spare, m.program.Traits.Has(abi.Improves) && in.lateSlices > 0
	if appliesLater {
		p.bindClaims(&l, m)
		rest = p.list
	}
	p.mark(launch{frontier: p.unmapped(), closed: p.unsettled(l.closed)})
	l.frontier, l.marks = p.bits.buffer, p.nextBits
	p.search(m, l, in, 0, uint64(p.setup.Graph.Linked), rest)
	if appliesLater {
		m.run("tk_apply", p.blocksForThreads(in.lateSlices), l.overCounted(rest, countTouched))
	}
	p.swapLists()
	// No arc leads to a vertex past Linked, so it does not matter what their bits hold.
	p.bits, p.nextBits = set{buffer: p.nextBits}, p.bits.buffer
}

// send stores the frontier's messages, and gives the launch its bitmap.
func (p *processor) send(m *module, l *launch) {
	send := l.over(p.list, 0, p.frontier.count)
	send.frontier, send.closed = p.unmapped(), p.unsettled(l.closed)
	m.run("tk_send", p.blocksForThreads(p.frontier.count), send)
	l.frontier = p.bits.buffer
}

func (p *processor) pullSums(m *module, l launch, in *layout) {
	t := in.bindPages(&l, m.program)
	p.bindScratch(&l, m, uint64(t.parts))
	end := t.starts[len(t.starts)-1]
	if m.program.Traits.Has(abi.All) {
		linked := uint64(p.setup.Graph.Linked)
		m.run("tk_send", p.blocksForThreads(linked), l.over(nil, 0, linked))
	} else {
		p.send(m, &l)
		end.slice = uint64(t.withArcs)
	}
	p.pullPages(m, l, tableStart{}, end)
	p.swapLists()
}

func (p *processor) Retrace(ctx context.Context, call *step.Call) (step.Tally, error) {
	if len(p.saved) == 0 {
		return step.Tally{}, errors.New("no frontier is saved")
	}
	top := p.stackTop()
	p.saved = p.saved[:len(p.saved)-1]
	first := p.stackTop()
	count := top - first

	m, l := p.start(ctx, call)
	in := p.layout(call.Direction.Reverse())
	in.bindArcs(&l, m.program)
	in.bindLate(&l)
	p.bindScratch(&l, m, in.lateSlices)
	if m.program.Traits.Has(abi.Settles) {
		l.closed = p.closed.use()
	}
	p.send(m, &l)

	l.closed, l.hubs, l.task = nil, in.hubsRoom, taskRetrace
	l.shift = p.listShift(count, count*(uint64(len(in.rows.Ends))/uint64(max(p.setup.Graph.Linked, 1))))
	p.pull(m, p.blocksForThreads(count<<l.shift), l.over(p.stack, first, count))
	p.pull(m, in.lateBlocks(), l.overCounted(nil, countSlices))
	m.run("tk_apply", p.blocksForThreads(min(in.lateHubs, count)), l.overCounted(nil, countHubs))

	// Emptying the bitmap by the list keeps a long way back from costing O(V) at each step.
	p.mark(launch{frontier: p.bits.buffer, job: job{task: taskUnmark}})
	p.bits.empty = p.ok()
	p.swapLists()
	return p.collect(m, call), p.end()
}
