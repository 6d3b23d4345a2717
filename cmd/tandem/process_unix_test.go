//go:build unix

package main

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// start runs the command, which TestMain has put on the path, until it has said how it read its graph.
func start(t *testing.T, stdout *os.File, args ...string) (cmd *exec.Cmd, stderr *bufio.Reader) {
	cmd = exec.CommandContext(t.Context(), "tandem", args...)
	cmd.Dir, cmd.Stdout = t.TempDir(), stdout
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	pipe, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	stderr = bufio.NewReader(pipe)
	if line, err := stderr.ReadString('\n'); !strings.Contains(line, "vertices") {
		t.Fatalf("got %q, %v", line, err)
	}
	return cmd, stderr
}

func wantExit(t *testing.T, cmd *exec.Cmd, stderr *bufio.Reader, status int, last string) {
	t.Helper()
	var rest bytes.Buffer
	_, _ = rest.ReadFrom(stderr)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != status || !strings.HasSuffix(rest.String(), last) {
		t.Errorf("got %v after %q; want status %d after %q", err, &rest, status, last)
	}
}

func pipe(t *testing.T) (r, w *os.File) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Close()
		w.Close()
	})
	return r, w
}

func TestInterruptedRunLeavesNoFile(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		cmd, stderr := start(t, os.Stdout, "pagerank", "grid:50", "--on", "cpu", "--iterations", "1000000000", "-o", "out.csv")
		if err := cmd.Process.Signal(signal); err != nil {
			t.Fatal(err)
		}
		wantExit(t, cmd, stderr, status, "interrupted\n")
		if left, _ := os.ReadDir(cmd.Dir); len(left) > 0 {
			t.Errorf("it left %v", left)
		}
	}
}

func TestInterruptedAtAFullPipe(t *testing.T) {
	r, w := pipe(t)
	cmd, stderr := start(t, w, "convert", "grid:300", "-")
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	wantExit(t, cmd, stderr, 130, "interrupted\n")
}

func TestClosedPipeIsNoError(t *testing.T) {
	r, w := pipe(t)
	r.Close()
	cmd, stderr := start(t, w, "degree", "grid:50", "--report", "run.json")
	wantExit(t, cmd, stderr, 0, "s\n")
	if _, err := os.Stat(filepath.Join(cmd.Dir, "run.json")); err != nil {
		t.Error(err)
	}
	cmd, stderr = start(t, w, "info", "grid:50")
	wantExit(t, cmd, stderr, 0, "grid:50\n")
}
