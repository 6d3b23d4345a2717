// Command bench times Tandem beside its peers and prints the ratios as a Markdown table.
//
//	go run ./bench -peers DIR [-python PATH] [-graphs kron:22,urand:21] [-only bfs,pagerank]
//
// DIR holds the binaries of the GAP Benchmark Suite, and PATH is a Python that has NetworKit.
// Both sides get the same graph, sources and threads, and their runs alternate.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// bench holds the settings.
type bench struct {
	tandem, peers, python, work string
	threads, pairs              int
}

func main() {
	var b bench
	flag.StringVar(&b.peers, "peers", "", "`folder` of GAP's binaries")
	flag.StringVar(&b.python, "python", "", "a Python with NetworKit, the peer for k-core")
	flag.StringVar(&b.tandem, "tandem", "", "the `binary` to time (default: build it)")
	flag.StringVar(&b.work, "work", "", "`folder` in which the graphs' files are kept between runs (default: a temporary one)")
	flag.IntVar(&b.threads, "threads", runtime.NumCPU(), "threads on both sides")
	flag.IntVar(&b.pairs, "pairs", 5, "pairs of runs for each figure")
	graphs := flag.String("graphs", "kron:22,urand:21,grid:2000", "undirected generators")
	only := flag.String("only", "", "rows to time, of "+strings.Join(rowKeys(), ","))
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, strings.Split(*graphs, ","), strings.FieldsFunc(*only, func(r rune) bool { return r == ',' }))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, graphs, only []string) (err error) {
	if b.peers == "" || b.pairs < 1 || flag.NArg() > 0 {
		return errors.New("give -peers, the folder of GAP's binaries, and at least one pair; see -help")
	}
	for _, key := range only {
		if !slices.Contains(rowKeys(), key) {
			return fmt.Errorf("-only %s: want some of %s", key, strings.Join(rowKeys(), ","))
		}
	}
	if b.work == "" {
		if b.work, err = os.MkdirTemp("", "tandem-bench"); err != nil {
			return err
		}
		defer os.RemoveAll(b.work)
	}
	if err := os.MkdirAll(b.work, 0o777); err != nil {
		return err
	}
	if b.tandem == "" {
		b.tandem = filepath.Join(b.work, "tandem")
		if _, err := b.exec(ctx, "go", "build", "-o", b.tandem, "github.com/tandemgraph/tandem/cmd/tandem"); err != nil {
			return err
		}
	}
	fmt.Printf("| | graph | peer, ms | Tandem, ms | speed-up | range |\n|---|---|--:|--:|--:|--:|\n")
	for _, r := range rows {
		if len(only) > 0 && !slices.Contains(only, r.key) {
			continue
		}
		if r.key == "kcore" && b.python == "" {
			fmt.Fprintln(os.Stderr, "bench: k-core is left out, since its peer needs -python")
			continue
		}
		for _, spec := range graphs {
			if err := b.compare(ctx, r, spec); err != nil {
				return fmt.Errorf("%s on %s: %w", r.title, spec, err)
			}
		}
	}
	return nil
}

// compare prints one line: the medians of both sides' times, and of the pairs' ratios.
func (b *bench) compare(ctx context.Context, r row, spec string) error {
	if smaller, ok := r.smaller[spec]; ok {
		spec = smaller
	}
	in, err := b.prepare(ctx, spec, r.weighted)
	if err != nil {
		return err
	}
	variants := r.variants(in)
	peer, err := fastest(variants, func(variant []string) (float64, error) {
		return r.timePeer(ctx, b, variant, in.sources[0])
	})
	if err != nil {
		return err
	}
	var theirs, ours, ratios []float64
	for pair := range b.pairs {
		source := in.sources[pair%len(in.sources)]
		their, err := r.timePeer(ctx, b, peer, source)
		if err != nil {
			return err
		}
		our, err := r.timeTandem(ctx, b, in, source)
		if err != nil {
			return err
		}
		theirs, ours, ratios = append(theirs, their), append(ours, our), append(ratios, their/our)
	}
	if len(variants) > 1 {
		fmt.Fprintln(os.Stderr, "bench: the peer is fastest as", peer)
	}
	fmt.Printf("| %s | `%s` | %.1f | %.1f | **%.2f** | %.2f–%.2f |\n",
		r.title, spec, 1e3*median(theirs), 1e3*median(ours), median(ratios), slices.Min(ratios), slices.Max(ratios))
	return nil
}

func fastest(variants [][]string, time func([]string) (float64, error)) (best []string, err error) {
	if len(variants) == 1 {
		return variants[0], nil
	}
	var least float64
	// Each is tried twice, so that a slow moment of the machine does not rule out the best.
	for _, variant := range slices.Repeat(variants, 2) {
		seconds, err := time(variant)
		if err != nil {
			return nil, err
		}
		if best == nil || seconds < least {
			best, least = variant, seconds
		}
	}
	return best, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
