package tandem

import (
	"context"
	"fmt"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/source"
	"github.com/tandemgraph/tandem/internal/usage"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// ErrUsage is what [errors.Is] matches an error with if an option or parameter has a bad value,
// as opposed to the data being at fault.
var ErrUsage = usage.Err

// Graph is an immutable graph. It is safe for concurrent use.
type Graph source.Graph

// Vertex is the position of an id among the graph's ids in their order, from 0.
type Vertex = abi.Index

func (g *Graph) source() *source.Graph { return (*source.Graph)(g) }

func (g *Graph) core() *graph.Graph { return g.source().Core() }

// Vertex returns the vertex that has an id. Ids match byte for byte: 007 is not 7.
func (g *Graph) Vertex(id string) (Vertex, error) {
	table, err := g.source().IDs(context.Background())
	if err != nil {
		return 0, err
	}
	i, ok := table.Find(id)
	if !ok {
		return 0, fmt.Errorf("no vertex has the id %q", id)
	}
	return Vertex(i), nil
}

// ID returns the id of a vertex. No id is empty: the result is "" only if the graph has no such
// vertex, or if it is in a damaged file, which every run and [Graph.Verify] refuse.
func (g *Graph) ID(v Vertex) string {
	table, err := g.source().IDs(context.Background())
	if err != nil || int(v) >= table.Count {
		return ""
	}
	return table.String(uint32(v))
}
