package generate

import (
	"context"
	"fmt"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/ids"
	"github.com/tandemgraph/tandem/internal/mem"
	"github.com/tandemgraph/tandem/internal/par"
)

const (
	chunkEdges = 1 << 20
	maxWeight  = 255
	// missingPercent is the share of a grid's edges that are left out.
	missingPercent = 15
)

// filler makes the len(ends)/2 draws from first on, and returns the ends of the edges they gave.
type filler func(ends []uint32, first uint64) []uint32

// Edges draws the edges, loops and repeats included. It refuses at once a graph that the account
// could not hold while it is built.
func (s Spec) Edges(ctx context.Context, threads int, account *mem.Account) (*graph.EdgeList, error) {
	if err := s.check(); err != nil {
		return nil, fmt.Errorf("generator %q: %w", s, err)
	}
	list := &graph.EdgeList{IDs: ids.NewRange(0, s.vertices()), Directed: s.Kind == RMAT, Weighted: s.Weighted}
	draws, fill := s.filler()
	if err := account.Fits(graph.BuildBytes(int64(s.vertices()), int64(draws), list.Directed, s.Weighted)); err != nil {
		return nil, fmt.Errorf("generator %q: %w", s, err)
	}
	list.Chunks = make([]graph.Chunk, (draws+chunkEdges-1)/chunkEdges)
	weights := newStream(s.Seed, forWeights)
	err := par.For(ctx, threads, len(list.Chunks), func(_, i int) (err error) {
		chunk, first := &list.Chunks[i], i*chunkEdges
		if chunk.Ends, err = mem.Scratch[uint32](account, 2*min(chunkEdges, draws-first)); err != nil {
			return err
		}
		if chunk.Ends = fill(chunk.Ends, uint64(first)); !s.Weighted {
			return nil
		}
		chunk.Weights, err = mem.Scratch[float64](account, len(chunk.Ends)/2)
		for j := range chunk.Weights {
			chunk.Weights[j] = float64(1 + weights.below(uint64(first+j), maxWeight))
		}
		return err
	})
	if err != nil {
		list.Free(account)
		return nil, err
	}
	return list, nil
}

func (s Spec) filler() (draws int, fill filler) {
	random := newStream(s.Seed, forEnds)
	switch s.Kind {
	case Grid:
		return 2 * s.vertices(), grid(random, uint32(s.Size))
	case URand:
		return s.Degree * s.vertices(), uniform(random, uint32(s.vertices()-1))
	}
	return s.Degree * s.vertices(), kronecker(random, newPermutation(s.Seed, s.Size), s.Size)
}

func uniform(random stream, mask uint32) filler {
	return func(ends []uint32, first uint64) []uint32 {
		for i := range len(ends) / 2 {
			bits := random.at(first + uint64(i))
			ends[2*i], ends[2*i+1] = uint32(bits>>32)&mask, uint32(bits)&mask
		}
		return ends
	}
}

// grid makes two draws for each vertex: the edge to its right, and the edge below it.
func grid(random stream, side uint32) filler {
	return func(ends []uint32, first uint64) []uint32 {
		kept := ends[:0]
		for draw := first; draw < first+uint64(len(ends)/2); draw++ {
			v := uint32(draw / 2)
			next, inside := v+side, v < side*(side-1)
			if draw%2 == 0 {
				next, inside = v+1, (v+1)%side != 0
			}
			if inside && random.below(draw, 100) >= missingPercent {
				kept = append(kept, v, next)
			}
		}
		return kept
	}
}
