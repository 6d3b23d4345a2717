package format

import (
	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/mem"
)

// Chunks grow from small, so that a small graph takes little memory. The sizes are in edges.
const (
	firstChunk = 1 << 8
	lastChunk  = 1 << 20
)

// A sink stores the edges that one worker reads. Edges never move, so keys can be filled in later.
type sink struct {
	account  *mem.Account
	weighted bool
	graph.Chunk
	full []graph.Chunk
}

// reserve makes room for at least one more edge in the current chunk.
func (s *sink) reserve() error {
	if len(s.Ends) < cap(s.Ends) {
		return nil
	}
	return s.grow()
}

func (s *sink) grow() error {
	size := min(max(firstChunk, 2*cap(s.Ends)), lastChunk)
	ends, err := mem.Scratch[uint32](s.account, 2*size)
	if err != nil {
		return err
	}
	var weights []float64
	if s.weighted {
		if weights, err = mem.Scratch[float64](s.account, size); err != nil {
			mem.Free(s.account, ends)
			return err
		}
	}
	s.full = s.chunks()
	s.Chunk = graph.Chunk{Ends: ends[:0], Weights: weights[:0]}
	return nil
}

// add appends an edge and returns the place for its keys.
func (s *sink) add(weight float64) (*[2]uint32, error) {
	if err := s.reserve(); err != nil {
		return nil, err
	}
	if s.weighted {
		s.Weights = append(s.Weights, weight)
	}
	n := len(s.Ends)
	s.Ends = s.Ends[:n+2]
	return (*[2]uint32)(s.Ends[n:]), nil
}

// addKeys appends an edge whose keys are known.
func (s *sink) addKeys(source, target uint32, weight float64) error {
	ends, err := s.add(weight)
	if err == nil {
		ends[0], ends[1] = source, target
	}
	return err
}

func (s *sink) chunks() []graph.Chunk {
	if cap(s.Ends) == 0 {
		return s.full
	}
	return append(s.full, s.Chunk)
}

// take hands over the chunks that hold edges, and leaves the sink empty.
func (s *sink) take() []graph.Chunk {
	if len(s.Ends) == 0 {
		s.release(s.Chunk)
		s.Chunk = graph.Chunk{}
	}
	chunks := s.chunks()
	s.Chunk, s.full = graph.Chunk{}, nil
	return chunks
}

func (s *sink) release(chunks ...graph.Chunk) {
	(&graph.EdgeList{Chunks: chunks}).Free(s.account)
}

func (s *sink) count() (edges int64) {
	for _, chunk := range s.chunks() {
		edges += int64(len(chunk.Ends) / 2)
	}
	return edges
}
