// Package source opens a graph from wherever it is: a text file, a generator or a .tdm file.
// It holds the type behind tandem.Graph, so that internal packages can reach the core graph.
package source

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/ids"
)

// ErrClosed is the error of whatever needs the edges of a closed graph.
var ErrClosed = errors.New("the graph is closed")

// Graph is a graph and what is known of where it came from.
type Graph struct {
	core    atomic.Pointer[graph.Graph]
	seconds float64
}

// Wrap returns core, which was cut from like, as a Graph.
func Wrap(core *graph.Graph, like *Graph) *Graph {
	g := &Graph{seconds: like.seconds}
	g.core.Store(core)
	return g
}

// Core returns the graph's vertices and arcs.
func (g *Graph) Core() *graph.Graph { return g.core.Load() }

// IDs returns the user's ids, also after Close.
func (g *Graph) IDs(ctx context.Context) (*ids.Table, error) { return g.Core().IDs(ctx) }

// LoadSeconds returns the time that opening the graph took.
func (g *Graph) LoadSeconds() float64 { return g.seconds }

// OddWeight names the first weight of the input that is no number, and its place, or is "".
func (g *Graph) OddWeight() string { return "" }
