// Package plan turns what the user asked for into a placement.
package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tandemgraph/tandem/internal/engine"
	"github.com/tandemgraph/tandem/internal/gpu"
	"github.com/tandemgraph/tandem/internal/gpu/backend"
	"github.com/tandemgraph/tandem/internal/par"
	"github.com/tandemgraph/tandem/internal/step"
	"github.com/tandemgraph/tandem/internal/usage"
)

// Request holds the placement options, as tandem.Options describes them.
type Request struct {
	On                          []string
	Threads                     int
	Split, Traversal, GPUKernel string
	CacheDir                    string
}

// Reach is where an algorithm can run.
type Reach uint8

// The reaches.
const (
	// Anywhere is the reach of a vertex program.
	Anywhere Reach = iota
	// OneProcessor is the CPU or a single GPU.
	OneProcessor
	// CPUOnly is the CPU alone.
	CPUOnly
)

// maxThreads refuses a slip of the finger before it costs a buffer per thread.
const maxThreads = 4096

var traversals = map[string]step.Traversal{"push": step.Push, "pull": step.Pull, "notify": step.Notify}

var processorName = regexp.MustCompile(`^(cpu|gpu|(cuda|opencl):\d+)$`)

// Check refuses a request that is wrong whatever the machine.
func (r Request) Check() error {
	if r.Threads < 0 || r.Threads > maxThreads {
		return usage.Errorf("--threads %d: want 1 to %d", r.Threads, maxThreads)
	}
	for _, name := range r.names() {
		if !processorName.MatchString(name) {
			return usage.Errorf("--on %q: want auto alone, or a list of cpu, gpu, cuda:N and opencl:N", name)
		}
	}
	return cmp.Or(
		usage.OneOf("--split", r.Split, "auto", "pages"),
		usage.OneOf("--traversal", r.Traversal, "auto", "push", "pull", "notify"),
		usage.OneOf("--gpu-kernel", r.GPUKernel, "auto", "thread", "warp", "block"),
	)
}

// names returns the processors asked for. Left to choose, it takes the CPU, which needs no time to
// start and no copy of the graph.
func (r Request) names() []string {
	var names []string
	for _, name := range r.On {
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
	}
	if len(names) == 0 || slices.Equal(names, []string{"auto"}) {
		return []string{"cpu"}
	}
	return names
}

// CPUAlone reports whether the request leads to the CPU and nothing else.
func (r Request) CPUAlone() bool {
	return !slices.ContainsFunc(r.names(), func(name string) bool { return name != "cpu" })
}

// Choose returns the placement for an algorithm of the given reach, with its devices open.
func Choose(r Request, algorithm string, reach Reach) (engine.Placement, error) {
	place := engine.Placement{
		Threads:   r.Threads,
		Traversal: traversals[r.Traversal],
		GPU:       gpu.Options{Kernel: cmp.Or(r.GPUKernel, "auto"), CacheDir: r.CacheDir},
	}
	if err := r.Check(); err != nil {
		return place, err
	}
	if reach == CPUOnly && !r.CPUAlone() {
		return place, usage.Errorf("%s runs only on the CPU: use --on cpu or --on auto", algorithm)
	}
	names, err := backend.Resolve(r.names())
	if err != nil {
		return place, err
	}
	if reach == OneProcessor && len(names) > 1 {
		return place, usage.Errorf("%s runs on the CPU or on one GPU, not on %s together: name one with --on",
			algorithm, strings.Join(names, " and "))
	}
	for _, name := range names {
		if name == "cpu" {
			place.CPU = true
			continue
		}
		opened, err := backend.Open(name)
		if err != nil {
			return place, err
		}
		place.Devices = append(place.Devices, opened)
	}
	// With a worker on every core, a device would stand idle while its goroutine waits for one.
	if place.Threads == 0 && len(place.Devices) > 0 {
		place.Threads = max(1, par.Threads(0)-len(place.Devices))
	}
	return place, nil
}
