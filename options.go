package tandem

// Options say where and how an algorithm runs. None of them changes the answer beyond rounding
// and the choice among valid parents. The zero value runs on all CPU cores, and touches no GPU
// and no cache folder.
type Options struct {
	// On lists the processors: "cpu", "gpu" (every real GPU), "cuda:N" or "opencl:N".
	// One that is named and missing is an error. "auto" alone leaves the choice to Tandem.
	On []string
	// Threads is the number of CPU workers. 0 means one per core, less one for each GPU.
	Threads int
	// Split says how several processors share the work: "auto" (also ""), or "pages", which
	// deals pages to whichever is free.
	Split string
	// Traversal is "auto" (also ""), "push", "pull" or "notify". A program that cannot run in
	// the way named runs in the nearest way that it can.
	Traversal string
	// GPUKernel is what works on a vertex: "auto" (also "") chooses for each page among
	// "thread", "warp" and "block".
	GPUKernel string
	// CacheDir is a folder in which compiled kernels are kept between processes.
	CacheDir string
	// Trials repeats the run, for timing. The result is that of the last one.
	Trials int
	// Progress, if set, is called from the running goroutine, at most ten times a second.
	Progress func(Progress)
}

// Progress says how far a long call has come.
type Progress struct {
	// Stage is "reading", "building", "running" or "writing".
	Stage string
	// Done and Total count bytes when reading, supersteps when running and rows when writing.
	// Total is 0 if it is not known.
	Done, Total int64
}

// Direction says which edges of a directed graph are followed.
type Direction string

// The directions. The zero value means Out.
const (
	Out  Direction = "out"  // from source to target
	In   Direction = "in"   // from target to source
	Both Direction = "both" // either way
)
