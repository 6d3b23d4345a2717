// Package cpu is the processor that runs programs on the host's cores.
package cpu

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// spins is how long a thread polls before it sleeps: some tens of microseconds, which bridges the
// gap between two small supersteps. Waking a sleeper costs about as much as such a superstep.
const spins = 1 << 16

// A hand is a goroutine of the pool, which all runs in the process share.
type hand struct {
	// seat is nil while the hand is free, then the seat that a team offers it, then taken.
	seat atomic.Pointer[seat]
	bell bell
	_    [cacheLine]byte
}

const cacheLine = 128

// taken marks a hand that is at work.
var taken = new(seat)

var pool struct {
	sync.Mutex
	hands []*hand
}

// hire returns the pool's hands, after growing it to at least n.
func hire(n int) []*hand {
	pool.Lock()
	defer pool.Unlock()
	for len(pool.hands) < n {
		h := &hand{bell: newBell()}
		pool.hands = append(pool.hands, h)
		go h.serve()
	}
	return pool.hands
}

func (h *hand) serve() {
	offered := func() bool { return h.seat.Load() != nil }
	for {
		h.bell.await(offered)
		if s := h.seat.Load(); s != nil && h.seat.CompareAndSwap(s, taken) {
			team := s.team
			team.work(s.worker)
			h.seat.Store(nil)
			if team.working.Add(-1) == 0 {
				team.bell.ring()
			}
		}
	}
}

// A bell lets one goroutine wait for a condition, by polling first and sleeping later.
type bell struct {
	asleep atomic.Bool
	wake   chan struct{}
}

func newBell() bell { return bell{wake: make(chan struct{}, 1)} }

func (b *bell) await(ready func() bool) {
	for i := 1; i <= spins; i++ {
		if ready() {
			return
		}
		if i%4096 == 0 {
			runtime.Gosched()
		}
	}
	b.asleep.Store(true)
	for !ready() {
		<-b.wake
	}
	b.asleep.Store(false)
}

// ring must follow whatever makes the condition true.
func (b *bell) ring() {
	if b.asleep.Load() {
		select {
		case b.wake <- struct{}{}:
		default:
		}
	}
}
