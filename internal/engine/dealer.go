package engine

import (
	"context"
	"fmt"
	"sort"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// dealer deals the ranges of a pull, each a run of pages, to whichever processor is free.
// The CPU takes them from the front, where the hubs are, and helpers take batches from the back.
type dealer struct {
	setup   step.Setup
	withCPU bool
	helpers []*helper
	// reverse holds the rows that a pull in each direction reads.
	reverse [graph.Simple + 1]*graph.Rows

	rows    *graph.Rows
	running *errgroup.Group
	lock    sync.Mutex
	// The ranges [front, back) are yet to be dealt. Those from end on have no arcs.
	front, back, end int
}

type helper struct {
	step.Helper
	name string
	// portion is the part of the last pull's arcs that it got through, and taken those of this one.
	portion float64
	taken   uint64

	arcsBefore uint64
	supersteps int
	busy       time.Duration
}

// firstPortion is small because a batch, once taken, is not shared, and the helper may be slow.
const firstPortion = 1.0 / 16

func (d *dealer) add(name string, h step.Helper) {
	d.helpers = append(d.helpers, &helper{Helper: h, name: name, portion: firstPortion})
}

func (d *dealer) reset() {
	for _, h := range d.helpers {
		h.arcsBefore, h.supersteps, h.busy = h.Work().Arcs, 0, 0
	}
}

func (d *dealer) close() {
	for _, h := range d.helpers {
		h.Close()
	}
}

func (d *dealer) shares() []Share {
	var shares []Share
	for _, h := range d.helpers {
		work := h.Work()
		work.Arcs -= h.arcsBefore
		shares = append(shares, Share{Name: h.name, Work: work, Supersteps: h.supersteps, Busy: h.busy})
	}
	return shares
}

// Start implements cpu.Sharer.
func (d *dealer) Start(ctx context.Context, call *step.Call, in step.Inputs, out []byte) error {
	if err := d.ready(ctx, call); err != nil {
		return err
	}
	arcs := d.arcsBefore(len(d.rows.Cuts) - 1)
	d.end = sort.Search(len(d.rows.Cuts)-1, func(i int) bool { return d.arcsBefore(i) == arcs })
	d.front, d.back = 0, d.end

	// The CPU changes states, settled vertices and reductions as it goes, so a helper gets its
	// own call, and begins before the CPU does unless it needs none of the rest.
	own := *call
	own.Params = step.CopyParams(call)
	alongside := in.Closed == nil && !call.Program.Traits.Has(abi.Improves)
	for _, h := range d.helpers {
		if !alongside {
			if err := h.Begin(ctx, &own, in); err != nil {
				return fmt.Errorf("%s: %w", h.name, err)
			}
		}
	}
	d.running, ctx = errgroup.WithContext(ctx)
	for _, h := range d.helpers {
		h.taken = 0
		first, end := d.take(h)
		if first == end {
			continue
		}
		d.running.Go(func() (err error) {
			start := time.Now()
			if alongside {
				err = h.Begin(ctx, &own, in)
			}
			size := len(out) / d.setup.Graph.Vertices
			for ; first < end && err == nil; first, end = d.take(h) {
				err = h.Pull(ctx, first, end, out[size*int(d.rows.Cuts[first]):size*int(d.rows.Cuts[end])])
			}
			h.supersteps++
			h.busy += time.Since(start)
			h.portion = float64(h.taken) / float64(arcs)
			if err != nil {
				return fmt.Errorf("%s: %w", h.name, err)
			}
			return nil
		})
	}
	return nil
}

func (d *dealer) ready(ctx context.Context, call *step.Call) error {
	if d.reverse[call.Direction] == nil {
		err := d.setup.Prepare(func() (err error) {
			d.reverse[call.Direction], err = d.setup.Graph.Rows(ctx, call.Direction.Reverse())
			return err
		})
		if err != nil {
			return err
		}
	}
	d.rows = d.reverse[call.Direction]
	for _, h := range d.helpers {
		if err := h.Ready(ctx, call); err != nil {
			return fmt.Errorf("%s: %w", h.name, err)
		}
	}
	return nil
}

func (d *dealer) arcsBefore(i int) uint64 { return d.rows.Offsets[d.rows.Cuts[i]] }

// take deals a helper its next batch: most of its portion of what is left, so that batches shrink
// towards the end and all finish together. The batch is empty when nothing is left.
func (d *dealer) take(h *helper) (first, end int) {
	d.lock.Lock()
	defer d.lock.Unlock()
	end = d.back
	if d.front < d.back {
		left := d.arcsBefore(end) - d.arcsBefore(d.front)
		want := uint64(0.75 * h.portion * float64(left))
		for d.back--; d.back > d.front && d.arcsBefore(end)-d.arcsBefore(d.back-1) <= want; {
			d.back--
		}
	}
	h.taken += d.arcsBefore(end) - d.arcsBefore(d.back)
	return d.back, end
}

// Claim implements cpu.Sharer.
func (d *dealer) Claim(i int) bool {
	d.lock.Lock()
	defer d.lock.Unlock()
	if i >= d.back || !d.withCPU {
		return i >= d.end
	}
	d.front = max(d.front, i+1)
	return true
}

// Wait implements cpu.Sharer.
func (d *dealer) Wait() (first, end int, err error) {
	err = d.running.Wait()
	return d.back, d.end, err
}
