// Package mem is the accountant that every large allocation goes through, so that what cannot
// fit is refused with the size it needs instead of ending in the kernel's OOM killer.
package mem

import (
	"fmt"
	"sync/atomic"
)

// Account tracks bytes in use against a limit. It is safe for concurrent use.
// A nil *Account has no limit.
type Account struct {
	name  string
	limit int64
	used  atomic.Int64
}

// NewAccount returns an account of limit bytes. Errors call it name.
func NewAccount(name string, limit int64) *Account {
	return &Account{name: name, limit: limit}
}

// Host returns an account of the memory that this process can still take.
func Host() *Account { return NewAccount("memory", available()) }

// ExceededError reports an allocation that an Account refused.
type ExceededError struct {
	Name        string
	Need, Limit int64
}

func (e *ExceededError) Error() string {
	return fmt.Sprintf("this needs at least %s of %s, and %s is available", Size(e.Need), e.Name, Size(e.Limit))
}

// Reserve charges n bytes to the account, or returns an *ExceededError.
func (a *Account) Reserve(n int64) error {
	if a == nil {
		return nil
	}
	if used := a.used.Add(n); used > a.limit {
		a.used.Add(-n)
		return &ExceededError{Name: a.name, Need: used, Limit: a.limit}
	}
	return nil
}

// Fits returns the error that Reserve(n) would, and charges nothing.
func (a *Account) Fits(n int64) error {
	err := a.Reserve(n)
	if err == nil {
		a.Release(n)
	}
	return err
}

// Release gives back n reserved bytes.
func (a *Account) Release(n int64) {
	if a != nil {
		a.used.Add(-n)
	}
}

// Size formats a number of bytes for people.
func Size(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%d B", n)
	}
	value, unit := float64(n)/1024, 0
	for ; value >= 1024; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTPE"[unit])
}
