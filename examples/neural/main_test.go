package main

import (
	"math"
	"slices"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/examples/internal/exampletest"
)

func TestAgainstSerial(t *testing.T) {
	n := network{First: -0.003, Rounds: 3}
	exampletest.Compare(t,
		func(g *tandem.Graph, o tandem.Options) (*tandem.Result[float64], error) {
			return n.solve(t.Context(), g, o)
		},
		func(x float64) float64 { return x },
		func(into [][]exampletest.Arc) []float64 {
			x := slices.Repeat([]float64{n.First}, len(into))
			for range n.Rounds {
				before := slices.Clone(x)
				for v, arcs := range into {
					input := 0.0
					for _, a := range arcs {
						input += a.Weight * before[a.From]
					}
					x[v] = math.Tanh(input)
				}
			}
			return x
		})
}
