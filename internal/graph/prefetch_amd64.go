package graph

// prefetchEach starts to load values[i] for each i in at. More of these loads are under way at
// once than of those that a loop waits for.
//
//go:noescape
func prefetchEach(values, at []uint32)
