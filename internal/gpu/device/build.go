package device

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
)

//go:embed prelude.h
var prelude string

// WithPrelude returns source as a compiler gets it. Messages count lines from the start of source.
func WithPrelude(source string) string {
	return prelude + "\n#line 1\n" + source
}

// Build is a binding's way from source to a loaded module M.
type Build[M any] struct {
	// Key is everything that the binary depends on: source, options, device and versions.
	Key []string
	// Compile returns the module and, if wanted, a binary that Load accepts.
	Compile func(wantBinary bool) (M, []byte, error)
	Load    func(binary []byte) (M, error)
}

// Run loads the binary kept in cacheDir, or else compiles and keeps it there. A cache that is
// damaged or cannot be written only costs time. Compilers cannot be interrupted, so when ctx ends
// Run returns and leaves the build to finish alone.
func (b Build[M]) Run(ctx context.Context, cacheDir string) (M, error) {
	var none M
	if err := ctx.Err(); err != nil {
		return none, err
	}
	var module M
	done := make(chan error, 1)
	go func() {
		var err error
		module, err = b.loadOrCompile(cacheDir)
		done <- err
	}()
	select {
	case err := <-done:
		return module, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func (b Build[M]) loadOrCompile(cacheDir string) (M, error) {
	if cacheDir == "" {
		module, _, err := b.Compile(false)
		return module, err
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q", b.Key))
	path := filepath.Join(cacheDir, fmt.Sprintf("%x.kernels", key[:16]))
	if binary := readEntry(path); len(binary) > 0 {
		if module, err := b.Load(binary); err == nil {
			return module, nil
		}
	}
	module, binary, err := b.Compile(true)
	if err == nil && len(binary) > 0 {
		_ = writeEntry(path, binary)
	}
	return module, err
}

// An entry is the SHA-256 of a binary and then the binary: drivers crash on damaged ones.
func readEntry(path string) []byte {
	entry, err := os.ReadFile(path)
	if err != nil || len(entry) < sha256.Size {
		return nil
	}
	binary := entry[sha256.Size:]
	if sum := sha256.Sum256(binary); !bytes.Equal(sum[:], entry[:sha256.Size]) {
		return nil
	}
	return binary
}

func writeEntry(path string, binary []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	sum := sha256.Sum256(binary)
	if _, err := f.Write(append(sum[:], binary...)); err != nil {
		f.Close()
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
