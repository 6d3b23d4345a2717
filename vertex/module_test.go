package vertex_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tandemgraph/tandem/internal/gpu/gputest"
)

func TestAProgramInAModuleOfItsOwn(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a module")
	}
	dir := t.TempDir()
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	try := func(args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = dir
		out, err := command.CombinedOutput()
		return string(out), err
	}
	goTool := func(args ...string) string {
		t.Helper()
		out, err := try(args...)
		if err != nil {
			t.Fatalf("go %v: %v\n%s", args, err, out)
		}
		return out
	}
	wantFailure := func(cause string) {
		t.Helper()
		if out, err := try("run", ".", "edges.txt"); err == nil || !strings.Contains(out, cause) {
			t.Fatalf("got %v and %q, want a failure with %q", err, out, cause)
		}
	}

	// Starting from this module's requirements needs no network.
	const module = "github.com/tandemgraph/tandem"
	program := read("testdata/user/main.go")
	write("main.go", program)
	write("go.mod", read("../go.mod"))
	write("go.sum", read("../go.sum"))
	write("edges.txt", "a b 5\nb d 300\na c 900\nc e 7\ne b 8\nf a 1\n")
	goTool("mod", "edit", "-module", "example.com/user", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	wantFailure("run go generate")

	goTool("generate")
	const want = "vertex,width,changes\na,Infinity,0\nb,7,2\nc,200,1\nd,7,2\ne,7,1\nf,,0\n"
	if got := goTool("run", ".", "edges.txt"); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	t.Run("opencl", func(t *testing.T) {
		const graph = "grid:30,weighted"
		if cpu := goTool("run", ".", graph, "cpu"); goTool("run", ".", graph, gputest.OpenCL(t)) != cpu {
			t.Error("the device and the CPU differ")
		}
	})

	write("main.go", strings.Replace(program, "s.Changes + 1", "s.Changes + 2", 1))
	wantFailure("has changed since it was compiled")
}
