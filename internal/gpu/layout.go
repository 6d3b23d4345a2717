package gpu

import (
	"unsafe"

	"github.com/tandemgraph/tandem/internal/gpu/device"
	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// layout is one graph.Rows on the device. Each array is uploaded when a launch first needs it.
// Nothing else knows where arcs are kept.
type layout struct {
	card *card
	rows *graph.Rows

	degrees, offsets, ends, weights, heads device.Buffer

	table        *table
	slices, hubs device.Buffer

	longRow, sliceArcs uint64
	// The most slices and hubs that putting off long rows can make, and room for them.
	lateSlices, lateHubs uint64
	slicesRoom, hubsRoom device.Buffer
}

// layout never returns nil, but the layout is empty if the card has failed.
func (c *card) layout(d graph.Direction) *layout {
	if c.byWay[d] != nil {
		return c.byWay[d]
	}
	c.prepare(func() {
		var rows *graph.Rows
		if rows, c.err = c.setup.Graph.Rows(c.ctx, d); !c.ok() {
			return
		}
		if c.layouts[rows] == nil {
			c.layouts[rows] = c.newLayout(rows)
		}
		c.byWay[d] = c.layouts[rows]
	})
	if c.byWay[d] == nil {
		return c.newLayout(&graph.Rows{})
	}
	return c.byWay[d]
}

func (c *card) newLayout(rows *graph.Rows) *layout {
	l := &layout{card: c, rows: rows, sliceArcs: maxSliceArcs}
	if pageArcs := c.setup.Graph.Config.PageArcs; pageArcs > 0 {
		l.sliceArcs = min(l.sliceArcs, uint64(pageArcs))
	}
	// Only on a GPU does one long row hold up enough threads to be worth a launch.
	if l.longRow = l.sliceArcs; c.info.GPU {
		l.longRow = min(l.longRow, maxLongRow)
	}
	for _, degree := range rows.Degrees {
		if length := uint64(degree); length > l.longRow {
			l.lateSlices += ceilDiv(length, l.sliceArcs)
			if length > l.sliceArcs {
				l.lateHubs++
			}
		}
	}
	return l
}

func (l *layout) degreesBuffer() device.Buffer {
	l.card.upload(array{&l.degrees, mem.Bytes(l.rows.Degrees)})
	return l.degrees
}

// bindArcs gives a launch of p the rows.
func (l *layout) bindArcs(to *launch, p *abi.Program) {
	var weights []byte
	switch {
	case !p.Traits.Has(abi.Gathers):
	case l.rows.Weights32 != nil:
		weights, to.weightSize = mem.Bytes(l.rows.Weights32), 4
	case l.rows.Weights64 != nil:
		weights, to.weightSize = mem.Bytes(l.rows.Weights64), 8
	}
	arrays := []array{{&l.offsets, mem.Bytes(l.rows.Offsets)}, {&l.ends, mem.Bytes(l.rows.Ends)}, {&l.weights, weights}}
	if weights == nil {
		arrays = arrays[:2]
	}
	l.card.upload(arrays...)
	to.offsets, to.ends, to.weights = l.offsets, l.ends, l.weights
	to.longRow, to.sliceArcs = uint32(l.longRow), uint32(l.sliceArcs)
}

// bindLate gives a launch room for the long rows that it puts off.
func (l *layout) bindLate(to *launch) {
	l.card.reserve(
		need{&l.slicesRoom, int64(l.lateSlices) * int64(unsafe.Sizeof(slice{}))},
		need{&l.hubsRoom, int64(l.lateHubs) * int64(unsafe.Sizeof(hub{}))})
	to.slices = l.slicesRoom
}

// lateBlocks returns the blocks for a launch over an unknown number of rows that were put off.
func (l *layout) lateBlocks() int { return int(min(l.lateSlices, l.card.busyBlocks())) }

// bindSearch gives a bottom-up launch of p the rows.
func (l *layout) bindSearch(to *launch, p *abi.Program) {
	l.bindArcs(to, p)
	l.bindLate(to)
	if !p.Traits.Has(abi.Gathers | abi.Improves) {
		l.card.upload(array{&l.heads, mem.Bytes(l.rows.Heads)})
		to.heads = l.heads
	}
}

// bindPages gives a launch of p the rows and the table of their slices, which it returns.
func (l *layout) bindPages(to *launch, p *abi.Program) *table {
	c := l.card
	l.bindArcs(to, p)
	if l.table == nil {
		c.prepare(func() { l.table, c.err = cutPages(c.ctx, l.rows, c.shifts, l.sliceArcs) })
		if !c.ok() {
			return &table{starts: make([]tableStart, 1)}
		}
	}
	c.upload(array{&l.slices, mem.Bytes(l.table.slices)}, array{&l.hubs, mem.Bytes(l.table.hubs)})
	to.slices, to.hubs = l.slices, l.hubs
	return l.table
}
