//go:build !purego

#include "textflag.h"

TEXT ·copyPlainAVX512(SB), NOSPLIT, $0-64
	MOVQ         dst_base+0(FP), DI
	MOVQ         src_base+24(FP), SI
	MOVQ         src_len+32(FP), CX
	MOVL         $0x22, AX
	VPBROADCASTB AX, Z1
	MOVL         $0x5c, AX
	VPBROADCASTB AX, Z2
	MOVL         $0x20, AX
	VPBROADCASTB AX, Z3
	MOVQ         $-1, R11

next:
	MOVQ       $64, AX
	CMPQ       CX, AX
	CMOVQLT    CX, AX
	BZHIQ      AX, R11, AX
	KMOVQ      AX, K1
	VMOVDQU8.Z (SI), K1, Z0   // past the end come zeros, which stop it
	VPCMPEQB   Z1, Z0, K1
	VPCMPEQB   Z2, Z0, K2
	VPCMPUB    $1, Z3, Z0, K3
	KMOVQ      K1, R8         // quotes
	KMOVQ      K2, R9         // backslashes
	KMOVQ      K3, DX         // stops: control characters,
	LEAQ       (R9)(R9*1), AX
	ANDNQ      R8, AX, AX
	ORQ        AX, DX         // quotes after no backslash,
	SHRQ       $1, R8
	ANDNQ      R9, R8, AX
	ORQ        AX, DX         // and backslashes before no quote
	TZCNTQ     DX, DX
	NOTQ       R9
	BZHIQ      DX, R9, R9
	KMOVQ      R9, K1
	VPCOMPRESSB Z0, K1, Z0
	VMOVDQU8   Z0, (DI)
	POPCNTQ    R9, R9
	ADDQ       R9, DI
	ADDQ       DX, SI
	SUBQ       DX, CX
	CMPQ       DX, $63        // the last byte is judged again, with the one after it
	JGE        next

	SUBQ dst_base+0(FP), DI
	MOVQ DI, written+48(FP)
	SUBQ src_base+24(FP), SI
	MOVQ SI, read+56(FP)
	VZEROUPPER
	RET
