/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the instructions on the allow-list, and direct branches. It knows no others. */
#ifndef UB_DECODER_H
#define UB_DECODER_H

#include "../base/portable.h"

/* General registers as bits of a set, in encoding order. */
#define UB_RAX	BIT(0)
#define UB_RCX	BIT(1)
#define UB_RDX	BIT(2)
#define UB_RSP	BIT(4)
#define UB_RSI	BIT(6)
#define UB_RDI	BIT(7)
#define UB_R10	BIT(10)
#define UB_R11	BIT(11)

/* The operations that the verifier tells apart. From UB_OP_MOVE to UB_OP_LEA they are 64-bit. */
enum ub_operation {
	UB_OP_OTHER,
	UB_OP_ZERO_EXTEND,	/* always leaves its one written register below 2^32 */
	UB_OP_BYTE,		/* the same, and below 256 */
	UB_OP_BIT_OFFSET,	/* tests a bit in memory, at an offset from a register */
	UB_OP_MOVE,		/* between registers, or a register and memory */
	UB_OP_CONSTANT,		/* mov of an immediate */
	UB_OP_ADD,		/* of an immediate, like the next three */
	UB_OP_SUB,
	UB_OP_AND,
	UB_OP_OR,
	UB_OP_INC,
	UB_OP_DEC,
	UB_OP_LEA,
	UB_OP_JUMP,		/* @immediate is the displacement, here and in the next */
	UB_OP_BRANCH,
};

struct ub_instruction {
	__s64 immediate;
	/* An EVEX disp8 is left unscaled: it reaches 8 KiB at most, which every rule allows. */
	__s32 displacement;
	__u16 base;		/* a set of one register, or empty, like @index */
	__u16 index;
	__u16 read;		/* registers that a field of the encoding names, and only reads */
	__u16 written;		/* registers that may change, named or not */
	__u8 length;
	__u8 operation;
	__u8 immediate_size;
	__u8 atomic_size;	/* bytes of a locked access, or zero */
	bool has_address;
	bool accesses_memory;	/* has an address, and is not lea */
	bool only_reads_memory;	/* known of integer instructions alone */
	bool uses_fs;
	bool may_trap;		/* for a reason other than its memory operand */
};

/* Returns NULL, or why the first of the @size bytes at @code start no allowed instruction. */
const char *ub_instruction_decode(const __u8 *code, __u32 size, struct ub_instruction *out);

#endif /* UB_DECODER_H */
