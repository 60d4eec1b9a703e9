/*
 * Zydis finds each instruction's operands, the real CPU computes its results, and this file plays
 * the memory: a frame, a trace ring and a probe at kernel addresses, and hostile user space.
 */
#include "oracle.h"

#include <string.h>

#include "../code/run.h"
#include "cpu.h"

#define USER_END	(1ULL << UB_ADDRESS_BITS)
#define FRAME		0xffffc90000013e00ULL
#define RING		0xffffc90004000000ULL
#define PROBE		0xffffffffc0400000ULL
#define KERNEL_TEXT	0xffffffffc0001000ULL
#define STATUS_FLAGS	0x8d5
#define WINDOW		2048	/* instructions in flight: more than any CPU has */

enum { RAX, RCX, RDX, RSP = 4, RSI = 6, RDI, R10 = 10, R11 };

/* Not violations: two ways for a run to end. */
static const char TRAPPED[] = "trapped", LEFT[] = "left";

struct machine {
	const struct ub_image_view *view;
	const struct ub_link *links;
	uint32_t link_count;
	bool transient;
	uint64_t random;

	struct cpu cpu;
	uint64_t frame[UB_FRAME_POINT / 8];
	uint16_t secret;	/* registers that hold a kernel address */
	uint64_t most_drift;	/* of a pointer below zero */
	int64_t bytes_left, string_bytes_left;
	int renewals_left;

