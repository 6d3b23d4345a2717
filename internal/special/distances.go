package special

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/vertex/abi"
)

const (
	// MaxBuckets is the most buckets that the heaviest edge may span for Distances to be used.
	MaxBuckets = 1 << 12
	// relaxBatch is the number of vertices that a worker takes at once.
	relaxBatch = 64
	// fuseBelow is the size under which a worker empties its own part of the current bucket without
	// waiting for the others.
	fuseBelow = 512
)

// Distances finds the least summed weight from the sources to each vertex of a weighted graph, by
// Δ-stepping. Unlike the vertex program it lowers a distance in place, each worker has buckets of its
// own, and a small bucket is emptied without a barrier: Zhang and others, "Optimizing Ordered Graph
// Algorithms with GraphIt". Whole weights get 32-bit distances, which halves the cache misses.
type Distances struct {
	Sources   []abi.Index
	Direction graph.Direction
	// Width is that of a bucket. No weight is infinite, or above MaxBuckets times it.
	Width float64

	trial func(r *Run) func(v uint32) float64
}

// Trial implements [Kernel]. Its result gives the distance of a vertex, or +Inf.
func (k *Distances) Trial(r *Run) func(v uint32) float64 {
	if k.trial == nil {
		rows := r.rows(k.Direction)
		switch {
		case !r.ok():
			return nil
		case rows.Weights64 != nil:
			k.trial = (&stepping[float64, float64]{Distances: k, rows: rows, weights: rows.Weights64, none: math.Inf(1)}).trial
		case fitsWords(r, rows.Weights32):
			k.trial = (&stepping[uint32, float32]{Distances: k, rows: rows, weights: rows.Weights32, none: math.MaxUint32}).trial
		default:
			k.trial = (&stepping[float64, float32]{Distances: k, rows: rows, weights: rows.Weights32, none: math.Inf(1)}).trial
		}
	}
	return k.trial(r)
}

// fitsWords reports whether the weight of every path without a cycle, and one edge more, is a uint32.
func fitsWords(r *Run, weights []float32) bool {
	if r.Graph.MaxWeight*float64(r.Graph.Linked+1) >= math.MaxUint32 {
		return false
	}
	var fractional atomic.Bool
	r.fail(r.Prepare(func() error {
		return r.team.Spans(r.ctx, len(weights), 1<<16, func(_, lo, hi int) {
			if !fractional.Load() && slices.ContainsFunc(weights[lo:hi], func(w float32) bool { return w != float32(int64(w)) }) {
				fractional.Store(true)
			}
		})
	}))
	return !fractional.Load()
}

type length interface{ uint32 | float64 }

// stepping is Distances for one type of distance and of weight.
type stepping[D length, W float32 | float64] struct {
	*Distances
	rows    *graph.Rows
	weights []W
	none    D

	distances []D
	steppers  []*stepper[D]
	// bucket is the current one, whose entries are in frontier. Bucket b is kept at b&mask.
	bucket, mask int64
	frontier     []waiting[D]
}

// waiting is an entry of a bucket. It counts only while its vertex still has its distance.
type waiting[D length] struct {
	distance D
	vertex   uint32
}

type stepper[D length] struct {
	buckets [][]waiting[D]
	fused   []waiting[D]
	arcs    uint64
	touched uint32
	_       [128]byte
}

