package device

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// ErrClosed is wrapped by the error of a call on a closed device or queue.
var ErrClosed = errors.New("already closed")

// Heap keeps the books of one device's buffers for a binding, and checks what callers pass to a
// queue, so that a mistake is an error here and not a fault in a driver.
type Heap struct {
	Info     Info
	Allocate func(size int64) (handle uintptr, err error)
	Release  func(handle uintptr)

	mu   sync.Mutex
	used int64
	live map[*buffer]struct{}
}

type buffer struct {
	heap   *Heap
	handle uintptr // 0 if size is
	size   int64
	freed  atomic.Bool
}

// Alloc implements Device.Alloc. It holds the total to the device's memory, since some drivers
// promise more than they have.
func (h *Heap) Alloc(size int64) (Buffer, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if size < 0 {
		return nil, fmt.Errorf("%s: a buffer of %d bytes", h.Info.Name, size)
	}
	if limit := min(h.Info.MaxBuffer, h.Info.Memory-h.used); size > limit {
		return nil, fmt.Errorf("%s: %w: a buffer of %d bytes, where %d is the most", h.Info.Name, ErrOutOfMemory, size, limit)
	}
	b := &buffer{heap: h, size: size}
	if size > 0 {
		var err error
		if b.handle, err = h.Allocate(size); err != nil {
			return nil, err
		}
	}
	if h.live == nil {
		h.live = map[*buffer]struct{}{}
	}
	h.live[b] = struct{}{}
	h.used += size
	return b, nil
}

// Used returns the bytes in live buffers.
func (h *Heap) Used() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.used
}

// FreeAll frees the live buffers.
func (h *Heap) FreeAll() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for b := range h.live {
		h.free(b)
	}
}

func (h *Heap) free(b *buffer) {
	if b.freed.Swap(true) {
		return
	}
	delete(h.live, b)
	h.used -= b.size
	if b.size > 0 {
		h.Release(b.handle)
	}
}

func (b *buffer) Size() int64 { return b.size }

func (b *buffer) Free() {
	b.heap.mu.Lock()
	defer b.heap.mu.Unlock()
	b.heap.free(b)
}

// handle returns the API's name for b, if b is live, of this heap, and holds the given range.
func (h *Heap) handle(b Buffer, offset, size int64) (uintptr, error) {
	own, ok := b.(*buffer)
	switch {
	case !ok || own.heap != h:
		return 0, fmt.Errorf("%s: not a buffer of this device", h.Info.Name)
	case own.freed.Load():
		return 0, fmt.Errorf("%s: use of a freed buffer", h.Info.Name)
	case offset < 0 || size < 0 || offset > own.size-size:
		return 0, fmt.Errorf("%s: %d bytes at %d lie outside a buffer of %d", h.Info.Name, size, offset, own.size)
	}
	return own.handle, nil
}
