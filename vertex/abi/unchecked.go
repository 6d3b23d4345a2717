package abi

import (
	"math/bits"
	"sync/atomic"
	"unsafe"
)

// Pointer lets generated code hold an array without importing unsafe.
type Pointer = unsafe.Pointer

// At returns element i of the array at p.
func At[T any](p Pointer, i uint32) *T {
	return (*T)(unsafe.Add(p, uintptr(i)*unsafe.Sizeof(*(*T)(nil))))
}

// Elem returns &s[i] without checking i.
func Elem[T any, I uint32 | int64](s []T, i I) *T {
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(s[0])))
}

// Has reports whether v is in a bitmap.
func Has(set []uint64, v uint32) bool { return *Elem(set, v>>6)>>(v&63)&1 != 0 }

// Bit returns 1 if v is in a bitmap, and else 0.
func Bit(set []uint64, v uint32) uint64 { return *Elem(set, v>>6) >> (v & 63) & 1 }

// HasShared is Has for a bitmap that other threads add to.
func HasShared(set []uint64, v uint32) bool {
	return atomic.LoadUint64(Elem(set, v>>6))>>(v&63)&1 != 0
}

// Add adds v to a bitmap.
func Add(set []uint64, v uint32) { *Elem(set, v>>6) |= 1 << (v & 63) }

// Claim adds v to a bitmap that other threads add to, and reports whether it was new.
func Claim(set []uint64, v uint32) bool {
	bit := uint64(1) << (v & 63)
	return atomic.OrUint64(Elem(set, v>>6), bit)&bit == 0
}

// Lowest returns the position of the lowest set bit of a word that is not 0.
func Lowest(word uint64) uint32 { return uint32(bits.TrailingZeros64(word)) & 63 }

// Population returns the number of set bits.
func Population(word uint64) uint64 { return uint64(bits.OnesCount64(word)) }

// Cast returns the bits of x as another type of the same size.
func Cast[To, From any](x From) To { return *(*To)(unsafe.Pointer(&x)) }

// Load32 reads a word that other threads swap.
func Load32(p *uint32) uint32 { return atomic.LoadUint32(p) }

// Load64 reads a word that other threads swap.
func Load64(p *uint64) uint64 { return atomic.LoadUint64(p) }

// Swap32 replaces a word if it still is old.
func Swap32(p *uint32, old, x uint32) bool { return atomic.CompareAndSwapUint32(p, old, x) }

// Swap64 replaces a word if it still is old.
func Swap64(p *uint64, old, x uint64) bool { return atomic.CompareAndSwapUint64(p, old, x) }
