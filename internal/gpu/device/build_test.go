package device

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

// echo is a build whose module says where it came from.
func echo(key ...string) Build[string] {
	return Build[string]{
		Key:     key,
		Compile: func(bool) (string, []byte, error) { return "compiled", []byte("cached"), nil },
		Load:    func(binary []byte) (string, error) { return string(binary), nil },
	}
}

func TestCache(t *testing.T) {
	dir := t.TempDir()
	expect := func(b Build[string], dir, want string) {
		t.Helper()
		if got, err := b.Run(t.Context(), dir); got != want || err != nil {
			t.Errorf("got %q and %v, want %q", got, err, want)
		}
	}
	expect(echo("a", "b"), dir, "compiled")
	expect(echo("a", "b"), dir, "cached")
	expect(echo("a", "b"), "", "compiled")

	entries, _ := filepath.Glob(filepath.Join(dir, "*"))
	entry, err := os.ReadFile(entries[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, damaged := range [][]byte{nil, entry[:10], entry[:len(entry)-1], append(entry[:len(entry)-1:len(entry)-1], 'X')} {
		if err := os.WriteFile(entries[0], damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		expect(echo("a", "b"), dir, "compiled")
		expect(echo("a", "b"), dir, "cached")
	}

	refused := echo("a", "b")
	refused.Load = func([]byte) (string, error) { return "", errors.New("refused by the driver") }
	expect(refused, dir, "compiled")
	expect(echo("a b"), dir, "compiled")
	expect(echo("a", "b"), filepath.Join(entries[0], "under a file"), "compiled")
}

func TestCancelLeavesTheCompilerBehind(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	b := echo()
	b.Compile = func(bool) (string, []byte, error) {
		cancel()
		<-t.Context().Done()
		return "compiled", nil, nil
	}
	if _, err := b.Run(ctx, ""); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
