package abi

// DeviceSource is a program translated for GPUs. It defines the following, in the C dialect that CUDA and OpenCL
// share, for the engine's kernels to call. Types have Go's layout. Every function takes pointers
// to private memory only. A function that meets what would be a panic in Go stores a Fault in
// *fault and returns some value.
//
//	td_program, td_state      the struct and the state
//	TD_REDUCTIONS(X)          X(path, type, op) for each Reduction in order: p->path is its
//	                          value; type is f64, i64 or u64; op is sum, min or max
//
// A map defines:
//
//	bool td_map(u32 *fault, td_program *p, td_vertex v, td_state *s)
//
// Any other program defines all of these, with the obvious meaning where a method is missing:
//
//	td_message, td_sum
//	td_message td_send(u32 *fault, td_program *p, td_vertex v, td_state *s)
//	td_message td_gather(u32 *fault, td_message m, f64 weight)
//	bool td_improves(u32 *fault, td_program *p, td_state *s, td_message m)
//	td_sum td_widen(td_message m)
//	td_message td_narrow(td_sum x)
//	td_sum td_identity(u32 *fault)
//	td_sum td_combine(u32 *fault, td_sum a, td_sum b)
//	bool td_same(td_sum a, td_sum b)       Go's ==
//	bool td_apply(u32 *fault, td_program *p, td_vertex v, td_state *s, td_message m)
//	u32 td_priority(u32 *fault, td_program *p, td_state *s)
type DeviceSource = string

// Fault is what stopped a program on a device.
type Fault uint32

// The faults.
const (
	FaultNone Fault = iota
	FaultDivide
	FaultIndex
	FaultShift
)

func (f Fault) Error() string {
	switch f {
	case FaultDivide:
		return "integer divide by zero"
	case FaultIndex:
		return "index out of range"
	case FaultShift:
		return "negative shift amount"
	}
	return "unknown fault"
}
