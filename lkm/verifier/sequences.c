// SPDX-License-Identifier: GPL-2.0
/* The sequences alone may confine a register, and reach the budget, the trace ring and the probe. */
#include "sequences.h"

#include "../base/format.h"
#include "decoder.h"

struct cursor {
	const __u8 *code;
	__u32 size;
	__u32 offset;
};

static bool take_bytes(struct cursor *at, const __u8 *bytes, __u32 size)
{
	if (at->size - at->offset < size || memcmp(at->code + at->offset, bytes, size))
		return false;
	at->offset += size;
	return true;
}

#define BYTES(...)	((const __u8[]){ __VA_ARGS__ })
#define take(at, ...)	take_bytes(at, BYTES(__VA_ARGS__), sizeof(BYTES(__VA_ARGS__)))

static bool take_number(struct cursor *at, __u32 size, __s32 *number)
{
	if (at->size - at->offset < size)
		return false;
	*number = ub_read_signed(at->code + at->offset, size);
	at->offset += size;
	return true;
}

/* mov r10d, mask */
static bool take_mask(struct cursor *at, __s32 *mask)
{
	return take(at, 0x41, 0xba) && take_number(at, 4, mask);
}

/* pext to, from, [rsp + slot] */
static bool take_pext(struct cursor *at, unsigned int to, unsigned int from, __u8 slot)
{
	return take(at, 0xc4, to < 8 ? 0xe2 : 0x62, 0x82 | (15 - from) << 3, 0xf5,
		    0x44 | (to & 7) << 3, 0x24, slot);
}

/* mov r10b, [r10 + 0], with a disp32 for the loader */
static bool take_probe(struct cursor *at, struct ub_sequence *out)
{
	out->trap = at->offset;
	return take(at, 0x45, 0x8a, 0x92, 0, 0, 0, 0);
}

static bool match_entry(struct cursor *at, struct ub_sequence *out)
{
	out->kind = UB_SEQUENCE_ENTRY;
	return take(at, 0x45, 0x89, 0xd3);	/* mov r11d, r10d */
}

static bool match_confine(struct cursor *at, struct ub_sequence *out)
{
	unsigned int number;

	if (at->size < 3)
		return false;
	number = (~at->code[2] >> 3) & 15;	/* the first pext's source */
	out->kind = UB_SEQUENCE_CONFINE;
	out->registers = BIT(number);
	return !(out->registers & (UB_RSP | UB_R10)) &&
	       take_pext(at, 10, number, UB_FRAME_HIGH_MASK) &&
	       take_probe(at, out) &&
	       take_pext(at, number, number, UB_FRAME_LOW_MASK);
}

/* The REX prefix, and after the opcode the operands, of `op register, [rsp + slot]`. */
#define REX(number)		(0x48 | (number) >> 3 << 2)
#define FROM(number, slot)	(0x44 | ((number) & 7) << 3), 0x24, slot

static bool match_mask_or_clamp(struct cursor *at, struct ub_sequence *out)
{
	unsigned int n;

	if (at->size < 3)
		return false;
	n = (at->code[0] & 4) << 1 | ((at->code[2] >> 3) & 7);
	out->registers = BIT(n);
	if (out->registers == UB_RSP)
		return false;
	out->kind = UB_SEQUENCE_MASK;
	if (take(at, REX(n), 0x23, FROM(n, UB_FRAME_LOW_MASK)))		/* and */
		return true;
	out->kind = UB_SEQUENCE_CLAMP;
	return take(at, REX(n), 0x3b, FROM(n, UB_FRAME_LOW_MASK),	/* cmp */
		    REX(n), 0x0f, 0x47, FROM(n, UB_FRAME_POISON));	/* cmova */
}

static bool match_align(struct cursor *at, struct ub_sequence *out)
{
	__s32 mask;

	if (!take_mask(at, &mask) || (mask != 1 && mask != 3 && mask != 7 && mask != 15))
		return false;
	out->kind = UB_SEQUENCE_ALIGN;
	out->amount = mask + 1;
	return take(at, 0xc4, 0x42, 0xa2, 0xf5, 0xd2) &&	/* pext r10, r11, r10 */
	       take_probe(at, out);
}

