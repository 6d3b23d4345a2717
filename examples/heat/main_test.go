package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/examples/internal/exampletest"
)

func TestAgainstSerial(t *testing.T) {
	b := body{Conduct: conduct{Time: 1e-4}, Rounds: 8}
	exampletest.Compare(t,
		func(g *tandem.Graph, o tandem.Options) (*tandem.Result[float64], error) {
			return b.solve(t.Context(), g, "0", o)
		},
		func(q float64) float64 { return q },
		func(into [][]exampletest.Arc) []float64 {
			q := make([]float64, len(into))
			q[0] = 1
			for range b.Rounds {
				before := slices.Clone(q)
				for v, arcs := range into {
					for _, a := range arcs {
						q[v] += b.Conduct.Time * a.Weight * (before[a.From] - before[v])
					}
				}
			}
			return q
		})
}

func TestALongRoundIsRefused(t *testing.T) {
	g, err := tandem.FromSlices(t.Context(), []int{0}, []int{1}, []float64{4}, tandem.Build[int]{})
	if err != nil {
		t.Fatal(err)
	}
	b := body{Conduct: conduct{Time: 0.5}, Rounds: 1}
	if _, err := b.solve(t.Context(), g, "0", tandem.Options{}); err == nil || !strings.Contains(err.Error(), "at most 0.25") {
		t.Errorf("got %v, want the longest --time", err)
	}
}
