package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/pflag"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/algo"
	"github.com/tandemgraph/tandem/internal/write"
)

func algorithms() []algorithm {
	const labels = "Column: component, the smallest id in the vertex's component."
	wcc := plain("wcc", "Connected components, direction ignored", labels, algo.WCC)
	scc := plain("scc", "Strongly connected components", labels, algo.SCC)
	wcc.smallestFirst, scc.smallestFirst = true, true
	return []algorithm{
		bfs(), sssp(), pagerank(), wcc, scc, betweenness(),
		plain("kcore", "Core numbers, direction ignored",
			"Column: core, the largest k for which the vertex is in a subgraph whose\ndegrees are all at least k.", algo.KCore),
		triangles(),
		plain("lcc", "Local clustering coefficients",
			"Column: lcc, the share of the possible edges between the vertex's neighbours\nthat exist, as LDBC defines it.", algo.LCC),
		cdlp(), eccentricity(), degree(),
	}
}

// plain is an algorithm without parameters.
func plain[T any](name, short, long string,
	run func(context.Context, *tandem.Graph, tandem.Options) (*tandem.Result[T], error)) algorithm {
	return algorithm{
		name: name, short: short, long: long,
		example: fmt.Sprintf("  tandem %s follows.csv -o %[1]s.csv", name),
		run:     func(j job) (outcome, error) { return rows(run(j.ctx, j.graph, j.options)) },
	}
}

const parentsHelp = "add the column parent: the vertex before on a shortest path"

func bfs() algorithm {
	var p algo.BFSParams
	return algorithm{
		name:  "bfs",
		short: "Hops from the nearest source",
		long:  "Column: depth, which is empty for a vertex that no source reaches.",
		example: `  tandem bfs follows.csv --source ann
  tandem bfs follows.csv --source ann --direction in --parents -o depth.csv`,
		source: "the `ID` of a vertex to start from", needsSource: true, smallestFirst: true,
		flags: func(f *pflag.FlagSet) {
			directionFlag(f, &p.Direction)
			f.BoolVar(&p.Parents, "parents", false, parentsHelp)
		},
		run: func(j job) (outcome, error) {
			p.Sources = j.sources
			return rows(algo.BFS(j.ctx, j.graph, p, j.options))
		},
	}
}

func sssp() algorithm {
	var p algo.SSSPParams
	return algorithm{
		name:  "sssp",
		short: "Least total weight from the nearest source",
		long: `Column: distance, which is empty for a vertex that no source reaches. Without
weights each edge counts 1. Negative and NaN weights are refused.`,
		example: "  tandem sssp flights.csv --columns origin,destination,miles --source JFK --parents",
		source:  "the `ID` of a vertex to start from", needsSource: true, smallestFirst: true,
		usesWeights: true,
		flags: func(f *pflag.FlagSet) {
			directionFlag(f, &p.Direction)
			f.BoolVar(&p.Parents, "parents", false, parentsHelp)
		},
		run: func(j job) (outcome, error) {
			p.Sources = j.sources
			return rows(algo.SSSP(j.ctx, j.graph, p, j.options))
		},
	}
}

func pagerank() algorithm {
	var p algo.PageRankParams
	return algorithm{
		name:  "pagerank",
		short: "PageRank, or a random walk with restart",
		long: `Column: pagerank, which sums to 1. With sources the walk starts and restarts
there, and what they cannot reach gets 0.`,
		example: `  tandem pagerank follows.csv --top 10
  tandem pagerank payments.csv --weighted --duplicates sum --source ann -o rank.parquet`,
		source:    "the `ID` of a vertex to restart at",
		conflicts: [][2]string{{"iterations", "tolerance"}, {"iterations", "max-iterations"}},
		weighted:  &p.Weighted,
		converges: func() bool { return p.Iterations == nil },
		flags: func(f *pflag.FlagSet) {
			f.Var(number(&p.Damping, "from 0 to below 1", func(x float64) bool { return x >= 0 && x < 1 }),
				"damping", "the `CHANCE` of following an edge and not restarting (default 0.85)")
			f.Var(number(&p.Tolerance, "that is not negative", func(x float64) bool { return x >= 0 }),
				"tolerance", "stop when the summed absolute change is under this `BOUND` (default 1e-6)")
			f.Var(atLeast(&p.MaxIterations, 1), "max-iterations", "stop after `N` rounds at the latest (default 1000)")
			f.Var(optional(&p.Iterations), "iterations", "run exactly `N` rounds, as LDBC defines them")
			f.BoolVar(&p.Weighted, "weighted", false, "follow edges in proportion to their weights")
			directionFlag(f, &p.Direction)
			f.Var(oneOf(&p.Precision, "double", "single"), "precision", "the `FLOATS` to compute in: double (default) or single")
		},
		run: func(j job) (outcome, error) {
			p.Sources = j.sources
			return rows(algo.PageRank(j.ctx, j.graph, p, j.options))
		},
	}
}

const seedHelp = "the `NUMBER` that fixes the samples"

