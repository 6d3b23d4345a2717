package tandem

import (
	"sync"
	"time"
)

const progressInterval = 100 * time.Millisecond

// progress passes on reports from any goroutine. It is nil if nobody listens.
type progress func(stage string, done, total int64)

// throttle returns a progress that calls listen one call at a time, and not too often.
func throttle(listen func(Progress)) progress {
	if listen == nil {
		return nil
	}
	var (
		lock sync.Mutex
		last Progress
		when time.Time
	)
	return func(stage string, done, total int64) {
		lock.Lock()
		defer lock.Unlock()
		if stage != last.Stage || time.Since(when) >= progressInterval {
			last, when = Progress{Stage: stage, Done: done, Total: total}, time.Now()
			listen(last)
		}
	}
}

func (p progress) stage(name string) func(done, total int64) {
	if p == nil {
		return nil
	}
	return func(done, total int64) { p(name, done, total) }
}
