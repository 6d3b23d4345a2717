#include "textflag.h"

// func prefetchEach(values, at []uint32)
TEXT ·prefetchEach(SB), NOSPLIT, $0-48
	MOVQ values_base+0(FP), AX
	MOVQ at_base+24(FP), SI
	MOVQ at_len+32(FP), CX
	LEAQ (SI)(CX*4), CX
	JMP  test

next:
	MOVL       (SI), BX
	PREFETCHT1 (AX)(BX*4)
	ADDQ       $4, SI

test:
	CMPQ SI, CX
	JB   next
	RET
