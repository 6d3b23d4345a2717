//go:build !amd64

package graph

// prefetchEach is only a hint, and Go has no portable way to give it.
func prefetchEach(_, _ []uint32) {}
