package graph

import (
	"context"
	"math/bits"
)

type key interface{ uint32 | uint64 }

// keyed is keys with a weight each, or with none.
type keyed[K key, W weight] struct {
	keys    []K
	weights []W
}

// digitBits keeps the counts of a pass, and the lines that it writes to, near the L1 cache.
const digitBits = 11

type digitCounts [2][1 << digitBits]uint32

// keyRange is the bits of a key to sort by.
type keyRange struct{ lowest, bits int }

// radixSort sorts data, which is shorter than 2^32, least digit first.
// It returns data or spare, whichever holds the result. If ctx ends, that is not sorted.
func radixSort[K key, W weight](ctx context.Context, data, spare keyed[K, W], by keyRange, counts *digitCounts) keyed[K, W] {
	// A short list is not worth many counts.
	passes := spans(by.bits, min(digitBits, max(6, bits.Len(uint(len(data.keys))))))
	width := spans(by.bits, passes)
	mask := uint32(1)<<width - 1
	now, next := &counts[0], &counts[1]
	clear(now[:mask+1])
	for _, key := range data.keys {
		now[uint32(uint64(key)>>(by.lowest&63))&mask%(1<<digitBits)]++
	}
	for pass := 0; pass < passes && ctx.Err() == nil; pass++ {
		var start uint32
		for digit, count := range now[:mask+1] {
			now[digit], start = start, start+count
		}
		clear(next[:mask+1])
		switch {
		case data.weights != nil:
			moveWeighted(spare, data, now, next, by.lowest+pass*width, width)
		case pass < passes-1:
			moveAndCount(spare.keys, data.keys, now, next, by.lowest+pass*width, width)
		default:
			move(spare.keys, data.keys, now, by.lowest+pass*width, width)
		}
		data, spare, now, next = spare, data, next, now
	}
	return data
}

// move places keys by one digit.
func move[K key](to, from []K, at *[1 << digitBits]uint32, shift, width int) {
	mask := (uint64(1)<<width - 1) % (1 << digitBits)
	for _, key := range from {
		slot := &at[uint64(key)>>(shift&63)&mask]
		i := *slot
		to[i], *slot = key, i+1
	}
}

// moveAndCount places keys by one digit and counts the next.
func moveAndCount[K key](to, from []K, at, next *[1 << digitBits]uint32, shift, width int) {
	mask := (uint64(1)<<width - 1) % (1 << digitBits)
	for _, key := range from {
		rest := uint64(key) >> (shift & 63)
		slot := &at[rest&mask]
		i := *slot
		to[i], *slot = key, i+1
		next[rest>>(width&63)&mask]++
	}
}

// moveWeighted is moveAndCount for keys with weights.
func moveWeighted[K key, W weight](to, from keyed[K, W], at, next *[1 << digitBits]uint32, shift, width int) {
	mask := (uint64(1)<<width - 1) % (1 << digitBits)
	keys, weights, old := to.keys, to.weights[:len(to.keys)], from.weights[:len(from.keys)]
	for j, key := range from.keys {
		rest := uint64(key) >> (shift & 63)
		slot := &at[rest&mask]
		i := *slot
		keys[i], weights[i], *slot = key, old[j], i+1
		next[rest>>(width&63)&mask]++
	}
}
