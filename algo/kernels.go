package algo

import (
	"context"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/internal/launch"
	"github.com/tandemgraph/tandem/internal/plan"
	"github.com/tandemgraph/tandem/internal/special"
)

// labelled returns the result of a kernel that labels the vertices that have edges. Any other is its
// own label.
func labelled(
	ctx context.Context, g *tandem.Graph, o tandem.Options, algorithm, column string, kernel special.Kernel[[]uint32],
) (*tandem.Result[tandem.Vertex], error) {
	labels, job, err := launch.Kernel(ctx, g, o, algorithm, plan.CPUOnly, kernel)
	if err != nil {
		return nil, err
	}
	number := job.Order.Number
	return tandem.NewResult(g, job.Report, func(v tandem.Vertex) tandem.Vertex {
		if int(number[v]) >= len(labels) {
			return v
		}
		return tandem.Vertex(labels[number[v]])
	}, vertexColumn(column)), nil
}

// scores returns the result of a kernel that has scored the vertices that have edges. Any other
// scores 0.
func scores(g *tandem.Graph, job *launch.Job, values []float64, scale float64, column string) *tandem.Result[float64] {
	number := job.Order.Number
	return tandem.NewResult(g, job.Report, func(v tandem.Vertex) float64 {
		if int(number[v]) >= len(values) {
			return 0
		}
		return values[number[v]] * scale
	}, floatColumn(column))
}
