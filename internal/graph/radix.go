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

// digitCounts has room for the digits of three passes, which are counted together.
type digitCounts [3][1 << digitBits]uint32

// digit picks the bits of a key that scale moves under mask, at the top of a word. Multiplying is
// cheaper than shifting by a variable.
func digit[K key](key K, scale, mask uint64) uint64 {
	return uint64(key) * scale & mask >> (64 - digitBits)
}

// radixSort sorts data, which is shorter than 2^32, by keys of at most 48 bits. It returns data
// or spare, whichever holds the result. If ctx ends, that is not sorted.
func radixSort[K key, W weight](ctx context.Context, data, spare keyed[K, W], keyBits int, counts *digitCounts) keyed[K, W] {
	// A short list is not worth many counts.
	passes := spans(keyBits, min(digitBits, max(6, bits.Len(uint(len(data.keys))))))
	width := spans(keyBits, passes)
	mask := (uint64(1)<<width - 1) << (64 - digitBits)
	scale := func(pass int) uint64 { return 1 << (64 - digitBits) >> (pass * width) }
	for pass := 0; pass < passes && ctx.Err() == nil; pass++ {
		turn := pass % len(counts)
		if turn == 0 {
			for i := range counts {
				clear(counts[i][:1<<width])
			}
			countDigits(counts, data.keys, scale(pass), scale(pass+1), scale(pass+2), mask)
		}
		at, start := &counts[turn], uint32(0)
		for value, count := range at[:1<<width] {
			at[value], start = start, start+count
		}
		if data.weights == nil {
			move(spare.keys, data.keys, at, scale(pass), mask)
		} else {
			moveWeighted(spare, data, at, scale(pass), mask)
		}
		data, spare = spare, data
	}
	return data
}

// The loops are not inlined, so that their variables stay in registers.

//go:noinline
func countDigits[K key](counts *digitCounts, keys []K, first, second, third, mask uint64) {
	for _, key := range keys {
		counts[0][digit(key, first, mask)]++
		counts[1][digit(key, second, mask)]++
		counts[2][digit(key, third, mask)]++
	}
}

//go:noinline
func move[K key](to, from []K, at *[1 << digitBits]uint32, scale, mask uint64) {
	for _, key := range from {
		d := digit(key, scale, mask)
		i := at[d]
		to[i], at[d] = key, i+1
	}
}

//go:noinline
func moveWeighted[K key, W weight](to, from keyed[K, W], at *[1 << digitBits]uint32, scale, mask uint64) {
	keys, weights, old := to.keys, to.weights[:len(to.keys)], from.weights[:len(from.keys)]
	for j, key := range from.keys {
		d := digit(key, scale, mask)
		i := at[d]
		keys[i], weights[i], at[d] = key, old[j], i+1
	}
}
