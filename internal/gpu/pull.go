package gpu

import "github.com/tandemgraph/tandem/internal/gpu/device"

// wideBlocksPerUnit bounds the blocks of a pull whose lanes exchange sums through global memory.
const wideBlocksPerUnit = 4

// puller queues the pulls that a processor and a helper share, and holds their scratch memory.
// All programs use the same, since nothing in it outlives a superstep.
type puller struct {
	*card
	modules                modules
	messages, parts, lanes device.Buffer
}

func newPuller(c *card) puller { return puller{card: c, modules: modules{}} }

// bindScratch gives a pull room for messages and for the sums of that many pieces of rows.
func (p *puller) bindScratch(to *launch, m *module, parts uint64) {
	size := int64(max(m.program.SumSize, 1))
	var lanes int64
	if size > wideSum {
		lanes = int64(p.info.Units) * wideBlocksPerUnit * blockThreads
	}
	p.reserve(need{&p.messages, p.byVertex(m.program.MessageSize)}, need{&p.parts, int64(parts) * size}, need{&p.lanes, lanes * size})
	to.messages, to.sums, to.lanes = p.messages, p.parts, p.lanes
}

// pull queues the pull kernel on at most that many blocks.
func (p *puller) pull(m *module, blocks int, l launch) {
	if m.program.SumSize > wideSum {
		blocks = min(blocks, p.info.Units*wideBlocksPerUnit)
	}
	m.run("tk_pull", blocks, l)
}

// pullPages queues the pull of a part of a table that holds whole rows.
func (p *puller) pullPages(m *module, l launch, from, to tableStart) {
	slices, hubs := to.slice-from.slice, to.hub-from.hub
	p.pull(m, p.blocksFor(slices), l.over(nil, from.slice, slices))
	m.run("tk_apply", p.blocksForThreads(hubs), l.over(nil, from.hub, hubs))
}

// search queues the bottom-up step of the vertices [first, end), where first is a multiple of 64.
// The long rows that it puts off list their vertices in rest.
func (p *puller) search(m *module, l launch, in *layout, first, end uint64, rest device.Buffer) {
	m.run("tk_search", int(ceilDiv(end-first, blockThreads*blockRounds)), l.over(nil, first, end-first))
	l.next = rest
	m.run("tk_resume_search", in.lateBlocks(), l.overCounted(nil, countSlices))
}