func betweenness() algorithm {
	var p algo.BetweennessParams
	return algorithm{
		name:  "betweenness",
		short: "Shortest paths through each vertex",
		long: `Column: betweenness, exact and unnormalised, endpoints left out. It takes a
search from every vertex, so on a large graph use --samples.`,
		example:   "  tandem betweenness follows.csv --samples 256 --top 10",
		source:    "count only the paths from this `ID`",
		conflicts: [][2]string{{"samples", "source"}, {"samples", "sources"}},
		weighted:  &p.Weighted,
		flags: func(f *pflag.FlagSet) {
			f.Var(atLeast(&p.Samples, 1), "samples", "estimate from `K` random sources")
			p.Seed = f.Uint64("seed", 1, seedHelp)
			f.BoolVar(&p.Normalize, "normalize", false, "divide by the number of pairs of other vertices")
			f.BoolVar(&p.Weighted, "weighted", false, "take weights as lengths")
		},
		run: func(j job) (outcome, error) {
			p.Sources = j.sources
			return rows(algo.Betweenness(j.ctx, j.graph, p, j.options))
		},
	}
}

func triangles() algorithm {
	var total bool
	a := plain("triangles", "Triangles at each vertex, direction ignored", "Column: triangles.", algo.Triangles)
	a.example += "\n  tandem triangles follows.csv --total"
	a.instead = "total"
	a.flags = func(f *pflag.FlagSet) {
		f.BoolVar(&total, "total", false, "print only the number of triangles in the graph")
	}
	perVertex := a.run
	a.run = func(j job) (outcome, error) {
		if !total {
			return perVertex(j)
		}
		count, report, err := algo.TotalTriangles(j.ctx, j.graph, j.options)
		return outcome{writerFunc(func(ctx context.Context, w io.Writer, out tandem.Output) error {
			if slices.Contains([]string{"jsonl", "parquet"}, out.Format) {
				return counts([]string{"triangles"}, [][]int64{{count}}).Write(ctx, w, out)
			}
			_, err := fmt.Fprintln(w, count)
			return err
		}), report}, err
	}
	return a
}

func cdlp() algorithm {
	var p algo.CDLPParams
	return algorithm{
		name:    "cdlp",
		short:   "Communities by label propagation",
		long:    "Column: label. It follows LDBC's definition: ties go to the smallest id.",
		example: "  tandem cdlp follows.csv --iterations 20 -o labels.csv", smallestFirst: true,
		flags: func(f *pflag.FlagSet) {
			f.Var(optional(&p.Iterations), "iterations", "run `N` rounds (default 10)")
		},
		run: func(j job) (outcome, error) { return rows(algo.CDLP(j.ctx, j.graph, p, j.options)) },
	}
}

func eccentricity() algorithm {
	var p algo.EccentricityParams
	return algorithm{
		name:  "eccentricity",
		short: "Hops to the farthest vertex, direction ignored",
		long: `Column: eccentricity, a lower bound from searches that start at random vertices.
The summary has the estimates of the radius and the diameter.`,
		example: "  tandem eccentricity roads.gr --samples 256 --bottom 5",
		flags: func(f *pflag.FlagSet) {
			f.Var(atLeast(&p.Samples, 1), "samples", "search from `K` vertices (default 64)")
			p.Seed = f.Uint64("seed", 1, seedHelp)
		},
		run: func(j job) (outcome, error) { return rows(algo.Eccentricity(j.ctx, j.graph, p, j.options)) },
	}
}

func degree() algorithm {
	var histogram bool
	return algorithm{
		name:    "degree",
		short:   "Edges into and out of each vertex",
		long:    "Columns: in_degree, out_degree. --top and --bottom go by in_degree.",
		example: "  tandem degree follows.csv --top 10\n  tandem degree follows.csv --histogram",
		instead: "histogram",
		flags: func(f *pflag.FlagSet) {
			f.BoolVar(&histogram, "histogram", false, "give for each degree how many vertices have it, in and out")
		},
		run: func(j job) (outcome, error) {
			result, err := algo.Degree(j.ctx, j.graph, j.options)
			if err != nil || !histogram {
				return rows(result, err)
			}
			var table [][]int64
			for _, row := range algo.DegreeHistogram(result) {
				table = append(table, []int64{int64(row.Degree), int64(row.In), int64(row.Out)})
			}
			return outcome{counts([]string{"degree", "in_count", "out_count"}, table), result.Report}, nil
		},
	}
}

// counts is a small table of integers.
func counts(names []string, table [][]int64) writerFunc {
	var columns []write.Column
	for _, name := range names {
		columns = append(columns, write.Column{Name: name, Kind: write.Int})
	}
	return func(ctx context.Context, w io.Writer, out tandem.Output) error {
		return write.Result(ctx, w, write.NewTable(nil, columns, len(table), func(i int, row []write.Cell) {
			for c, n := range table[i] {
				row[c].Bits = uint64(n)
			}
		}), write.Options{Format: out.Format})
	}
}
