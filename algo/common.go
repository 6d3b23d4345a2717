package algo

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/internal/launch"
	"github.com/tandemgraph/tandem/internal/source"
	"github.com/tandemgraph/tandem/internal/usage"
)

// vertices returns the distinct vertices that have the given ids, in id order.
func vertices(g *tandem.Graph, ids []string) ([]tandem.Vertex, error) {
	found := make([]tandem.Vertex, len(ids))
	for i, id := range ids {
		var err error
		if found[i], err = g.Vertex(id); err != nil {
			return nil, err
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// sources is vertices for an algorithm that needs at least one.
func sources(g *tandem.Graph, algorithm string, ids []string) ([]tandem.Vertex, error) {
	if len(ids) == 0 {
		return nil, usage.Errorf("%s needs a source: give --source ID or --sources FILE", algorithm)
	}
	return vertices(g, ids)
}

// sample returns k distinct numbers below n, or all if there are no more, in rising order.
// It is Floyd's method, on a generator whose sequence is the same in every Go release.
func sample(n, k int, seed *uint64) []tandem.Vertex {
	random := rand.NewPCG(valueOr(seed, 1), 0)
	taken := make([]bool, n)
	for j := max(n-k, 0); j < n; j++ {
		pick := random.Uint64() % uint64(j+1)
		taken[j], taken[pick] = taken[pick], true
	}
	var picked []tandem.Vertex
	for v, in := range taken {
		if in {
			picked = append(picked, tandem.Vertex(v))
		}
	}
	return picked
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}

// checkWeights refuses a graph with a weight that is negative or no number.
func checkWeights(g *tandem.Graph, algorithm string) error {
	core := launch.Core(g)
	switch odd := (*source.Graph)(g).OddWeight(); {
	case !core.Weighted:
		return nil
	case core.NonFinite == "NaN" && odd != "":
		return errors.New(odd)
	case core.NonFinite == "NaN":
		return fmt.Errorf("%s needs weights that are numbers, and one is NaN", algorithm)
	case core.NonFinite == "-Inf":
		return fmt.Errorf("%s cannot use negative weights, and one is -Inf", algorithm)
	case core.MinWeight < 0:
		return fmt.Errorf("%s cannot use negative weights, and one is %v", algorithm, core.MinWeight)
	}
	return nil
}

// present returns the result of an algorithm from the final states of its programs, or their error.
func present[S, T any](
	g *tandem.Graph, algorithm string, states *tandem.Result[S], err error, value func(S) T, columns ...tandem.Column[T],
) (*tandem.Result[T], error) {
	if err != nil {
		return nil, err
	}
	report := states.Report
	report.Algorithm = algorithm
	return tandem.NewResult(g, report, func(v tandem.Vertex) T { return value(states.At(v)) }, columns...), nil
}

func itself[T any](x T) T { return x }

func floatColumn(name string) tandem.Column[float64] {
	return tandem.FloatColumn(name, func(x float64) (float64, bool) { return x, true })
}

func intColumn[T int | int64](name string) tandem.Column[T] {
	return tandem.IntColumn(name, func(x T) (int64, bool) { return int64(x), true })
}

func vertexColumn(name string) tandem.Column[tandem.Vertex] {
	return tandem.VertexColumn(name, func(v tandem.Vertex) (tandem.Vertex, bool) { return v, true })
}
