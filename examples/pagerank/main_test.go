package main

import (
	"slices"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/algo"
	"github.com/tandemgraph/tandem/examples/internal/exampletest"
)

func TestAgainstSerial(t *testing.T) {
	w := web{Rounds: 6}
	exampletest.Compare(t,
		func(g *tandem.Graph, o tandem.Options) (*tandem.Result[page], error) {
			return w.solve(t.Context(), g, o)
		},
		func(s page) float64 { return s.Rank },
		func(into [][]exampletest.Arc) []float64 {
			n, links := float64(len(into)), make([]float64, len(into))
			for _, a := range slices.Concat(into...) {
				links[a.From]++
			}
			ranks := slices.Repeat([]float64{1 / n}, len(into))
			for range w.Rounds {
				before, sunk := slices.Clone(ranks), 0.0
				for v, rank := range before {
					if links[v] == 0 {
						sunk += rank
					}
				}
				for v, arcs := range into {
					ranks[v] = (1 - damping + damping*sunk) / n
					for _, a := range arcs {
						ranks[v] += damping * before[a.From] / links[a.From]
					}
				}
			}
			return ranks
		})
}

// BenchmarkBesideBuiltIn alternates the two, so that both meet the same noise.
func BenchmarkBesideBuiltIn(b *testing.B) {
	const rounds = 20
	g, err := tandem.Open(b.Context(), "kron:18", tandem.Input{})
	if err != nil {
		b.Fatal(err)
	}
	defer g.Close()
	var ratios []float64
	for b.Loop() {
		own, err := (&web{Rounds: rounds}).solve(b.Context(), g, tandem.Options{})
		if err != nil {
			b.Fatal(err)
		}
		builtIn, err := algo.PageRank(b.Context(), g, algo.PageRankParams{Iterations: new(rounds)}, tandem.Options{})
		if err != nil {
			b.Fatal(err)
		}
		ratios = append(ratios, own.Report.Seconds.Run/builtIn.Report.Seconds.Run)
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], "own/built-in")
}
