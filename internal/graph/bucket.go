package graph

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/par"
)

// weight is how a weight is stored. Code for unweighted arcs uses float32 and nil slices.
type weight interface{ float32 | float64 }

const (
	// bucketArcs is a size at which a bucket and its sorted copy fit in L2.
	bucketArcs = 1 << 16
	// manyBuckets is about as many as a thread can fill at once at full speed. A graph that
	// would need more gets larger buckets.
	manyBuckets = 1 << 11
	bucketWidth = 1 << 16
	// stageArcs is how many arcs a thread collects for a bucket before it stores them.
	stageArcs = 64
)

// bucket is the arcs that leave the vertices [first, end). An arc is stored as the key
// (source-first)<<endBits | target. Most buckets are so narrow that this takes 32 bits.
type bucket struct {
	first, end uint32
	// lo and size place the bucket among all arcs, and wideLo among those with longer keys.
	lo, size, wideLo int
	keyBits          int
	filled           atomic.Int64
}

func (b *bucket) wide() bool { return b.keyBits > 32 }

// bucketPlan divides the linked vertices into buckets.
type bucketPlan struct {
	buckets        []bucket
	byCell         []uint32
	endBits        int
	arcs, wideArcs int
}

// cell maps vertices to a small table, as a floating-point format would: the first vertices,
// which may be hubs, get a cell each, and later ones share ever wider cells. Buckets are made of
// whole cells.
func cell(v uint32) uint32 {
	scale := cellScale(v)
	return scale<<11 + v>>(scale&31)
}

// cellScale returns the logarithm of the width of a vertex's cell.
func cellScale(v uint32) uint32 { return min(uint32(bits.Len32(v>>11|1))-1, 16) }

// planBuckets plans for size(v) arcs to leave each of the linked vertices.
func planBuckets(ctx context.Context, threads, linked int, size func(v int) uint32) (*bucketPlan, error) {
	cells := int(cell(uint32(linked))) + 1
	sizes := make([]int, cells)
	err := par.Spans(ctx, threads, linked, bucketWidth, func(lo, hi int) {
		for v := lo; v < hi; {
			at, sum := cell(uint32(v)), 0
			for end := min(hi, v+1<<cellScale(uint32(v))); v < end; v++ {
				sum += int(size(v))
			}
			sizes[at] = sum
		}
	})
	if err != nil {
		return nil, err
	}
	total := 0
	for _, size := range sizes {
		if total += size; size > math.MaxUint32 {
			return nil, errHugeDegree
		}
	}
	plan := &bucketPlan{byCell: make([]uint32, cells), endBits: bits.Len(uint(max(linked-1, 1)))}
	target := max(bucketArcs, total/manyBuckets)
	for v := 0; v < linked; {
		first, size := v, 0
		for v < linked {
			at, end := cell(uint32(v)), min(linked, v+1<<cellScale(uint32(v)))
			if v > first && (size+sizes[at] > target || end-first > bucketWidth) {
				break
			}
			plan.byCell[at] = uint32(len(plan.buckets))
			v, size = end, size+sizes[at]
		}
		plan.buckets = append(plan.buckets, bucket{
			first: uint32(first), end: uint32(v), lo: plan.arcs, size: size, wideLo: plan.wideArcs,
			keyBits: plan.endBits + bits.Len(uint(v-first-1)),
		})
		plan.arcs += size
		if plan.buckets[len(plan.buckets)-1].wide() {
			plan.wideArcs += size
		}
	}
	return plan, nil
}

// bins holds the buckets' arcs between dealing and sorting, in the arrays that become the rows.
// Arcs come in through put alone.
type bins[W weight] struct {
	*bucketPlan
	keys    []uint32
	highs   []uint16 // what a key has beyond 32 bits
	weights []W
}

// put adds arcs, each source<<32 | target, to a bucket. It is safe for concurrent use.
func (s *bins[W]) put(b *bucket, arcs []uint64, weights []W) {
	at := int(b.filled.Add(int64(len(arcs)))) - len(arcs)
	keys, first, shift := s.keys[b.lo+at:][:len(arcs)], b.first, s.endBits&63
	if b.wide() {
		highs := s.highs[b.wideLo+at:][:len(arcs)]
		for i, arc := range arcs {
			key := (arc>>32-uint64(first))<<shift | arc&math.MaxUint32
			keys[i], highs[i] = uint32(key), uint16(key>>32)
		}
	} else {
		for i, arc := range arcs {
			keys[i] = uint32((arc>>32-uint64(first))<<shift | arc)
		}
	}
	if weights != nil {
		copy(s.weights[b.lo+at:], weights)
	}
}

