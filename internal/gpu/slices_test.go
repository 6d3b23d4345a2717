package gpu

import (
	"slices"
	"testing"

	"github.com/tandemgraph/tandem/internal/gpu/device"
	"github.com/tandemgraph/tandem/internal/graph"
)

func TestPagesAreCutByRowLength(t *testing.T) {
	// The arcs start past 2^32. The last row is a hub's, in two pages.
	const base = 1 << 33
	offsets := []uint64{base}
	for _, length := range []uint64{3000, 400, 400, 20, 0, 3, 9000} {
		offsets = append(offsets, offsets[len(offsets)-1]+length)
	}
	rows := &graph.Rows{Offsets: offsets, Cuts: []uint32{0, 7}, FirstPage: []uint32{0, 4}, Pages: []graph.Page{
		{First: 0, End: 4, Lo: base, Hi: offsets[4]},
		{First: 4, End: 6, Lo: offsets[4], Hi: offsets[6]},
		{First: 6, End: 7, Lo: offsets[6], Hi: offsets[6] + 8192},
		{First: 6, End: 7, Lo: offsets[6] + 8192, Hi: offsets[7]},
	}}
	// Each slice's rows and lanes.
	for kernel, want := range map[string][][2]uint32{
		"auto":   {{1, 256}, {3, 32}, {2, 1}, {1, 256}, {1, 256}, {1, 64}},
		"thread": {{4, 1}, {2, 1}, {1, 1}, {1, 1}, {1, 1}},
		"warp":   {{4, 32}, {2, 4}, {1, 32}, {1, 32}, {1, 32}},
		"block":  {{1, 256}, {1, 256}, {1, 256}, {1, 256}, {1, 1}, {1, 256}, {1, 256}, {1, 256}, {1, 256}},
	} {
		shifts, err := Options{Kernel: kernel}.shifts(device.Info{GPU: true})
		if err != nil {
			t.Fatal(err)
		}
		table, err := cutPages(t.Context(), rows, shifts, maxSliceArcs)
		if err != nil {
			t.Fatal(err)
		}
		var got [][2]uint32
		next := uint64(base)
		for _, s := range table.slices {
			if s.lo != next {
				t.Errorf("%s: a slice starts at arc %d, want %d", kernel, s.lo, next)
			}
			got, next = append(got, [2]uint32{s.count, 1 << s.shift}), s.hi
		}
		if !slices.Equal(got, want) || next != offsets[7] || !slices.Equal(table.hubs, []hub{{6, 0, 3}}) {
			t.Errorf("%s: got the slices %v up to arc %d and the hubs %v, want %v", kernel, got, next, table.hubs, want)
		}
	}
}
