package main

import (
	"math"
	"slices"
	"testing"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/examples/internal/exampletest"
)

func TestAgainstSerial(t *testing.T) {
	c := circuit{Supply: "0", Ground: "7", Rounds: 12}
	exampletest.Compare(t,
		func(g *tandem.Graph, o tandem.Options) (*tandem.Result[junction], error) {
			return c.solve(t.Context(), g, o)
		},
		func(j junction) float64 { return j.Volts },
		func(into [][]exampletest.Arc) []float64 {
			volts := make([]float64, len(into))
			volts[0] = 1
			for range c.Rounds {
				before := slices.Clone(volts)
				for v, arcs := range into {
					var current, conductance float64
					for _, a := range arcs {
						current, conductance = current+a.Weight*before[a.From], conductance+a.Weight
					}
					if v != 0 && v != 7 && conductance > 0 {
						volts[v] = current / conductance
					}
				}
			}
			return volts
		})
}

// Resistors of 1, 1 and 2 ohms in a row take a quarter, a quarter and half of the voltage.
func TestAVoltageDivider(t *testing.T) {
	g, err := tandem.FromSlices(t.Context(), []int{0, 1, 2}, []int{1, 2, 3}, []float64{1, 1, 0.5}, tandem.Build[int]{Undirected: true})
	if err != nil {
		t.Fatal(err)
	}
	c := circuit{Supply: "0", Ground: "3", Tolerance: 1e-12, Rounds: 1000}
	result, err := c.solve(t.Context(), g, tandem.Options{})
	if err != nil || !result.Report.Converged {
		t.Fatalf("it did not settle: %v", err)
	}
	for v, want := range []float64{1, 0.75, 0.5, 0} {
		if got := result.At(tandem.Vertex(v)).Volts; !(math.Abs(got-want) < 1e-9) {
			t.Errorf("vertex %d is at %v volts, want %v", v, got, want)
		}
	}
}
