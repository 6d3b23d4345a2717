package compile

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// newModule makes a user's module that requires this one, and returns its folder.
func newModule(t *testing.T, files map[string]string) string {
	t.Helper()
	root, dir := must(filepath.Abs("../..")), t.TempDir()
	mod := bytes.Replace(must(os.ReadFile(filepath.Join(root, "go.mod"))), []byte(modulePath), []byte("example.com/user"), 1)
	writeFiles(t, dir, map[string]string{
		"go.mod": fmt.Sprintf("%s\nrequire %s v0.0.0\nreplace %[2]s => %q\n", mod, modulePath, root),
		"go.sum": string(must(os.ReadFile(filepath.Join(root, "go.sum")))),
	})
	writeFiles(t, dir, files)
	return dir
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func mustWrite(t *testing.T, dir string) {
	t.Helper()
	if err := Write(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
}

// command runs a program in dir, and returns what it prints.
func command(t *testing.T, dir string, input []byte, name string, args ...string) []byte {
	t.Helper()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(input), &complaint
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%.3000s%.1000s", name, args, err, &complaint, out)
	}
	return out
}
