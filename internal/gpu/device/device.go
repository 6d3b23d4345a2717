// Package device is the narrow interface that CUDA and OpenCL sit behind. It knows nothing of
// graphs.
package device

import (
	"context"
	"errors"
)

// ErrOutOfMemory is wrapped by the error of an allocation that the device refused.
var ErrOutOfMemory = errors.New("out of device memory")

// Info describes a device without opening it.
type Info struct {
	Name      string // what --on calls it: "cuda:0", "opencl:1"
	Model     string
	GPU       bool   // false for an OpenCL device that is a CPU or a simulator
	Bus       string // PCI address, if known: the same card has the same one under both APIs
	Memory    int64  // bytes
	MaxBuffer int64  // bytes in the largest single allocation
	Units     int    // multiprocessors or compute units
	MaxBlock  int    // threads in the largest block
	Unusable  string // if not empty, why Open would fail and what to do about it
}

// Device is an open device. Its methods may be called from any goroutine.
type Device interface {
	Info() Info
	// FreeMemory returns the bytes that can still be allocated, as far as the API tells.
	FreeMemory() (int64, error)
	// Alloc returns device memory with undefined contents. A size of 0 is allowed.
	Alloc(size int64) (Buffer, error)
	// Compile builds source, written in the dialect of prelude.h, which it puts in front.
	// If cacheDir is not empty, binaries are kept there between processes.
	Compile(ctx context.Context, source, cacheDir string) (Module, error)
	// NewQueue returns a queue whose work may overlap that of other queues.
	NewQueue() (Queue, error)
	Close() error
}

// Buffer is device memory.
type Buffer interface {
	Size() int64
	Free()
}

// Module is compiled source. It lives until its device is closed and may be launched on several
// queues at once.
type Module interface {
	// Kernel returns the TD_KERNEL function of that name.
	Kernel(name string) (Kernel, error)
}

// Kernel is a function of a Module.
type Kernel interface {
	Name() string
}

// Queue runs work in order. One goroutine uses it at a time. No method keeps Go memory after it
// returns. A fault in queued work is reported by a later call, at the latest by Read or Finish.
type Queue interface {
	// Write queues a copy to the device. The caller may change src as soon as it returns.
	Write(dst Buffer, offset int64, src []byte) error
	// Read waits for the queued work and copies from the device.
	Read(dst []byte, src Buffer, offset int64) error
	// Copy queues a copy of size bytes within the device.
	Copy(dst Buffer, dstOffset int64, src Buffer, srcOffset, size int64) error
	// Fill queues the setting of size bytes to a repeated word. Offset and size are multiples of 4.
	Fill(dst Buffer, offset, size int64, word uint32) error
	// Launch queues a kernel on blocks blocks of threads threads. An argument is a Buffer, nil
	// for a null pointer, or a []byte that holds a scalar or struct passed by value.
	Launch(kernel Kernel, blocks, threads int, args ...any) error
	// Finish waits for the queued work.
	Finish() error
	Close() error
}
