package device

// API is a loaded CUDA or OpenCL.
type API interface {
	// Devices lists the devices, usable or not, in the order of the numbers in their names.
	Devices() []Info
	// Open opens Devices()[index].
	Open(index int) (Device, error)
}
