//go:build !linux

package mem

func adviseHuge([]byte) {}

// available returns a bound that only an absurd request exceeds: macOS and Windows grow their
// swap on demand, so free memory says little of what a process can take.
func available() int64 { return 1 << 42 }
