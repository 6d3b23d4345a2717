package abi

// Index is a vertex's position among the graph's ids in their order.
type Index uint32

// Vertex is what a program may know of a vertex beside its state.
type Vertex struct {
	// Index identifies the vertex. A smaller id has a smaller index.
	Index Index
	// Degree counts the arcs that the vertex sends along, and InDegree those that it receives
	// along, in the direction that the run follows.
	Degree, InDegree uint32
	// Source says whether the driver named the vertex as a source.
	Source bool
}

// Number is a type that can be reduced.
type Number interface{ float64 | int64 | uint64 }

// Sum adds up values over the vertices.
type Sum[T Number] struct{ value T }

// Add adds x to the sum.
func (r *Sum[T]) Add(x T) { r.value += x }

// Value returns the sum over the last map or superstep. It is for drivers only.
func (r *Sum[T]) Value() T { return r.value }

// Min finds the least of values over the vertices.
type Min[T Number] struct{ value T }

// Add offers x.
func (r *Min[T]) Add(x T) { r.value = min(r.value, x) }

// Value returns the least value of the last map or superstep, or the largest T if there was none.
// It is for drivers only.
func (r *Min[T]) Value() T { return r.value }

// Max finds the greatest of values over the vertices.
type Max[T Number] struct{ value T }

// Add offers x.
func (r *Max[T]) Add(x T) { r.value = max(r.value, x) }

// Value returns the greatest value of the last map or superstep, or the smallest T if there was
// none. It is for drivers only.
func (r *Max[T]) Value() T { return r.value }
