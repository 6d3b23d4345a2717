package source

import (
	"bytes"
	"context"
	"io"
	"runtime"

	"github.com/tandemgraph/tandem/internal/format"
	"github.com/tandemgraph/tandem/internal/ids"
	"github.com/tandemgraph/tandem/internal/store"
	"github.com/tandemgraph/tandem/internal/usage"
	"github.com/tandemgraph/tandem/internal/write"
)

// Write writes the graph in one of the formats of write.GraphFormat.
func (g *Graph) Write(ctx context.Context, w io.Writer, o write.Options) (err error) {
	defer runtime.KeepAlive(g)
	if o.Format, err = write.GraphFormat("", o.Format); err != nil {
		return err
	}
	core := g.Core()
	if o.Format == "tdm" {
		if write.IsTerminal(w) {
			return usage.Errorf("a .tdm file is not for a terminal; name a file")
		}
		return store.Write(ctx, w, core, g.reading, o.Progress)
	}
	table, err := core.IDs(ctx)
	if err != nil {
		return err
	}
	if table.Kind != ids.Text || o.Format != "el" && o.Format != "wel" || o.Warn == nil || write.IsTerminal(w) {
		return write.Edges(ctx, w, core, o)
	}
	var start head
	if err := write.Edges(ctx, io.MultiWriter(w, &start), core, o); err != nil {
		return err
	}
	if start.misleads(ctx) {
		o.Warn("some ids look like column names or hold other delimiters; " +
			"read the file with --format edges --delimiter space --no-header")
	}
	return nil
}

// headSize is more than a reader infers a file's layout from.
const headSize = 256 << 10

// head keeps the start of an edge list, which has no header to say how it is read.
type head struct{ text []byte }

func (h *head) Write(p []byte) (int, error) {
	h.text = append(h.text, p[:min(len(p), headSize-len(h.text))]...)
	return len(p), nil
}

// misleads reports whether the reader, left to itself, gets the layout wrong.
func (h *head) misleads(ctx context.Context) bool {
	lines := h.text[:bytes.LastIndexByte(h.text, '\n')+1]
	read := func(o format.Options) (edges int, reading format.Reading) {
		o.Stdin, o.Threads = bytes.NewReader(lines), 1
		list, reading, err := format.Read(ctx, "-", o)
		if err != nil {
			return -1, reading
		}
		defer list.Free(nil)
		for _, chunk := range list.Chunks {
			edges += len(chunk.Ends) / 2
		}
		return edges, reading
	}
	want, told := read(format.Options{Format: "edges", Delimiter: "space", NoHeader: true})
	got, guessed := read(format.Options{})
	return got != want || guessed.Format != told.Format || guessed.Delimiter != told.Delimiter
}
