package cpu

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestTeamsShareThePool(t *testing.T) {
	var teams sync.WaitGroup
	for _, threads := range []int{1, 2, 3, 8} {
		teams.Go(func() {
			team := NewTeam(threads)
			for n := range 300 {
				calls, busy := make([]int, n), make([]atomic.Bool, threads)
				err := team.Each(t.Context(), n, func(worker, i int) {
					if busy[worker].Swap(true) {
						t.Errorf("two goroutines are worker %d", worker)
					}
					calls[i]++
					busy[worker].Store(false)
				})
				for i, count := range calls {
					if count != 1 || err != nil {
						t.Errorf("item %d of %d ran %d times, and the error is %v", i, n, count, err)
					}
				}
			}
		})
	}
	teams.Wait()
}

func TestTeamUsesItsThreads(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	// This ends only if all three items run at once.
	if err := NewTeam(3).Each(t.Context(), 3, func(int, int) { arrived.Done(); arrived.Wait() }); err != nil {
		t.Fatal(err)
	}
}

func TestTeamSurvivesAPanic(t *testing.T) {
	team := NewTeam(4)
	err := team.Each(t.Context(), 100, func(_, i int) { _ = 1 / (i - 70) })
	if err == nil || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("got %v, want the panic", err)
	}
	if err := team.Each(t.Context(), 100, func(int, int) {}); err != nil {
		t.Errorf("the next loop: %v", err)
	}
}

func TestTeamStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls atomic.Int64
	err := NewTeam(2).Each(ctx, 1000, func(int, int) { cancel(); calls.Add(1) })
	if !errors.Is(err, context.Canceled) || calls.Load() > 2 {
		t.Errorf("got %v after %d calls", err, calls.Load())
	}
}
