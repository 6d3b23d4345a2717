package special

import "sync/atomic"

// forest holds disjoint sets as each vertex's parent, which is never above it. So a root is the
// lowest of its set. Workers use it at once: only a root's parent is swapped, and a vertex that has
// a parent keeps having one.
type forest []uint32

// find returns the root of v, and halves the path to it.
//
// Its loads and stores are plain, since an atomic store costs as much as all the rest. Go promises
// that a racing read of a word sees a value that was written, and any such value is an ancestor.
//
//go:norace
func (f forest) find(v uint32) uint32 {
	for {
		parent := f[v]
		above := f[parent]
		if above == parent {
			return parent
		}
		f[v], v = above, above
	}
}

// unite joins the sets of u and v, and returns what was then their root.
func (f forest) unite(u, v uint32) uint32 {
	for {
		u, v = f.find(u), f.find(v)
		low, high := min(u, v), max(u, v)
		if low == high || atomic.CompareAndSwapUint32(&f[high], high, low) {
			return low
		}
	}
}
