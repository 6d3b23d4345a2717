package algo_test

import (
	"math"
	"slices"

	"github.com/tandemgraph/tandem"
	"github.com/tandemgraph/tandem/internal/graph/graphtest"
)

// These are the plain serial twins of the vertex programs.

type arc struct {
	to     int
	weight float64
}

func adjacency(c graphtest.Case, d tandem.Direction) [][]arc {
	rows := make([][]arc, c.Vertices)
	for _, e := range c.Edges {
		if !c.Directed || d != tandem.In {
			rows[e.From] = append(rows[e.From], arc{int(e.To), e.Weight})
		}
		if !c.Directed || d == tandem.In || d == tandem.Both {
			rows[e.To] = append(rows[e.To], arc{int(e.From), e.Weight})
		}
	}
	return rows
}

// neighbours ignores direction, and lists no neighbour twice.
func neighbours(c graphtest.Case) [][]arc {
	rows := adjacency(c, tandem.Both)
	for v, row := range rows {
		slices.SortFunc(row, func(a, b arc) int { return a.to - b.to })
		rows[v] = slices.CompactFunc(row, func(a, b arc) bool { return a.to == b.to })
	}
	return rows
}

// serialBFS also returns the vertices in the order reached.
func serialBFS(rows [][]arc, sources ...int) (depths, order []int) {
	depths = slices.Repeat([]int{-1}, len(rows))
	for _, s := range sources {
		depths[s] = 0
	}
	order = slices.Clone(sources)
	for i := 0; i < len(order); i++ {
		for _, a := range rows[order[i]] {
			if depths[a.to] < 0 {
				depths[a.to] = depths[order[i]] + 1
				order = append(order, a.to)
			}
		}
	}
	return depths, order
}

// serialSSSP is Bellman and Ford's.
func serialSSSP(rows [][]arc, sources ...int) []float64 {
	distances := slices.Repeat([]float64{math.Inf(1)}, len(rows))
	for _, s := range sources {
		distances[s] = 0
	}
	for changed := true; changed; {
		changed = false
		for u, row := range rows {
			for _, a := range row {
				if d := distances[u] + a.weight; d < distances[a.to] {
					distances[a.to], changed = d, true
				}
			}
		}
	}
	return distances
}

func serialPageRank(rows [][]arc, sources []int, weighted bool, damping float64, rounds int) []float64 {
	restart := slices.Repeat([]float64{1 / float64(len(rows))}, len(rows))
	if len(sources) > 0 {
		clear(restart)
		for _, s := range sources {
			restart[s] = 1 / float64(len(sources))
		}
	}
	weight := func(a arc) float64 {
		if weighted {
			return a.weight
		}
		return 1
	}
	ranks := restart
	for range rounds {
		next, restarting := make([]float64, len(rows)), 1-damping
		for u, row := range rows {
			total := 0.0
			for _, a := range row {
				total += weight(a)
			}
			if total == 0 {
				restarting += damping * ranks[u]
				continue
			}
			for _, a := range row {
				next[a.to] += damping * ranks[u] * weight(a) / total
			}
		}
		for v := range next {
			next[v] += restarting * restart[v]
		}
		ranks = next
	}
	return ranks
}

func serialWCC(c graphtest.Case) []tandem.Vertex {
	rows := neighbours(c)
	labels := slices.Repeat([]tandem.Vertex{math.MaxUint32}, len(rows))
	for v := range rows {
		if labels[v] == math.MaxUint32 {
			_, members := serialBFS(rows, v)
			for _, member := range members {
				labels[member] = tandem.Vertex(v)
			}
		}
	}
	return labels
}

// serialKCore follows the definition: for each k it removes vertices until all have k neighbours.
func serialKCore(c graphtest.Case) []int {
	rows := neighbours(c)
	cores := slices.Repeat([]int{-1}, len(rows))
	for k := 1; slices.Contains(cores, -1); k++ {
		for removed := true; removed; {
			removed = false
			for v, row := range rows {
				left := 0
				for _, a := range row {
					if cores[a.to] < 0 {
						left++
					}
				}
				if cores[v] < 0 && left < k {
					cores[v], removed = k-1, true
				}
			}
		}
	}
	return cores
}

func serialEccentricity(c graphtest.Case) []int {
	rows := neighbours(c)
	farthest := make([]int, len(rows))
	for v := range rows {
		depths, _ := serialBFS(rows, v)
		farthest[v] = slices.Max(depths)
	}
	return farthest
}

// serialBetweenness counts paths by their logarithms, so that it cannot overflow.
func serialBetweenness(c graphtest.Case, sources []int) []float64 {
	rows := adjacency(c, tandem.Out)
	scores := make([]float64, len(rows))
	for _, s := range sources {
		depths, order := serialBFS(rows, s)
		logPaths := slices.Repeat([]float64{math.Inf(-1)}, len(rows))
		logPaths[s] = 0
		for _, u := range order {
			for _, a := range rows[u] {
				if depths[a.to] == depths[u]+1 {
					large, small := max(logPaths[u], logPaths[a.to]), min(logPaths[u], logPaths[a.to])
					logPaths[a.to] = large + math.Log1p(math.Exp(small-large))
				}
			}
		}
		dependency := make([]float64, len(rows))
		for _, u := range slices.Backward(order[1:]) {
			for _, a := range rows[u] {
				if depths[a.to] == depths[u]+1 {
					dependency[u] += math.Exp(logPaths[u]-logPaths[a.to]) * (1 + dependency[a.to])
				}
			}
			scores[u] += dependency[u]
		}
	}
	for v := range scores {
		if !c.Directed {
			scores[v] /= 2
		}
	}
	return scores
}