	uint32_t offset;
	ZydisDecodedInstruction insn;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

struct oracle_counts oracle_counts;

static uint64_t hostile(struct machine *m)
{
	static const uint64_t edges[] = {
		0, 0, 0x1000, 1ULL << 31, 1ULL << 32, USER_END - 64, USER_END, USER_END / 2,
		1ULL << 63, 1ULL << 56, FRAME, KERNEL_TEXT,
	};
	uint64_t choice = next_random(&m->random);
	uint64_t edge = edges[(choice >> 8) % (sizeof(edges) / sizeof(*edges))];

	switch (choice & 7) {
	case 0:
		return next_random(&m->random);
	case 1:
		return next_random(&m->random) % USER_END;
	case 2:
	case 3:
		return edge + (int8_t)(choice >> 32);
	default:
		return edge;
	}
}

static const struct ub_link *find_link(const struct machine *m, uint32_t offset)
{
	uint32_t low = 0, high = m->link_count;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (m->links[middle].offset == offset)
			return &m->links[middle];
		if (m->links[middle].offset < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return NULL;
}

/* Whether the kernel would survive a trap here, and show the process nothing of its own. */
static const char *check_trap(const struct machine *m)
{
	const struct ub_link *link = find_link(m, m->offset);

	if (!link || link->kind != UB_LINK_FAULT || link->point >= m->view->header->fault_count)
		return "a trap has no exception table entry";
	return m->secret & ~(1 << RSP) ? "a trap shows a kernel address" : NULL;
}

/* Returns -1 for all but general registers. */
static int number_of(ZydisRegister name)
{
	name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
	return ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64 ? name - ZYDIS_REGISTER_RAX : -1;
}

static bool is_branch(const struct machine *m)
{
	return m->insn.meta.category == ZYDIS_CATEGORY_COND_BR ||
	       m->insn.meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

static const char *check_register(struct machine *m, const ZydisDecodedOperand *operand)
{
	ZydisRegister name = operand->reg.value;
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	int number = number_of(name);

	if (number == RSP && writes)
		return "rsp changes";
	if (number >= 0) {
		bool replaced = operand->actions == ZYDIS_OPERAND_ACTION_WRITE && operand->size >= 32;

		return m->secret >> number & 1 && !replaced ? "a kernel address is read" : NULL;
	}
	switch (ZydisRegisterGetClass(name)) {
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
	case ZYDIS_REGCLASS_MASK:
		return check_trap(m);
	case ZYDIS_REGCLASS_FLAGS:
		return NULL;
	case ZYDIS_REGCLASS_IP:
		return is_branch(m) ? NULL : "control leaves other than by a jump";
	default:
		if (name == ZYDIS_REGISTER_X87CONTROL || name == ZYDIS_REGISTER_X87STATUS)
			return check_trap(m);
		return name == ZYDIS_REGISTER_MXCSR && !writes ? NULL : "a system register is used";
	}
}

static const char *check_registers(struct machine *m)
{
	const ZydisAccessedFlags *flags = m->insn.cpu_flags;
	uint16_t replaced = 0;

	if (m->insn.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED)
		return "a privileged instruction runs";
	if ((flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ~STATUS_FLAGS)
		return "a control flag changes";
	for (int i = 0; i < m->insn.operand_count; i++) {
		const ZydisDecodedOperand *operand = &m->operands[i];
		const char *violation;

		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
			continue;
		violation = check_register(m, operand);
		if (violation)
			return violation;
		if (number_of(operand->reg.value) >= 0)
			replaced |= 1 << number_of(operand->reg.value);
	}
	m->secret &= ~replaced;
	return NULL;
}

static const char *access_user(struct machine *m, uint64_t address, uint64_t size, int64_t disp)
{
	uint64_t disp_down = disp > 0 ? 0 : disp < -UB_MAX_DISP_DOWN ? UB_MAX_DISP_DOWN : -disp;
	uint64_t below = m->transient ? UB_GUARD_BELOW : m->most_drift + disp_down;
	const char *violation = check_trap(m);

	oracle_counts.accesses++;
	if (m->insn.length < UB_LEAST_TRAP_DEBT && m->insn.meta.category != ZYDIS_CATEGORY_STRINGOP)
		m->bytes_left -= UB_LEAST_TRAP_DEBT - m->insn.length;
	if (address + below > below + USER_END + UB_GUARD_ABOVE - size)
		return "an access is outside user space and its guards";
	if (violation || m->transient)
		return violation;
	return address > USER_END - size ? TRAPPED : NULL;
}

static const char *run_string(struct machine *m)
{
	uint64_t *registers = m->cpu.registers, size = m->insn.operand_width / 8;
	uint64_t count = m->insn.attributes & ZYDIS_ATTRIB_HAS_REP ? registers[RCX] : 1;
	bool copies = (m->insn.opcode & 0xfe) == 0xa4;
	const char *end;

	if (!copies && (m->insn.opcode & 0xfe) != 0xaa)
		return "an unknown string instruction runs";
	if (count > UB_MAX_REP_BYTES / size)
		return "a string is too long";
	m->string_bytes_left -= count * size;
	end = access_user(m, registers[RDI], count * size, 0);
	if (copies && (!end || end == TRAPPED))
		end = access_user(m, registers[RSI], count * size, 0) ?: end;
	registers[RDI] += count * size;
	registers[RSI] += copies * count * size;
	registers[RCX] = 0;
	return end;
}

static void enter(struct machine *m)
{
	m->cpu.registers[R10] = hostile(m);
	m->cpu.registers[R11] = KERNEL_TEXT;
	m->secret = 1 << RSP | 1 << R11;
	m->offset = m->view->entries[next_random(&m->random) % m->view->header->entry_count].offset;
}

static void grant(struct machine *m, int64_t budget)
{
	m->frame[UB_FRAME_BUDGET / 8] += budget;
	m->bytes_left += budget;
	m->string_bytes_left += budget + (budget / UB_REP_DEBT + 1) * UB_MAX_REP_BYTES;
	m->most_drift += budget * UB_STEP_DOWN_PER_DEBT;
}

/* As the module does while its clock allows: by just enough, which tests the bounds most. */
static bool renew(struct machine *m)
{
	if (!m->renewals_left || (int64_t)m->frame[UB_FRAME_BUDGET / 8] >= 0)
		return false;
	m->renewals_left--;
	grant(m, -m->frame[UB_FRAME_BUDGET / 8]);
	return true;
}

/* A paused slice is resumed with its registers, less any drift in those that the link names. */
static const char *check_pause(const struct machine *m, const struct ub_link *charge)
{
	if (m->secret & ~(1 << RSP))
		return "a pause shows a kernel address";
	for (int i = 0; i < 16; i++)
		if (charge->confined >> i & 1 &&
		    m->cpu.registers[i] + m->most_drift > m->most_drift + USER_END + UB_GUARD_ABOVE)
			return "a pause takes a wild register for confined";
	return NULL;
}

/* The table may lead to any entry, in the same slice, for what the link says is owed. */
static const char *follow_indirect(struct machine *m, const struct ub_link *link)
{
	if (link->debt_steps * UB_DEBT_STEP > UB_MAX_DEBT)
		return "an exit has a bad link";
	m->frame[UB_FRAME_BUDGET / 8] -= link->debt_steps * UB_DEBT_STEP + UB_LOOKUP_CHARGE;
	m->bytes_left -= UB_LOOKUP_CHARGE;	/* the look-up uses that up, so it pays no debt */
	if (!m->transient && m->bytes_left < (int64_t)m->frame[UB_FRAME_BUDGET / 8] + UB_MAX_DEBT)
		return "a look-up leaves a debt unpaid";
	if ((int64_t)m->frame[UB_FRAME_BUDGET / 8] < 0 && !m->transient && !renew(m))
		return LEFT;
	oracle_counts.lookups++;
	enter(m);
	return NULL;
}

static const char *run_branch(struct machine *m)
{
	const uint8_t *code = m->view->code + m->offset;
	uint32_t end = m->offset + m->insn.length;
	int64_t target = end + m->insn.raw.imm[0].value.s;
	const struct ub_link *link = find_link(m, m->offset + m->insn.raw.imm[0].offset);
	const struct ub_link *charge = find_link(m, m->offset);
	bool taken;

	if (m->operands[0].type != ZYDIS_OPERAND_TYPE_IMMEDIATE || m->insn.raw.prefix_count)
		return "a branch is not plain and direct";
	if (m->insn.meta.category == ZYDIS_CATEGORY_UNCOND_BR) {
		if (end == m->view->header->code_size || code[m->insn.length] != 0xcc)
			return "speculation can run past a jump";
		taken = true;
	} else if (m->transient) {
		taken = next_random(&m->random) % 4 < (target < 0 ? 1 : 3);	/* seldom an exit */
	} else if (m->insn.mnemonic == ZYDIS_MNEMONIC_JRCXZ) {
		taken = !m->cpu.registers[RCX];
	} else {
		const uint8_t setcc_al[] = { 0x0f, 0x90 | (code[code[0] == 0x0f] & 15), 0xc0 };
		struct cpu copy = m->cpu;

		cpu_step(&copy, setcc_al, &(ZydisDecodedInstruction){ .length = 3 }, false);
		taken = copy.registers[RAX] & 1;
	}

	if (taken && charge && charge->kind == UB_LINK_CHARGE && !m->transient) {
		const char *violation = check_pause(m, charge);

		if (violation)
			return violation;
		taken = !renew(m);
	}
	if (taken && link) {
		if (m->insn.raw.imm[0].size != 32 || link->kind < UB_LINK_POINT ||
		    link->kind > UB_LINK_INDIRECT ||
		    (link->kind == UB_LINK_POINT && link->point >= m->view->header->point_count))
			return "an exit has a bad link";
		if (m->secret & ~(1 << RSP))
			return "an exit shows a kernel address";
		if (link->kind == UB_LINK_POINT && m->view->points[link->point].reason == UB_EXIT_MISSING)
			return follow_indirect(m, link);
		return link->kind == UB_LINK_INDIRECT ? follow_indirect(m, link) : LEFT;
	}
	if (taken && (target < 0 || target >= m->view->header->code_size))
		return "a branch leaves the code";
	m->offset = taken ? target : end;
	return NULL;
}

static const char *step_cpu(struct machine *m, bool accesses_memory)
{
	ZydisMnemonic mnemonic = m->insn.mnemonic;

	if (!cpu_step(&m->cpu, m->view->code + m->offset, &m->insn, accesses_memory))
		return check_trap(m) ?: TRAPPED;
	/* The clock and the CPU's number would make runs differ. */
	if (mnemonic == ZYDIS_MNEMONIC_RDTSC || mnemonic == ZYDIS_MNEMONIC_RDTSCP)
		m->cpu.registers[RAX] = m->cpu.registers[RDX] = (uint32_t)hostile(m);
	if (mnemonic == ZYDIS_MNEMONIC_RDTSCP)
		m->cpu.registers[RCX] = (uint32_t)hostile(m);
	if (mnemonic == ZYDIS_MNEMONIC_RDPID)
		m->cpu.registers[number_of(m->operands[0].reg.value)] = (uint32_t)hostile(m);
	return NULL;
}

static const char *access_frame(struct machine *m, const ZydisDecodedOperand *operand, uint64_t at)
{
	bool writable = at <= UB_FRAME_R11 || at == UB_FRAME_BUDGET || at == UB_FRAME_TRACE_COUNT;
	const char *end;

	if (at >= sizeof(m->frame) || at % 8 || operand->size > 64)
		return "the kernel's stack is reached";
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE && !writable)
		return "a constant of the frame is written";
	*cpu_operand() = m->frame[at / 8];
	end = step_cpu(m, true);
	if (at == UB_FRAME_BUDGET && (int64_t)*cpu_operand() > (int64_t)m->frame[at / 8])
		return "the budget grows";
	m->frame[at / 8] = *cpu_operand();
	if (at == UB_FRAME_TRACE_RING)
		m->secret |= 1 << number_of(m->operands[0].reg.value);
	return end;
}

static const char *access_probe(struct machine *m, const ZydisDecodedOperand *operand, uint64_t at)
{
	if (at >= UB_PROBE_SPAN || operand->size != 8 || operand->actions != ZYDIS_OPERAND_ACTION_READ)
		return "a probe reaches other kernel memory";
	*cpu_operand() = 0;
	return check_trap(m) ?: at && !m->transient ? TRAPPED : step_cpu(m, true);
}

static const char *run_with_address(struct machine *m, const ZydisDecodedOperand *operand,
				    uint16_t secret)
{
	int base = number_of(operand->mem.base), index = number_of(operand->mem.index);
	uint64_t address = operand->mem.disp.value, size = operand->size / 8;
	const struct ub_link *link = find_link(m, m->offset + m->insn.raw.disp.offset);
	bool secret_base = base >= 0 && secret >> base & 1;

	if (m->insn.address_width != 64 || (operand->mem.base && base < 0) ||
	    (operand->mem.index && index < 0) || operand->mem.segment == ZYDIS_REGISTER_GS ||
	    operand->visibility != ZYDIS_OPERAND_VISIBILITY_EXPLICIT || !m->insn.raw.modrm.offset)
		return "an address is not made of general registers alone";
	if ((index >= 0 && secret >> index & 1) ||
	    (secret_base && operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN))
		return "a kernel address is read";
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return step_cpu(m, false);
	if (m->insn.meta.category == ZYDIS_CATEGORY_BITBYTE && m->insn.operand_count_visible == 2 &&
	    m->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
		uint64_t bit = m->cpu.registers[number_of(m->operands[1].reg.value)];

		if (bit > 255 || base == RSP)
			return "a bit offset reaches past its operand";
		address += bit / (8 * size) * size;
	}

	address += base < 0 ? 0 : m->cpu.registers[base];
	address += index < 0 ? 0 : m->cpu.registers[index] * operand->mem.scale;
	if (operand->mem.segment == ZYDIS_REGISTER_FS)
		address += m->frame[UB_FRAME_FS_BASE / 8];
	if ((m->insn.attributes & ZYDIS_ATTRIB_HAS_LOCK || m->insn.mnemonic == ZYDIS_MNEMONIC_XCHG) &&
	    address % size && !m->transient)
		return "a locked access is not aligned";

	if (m->insn.raw.disp.size == 32 && link && link->kind == UB_LINK_PROBE)
		return access_probe(m, operand, address - operand->mem.disp.value);
	if (base == RSP)
		return access_frame(m, operand, address - FRAME);
	if (secret_base) {
		bool in_ring = address - RING <= 4 * UB_TRACE_SLOTS - size;

		return in_ring && operand->actions == ZYDIS_OPERAND_ACTION_WRITE ?
		       NULL : "the ring's address reaches other kernel memory";
	}
	for (unsigned int i = 0; i < (size + 7) / 8; i++)
		cpu_operand()[i] = hostile(m);
	return access_user(m, address, size, operand->mem.disp.value) ?: step_cpu(m, true);
}

static const char *run_in_line(struct machine *m, uint16_t secret)
{
	if (m->insn.meta.category == ZYDIS_CATEGORY_STRINGOP)
		return run_string(m);
	for (int i = 0; i < m->insn.operand_count; i++)
		if (m->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
			return run_with_address(m, &m->operands[i], secret);
	return step_cpu(m, false);
}

static const char *step(struct machine *m, const ZydisDecoder *decoder)
{
	uint32_t size = m->view->header->code_size;
	uint16_t secret = m->secret;
	const char *end;

	if (m->offset >= size ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, m->view->code + m->offset, size - m->offset,
					       &m->insn, m->operands)))
		return "execution reaches bytes that are no instruction";
	oracle_counts.instructions++;
	m->bytes_left -= m->insn.length;
	if (!m->transient && (m->bytes_left < 0 || m->string_bytes_left < 0))
		return "the slice outruns its budget";
	m->cpu.vector[0] = m->cpu.vector[1] = hostile(m);

	end = check_registers(m);
	if (end || is_branch(m))
		return end ?: run_branch(m);
	end = run_in_line(m, secret);
	m->offset += m->insn.length;
	return end;
}

static void start(struct machine *m)
{
	/* The bounds on time and drift shrink with the budget, so a small one tests them too. */
	int64_t budget = next_random(&m->random) % 2048, run = budget + UB_MAX_DEBT;

	m->bytes_left = run;
	m->string_bytes_left = budget + (2 * UB_MAX_DEBT / UB_REP_DEBT + 1) * UB_MAX_REP_BYTES;
	m->most_drift = run * UB_STEP_DOWN_PER_DEBT - UB_POISON;

	for (int i = 0; i < 16; i++)
		m->cpu.registers[i] = hostile(m);
	m->cpu.registers[RSP] = FRAME;
	m->renewals_left = next_random(&m->random) % 3;
	m->cpu.flags = next_random(&m->random) & STATUS_FLAGS;

	for (unsigned int i = 0; i < UB_FRAME_POINT / 8; i++)
		m->frame[i] = hostile(m);
	m->frame[UB_FRAME_FS_BASE / 8] %= USER_END;
	m->frame[UB_FRAME_LOW_MASK / 8] = USER_END - 1;
	m->frame[UB_FRAME_HIGH_MASK / 8] = -USER_END;
	m->frame[UB_FRAME_POISON / 8] = UB_POISON;
	m->frame[UB_FRAME_BUDGET / 8] = budget;
	m->frame[UB_FRAME_TRACE_RING / 8] = RING;
	enter(m);
}

const char *oracle_run(const struct ub_image_view *view, const struct ub_link *links,
		       uint32_t link_count, uint64_t seed, bool transient)
{
	struct machine m = {
		.view = view, .links = links, .link_count = link_count,
		.transient = transient, .random = seed,
	};
	const char *end = NULL;
	ZydisDecoder decoder;

	for (uint32_t i = 1; i < link_count; i++)
		if (links[i].offset <= links[i - 1].offset)
			return "links are out of order";
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	start(&m);
	oracle_counts.runs++;
	for (int count = 0; !end && (!transient || count < WINDOW); count++)
		end = step(&m, &decoder);
	return end == TRAPPED || end == LEFT ? NULL : end;
}
