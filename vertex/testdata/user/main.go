// Command user is a program of a module of its own. For each vertex it finds the widest path from
// the first source: the one whose lightest edge is heaviest.
package main

//go:generate go run github.com/tandemgraph/tandem/cmd/tandemgen

import (
	"context"
	"log"
	"math"
	"os"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/vertex"
)

type path struct {
	Width   float64
	Changes int16
}

//tandem:program
type start struct{}

func (*start) Map(v vertex.Info, s *path) bool {
	if v.Source {
		s.Width = math.Inf(1)
	}
	return v.Source
}

//tandem:program
type widen struct {
	Cap     float64
	Widened vertex.Sum[int64]
}

func (p *widen) Send(_ vertex.Info, s *path) float64 { return min(s.Width, p.Cap) }
func (*widen) Gather(m, weight float64) float64      { return math.Min(m, weight) }
func (*widen) Combine(a, b float64) float64          { return max(a, b) }

func (p *widen) Apply(_ vertex.Info, s *path, m float64) bool {
	if m <= s.Width {
		return false
	}
	p.Widened.Add(1)
	*s = path{m, s.Changes + 1}
	return true
}

type driver struct{ Widen widen }

func (d *driver) Start(r *vertex.Run[path]) {
	r.SetSources(0)
	r.Map(&start{})
}

func (d *driver) Step(r *vertex.Run[path]) bool {
	r.Superstep(&d.Widen)
	return d.Widen.Widened.Value() > 0
}

func main() {
	ctx := context.Background()
	g, err := tandem.Open(ctx, os.Args[1], tandem.Input{})
	if err != nil {
		log.Fatal(err)
	}
	paths, err := vertex.Solve(ctx, g, &driver{widen{Cap: 200}}, tandem.Options{On: os.Args[2:]},
		tandem.FloatColumn("width", func(s path) (float64, bool) { return s.Width, s.Width > 0 }),
		tandem.IntColumn("changes", func(s path) (int64, bool) { return int64(s.Changes), true }))
	if err == nil {
		err = paths.Write(ctx, os.Stdout, tandem.Output{})
	}
	if err != nil {
		log.Fatal(err)
	}
}
