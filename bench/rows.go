package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tandemgraph/tandem"
)

// row is one comparison. In a command, SOURCE stands for the source vertex.
type row struct {
	key, title string
	// variants lists the peer's commands, of which the fastest counts.
	variants func(in input) [][]string
	// tandem is the command, without the graph. If process is set, it is given the text file,
	// and both sides are timed from start to exit.
	tandem            string
	weighted, process bool
	// A run's time is the median of its trials, divided by rounds.
	trials, rounds int
	// smaller names the graphs that this row uses in place of the standard ones.
	smaller map[string]string
}

//go:embed kcore.py
var kcoreScript string

var rows = []row{
	{key: "pagerank", title: "PageRank iteration, single", variants: gapPageRank,
		tandem: "pagerank --iterations 10 --precision single", trials: 3, rounds: 10},
	{key: "pagerank-double", title: "PageRank iteration, double", variants: gapPageRank,
		tandem: "pagerank --iterations 10", trials: 3, rounds: 10},
	{key: "bfs", title: "BFS", variants: gap("bfs -r SOURCE"), tandem: "bfs --source SOURCE", trials: 5},
	{key: "bfs-parents", title: "BFS with parents", variants: gap("bfs -r SOURCE"),
		tandem: "bfs --parents --source SOURCE", trials: 5},
	{key: "wcc", title: "Components", variants: gap("cc"), tandem: "wcc", trials: 5},
	{key: "sssp", title: "SSSP", variants: gapSSSP, tandem: "sssp --source SOURCE", weighted: true, trials: 3},
	{key: "betweenness", title: "Betweenness, per source", variants: gap("bc -i 1 -r SOURCE"),
		tandem: "betweenness --source SOURCE", trials: 3},
	{key: "triangles", title: "Triangles", variants: gap("tc"), tandem: "triangles --total", trials: 1,
		smaller: map[string]string{"kron:22": "kron:20"}},
	{key: "kcore", title: "k-core", tandem: "kcore", trials: 1,
		variants: func(in input) [][]string { return [][]string{{"python", "-c", kcoreScript, in.serialized}} }},
	{key: "load", title: "Text file to graph", tandem: "info --undirected", process: true,
		variants: func(in input) [][]string { return [][]string{{"bfs", "-sf", in.text, "-n", "0"}} }},
}

var gapPageRank = gap("pr -i 10 -t 0", "pr_spmv -i 10 -t 0")

func gapSSSP(in input) [][]string {
	var commands []string
	for delta := 1; delta <= 4096; delta *= 2 {
		// A wide bucket on a graph of low diameter is Bellman-Ford, and takes minutes.
		if strings.HasPrefix(in.spec, "grid") == (delta >= 64) {
			commands = append(commands, fmt.Sprint("sssp -r SOURCE -d ", delta))
		}
	}
	return gap(commands...)(in)
}

func gap(commands ...string) func(input) [][]string {
	return func(in input) (variants [][]string) {
		for _, command := range commands {
			variants = append(variants, append(strings.Fields(command), "-f", in.serialized))
		}
		return variants
	}
}

func rowKeys() (keys []string) {
	for _, r := range rows {
		keys = append(keys, r.key)
	}
	return keys
}

func withSource(command []string, source string) []string {
	command = slices.Clone(command)
	if i := slices.Index(command, "SOURCE"); i >= 0 {
		command[i] = source
	}
	return command
}

var trialTime = regexp.MustCompile(`Trial Time:\s+(\S+)`)

func (r row) timePeer(ctx context.Context, b *bench, command []string, source string) (float64, error) {
	program, args := filepath.Join(b.peers, command[0]), withSource(command[1:], source)
	switch {
	case r.process:
		return b.timeProcess(ctx, program, args...)
	case command[0] == "python":
		program = b.python
	default:
		args = append(args, "-n", strconv.Itoa(r.trials))
	}
	out, err := b.exec(ctx, program, args...)
	if err != nil {
		return 0, err
	}
	var times []float64
	for _, match := range trialTime.FindAllStringSubmatch(out, -1) {
		seconds, err := strconv.ParseFloat(match[1], 64)
		if err != nil {
			return 0, err
		}
		times = append(times, seconds)
	}
	if len(times) != r.trials {
		return 0, fmt.Errorf("%s printed %d trial times, not %d", program, len(times), r.trials)
	}
	return median(times) / float64(max(r.rounds, 1)), nil
}

func (r row) timeTandem(ctx context.Context, b *bench, in input, source string) (float64, error) {
	args := append(withSource(strings.Fields(r.tandem), source), "--threads", strconv.Itoa(b.threads))
	if r.process {
		return b.timeProcess(ctx, b.tandem, append(args, in.text)...)
	}
	path := filepath.Join(b.work, "report.json")
	args = append(args, in.stored, "--on", "cpu", "--trials", strconv.Itoa(r.trials), "--report", path)
	if !slices.Contains(args, "--total") {
		args = append(args, "--top", "1")
	}
	if _, err := b.exec(ctx, b.tandem, args...); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	var report tandem.Report
	err = json.Unmarshal(text, &report)
	return report.Seconds.Run / float64(max(r.rounds, 1)), err
}

func (b *bench) timeProcess(ctx context.Context, program string, args ...string) (float64, error) {
	start := time.Now()
	_, err := b.exec(ctx, program, args...)
	return time.Since(start).Seconds(), err
}

func (b *bench) exec(ctx context.Context, program string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append(os.Environ(), fmt.Sprint("OMP_NUM_THREADS=", b.threads))
	out, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return string(out), nil
}
