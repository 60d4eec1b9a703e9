// SPDX-License-Identifier: GPL-2.0
/*
 * One walk over the code, by the rules of docs/image-format.md. Labels declare their facts, so
 * there is nothing to infer: each edge is checked against the declaration at its end.
 */
#include "verifier.h"

#include "decoder.h"
#include "sequences.h"

#define INT3 0xcc

/* What holds on every path to the current instruction, taken or mispredicted. */
struct facts {
	__u16 confined;		/* includes all of @small */
	__u16 small;
	__s32 debt;
	__u8 alignment;		/* r11 is a multiple of this; zero if unknown */
	bool r10_is_byte;
};

struct walk {
	const struct ub_image_view *view;
	struct facts facts;
	__u32 offset;		/* of the current instruction or sequence */
	__u32 end;		/* of the same */
	bool falls_through;	/* into the next one */
	__u32 next_label;
	__u32 next_point;
	struct ub_link *links;
	__u32 link_count;
};

static const struct ub_label *find_label(const struct ub_image_view *view, __s64 offset)
{
	__u32 low = 0, high = view->header->label_count;

	while (low < high) {
		__u32 middle = (low + high) / 2;

		if (view->labels[middle].offset == offset)
			return &view->labels[middle];
		if (view->labels[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

static void add_link(struct walk *walk, enum ub_link_kind kind, __u32 offset, __u16 detail)
{
	__u8 debt_steps = walk->facts.debt < 0 ? 0 : DIV_ROUND_UP(walk->facts.debt, UB_DEBT_STEP);

	walk->links[walk->link_count++] = (struct ub_link){ offset, kind, debt_steps, { detail } };
}

static const char *link_fault(struct walk *walk, __u32 offset)
{
	const struct ub_image_view *view = walk->view;

	while (walk->next_point < view->header->fault_count &&
	       view->points[walk->next_point].offset <= offset)
		walk->next_point++;
	if (!walk->next_point)
		return "no fault point covers a trap";
	add_link(walk, UB_LINK_FAULT, offset, walk->next_point - 1);
	return NULL;
}

static const char *link_probe(struct walk *walk, __u32 offset)
{
	const char *refusal = link_fault(walk, offset);

	if (!refusal)
		add_link(walk, UB_LINK_PROBE, offset + UB_PROBE_DISPLACEMENT, 0);
	return refusal;
}

static const char *add_debt(struct facts *facts, __s32 amount)
{
	facts->debt += amount;
	if (facts->debt < -UB_MAX_DEBT)
		facts->debt = -UB_MAX_DEBT;
	return facts->debt > UB_MAX_DEBT ? "too much debt" : NULL;
}

static void forget(struct facts *facts, __u16 registers)
{
	facts->confined &= ~registers;
	facts->small &= ~registers;
	if (registers & UB_R11)
		facts->alignment = 0;
	if (registers & UB_R10)
		facts->r10_is_byte = false;
}

static void mark_small(struct facts *facts, __u16 registers)
{
	facts->confined |= registers;
	facts->small |= registers;
}

static const char *check_edge(const struct facts *facts, const struct ub_label *label)
{
	if (label->confined & ~facts->confined)
		return "label needs a confined register";
	if (label->small & ~facts->small)
		return "label needs a small register";
	return facts->debt > label->debt ? "label allows less debt" : NULL;
}

/* The branch ends the current instruction with a displacement of @size bytes. */
static const char *check_branch(struct walk *walk, __s64 displacement, unsigned int size)
{
	__s64 target = walk->end + displacement;
	__u32 field = walk->end - size;

	if (target >= 0) {
		const struct ub_label *label = find_label(walk->view, target);

		return label ? check_edge(&walk->facts, label) : "branch target is not a label";
	}
	if (size != 4)
		return "short branch leaves the code";
	if (target == UB_TARGET_SYSCALL)
		add_link(walk, UB_LINK_SYSCALL, field, 0);
	else if (target == UB_TARGET_INDIRECT)
		add_link(walk, UB_LINK_INDIRECT, field, 0);
	else if (UB_TARGET_POINT - target < walk->view->header->point_count)
		add_link(walk, UB_LINK_POINT, field, UB_TARGET_POINT - target);
	else
		return "branch to a point that does not exist";
	return NULL;
}

static bool is_frame_access(const struct ub_instruction *insn)
{
	/* Whatever reaches more than 8 bytes is a vector instruction or an optional one, and may trap. */
	if (insn->index || insn->uses_fs || !insn->accesses_memory || insn->may_trap ||
	    insn->atomic_size || insn->operation == UB_OP_BIT_OFFSET)
		return false;
	switch (insn->displacement) {
	case UB_FRAME_R9:
	case UB_FRAME_R10:
	case UB_FRAME_R11:
		return true;
	case UB_FRAME_FS_BASE:
	case UB_FRAME_HIGH_MASK:
	case UB_FRAME_GS_BASE:
	case UB_FRAME_FLAGS:
		return insn->only_reads_memory;
	default:
		return false;
	}
}

static const char *check_user_access(const struct facts *facts, const struct ub_instruction *insn)
{
	if (insn->uses_fs && (insn->base || insn->index))
		return "fs operand has a register";
	if (insn->base & ~facts->confined)
		return "base is not confined";
	if (insn->index & ~facts->small)
		return "index is not small";
	if (insn->displacement < -UB_MAX_DISP_DOWN)
		return "displacement is too far down";
	/* Such an instruction adds the offset to its address, in whole operands. */
	if (insn->operation == UB_OP_BIT_OFFSET && (insn->read != UB_R10 || !facts->r10_is_byte))
		return "bit offset is not a byte";
	/* A split lock in kernel mode is fatal, whatever the exception table says. */
	if (insn->atomic_size > 1 && (insn->base != UB_R11 || insn->index || insn->displacement ||
				      facts->alignment < insn->atomic_size))
		return "atomic access is not aligned";
	return NULL;
}

static const char *link_trap(struct walk *walk, const struct ub_instruction *insn)
{
	__s32 shortfall = UB_LEAST_TRAP_DEBT - insn->length;

	return link_fault(walk, walk->offset) ?: add_debt(&walk->facts, shortfall < 0 ? 0 : shortfall);
}

static const char *check_operands(struct walk *walk, const struct ub_instruction *insn)
{
	const char *refusal;

	if ((insn->read | insn->written) & UB_RSP)
		return "rsp is an operand";
	if (insn->base == UB_RSP)
		return is_frame_access(insn) ? NULL : "frame access not allowed";
	if (insn->accesses_memory) {
		refusal = check_user_access(&walk->facts, insn);
		if (refusal)
			return refusal;
	}
	return insn->accesses_memory || insn->may_trap ? link_trap(walk, insn) : NULL;
}

static const char *apply_step(struct facts *facts, __u16 to, bool from_confined, __s64 step)
{
	if (!from_confined || step < -UB_MAX_STEP_DOWN || step > UB_MAX_STEP_UP)
		return NULL;
	facts->confined |= to;
	/* The guard below is the narrow one, so walking down costs more than the code's length. */
	return step < 0 ? add_debt(facts, DIV_ROUND_UP(-step, UB_STEP_DOWN_PER_DEBT)) : NULL;
}

/* The lowest bit that is set, up to the widest locked access. */
static __u8 alignment_of(__u8 address)
{
	address |= 16;
	return address & -address;
}

static const char *apply_writes(struct facts *facts, const struct ub_instruction *insn)
{
	const struct facts before = *facts;
	__u16 to = insn->written;
	bool was_confined = before.confined & to;

	forget(facts, to);
	switch (insn->operation) {
	case UB_OP_BYTE:
		facts->r10_is_byte |= to == UB_R10;
		mark_small(facts, to);
		return NULL;
	case UB_OP_ZERO_EXTEND:
		mark_small(facts, to);
		return NULL;
	case UB_OP_MOVE:
		if (before.confined & insn->read)
			facts->confined |= to;
		if (before.small & insn->read)
			facts->small |= to;
		return NULL;
	case UB_OP_CONSTANT:
		if ((__u64)insn->immediate < BIT(UB_ADDRESS_BITS))
			facts->confined |= to;
		if ((__u64)insn->immediate < BIT(32))
			facts->small |= to;
		if (to == UB_R11)
			facts->alignment = alignment_of(insn->immediate);
		return NULL;
	case UB_OP_AND:
		if (insn->immediate < 0)
			return apply_step(facts, to, was_confined, insn->immediate);
		mark_small(facts, to);
		return NULL;
	case UB_OP_OR:
		return apply_step(facts, to, was_confined && insn->immediate >= 0, insn->immediate);
	case UB_OP_ADD:
		return apply_step(facts, to, was_confined, insn->immediate);
	case UB_OP_SUB:
		return apply_step(facts, to, was_confined, -insn->immediate);
	case UB_OP_INC:
		return apply_step(facts, to, was_confined, 1);
	case UB_OP_DEC:
		return apply_step(facts, to, was_confined, -1);
	case UB_OP_LEA:
		return apply_step(facts, to, !insn->index && before.confined & insn->base,
				  insn->displacement);
	default:
		return NULL;
	}
}

static const char *check_instruction(struct walk *walk, const struct ub_instruction *insn)
{
	if (insn->operation == UB_OP_JUMP)
		walk->falls_through = false;
	if (insn->operation == UB_OP_JUMP || insn->operation == UB_OP_BRANCH)
		return check_branch(walk, insn->immediate, insn->immediate_size);
	return check_operands(walk, insn) ?: apply_writes(&walk->facts, insn);
}

static const char *check_sequence(struct walk *walk, const struct ub_sequence *sequence)
{
	struct facts *facts = &walk->facts;
	__u32 trap = walk->offset + sequence->trap;

	switch (sequence->kind) {
	case UB_SEQUENCE_ENTRY:
		forget(facts, UB_R11);
		mark_small(facts, UB_R11);
		return NULL;
	case UB_SEQUENCE_CONFINE:
		forget(facts, UB_R10);
		facts->confined |= sequence->registers;
		return link_probe(walk, trap);
	case UB_SEQUENCE_MASK:
	case UB_SEQUENCE_CLAMP:
		forget(facts, sequence->registers);
		facts->confined |= sequence->registers;
		return NULL;
	case UB_SEQUENCE_ALIGN:
		forget(facts, UB_R10);
		facts->alignment = sequence->amount;
		return link_probe(walk, trap);
	case UB_SEQUENCE_CHARGE:
		if (sequence->amount < 1 || sequence->amount > 2 * UB_MAX_DEBT)
			return "charge is out of range";
		add_link(walk, UB_LINK_CHARGE, walk->end - 4 - UB_CHARGE_DISPLACEMENT, facts->confined);
		return check_branch(walk, sequence->displacement, 4) ?:
		       add_debt(facts, -sequence->amount);
	case UB_SEQUENCE_REP:
		if (sequence->registers & ~facts->confined)
			return "string pointer is not confined";
		forget(facts, UB_RCX | UB_RSI | UB_RDI | UB_R10 | UB_R11);
		return add_debt(facts, UB_REP_DEBT) ?: link_fault(walk, trap);
	case UB_SEQUENCE_TRACE:
		forget(facts, UB_R10 | UB_R11);
		return NULL;
	}
	return "unknown sequence";
}

static const struct ub_label *upcoming_label(const struct walk *walk)
{
	const struct ub_image_view *view = walk->view;

	return walk->next_label < view->header->label_count ? &view->labels[walk->next_label] : NULL;
}

/* Continues from the declaration of the label here, if there is one. */
static const char *enter_label(struct walk *walk)
{
	const struct ub_label *label = upcoming_label(walk);
	const char *refusal;

	if (!label || label->offset != walk->offset)
		return walk->falls_through ? NULL : "unreachable code has no label";
	refusal = walk->falls_through ? check_edge(&walk->facts, label) : NULL;
	walk->facts = (struct facts){
		.confined = label->confined | label->small,
		.small = label->small,
		.debt = label->debt,
	};
	walk->falls_through = true;
	walk->next_label++;
	return refusal;
}

/* Some CPUs run on past a jump before they take it. */
static const char *skip_trap(struct walk *walk)
{
	const struct ub_label *label = upcoming_label(walk);

	if (walk->end == walk->view->header->code_size || walk->view->code[walk->end] != INT3 ||
	    (label && label->offset == walk->end))
		return "no int3 follows a jmp";
	walk->end++;
	return NULL;
}

/* Makes the next @length bytes the current instruction or sequence. */
static const char *claim(struct walk *walk, __u32 length)
{
	const struct ub_label *label = upcoming_label(walk);

	walk->end = walk->offset + length;
	if (label && label->offset < walk->end)
		return "label is inside an instruction or sequence";
	return add_debt(&walk->facts, length);
}

static const char *check_next(struct walk *walk)
{
	const __u8 *code = walk->view->code + walk->offset;
	__u32 size = walk->view->header->code_size - walk->offset;
	struct ub_sequence sequence;
	struct ub_instruction insn;

	if (ub_sequence_match(code, size, &sequence))
		return claim(walk, sequence.length) ?: check_sequence(walk, &sequence);
	return ub_instruction_decode(code, size, &insn) ?: claim(walk, insn.length) ?:
	       check_instruction(walk, &insn);
}

static const char *check_code(struct walk *walk)
{
	for (walk->offset = 0; walk->offset < walk->view->header->code_size;
	     walk->offset = walk->end) {
		const char *refusal = enter_label(walk) ?: check_next(walk);

		if (!refusal && !walk->falls_through)
			refusal = skip_trap(walk);
		if (refusal)
			return refusal;
	}
	return walk->falls_through ? "code does not end with a jmp" : NULL;
}

/* The walk of the code meets every label, so it sees the same sequence there. */
static const char *check_entries(struct walk *walk)
{
	const struct ub_image_view *view = walk->view;

	for (__u32 i = 0; i < view->header->entry_count; i++) {
		__u32 offset = view->entries[i].offset;
		const struct ub_label *label = find_label(view, offset);
		struct ub_sequence sequence;

		walk->offset = offset;
		if (!label)
			return "entry is not a label";
		if (label->confined || label->small)
			return "entry declares registers";
		if (!ub_sequence_match(view->code + offset, view->header->code_size - offset,
				       &sequence) || sequence.kind != UB_SEQUENCE_ENTRY)
			return "entry lacks its sequence";
	}
	return NULL;
}

__u32 ub_find_landing_pad(const __u8 *code, __u32 size)
{
	static const __u8 pad[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	__u32 at, matched = 0;

	for (at = 0; at < size; at++) {
		matched = code[at] == pad[matched] ? matched + 1 : code[at] == pad[0];
		if (matched == sizeof(pad))
			return at + 1 - sizeof(pad);
	}
	return size;
}

/* With one, even inside an instruction, a stray indirect branch of the kernel's could land here. */
static const char *check_landing_pads(struct walk *walk)
{
	__u32 size = walk->view->header->code_size;

	walk->offset = ub_find_landing_pad(walk->view->code, size);
	return walk->offset < size ? "code holds the bytes of endbr64" : NULL;
}

struct ub_verdict ub_image_verify(const struct ub_image_view *view, struct ub_link *links)
{
	struct walk walk = { .view = view, .links = links };
	const char *refusal = check_landing_pads(&walk) ?: check_entries(&walk) ?: check_code(&walk);

	if (refusal)
		return (struct ub_verdict){ .refusal = refusal, .offset = walk.offset };
	return (struct ub_verdict){ .link_count = walk.link_count };
}
