package vertex

import "github.com/tandemgraph/tandem/vertex/abi"

// Info is what a program may know of a vertex beside its state:
//
//	Index    tandem.Vertex  identifies the vertex; a smaller id has a smaller index
//	Degree   uint32         the arcs it sends along, in the direction that the run follows
//	InDegree uint32         the arcs it receives along
//	Source   bool           whether the driver named it in [Run.SetSources]
type Info = abi.Vertex

// Sum is a field of a program that adds up what Apply or Map passes to its Add method.
// The driver reads the total over all vertices with Value.
type Sum[T float64 | int64 | uint64] = abi.Sum[T]

// Min is like [Sum], but keeps the least value.
type Min[T float64 | int64 | uint64] = abi.Min[T]

// Max is like [Sum], but keeps the greatest value.
type Max[T float64 | int64 | uint64] = abi.Max[T]
