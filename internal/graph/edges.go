package graph

import (
	"math"

	"github.com/tandemgraph/tandem/internal/ids"
	"github.com/tandemgraph/tandem/internal/mem"
)

// MaxVertices is the most vertices that a graph can have. Numbers are 32 bits, and the top ones
// stay free so that a range rounded up to a bitmap word does not wrap.
const MaxVertices = math.MaxUint32 - 1<<16

// EdgeList is what a reader or generator hands to Build: the edges as given, loops and repeats
// included, in no particular order.
type EdgeList struct {
	// IDs holds every vertex, those without edges too.
	IDs *ids.Table
	// Chunks name vertices by keys that the reader chose.
	Chunks []Chunk
	// Index maps a key to its vertex's index in IDs. Entries of unused keys are ignored.
	// It is nil if the keys are the indexes.
	Index []uint32

	Directed bool
	// Weighted says that every chunk has weights.
	Weighted bool
	// Mirrored says that an undirected edge is listed from both ends, as METIS does, and that
	// the second listing is no repeat. The reader has checked that both listings are there.
	Mirrored bool
}

// Chunk is a batch of edges, in memory from mem.Scratch.
type Chunk struct {
	Ends    []uint32  // source key, target key, source key, ...
	Weights []float64 // one per edge; NaN where the input held no number
}

// Free releases the chunks. Build calls it; whoever gives up before Build does so itself.
func (l *EdgeList) Free(account *mem.Account) {
	for _, chunk := range l.Chunks {
		mem.Free(account, chunk.Ends)
		mem.Free(account, chunk.Weights)
	}
	l.Chunks = nil
}