static bool match_charge(struct cursor *at, struct ub_sequence *out)
{
	__u32 size;

	if (take(at, 0x48, 0x83, 0x6c, 0x24, UB_FRAME_BUDGET))		/* sub [budget], imm8 */
		size = 1;
	else if (take(at, 0x48, 0x81, 0x6c, 0x24, UB_FRAME_BUDGET))	/* sub [budget], imm32 */
		size = 4;
	else
		return false;
	out->kind = UB_SEQUENCE_CHARGE;
	return take_number(at, size, &out->amount) &&
	       take(at, 0x0f, 0x88) && take_number(at, 4, &out->displacement);	/* js */
}

/* The prefixes of a string instruction whose elements have 1 << @shift bytes. */
static bool take_rep_prefixes(struct cursor *at, unsigned int shift)
{
	switch (shift) {
	case 1:
		return take(at, 0xf3, 0x66) || take(at, 0x66, 0xf3);	/* assemblers differ */
	case 3:
		return take(at, 0xf3, 0x48);
	default:
		return take(at, 0xf3);
	}
}

static bool match_rep(struct cursor *at, struct ub_sequence *out)
{
	unsigned int shift = 0;
	__s32 mask;

	if (!take_mask(at, &mask))
		return false;
	while (mask != (UB_MAX_REP_BYTES >> shift) - 1)
		if (++shift > 3)
			return false;
	if (!take(at, 0xc4, 0xc2, 0xf2, 0xf5, 0xca,			/* pext rcx, rcx, r10 */
		  0x4c, 0x8d, 0x14, 0x0d | shift << 6, 0, 0, 0, 0,	/* lea r10, [rcx*S] */
		  0x49, 0xf7, 0xd2,					/* not r10 */
		  0x4c, 0x8b, 0x5c, 0x24, UB_FRAME_BUDGET,		/* mov r11, [budget] */
		  0x4f, 0x8d, 0x1c, 0x13,				/* lea r11, [r11+r10] */
		  0x4c, 0x89, 0x5c, 0x24, UB_FRAME_BUDGET))		/* mov [budget], r11 */
		return false;

	out->kind = UB_SEQUENCE_REP;
	out->trap = at->offset;
	if (!take_rep_prefixes(at, shift))
		return false;
	out->registers = UB_RDI;
	if (take(at, shift ? 0xab : 0xaa))	/* stos */
		return true;
	out->registers |= UB_RSI;
	return take(at, shift ? 0xa5 : 0xa4);	/* movs */
}

static bool match_trace(struct cursor *at, struct ub_sequence *out)
{
	__s32 word;

	out->kind = UB_SEQUENCE_TRACE;
	return take(at, 0x4c, 0x8b, 0x5c, 0x24, UB_FRAME_TRACE_COUNT,	/* mov r11, [count] */
		    0x4d, 0x8d, 0x53, 0x01,				/* lea r10, [r11+1] */
		    0x4c, 0x89, 0x54, 0x24, UB_FRAME_TRACE_COUNT,	/* mov [count], r10 */
		    0x45, 0x0f, 0xb7, 0xdb,				/* movzx r11d, r11w */
		    0x4c, 0x8b, 0x54, 0x24, UB_FRAME_TRACE_RING,	/* mov r10, [ring] */
		    0x43, 0xc7, 0x04, 0x9a) &&				/* mov [r10+r11*4], */
	       take_number(at, 4, &word) &&
	       take(at, 0x45, 0x89, 0xda);				/* mov r10d, r11d */
}

_Static_assert(UB_TRACE_SLOTS == 0x10000, "the trace sequence wraps its index at 16 bits");

bool ub_sequence_match(const __u8 *code, __u32 size, struct ub_sequence *out)
{
	struct cursor at = { .code = code, .size = size };
	bool matched = false;

	memset(out, 0, sizeof(*out));
	switch (size ? code[0] : 0) {
	case 0x45:
		matched = match_entry(&at, out);
		break;
	case 0xc4:
		matched = match_confine(&at, out);
		break;
	case 0x48:
		matched = match_mask_or_clamp(&at, out) || match_charge(&at, out);
		break;
	case 0x4c:
		matched = match_mask_or_clamp(&at, out) || match_trace(&at, out);
		break;
	case 0x41:
		matched = match_align(&at, out);
		if (!matched) {
			at.offset = 0;
			matched = match_rep(&at, out);
		}
		break;
	}
	out->length = at.offset;
	return matched;
}
