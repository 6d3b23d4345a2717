//go:build unix

package store

import (
	"os"

	"golang.org/x/sys/unix"
)

func mapFile(file *os.File, size int) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, size, unix.PROT_READ, unix.MAP_SHARED)
}

// Neither call can fail on a whole mapping.

func unmapFile(data []byte) { _ = unix.Munmap(data) }

func evict(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) }
