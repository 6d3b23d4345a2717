package store

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/ids"
)

// IDs returns the ids, checked.
func (f *File) IDs(ctx context.Context) (*ids.Table, error) { return f.loaded.IDs(ctx) }

// Order returns the numbering, checked.
func (f *File) Order(ctx context.Context) (*graph.Order, error) { return f.loaded.Order(ctx) }

// Rows returns the rows of a direction, checked, or nil if the file has none.
func (f *File) Rows(ctx context.Context, d graph.Direction) (*graph.Rows, error) {
	if !slices.Contains(storedRows(f.Summary), d) {
		return nil, nil
	}
	return f.loaded.Rows(ctx, d)
}

// Tiles returns the tiles of a direction, checked, or nil if the file has none.
func (f *File) Tiles(ctx context.Context, d graph.Direction) (*graph.Tiles, error) {
	if d != graph.Out {
		return nil, nil
	}
	return f.loaded.Tiles(ctx, d)
}

// Verify checks every checksum, those of unknown sections and of padding too, and every part.
func (f *File) Verify(ctx context.Context) error {
	if err := f.checkSums(ctx, 0, f.body); err != nil {
		return err
	}
	f.summed.Store(true)
	if _, err := f.Order(ctx); err != nil {
		return err
	}
	_, err := f.Tiles(ctx, graph.Out) // and so all rows
	return err
}

// loader maps and checks a part each time that it is asked. File.loaded asks it once.
type loader struct{ *File }

// load checks the checksums of some sections, points the arrays at them, and runs the checks in turn.
func (l loader) load(ctx context.Context, part string, arrays []array, checks ...func() error) error {
	defer runtime.KeepAlive(l.File)
	for _, a := range arrays {
		e := l.sections[a.name]
		if !l.summed.Load() {
			if err := l.checkSums(ctx, e.Offset, e.Offset+e.Size); err != nil {
				return err
			}
		}
		a.set(l.data[e.Offset : e.Offset+e.Size])
	}
	for _, check := range checks {
		if err := check(); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("%s: %w", l.name, damaged("in its %s, %v", part, err))
		}
	}
	return nil
}

func (l loader) IDs(ctx context.Context) (*ids.Table, error) {
	t := &ids.Table{Kind: l.idKind, Count: l.Summary.Vertices, First: l.firstID}
	return t, l.load(ctx, "ids", idArrays(l.Summary, t), func() error { return checkIDs(ctx, t, l.threads) })
}

// Order loads the ids too, so that a run is refused before it starts if its result could not be named.
func (l loader) Order(ctx context.Context) (*graph.Order, error) {
	if _, err := l.loaded.IDs(ctx); err != nil {
		return nil, err
	}
	o := &graph.Order{}
	return o, l.load(ctx, "order", orderArrays(l.Summary, o), func() error { return o.Check(ctx, l.Summary.Vertices, l.threads) })
}

// Rows takes the Out rows as the graph, which the summary and the In rows must agree with.
func (l loader) Rows(ctx context.Context, d graph.Direction) (r *graph.Rows, err error) {
	r = &graph.Rows{}
	out := r
	if d == graph.In {
		if out, err = l.loaded.Rows(ctx, graph.Out); err != nil {
			return nil, err
		}
	}
	return r, l.load(ctx, directionNames[d]+"-rows", l.rowArrays(d, r),
		func() error { return l.Summary.CheckRows(ctx, r, d, l.threads) },
		func() error { return checkDegrees(l.Summary, d, r, out) },
		func() error { return l.prints.checkRows(ctx, l.Summary, d, r, l.threads) })
}

func (l loader) Tiles(ctx context.Context, _ graph.Direction) (*graph.Tiles, error) {
	reverse, err := l.loaded.Rows(ctx, graph.In)
	if err != nil {
		return nil, err
	}
	t := &graph.Tiles{}
	return t, l.load(ctx, "tiles", tileArrays(t),
		func() error { return t.Check(ctx, l.Summary.Vertices, l.threads) },
		func() error { return l.prints.checkTiles(ctx, t, reverse, l.threads) })
}
