package gputest

import (
	"fmt"
	"regexp"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/tandemgraph/tandem/internal/gpu/cuda"
	"github.com/tandemgraph/tandem/internal/gpu/device"
)

// NVRTC compiles source, as Device.Compile takes it, to sm_80 and sm_90 cubins with NVIDIA's
// compiler. It fails the test on an error or a register spill.
func NVRTC(t testing.TB, source string) {
	t.Helper()
	if err := compileForCards(t, source); err != nil {
		t.Error(err)
	}
}

// spillReport matches what ptxas says of each function.
var spillReport = regexp.MustCompile(`Function properties for (\S+)\s[^\n]*?(\d+) bytes spill stores, (\d+) bytes spill loads`)

func compileForCards(t testing.TB, source string) error {
	t.Helper()
	needLoader(t)
	compiler, err := cuda.LoadCompiler(toolkitFile(t, "lib/libnvrtc.so.*", "lib64/libnvrtc.so.*"))
	if err != nil {
		t.Fatal(err)
	}
	var group errgroup.Group
	for _, arch := range []int{80, 90} {
		group.Go(func() error {
			_, log, err := compiler.Build(device.WithPrelude(source), arch, "--ptxas-options=-v")
			if err != nil {
				return fmt.Errorf("sm_%d: %w", arch, err)
			}
			reports := spillReport.FindAllStringSubmatch(log, -1)
			if len(reports) == 0 {
				return fmt.Errorf("sm_%d: the compiler reports on no kernel:\n%s", arch, log)
			}
			for _, report := range reports {
				if report[2] != "0" || report[3] != "0" {
					return fmt.Errorf("sm_%d: %s spills registers: %s bytes stored, %s loaded", arch, report[1], report[2], report[3])
				}
			}
			return nil
		})
	}
	return group.Wait()
}
