package opencl

import (
	"cmp"
	"fmt"
	"unsafe"

	"github.com/tandemgraph/tandem/internal/gpu/device"
)

// stream is a command queue whose Write and Read block and use Go memory directly.
type stream struct {
	*openDevice
	queue         uintptr
	global, local uintptr // a launch's sizes, kept here to save an allocation
}

func (d *openDevice) NewQueue() (device.Queue, error) {
	queue, err := d.create("making a queue", func(context uintptr, s *status) uintptr {
		return d.cl.CreateCommandQueue(context, d.id, 0, s)
	})
	if err != nil {
		return nil, err
	}
	plain := &stream{openDevice: d, queue: queue}
	if !d.staged {
		return d.heap.NewQueue(plain), nil
	}
	staged, err := newStagedStream(plain)
	if err != nil {
		plain.Close()
		return nil, err
	}
	return d.heap.NewQueue(staged), nil
}

func (s *stream) write(block uint32, dst device.Place, src []byte) error {
	return s.check("writing", s.cl.WriteBuffer(s.queue, dst.Handle, block, uintptr(dst.Offset), uintptr(len(src)), &src[0], 0, nil, nil))
}

func (s *stream) read(block uint32, dst []byte, src device.Place) error {
	return s.check("reading", s.cl.ReadBuffer(s.queue, src.Handle, block, uintptr(src.Offset), uintptr(len(dst)), &dst[0], 0, nil, nil))
}

func (s *stream) Write(dst device.Place, src []byte) error { return s.write(blocking, dst, src) }

func (s *stream) Read(dst []byte, src device.Place) error { return s.read(blocking, dst, src) }

func (s *stream) Copy(dst, src device.Place, size int64) error {
	return s.check("copying", s.cl.CopyBuffer(s.queue, src.Handle, dst.Handle, uintptr(src.Offset), uintptr(dst.Offset), uintptr(size), 0, nil, nil))
}

func (s *stream) Fill(dst device.Place, size int64, word uint32) error {
	return s.check("filling", s.cl.FillBuffer(s.queue, dst.Handle, &word, unsafe.Sizeof(word), uintptr(dst.Offset), uintptr(size), 0, nil, nil))
}

func (s *stream) Launch(launched device.Kernel, blocks, threads int, args []device.Arg) error {
	k, ok := launched.(*kernel)
	if !ok || k.owner != s.openDevice {
		return fmt.Errorf("%s: %s is not a kernel of this device", s.info.Name, launched.Name())
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if err := k.bind(args); err != nil {
		return err
	}
	s.global, s.local = uintptr(blocks)*uintptr(threads), uintptr(threads)
	if err := s.check(k.name, s.cl.NDRangeKernel(s.queue, k.handle, 1, nil, &s.global, &s.local, 0, nil, nil)); err != nil {
		return err
	}
	return s.flush()
}

// flush starts the queued work, which a driver may otherwise hold back until someone waits.
func (s *stream) flush() error { return s.check("starting work", s.cl.Flush(s.queue)) }

func (s *stream) Finish() error { return s.check("waiting", s.cl.Finish(s.queue)) }

func (s *stream) Close() error {
	return cmp.Or(s.Finish(), s.check("closing a queue", s.cl.ReleaseCommandQueue(s.queue)))
}

// stagedStream copies through a mapped host buffer, which is how OpenCL offers pinned memory.
type stagedStream struct {
	*stream
	stage  device.Stage
	buffer uintptr
	marks  [2]uintptr // events, or 0
}

func newStagedStream(plain *stream) (*stagedStream, error) {
	buffer, err := plain.newBuffer(memReadWrite|memPinned, device.StageSize)
	if err != nil {
		return nil, err
	}
	var result status
	mapped := plain.cl.MapBuffer(plain.queue, buffer, blocking, mapRead|mapWrite, 0, device.StageSize, 0, nil, nil, &result)
	if err := plain.check("pinning memory", result); err != nil {
		plain.release(buffer)
		return nil, err
	}
	s := &stagedStream{stream: plain, buffer: buffer}
	s.stage = device.Stage{Link: s, Pinned: unsafe.Slice((*byte)(mapped), device.StageSize)}
	return s, nil
}

func (s *stagedStream) Write(dst device.Place, src []byte) error { return s.stage.Write(dst, src) }

func (s *stagedStream) Read(dst []byte, src device.Place) error { return s.stage.Read(dst, src) }

func (s *stagedStream) Send(dst device.Place, pinned []byte) error {
	return s.write(nonBlocking, dst, pinned)
}

func (s *stagedStream) Fetch(pinned []byte, src device.Place) error {
	return s.read(nonBlocking, pinned, src)
}

func (s *stagedStream) Mark(mark int) error {
	s.dropMark(mark)
	if err := s.check("marking", s.cl.Marker(s.queue, 0, nil, &s.marks[mark])); err != nil {
		return err
	}
	return s.flush()
}

func (s *stagedStream) Await(mark int) error {
	if s.marks[mark] == 0 {
		return nil
	}
	return s.check("waiting", s.cl.WaitForEvents(1, &s.marks[mark]))
}

func (s *stagedStream) dropMark(mark int) {
	if s.marks[mark] != 0 {
		s.cl.ReleaseEvent(s.marks[mark])
		s.marks[mark] = 0
	}
}

func (s *stagedStream) Close() error {
	s.cl.UnmapBuffer(s.queue, s.buffer, &s.stage.Pinned[0], 0, nil, nil)
	err := s.stream.Close()
	s.dropMark(0)
	s.dropMark(1)
	s.release(s.buffer)
	return err
}
