package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tandemgraph/tandem/internal/generate"
	"github.com/tandemgraph/tandem/internal/graph"
)

// input is one graph in the form that each side reads.
type input struct {
	spec string
	// text lists the edges as generated, with loops and repeats. Each side makes its own file from it.
	text, serialized, stored string
	// sources are random vertices that have edges.
	sources []string
}

const sourceCount = 16

// prepare makes those of a graph's files that the work folder does not have.
func (b *bench) prepare(ctx context.Context, spec string, weighted bool) (input, error) {
	base := filepath.Join(b.work, strings.ReplaceAll(spec, ":", "-"))
	in := input{spec: spec, text: base + ".el", serialized: base + ".sg", stored: base + ".tdm"}
	convert := "-sf"
	if weighted {
		base += "-weighted"
		in = input{spec: spec + ",weighted", text: base + ".wel", serialized: base + ".wsg", stored: base + ".tdm"}
		convert = "-wsf"
	}
	// The list of sources is written last, and so says that the other files are whole.
	if text, err := os.ReadFile(base + ".sources"); err == nil {
		in.sources = strings.Fields(string(text))
		return in, nil
	}
	fmt.Fprintln(os.Stderr, "bench: making", in.spec)
	if err := in.generate(ctx, b.threads); err != nil {
		return in, err
	}
	if _, err := b.exec(ctx, filepath.Join(b.peers, "converter"), convert, in.text, "-b", in.serialized); err != nil {
		return in, err
	}
	if _, err := b.exec(ctx, b.tandem, "convert", in.spec, in.stored); err != nil {
		return in, err
	}
	return in, os.WriteFile(base+".sources", []byte(strings.Join(in.sources, "\n")), 0o666)
}

func (in *input) generate(ctx context.Context, threads int) error {
	spec, ok, err := generate.Parse(in.spec)
	if err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("%s is no generator", in.spec)
	}
	list, err := spec.Edges(ctx, threads, nil)
	if err != nil {
		return err
	}
	defer list.Free(nil)
	if list.Directed {
		return fmt.Errorf("%s is directed", in.spec)
	}
	file, err := os.Create(in.text)
	if err != nil {
		return err
	}
	defer file.Close()
	linked, err := writeEdges(file, list)
	for random := rand.New(rand.NewPCG(1, 1)); err == nil && len(in.sources) < sourceCount; {
		if v := random.IntN(len(linked)); linked[v] {
			in.sources = append(in.sources, strconv.Itoa(v))
		}
	}
	return err
}

// writeEdges also returns which vertices have an edge to another.
func writeEdges(file io.Writer, list *graph.EdgeList) (linked []bool, err error) {
	linked = make([]bool, list.IDs.Count)
	out := bufio.NewWriterSize(file, 1<<20)
	for _, chunk := range list.Chunks {
		for i := range len(chunk.Ends) / 2 {
			u, v := chunk.Ends[2*i], chunk.Ends[2*i+1]
			if u != v {
				linked[u], linked[v] = true, true
			}
			line := list.IDs.Append(append(list.IDs.Append(out.AvailableBuffer(), u), ' '), v)
			if list.Weighted {
				line = strconv.AppendInt(append(line, ' '), int64(chunk.Weights[i]), 10)
			}
			if _, err := out.Write(append(line, '\n')); err != nil {
				return nil, err
			}
		}
	}
	return linked, out.Flush()
}
