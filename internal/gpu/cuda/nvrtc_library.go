package cuda

// nvrtc is the part of NVRTC in use, all of it there since 11.2. A test holds it to nvrtc.h.
type nvrtc struct {
	Version        func(major, minor *int32) status                                                       `c:"nvrtcVersion"`
	GetErrorString func(s status) string                                                                  `c:"nvrtcGetErrorString"`
	ArchCount      func(count *int32) status                                                              `c:"nvrtcGetNumSupportedArchs"`
	Archs          func(archs *int32) status                                                              `c:"nvrtcGetSupportedArchs"`
	NewProgram     func(program *uintptr, source, name string, headers int32, texts, names **byte) status `c:"nvrtcCreateProgram"`
	DestroyProgram func(program *uintptr) status                                                          `c:"nvrtcDestroyProgram"`
	Compile        func(program uintptr, count int32, options **byte) status                              `c:"nvrtcCompileProgram"`
	LogSize        func(program uintptr, size *uintptr) status                                            `c:"nvrtcGetProgramLogSize"`
	Log            func(program uintptr, log *byte) status                                                `c:"nvrtcGetProgramLog"`
	CubinSize      func(program uintptr, size *uintptr) status                                            `c:"nvrtcGetCUBINSize"`
	Cubin          func(program uintptr, cubin *byte) status                                              `c:"nvrtcGetCUBIN"`
}