// stage is one thread's way into the bins. It gathers arcs by bucket in cached memory, so that
// they go out in runs.
type stage[W weight] struct {
	bins    *bins[W]
	fill    []uint8
	arcs    [][stageArcs]uint64
	weights [][stageArcs]W

	batchArcs    [batchEdges]uint64
	batchWeights [batchEdges]W
}

// batch returns room in which to prepare n arcs for add, at most batchEdges.
func (s *stage[W]) batch(n int) ([]uint64, []W) {
	if s.weights == nil {
		return s.batchArcs[:n], nil
	}
	return s.batchArcs[:n], s.batchWeights[:n]
}

// add takes arcs, each source<<32 | target.
func (s *stage[W]) add(arcs []uint64, weights []W) {
	byCell, fill, staged := s.bins.byCell, s.fill, s.arcs[:len(s.fill)]
	for i, arc := range arcs {
		b := byCell[cell(uint32(arc>>32))]
		n := fill[b] % stageArcs
		staged[b][n], fill[b] = arc, n+1
		if weights != nil {
			s.weights[b][n] = weights[i]
		}
		if n == stageArcs-1 {
			s.flush(int(b))
		}
	}
}

func (s *stage[W]) flush(b int) {
	n := s.fill[b]
	var weights []W
	if s.weights != nil {
		weights = s.weights[b][:n]
	}
	s.bins.put(&s.bins.buckets[b], s.arcs[b][:n], weights)
	s.fill[b] = 0
}

// sortArcs makes rows of the planned arcs, which the calls feed(stage, 0) to feed(stage, feeds-1)
// supply between them in any order.
func sortArcs[W weight](ctx context.Context, g *Graph, l *ledger, plan *bucketPlan, merge merge,
	feeds int, feed func(s *stage[W], i int),
) (*Rows, error) {
	scratch := g.Config.ledger()
	defer scratch.clear()
	all := &bins[W]{bucketPlan: plan, keys: keep[uint32](l, plan.arcs), highs: borrow[uint16](scratch, plan.wideArcs)}
	if g.Weighted {
		all.weights = keep[W](l, plan.arcs)
	}
	if err := cmp.Or(l.err, scratch.err); err != nil {
		return nil, err
	}
	if err := all.deal(ctx, g.Config, feeds, feed); err != nil {
		return nil, err
	}
	rows := &Rows{Degrees: keep[uint32](l, g.Vertices)}
	if l.err != nil {
		return nil, l.err
	}
	arcs, err := all.sort(ctx, g.Config, merge, rows.Degrees)
	if err != nil {
		return nil, err
	}
	scratch.clear()
	rows.Ends = shorten(l, all.keys, arcs)
	if g.Weighted {
		setWeights(rows, shorten(l, all.weights, arcs))
	}
	if err := g.setOffsets(ctx, l, rows); err != nil {
		return nil, err
	}
	return rows, g.paginate(ctx, l, rows)
}

func (s *bins[W]) deal(ctx context.Context, config Config, feeds int, feed func(*stage[W], int)) error {
	scratch, buckets := config.ledger(), len(s.buckets)
	defer scratch.clear()
	stages := make([]stage[W], config.workers(min(feeds, s.arcs/(buckets*stageArcs+1))))
	for i := range stages {
		stages[i].bins = s
		// The spare capacity keeps two threads' counts off one cache line.
		stages[i].fill = make([]uint8, buckets, buckets+128)
		stages[i].arcs = borrow[[stageArcs]uint64](scratch, buckets)
		if s.weights != nil {
			stages[i].weights = borrow[[stageArcs]W](scratch, buckets)
		}
	}
	if scratch.err != nil {
		return scratch.err
	}
	err := par.For(ctx, len(stages), feeds, func(worker, i int) error {
		feed(&stages[worker], i)
		return nil
	})
	if err != nil {
		return err
	}
	return par.Spans(ctx, config.Threads, buckets, 64, func(lo, hi int) {
		for i := range stages {
			for b := lo; b < hi; b++ {
				stages[i].flush(b)
			}
		}
	})
}

// shorten returns the first n values of a kept array, in a new one if that saves much.
func shorten[T any](l *ledger, s []T, n int) []T {
	if n >= len(s)-len(s)/4 {
		return s[:n]
	}
	short := keep[T](l, n)
	copy(short, s)
	drop(l, s)
	return short
}
