package device

import (
	"fmt"
	"math"
)

// Place is a position in device memory.
type Place struct {
	Handle uintptr // from Heap.Allocate
	Offset int64
}

// Arg is a checked argument of a kernel: Value if that is not nil, and otherwise a pointer.
type Arg struct {
	Value  []byte
	Buffer Buffer  // nil for a null pointer
	Handle uintptr // of Buffer, or 0
}

// Stream is a binding's half of a Queue. It gets checked arguments and no empty work.
type Stream interface {
	Write(dst Place, src []byte) error
	Read(dst []byte, src Place) error
	Copy(dst, src Place, size int64) error
	Fill(dst Place, size int64, word uint32) error
	Launch(kernel Kernel, blocks, threads int, args []Arg) error
	Finish() error
	Close() error
}

// NewQueue returns the Queue that runs on stream with the buffers of h.
func (h *Heap) NewQueue(stream Stream) Queue {
	return &queue{heap: h, stream: stream}
}

type queue struct {
	heap   *Heap
	stream Stream // nil once closed
	args   []Arg  // reused between launches
}

func (q *queue) errorf(format string, a ...any) error {
	return fmt.Errorf("%s: %w", q.heap.Info.Name, fmt.Errorf(format, a...))
}

func (q *queue) checkOpen() error {
	if q.stream == nil {
		return q.errorf("queue %w", ErrClosed)
	}
	return nil
}

func (q *queue) place(b Buffer, offset, size int64) (Place, error) {
	if err := q.checkOpen(); err != nil {
		return Place{}, err
	}
	handle, err := q.heap.handle(b, offset, size)
	return Place{handle, offset}, err
}

func (q *queue) Write(dst Buffer, offset int64, src []byte) error {
	to, err := q.place(dst, offset, int64(len(src)))
	if err != nil || len(src) == 0 {
		return err
	}
	return q.stream.Write(to, src)
}

func (q *queue) Read(dst []byte, src Buffer, offset int64) error {
	from, err := q.place(src, offset, int64(len(dst)))
	if err != nil {
		return err
	}
	if len(dst) == 0 {
		return q.stream.Finish()
	}
	return q.stream.Read(dst, from)
}

func (q *queue) Copy(dst Buffer, dstOffset int64, src Buffer, srcOffset, size int64) error {
	to, err := q.place(dst, dstOffset, size)
	if err != nil {
		return err
	}
	from, err := q.place(src, srcOffset, size)
	if err != nil || size == 0 {
		return err
	}
	if dst == src && dstOffset < srcOffset+size && srcOffset < dstOffset+size {
		return q.errorf("a copy of %d bytes from %d to %d overlaps itself", size, srcOffset, dstOffset)
	}
	return q.stream.Copy(to, from, size)
}

func (q *queue) Fill(dst Buffer, offset, size int64, word uint32) error {
	to, err := q.place(dst, offset, size)
	if err != nil || size == 0 {
		return err
	}
	if offset%4 != 0 || size%4 != 0 {
		return q.errorf("a fill of %d bytes at %d is not in whole words", size, offset)
	}
	return q.stream.Fill(to, size, word)
}

func (q *queue) Launch(kernel Kernel, blocks, threads int, args ...any) error {
	if err := q.checkOpen(); err != nil {
		return err
	}
	if blocks < 0 || blocks > math.MaxInt32 || threads < 1 || threads > q.heap.Info.MaxBlock {
		return q.errorf("cannot launch %s on %d blocks of %d threads", kernel.Name(), blocks, threads)
	}
	defer func() { clear(q.args) }()
	q.args = q.args[:0]
	for i, arg := range args {
		var checked Arg
		switch arg := arg.(type) {
		case nil:
		case Buffer:
			handle, err := q.heap.handle(arg, 0, 0)
			if err != nil {
				return fmt.Errorf("%w, as argument %d of %s", err, i, kernel.Name())
			}
			checked = Arg{Buffer: arg, Handle: handle}
		case []byte:
			if len(arg) == 0 {
				return q.errorf("argument %d of %s is empty", i, kernel.Name())
			}
			checked.Value = arg
		default:
			return q.errorf("argument %d of %s is a %T, not a buffer or bytes", i, kernel.Name(), arg)
		}
		q.args = append(q.args, checked)
	}
	if blocks == 0 {
		return nil
	}
	return q.stream.Launch(kernel, blocks, threads, q.args)
}

func (q *queue) Finish() error {
	if err := q.checkOpen(); err != nil {
		return err
	}
	return q.stream.Finish()
}

func (q *queue) Close() error {
	stream := q.stream
	if stream == nil {
		return nil
	}
	q.stream = nil
	return stream.Close()
}
