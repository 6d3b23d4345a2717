package cpu

import (
	"context"
	"math"
	"math/bits"

	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/vertex/abi"
)

const (
	nearBits    = 10
	nearBuckets = 1 << nearBits
)

// buckets holds the waiting vertices by priority. A vertex is entered again whenever it is
// activated, and an entry counts only while the vertex's bit in waiting is set.
//
// Priorities that share all but their low bits with current have a list each. The others are in a
// radix heap, by the highest bit in which they differ, so an entry moves at most once per bit.
type buckets struct {
	waiting []uint64
	count   int
	current uint32
	// near is nil until the first entry. A far entry is priority<<32 | vertex.
	near  [][]uint32
	far   [32 - nearBits][]uint64
	spare [][]uint32
	keys  []uint32
}

func (b *buckets) empty() {
	if b.count > 0 {
		clear(b.waiting)
	}
	for i := range b.near {
		b.near[i] = b.near[i][:0]
	}
	for i := range b.far {
		b.far[i] = b.far[i][:0]
	}
	b.count, b.current = 0, 0
}

func (b *buckets) add(v, priority uint32) {
	b.count += int(1 - abi.Bit(b.waiting, v))
	abi.Add(b.waiting, v)
	b.enter(v, max(priority, b.current))
}

func (b *buckets) enter(v, priority uint32) {
	if level := bits.Len32((priority ^ b.current) >> nearBits); level > 0 {
		b.far[level-1] = append(b.far[level-1], uint64(priority)<<32|uint64(v))
		return
	}
	list := &b.near[priority%nearBuckets]
	if last := len(b.spare) - 1; *list == nil && last >= 0 {
		*list, b.spare = b.spare[last], b.spare[:last]
	}
	*list = append(*list, v)
}

// take appends to found the waiting vertices that have an entry in the lowest list with any, which
// becomes current, and stops their waiting. There must be a waiting vertex.
func (b *buckets) take(found []uint32) []uint32 {
	for {
		for i := b.current % nearBuckets; i < nearBuckets; i++ {
			list := b.near[i]
			if len(list) == 0 {
				continue
			}
			for _, v := range list {
				if abi.Has(b.waiting, v) {
					b.waiting[v>>6] &^= 1 << (v & 63)
					found = append(found, v)
				}
			}
			b.near[i], b.spare = nil, append(b.spare, list[:0])
			if len(found) > 0 {
				b.count -= len(found)
				b.current += i - b.current%nearBuckets
				return found
			}
		}
		b.advance()
	}
}

// advance moves current to the least far priority, and enters anew the entries of its level.
func (b *buckets) advance() {
	for level, entries := range b.far {
		least := uint64(math.MaxUint64)
		for _, entry := range entries {
			if abi.Has(b.waiting, uint32(entry)) {
				least = min(least, entry)
			}
		}
		if b.far[level] = entries[:0]; least == math.MaxUint64 {
			continue
		}
		b.current = uint32(least >> 32)
		for _, entry := range entries {
			if abi.Has(b.waiting, uint32(entry)) {
				b.enter(uint32(entry), uint32(entry>>32))
			}
		}
		return
	}
}

// Schedule implements step.Processor.
func (p *Processor) Schedule(ctx context.Context, call *step.Call) (step.Tally, error) {
	if err := p.begin(ctx, call); err != nil {
		return step.Tally{}, err
	}
	if p.buckets.near == nil {
		p.buckets.near = make([][]uint32, nearBuckets)
	}
	p.list = p.frontier.asList()
	err := p.phase(ctx, 1, func(w *worker, _ int) { w.schedule(w.p.list) })
	tally := p.takeFound()
	tally.Bucket = p.buckets.current
	return tally, err
}

func (w *worker) schedule(active []uint32) {
	b := &w.p.buckets
	for i, priority := range w.priorities(active) {
		b.add(active[i], priority)
	}
	for len(w.Found) == 0 && b.count > 0 {
		// A vertex whose priority has risen since this entry goes back to wait.
		w.batch = b.take(w.batch[:0])
		for i, priority := range w.priorities(w.batch) {
			if priority <= b.current {
				w.Found = append(w.Found, w.batch[i])
			} else {
				b.add(w.batch[i], priority)
			}
		}
	}
}

func (w *worker) priorities(list []uint32) []uint32 {
	b, found := &w.p.buckets, w.Found
	w.List, w.Found = list, b.keys[:0]
	w.p.call.Program.Loops.Priority(&w.Task)
	b.keys, w.Found = w.Found, found
	return b.keys
}
