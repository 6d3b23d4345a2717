package opencl_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/tandemgraph/tandem/internal/gpu/backend"
	"github.com/tandemgraph/tandem/internal/gpu/gputest"
	"github.com/tandemgraph/tandem/internal/gpu/opencl"
)

func TestBindingMatchesHeader(t *testing.T) {
	if err := gputest.Header(t, gputest.OpenCLHeader(t), opencl.Functions{}, "library.go"); err != nil {
		t.Error(err)
	}
}

func TestWhatIsLackingIsNamed(t *testing.T) {
	for want, why := range map[string]string{
		"cl_khr_fp64":               opencl.WhyUnusable([]string{"cl_khr_fp16", "cl_khr_int64_base_atomics"}, true),
		"cl_khr_int64_base_atomics": opencl.WhyUnusable([]string{"cl_khr_fp64"}, true),
		"no compiler":               opencl.WhyUnusable([]string{"cl_khr_fp64", "cl_khr_int64_base_atomics"}, false),
	} {
		if !strings.Contains(why, want) {
			t.Errorf("got %q, want %s named", why, want)
		}
	}
}

var nowhere *int

// PoCL installs its own handler for this signal, under which the process would die.
func TestGoStillHandlesSignals(t *testing.T) {
	d, err := backend.Open(gputest.OpenCL(t))
	if err != nil {
		t.Fatal(err)
	}
	module, err := d.Compile(t.Context(), "TD_KERNEL test_nothing() {}", "")
	if err != nil {
		t.Fatal(err)
	}
	kernel, err := module.Kernel("test_nothing")
	if err != nil {
		t.Fatal(err)
	}
	queue, err := d.NewQueue()
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(queue.Launch(kernel, 1, 1), queue.Close()); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	*nowhere = 1
}