func (k *stepping[D, W]) trial(r *Run) func(uint32) float64 {
	need(r, &k.distances, r.Graph.Vertices)
	// Beyond the current bucket and the heaviest edge, there is room for rounding.
	for k.mask = 3; float64(k.mask) < r.Graph.MaxWeight/k.Width+3; {
		k.mask = 2*k.mask + 1
	}
	needEach(r, &k.steppers, r.Graph.Vertices, func(s *stepper[D]) { s.buckets = make([][]waiting[D], k.mask+1) })
	r.spans(r.Graph.Vertices, wideSpan, func(_ int, lo, hi uint32) {
		for v := lo; v < hi; v++ {
			k.distances[v] = k.none
		}
	})
	if !r.ok() {
		return nil
	}
	k.bucket, k.frontier = 0, k.frontier[:0]
	for _, index := range k.Sources {
		source := r.Order.Number[index]
		k.distances[source], k.frontier = 0, append(k.frontier, waiting[D]{vertex: source})
	}
	size := 0
	work := func(worker, i int) {
		k.work(r, k.steppers[worker], k.frontier[i*size:min(len(k.frontier), (i+1)*size)])
	}
	for ; len(k.frontier) > 0 && r.ok(); k.gather() {
		size = min(relaxBatch, len(k.frontier)/(2*len(k.steppers))+1)
		r.supersteps++
		r.fail(r.team.Each(r.ctx, (len(k.frontier)+size-1)/size, work))
	}
	for _, s := range k.steppers {
		r.arcs.Add(s.arcs)
		s.arcs = 0
	}
	distances, none := k.distances, k.none
	return func(v uint32) float64 {
		if distances[v] == none {
			return math.Inf(1)
		}
		return float64(distances[v])
	}
}

// gather moves the lowest bucket that has entries into the frontier.
func (k *stepping[D, W]) gather() {
	k.frontier = k.frontier[:0]
	for last := k.bucket + k.mask; k.bucket <= last; k.bucket++ {
		for _, s := range k.steppers {
			bucket := &s.buckets[k.bucket&k.mask]
			k.frontier, *bucket = append(k.frontier, *bucket...), (*bucket)[:0]
		}
		if len(k.frontier) > 0 {
			return
		}
	}
}

func (k *stepping[D, W]) work(r *Run, s *stepper[D], entries []waiting[D]) {
	k.relax(s, entries)
	for own := &s.buckets[k.bucket&k.mask]; len(*own) > 0 && len(*own) < fuseBelow && r.ok(); {
		s.fused, *own = *own, s.fused[:0]
		k.relax(s, s.fused)
	}
}

// relax overwrites entries. Its first two loops have the processor wait for many loads at once.
func (k *stepping[D, W]) relax(s *stepper[D], entries []waiting[D]) {
	distances, offsets, ends, weights := k.distances, k.rows.Offsets, k.rows.Ends, k.weights
	live := 0
	for _, e := range entries {
		entries[live] = e
		live += bit(load(&distances[e.vertex]) == e.distance)
	}
	for _, e := range entries[:live] {
		if lo, hi := offsets[e.vertex], offsets[e.vertex+1]; lo < hi {
			s.touched += ends[lo] + ends[hi-1] + uint32(weights[lo]+weights[hi-1])
		}
	}
	perBucket := 1 / k.Width
	for _, e := range entries[:live] {
		lo, hi := offsets[e.vertex], offsets[e.vertex+1]
		s.arcs += hi - lo
		row, weights := ends[lo:hi], weights[lo:hi]
		for i, v := range row {
			to := e.distance + D(weights[i])
			if to < load(&distances[v]) && lower(&distances[v], to) {
				bucket := &s.buckets[max(k.bucket, int64(float64(to)*perBucket))&k.mask]
				*bucket = append(*bucket, waiting[D]{to, v})
			}
		}
	}
}

// load reads a distance that other workers lower.
func load[D length](p *D) D {
	if unsafe.Sizeof(*p) == 4 {
		return D(atomic.LoadUint32((*uint32)(unsafe.Pointer(p))))
	}
	return D(math.Float64frombits(atomic.LoadUint64((*uint64)(unsafe.Pointer(p)))))
}

// lower makes a distance to, and returns true, unless it is no more than that already.
func lower[D length](p *D, to D) bool {
	for old := load(p); to < old; old = load(p) {
		if unsafe.Sizeof(to) == 4 {
			if atomic.CompareAndSwapUint32((*uint32)(unsafe.Pointer(p)), uint32(old), uint32(to)) {
				return true
			}
		} else if atomic.CompareAndSwapUint64((*uint64)(unsafe.Pointer(p)), math.Float64bits(float64(old)), math.Float64bits(float64(to))) {
			return true
		}
	}
	return false
}
