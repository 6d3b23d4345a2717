package opencl_test

import (
	"strings"
	"testing"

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
