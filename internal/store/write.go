package store

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/tandemgraph/tandem/internal/graph"
)

// writeSize is how much is written between two looks at the context.
const writeSize = 4 << 20

// Write writes g as a .tdm file, in one pass. Reading is stored as JSON, for Open to return.
// Progress, which may be nil, counts bytes.
func Write(ctx context.Context, w io.Writer, g *graph.Graph, reading any, progress func(done, total int64)) error {
	arrays, err := collect(ctx, g, reading)
	if err != nil {
		return err
	}
	return writeArrays(ctx, w, arrays, progress)
}

// collect makes the layouts that a file holds.
func collect(ctx context.Context, g *graph.Graph, reading any) ([]array, error) {
	if g.Vertices == 0 {
		return nil, errors.New("the graph has no vertices")
	}
	table, err := g.IDs(ctx)
	if err != nil {
		return nil, err
	}
	m := meta{Summary: g.Summary, IDKind: table.Kind, FirstID: table.First}
	if m.Reading, err = json.Marshal(reading); err != nil {
		return nil, err
	}
	text, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	if len(text) > maxMetaSize {
		return nil, fmt.Errorf("the record of how the graph was read takes %d bytes, and the limit is %d", len(text), maxMetaSize)
	}
	numbers, err := g.Order(ctx)
	if err != nil {
		return nil, err
	}
	arrays := slices.Concat([]array{bind(metaSection, &text, anyCount)}, idArrays(g.Summary, table), orderArrays(g.Summary, numbers))
	for _, d := range storedRows(g.Summary) {
		rows, err := g.Rows(ctx, d)
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, rowArrays(g.Summary, d, rows, len(rows.Weights64) > 0)...)
	}
	tiles, err := g.Tiles(ctx, graph.Out)
	if err != nil {
		return nil, err
	}
	return append(arrays, tileArrays(tiles)...), nil
}

func writeArrays(ctx context.Context, w io.Writer, arrays []array, progress func(done, total int64)) error {
	h := header{Magic: [8]byte([]byte(Magic)), Version: version, Sections: uint32(len(arrays))}
	h.Body = headerSize + entrySize*uint64(len(arrays))
	directory := make([]entry, len(arrays))
	pieces := [][]byte{nil, nil}
	for i, a := range arrays {
		padding := -h.Body % alignment
		directory[i] = entry{Offset: h.Body + padding, Size: uint64(len(a.get()))}
		copy(directory[i].Name[:], a.name)
		pieces = append(pieces, make([]byte, padding), a.get())
		h.Body += padding + directory[i].Size
	}
	pieces[0], pieces[1] = encode(h), encode(directory)
	order.PutUint32(pieces[0][headerSize-sumSize:], checksum(pieces[0][:headerSize-sumSize]))

	out := bufio.NewWriter(w)
	sums := summer{sums: make([]uint32, blocks(h.Body))}
	for _, piece := range pieces {
		for chunk := range slices.Chunk(piece, writeSize) {
			if err := ctx.Err(); err != nil {
				return err
			}
			sums.add(chunk)
			if _, err := out.Write(chunk); err != nil {
				return err
			}
			if progress != nil {
				progress(sums.at, int64(h.Body))
			}
		}
	}
	if _, err := out.Write(encode(sums.sums)); err != nil {
		return err
	}
	return out.Flush()
}

func encode(fixedSize any) []byte {
	b, _ := binary.Append(nil, order, fixedSize) // only a value of no fixed size fails
	return b
}

// summer takes the checksum of each block of a stream.
type summer struct {
	sums []uint32
	at   int64
}

func (s *summer) add(b []byte) {
	for len(b) > 0 {
		n := min(len(b), blockSize-int(s.at%blockSize))
		sum := &s.sums[s.at/blockSize]
		*sum = crc32.Update(*sum, castagnoli, b[:n])
		s.at, b = s.at+int64(n), b[n:]
	}
}
