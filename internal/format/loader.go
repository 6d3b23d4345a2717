package format

import (
	"context"
	"slices"
	"sync"

	"github.com/tandemgraph/tandem/internal/graph"
	"github.com/tandemgraph/tandem/internal/ids"
	"github.com/tandemgraph/tandem/internal/par"
)

// A loader is the state of one graph on its way in.
type loader struct {
	settings
	blockSize int
	reading   Reading
	set       *ids.Set
	workers   []*worker

	// numbered is set by a format that declares its vertices. Its keys are indexes in this table.
	numbered *ids.Table
	weighted bool
	mirrored bool
	// undirected is what the input says, and because is where it says so.
	undirected bool
	because    string
	// numberIDs says that most ids in the first rows were numbers.
	numberIDs bool

	progress    sync.Mutex
	done, total int64
}

func newLoader(s settings) *loader {
	l := &loader{settings: s, blockSize: defaultBlockSize, set: ids.NewSet(s.Memory)}
	for range par.Threads(s.Threads) {
		empty := sink{account: s.Memory}
		l.workers = append(l.workers, &worker{loader: l, batch: l.set.Batch(), edges: empty, mutual: empty, lone: empty})
	}
	return l
}

// free releases all that has not been handed over.
func (l *loader) free() {
	for _, w := range l.workers {
		w.free()
	}
	l.set.Free()
}

// setWeighted must come before the first edge.
func (l *loader) setWeighted(weighted bool) {
	l.weighted = weighted
	for _, w := range l.workers {
		w.edges.weighted, w.mutual.weighted = weighted, weighted
	}
}

func (l *loader) advance(n int64) {
	if l.Progress != nil && n > 0 {
		l.progress.Lock()
		defer l.progress.Unlock()
		if l.done += n; l.total > 0 {
			l.done = min(l.done, l.total)
		}
		l.Progress(l.done, l.total)
	}
}

func (l *loader) edgeCount() (edges int64) {
	for _, w := range l.workers {
		edges += w.edges.count()
	}
	return edges
}

// direct decides the direction, and says why.
func (l *loader) direct() (directed bool) {
	var oneWay, mutual int64
	for _, w := range l.workers {
		oneWay, mutual = oneWay+w.edges.count(), mutual+w.mutual.count()
	}
	directed, because := !l.undirected, l.because
	switch {
	case l.Directed || l.Undirected:
		directed, because = l.Directed, "as asked"
	case mutual > 0 && oneWay > 0:
		directed, because = true, "with both arcs for the rows whose Type is Undirected"
	case mutual > 0:
		directed, because = false, "as the Type column says"
	case because == "":
		because = "by default"
	}
	l.reading.Direction = directionName(directed)
	l.reading.note("%s %s", l.reading.Direction, because)
	return directed
}

// finish hands over the edges.
func (l *loader) finish(ctx context.Context) (*graph.EdgeList, error) {
	list := &graph.EdgeList{IDs: l.numbered, Directed: l.direct(), Weighted: l.weighted}
	list.Mirrored = l.mirrored && !list.Directed
	var keys [][]uint32
	for _, w := range l.workers {
		if err := w.batch.Flush(); err != nil {
			return nil, err
		}
		if list.Directed {
			if err := w.reverse(ctx, w.mutual.chunks(), 1); err != nil {
				return nil, err
			}
		}
		for _, chunk := range slices.Concat(w.edges.chunks(), w.mutual.chunks(), w.lone.chunks()) {
			keys = append(keys, chunk.Ends)
		}
	}
	if list.IDs == nil {
		var err error
		if list.IDs, list.Index, err = l.set.Finish(ctx, l.Threads, keys); err != nil {
			return nil, err
		}
	}
	for _, w := range l.workers {
		list.Chunks = slices.Concat(list.Chunks, w.edges.take(), w.mutual.take())
	}
	return list, nil
}

// reverse adds the opposite arc of each edge but a loop, with its weight times factor.
func (w *worker) reverse(ctx context.Context, chunks []graph.Chunk, factor float64) error {
	for _, chunk := range slices.Clone(chunks) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i := range len(chunk.Ends) / 2 {
			if source, target := chunk.Ends[2*i], chunk.Ends[2*i+1]; source != target {
				if err := w.edges.addKeys(target, source, factor*weightAt(chunk, i)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func weightAt(chunk graph.Chunk, i int) float64 {
	if len(chunk.Weights) == 0 {
		return 0
	}
	return chunk.Weights[i]
}
