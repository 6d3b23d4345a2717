package cpu

import (
	"cmp"
	"context"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/vertex/abi"
)

// layouts fetches the parts of a graph on first use, as preparation.
type layouts struct {
	setup   step.Setup
	order   *graph.Order
	rowsBy  [graph.Simple + 1]*graph.Rows
	tilesBy [graph.Simple + 1]*graph.Tiles
}

func prepared[T any](l *layouts, at **T, fetch func() (*T, error)) (*T, error) {
	err := l.setup.Prepare(func() (err error) {
		*at, err = fetch()
		return err
	})
	return *at, err
}

func (l *layouts) rows(ctx context.Context, d graph.Direction) (*graph.Rows, error) {
	if rows := l.rowsBy[d]; rows != nil {
		return rows, nil
	}
	return prepared(l, &l.rowsBy[d], func() (*graph.Rows, error) { return l.setup.Graph.Rows(ctx, d) })
}

func (l *layouts) tiles(ctx context.Context, d graph.Direction) (*graph.Tiles, error) {
	if tiles := l.tilesBy[d]; tiles != nil {
		return tiles, nil
	}
	return prepared(l, &l.tilesBy[d], func() (*graph.Tiles, error) { return l.setup.Graph.Tiles(ctx, d) })
}

// describeVertices gives a task the arrays that the program's abi.Vertex is filled from.
func (l *layouts) describeVertices(ctx context.Context, call *step.Call, task *abi.Task) (err error) {
	traits := call.Program.Traits
	if g := l.setup.Graph; traits.Has(abi.ReadsIndex) && (g.ByDegree || g.Linked < g.Vertices) {
		if l.order == nil {
			if _, err := prepared(l, &l.order, func() (*graph.Order, error) { return l.setup.Graph.Order(ctx) }); err != nil {
				return err
			}
		}
		task.Indexes = l.order.Index
	}
	if traits.Has(abi.ReadsDegree) {
		task.Degrees, err = l.degrees(ctx, call.Direction)
	}
	if traits.Has(abi.ReadsInDegree) && err == nil {
		task.InDegrees, err = l.degrees(ctx, call.Direction.Reverse())
	}
	return err
}

func (l *layouts) degrees(ctx context.Context, d graph.Direction) ([]uint32, error) {
	rows, err := l.rows(ctx, d)
	if err != nil {
		return nil, err
	}
	return rows.Degrees, nil
}

// pageArcs is the length from which a row is shared among threads.
func (l *layouts) pageArcs() uint64 { return uint64(cmp.Or(l.setup.Graph.Config.PageArcs, 8192)) }

// window returns the arcs [lo, hi) of rows.
func window(rows *graph.Rows, lo, hi uint64) abi.Rows {
	w := abi.Rows{Offsets: rows.Offsets, Lo: lo, Hi: hi, Ends: rows.Ends[lo:hi]}
	if rows.Weights32 != nil {
		w.Weights32 = rows.Weights32[lo:hi]
	} else if rows.Weights64 != nil {
		w.Weights64 = rows.Weights64[lo:hi]
	}
	return w
}

func whole(rows *graph.Rows) abi.Rows { return window(rows, 0, uint64(len(rows.Ends))) }
