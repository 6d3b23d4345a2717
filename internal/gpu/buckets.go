package gpu

import (
	"context"
	"fmt"

	"github.com/tandemgraph/tandem/internal/gpu/device"
	"github.com/tandemgraph/tandem/internal/step"
)

// buckets holds the waiting vertices. kernels/schedule.cl says how.
type buckets struct {
	pile  device.Buffer
	piled uint64 // entries in pile, of which some may have left
	waits set    // a byte for each vertex
	floor uint32 // the current bucket
}

func (p *processor) bindBuckets(l *launch) {
	b := &p.buckets
	if b.waits.buffer == nil {
		p.reserve(need{&b.pile, p.byVertex(4)}, need{&b.waits.buffer, p.byVertex(1)})
		p.clear(&b.waits)
	}
	l.pile, l.waits, l.floor = b.pile, b.waits.use(), b.floor
}

func (p *processor) Schedule(ctx context.Context, call *step.Call) (step.Tally, error) {
	if !hasPriority(call.Program) {
		return step.Tally{}, fmt.Errorf("%s has no Priority to schedule by", call.Program.Name)
	}
	m, l := p.start(ctx, call)
	l.task = taskFile
	m.run("tk_schedule", p.blocksForThreads(p.frontier.count), l.over(p.list, 0, p.frontier.count))
	p.swapLists()
	p.collect(m, call)
	return p.nextBucket(m, l, call), p.end()
}

// nextBucket follows a step that has filed its active vertices. If none of them is in the current
// bucket, it goes on to the next that has any, at the cost of a second trip to the device.
func (p *processor) nextBucket(m *module, l launch, call *step.Call) step.Tally {
	b := &p.buckets
	if p.frontier.count == 0 && b.piled > 0 {
		blocks := p.blocksForThreads(b.piled)
		l = l.over(b.pile, 0, b.piled)
		l.next, l.pile = p.list, p.spare
		b.pile, p.spare = p.spare, b.pile
		m.open(call.Params, 0)
		for _, l.task = range [...]uint32{taskProbe, taskSift} {
			m.run("tk_schedule", blocks, l)
		}
		if p.collect(m, call).Active > 0 {
			b.floor = max(b.floor, uint32(m.tallies[tallyLeast]))
		}
	}
	return step.Tally{Active: p.frontier.count, Bucket: b.floor}
}
