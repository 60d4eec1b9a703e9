#include "recipe.h"

#include <Zydis/Zydis.h>
#include <string.h>

#include "../base/format.h"

#define COUNT(array) (sizeof(array) / sizeof(*(array)))

enum kind {
	RAW, RAW_ESCAPED, RAW_VEX, RAW_EVEX, TWO_REGISTERS, IMMEDIATE, CONSTANT, LEA, ACCESS, INDEXED,
	ATOMIC, FRAME, RAW_FRAME, CONFINE, MASK, CLAMP, ALIGN, CHARGE, REP, TRACE, ENTRY, LABEL, BRANCH,
	JUMP, BIT_TEST, KIND_COUNT
};

struct kitchen {
	uint8_t code[MAX_ITEMS * 96 + 16];
	uint32_t size;
	struct ub_entry entries[MAX_ITEMS + 1];
	struct ub_label labels[MAX_ITEMS + 1];
	struct { uint32_t end; uint8_t choice; } branches[MAX_ITEMS + 1];
	uint32_t entry_count, label_count, branch_count;
};

static void put_bytes(struct kitchen *k, const void *bytes, size_t size)
{
	memcpy(k->code + k->size, bytes, size);
	k->size += size;
}

#define put(k, ...) put_bytes(k, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void put_number(struct kitchen *k, int64_t number, size_t size)
{
	put_bytes(k, &number, size);
}

/* Few registers, so that items meet: rax, rcx, rbx, rsi, rdi, r10 and r11, and at times any. */
static unsigned int register_of(uint8_t choice)
{
	static const uint8_t common[] = { 0, 1, 3, 3, 6, 7, 10, 11 };

	return choice < 240 ? common[choice % 8] : choice % 16;
}

static int64_t number_of(uint8_t choice)
{
	static const int64_t edges[] = {
		0, 1, 8, -8, 64, -128, UB_MAX_STEP_DOWN, -UB_MAX_STEP_DOWN, -UB_MAX_STEP_DOWN - 1,
		UB_MAX_STEP_UP, UB_MAX_STEP_UP + 1, -UB_MAX_DISP_DOWN, -UB_MAX_DISP_DOWN - 1,
		INT32_MAX, INT32_MIN, UINT32_MAX, 1LL << 32, (1LL << 47) - 1, 1LL << 47, 1LL << 48,
		0x1002, 0x1004,
	};

	return edges[choice % COUNT(edges)];
}

static void put_registers(struct kitchen *k, int wide, int opcode, int reg, int rm)
{
	put(k, 0x40 | wide << 3 | reg >> 3 << 2 | rm >> 3, opcode, 0xc0 | (reg & 7) << 3 | (rm & 7));
}

/* A 64-bit instruction on [base + index*8 + displacement]; index 4 is none. */
static void put_memory(struct kitchen *k, int opcode, int reg, int base, int index, int64_t offset)
{
	put(k, 0x48 | reg >> 3 << 2 | index >> 3 << 1 | base >> 3, opcode, 0x84 | (reg & 7) << 3,
	    0xc0 | (index & 7) << 3 | (base & 7));
	put_number(k, offset, 4);
}

/* The item's own bytes after a start, for as long as Zydis takes them to be one instruction. */
static void put_raw(struct kitchen *k, const struct item *item, const uint8_t *start, size_t size)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	uint8_t bytes[32] = { 0 };

	memcpy(bytes, start, size);
	memcpy(bytes + size, item->bytes, sizeof(item->bytes));
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, 15, &decoded)))
		decoded.length = item->number % 16;
	put_bytes(k, bytes, decoded.length);
}

/* Any one-byte or escaped opcode, on a slot of the frame. */
static void put_raw_frame(struct kitchen *k, const struct item *item)
{
	uint8_t start[] = { 0x40 | (item->first & 12), 0x0f, item->second,
			    0x44 | (item->first >> 4 & 7) << 3, 0x24, item->number % 13 * 8 };
	int escaped = item->first & 1;

	start[1] = escaped ? 0x0f : start[0];
	put_raw(k, item, start + !escaped, sizeof(start) - !escaped);
}

static void put_from_frame(struct kitchen *k, const uint8_t *opcode, size_t size, int to, int slot)
{
	put(k, 0x48 | to >> 3 << 2);
	put_bytes(k, opcode, size);
	put(k, 0x44 | (to & 7) << 3, 0x24, slot);
}

static void put_target(struct kitchen *k, uint8_t choice)
{
	put_number(k, 0, 4);
	k->branches[k->branch_count].end = k->size;
	k->branches[k->branch_count++].choice = choice;
}

static void put_label(struct kitchen *k, struct ub_label label)
{
	if (k->label_count && k->labels[k->label_count - 1].offset == k->size)
		k->label_count--;
	label.offset = k->size;
	k->labels[k->label_count++] = label;
}

static void put_entry(struct kitchen *k, uint16_t debt)
{
	k->entries[k->entry_count++] = (struct ub_entry){ .ip = 0x1000, .offset = k->size };
	put_label(k, (struct ub_label){ .debt = debt });
	put(k, 0x45, 0x89, 0xd3);
}

static void put_pext(struct kitchen *k, int to, int from, int slot)
{
	put(k, 0xc4, to < 8 ? 0xe2 : 0x62, 0xfa ^ from << 3, 0xf5, 0x44 | (to & 7) << 3, 0x24, slot);
}

static void put_confine(struct kitchen *k, int number)
{
	put_pext(k, 10, number, UB_FRAME_HIGH_MASK);
	put(k, 0x45, 0x8a, 0x92, 0, 0, 0, 0);
	put_pext(k, number, number, UB_FRAME_LOW_MASK);
}

static void put_rep(struct kitchen *k, int shift, int copies)
{
	put(k, 0x41, 0xba);
	put_number(k, (UB_MAX_REP_BYTES >> shift) - 1, 4);
	put(k, 0xc4, 0xc2, 0xf2, 0xf5, 0xca, 0x4c, 0x8d, 0x14, 0x0d | shift << 6, 0, 0, 0, 0,
	    0x49, 0xf7, 0xd2, 0x4c, 0x8b, 0x5c, 0x24, UB_FRAME_BUDGET, 0x4f, 0x8d, 0x1c, 0x13,
	    0x4c, 0x89, 0x5c, 0x24, UB_FRAME_BUDGET, 0xf3);
	if (shift & 1)
		put(k, shift == 1 ? 0x66 : 0x48);
	put(k, (copies ? 0xa4 : 0xaa) + !!shift);
}

static void put_item(struct kitchen *k, const struct item *item)
{
	static const uint8_t two_registers[] = { 0x8b, 0x89, 0x8b, 0x01, 0x31, 0x87, 0x63, 0x88 };
	static const uint8_t mandatory[] = { 0x40, 0x66, 0xf3, 0xf2 };
	static const uint16_t debts[] = { 0, 100, 300, 500, 1000, 2000, 2000, UB_MAX_DEBT - 200 };
	static const int32_t charges[] = { 0, 1, 20, 100, 1000, 4000, 2 * UB_MAX_DEBT, -100 };
	int first = register_of(item->first), second = register_of(item->second);
	int64_t number = number_of(item->number);
	uint8_t variant = item->bytes[0];

	switch (item->kind % KIND_COUNT) {
	case RAW:
		return put_raw(k, item, &(uint8_t){ 0x40 | (item->first & 15) }, item->second & 1);
	case RAW_ESCAPED:
		return put_raw(k, item, (uint8_t[]){ mandatory[item->first & 3], 0x0f }, 2);
	case RAW_VEX:
		return put_raw(k, item, (uint8_t[]){ 0xc4, item->first & 0xe3, item->second }, 3);
	case RAW_EVEX:
		return put_raw(k, item, (uint8_t[]){ 0x62, item->first & 0xf3, item->second | 4 }, 3);
	case TWO_REGISTERS:
		return put_registers(k, variant >> 7, two_registers[variant & 7], first, second);
	case IMMEDIATE:
		put_registers(k, 1, 0x81, variant & 7, first);
		return put_number(k, number, 4);
	case CONSTANT:
		put(k, 0x48 | first >> 3, 0xb8 | (first & 7));
		return put_number(k, number, 8);
	case LEA:
		return put_memory(k, 0x8d, first, second, variant & 7 ? 4 : 1, number);
	case ACCESS:
		if (variant >= 240)
			put(k, 0x64);
		return put_memory(k, 0x89 | (variant & 2), second, first, 4, number);
	case INDEXED:
		return put_memory(k, 0x8b, 2, first, second, number);
	case ATOMIC:
		if (variant & 16) {
			put(k, 0x49, 0xbb);
			put_number(k, number, 8);
		}
		put(k, 0xf0);
		return put(k, 0x41 | (variant & 8), 0xff, variant < 224 ? 3 : first & 7);
	case BIT_TEST:
		put_confine(k, 11);
		if (variant & 1)
			put(k, 0x44 | second >> 3, 0x0f, 0xb6, 0xd0 | (second & 7));	/* movzx r10d */
		put(k, 0x41 | (variant & 8) | (variant & 6 ? 10 : first) >> 3 << 2, 0x0f, 0xab);
		return put(k, ((variant & 6 ? 10 : first) & 7) << 3 | 3);
	case FRAME:
		return put_memory(k, 0x89 | (variant & 2), first, 4, 4, item->number % 13 * 8);
	case RAW_FRAME:
		return put_raw_frame(k, item);
	case MASK:
		return put_from_frame(k, (uint8_t[]){ 0x23 }, 1, first, UB_FRAME_LOW_MASK);
	case CLAMP:
		put_from_frame(k, (uint8_t[]){ 0x3b }, 1, first, UB_FRAME_LOW_MASK);
		return put_from_frame(k, (uint8_t[]){ 0x0f, 0x47 }, 2, variant < 224 ? first : second,
				      UB_FRAME_POISON);
	case CONFINE:
		return put_confine(k, first);
	case ALIGN:
		return put(k, 0x41, 0xba, (2 << variant % 4) - 1, 0, 0, 0, 0xc4, 0x42, 0xa2, 0xf5, 0xd2,
			   0x45, 0x8a, 0x92, 0, 0, 0, 0);
	case CHARGE:
		put(k, 0x48, 0x81, 0x6c, 0x24, UB_FRAME_BUDGET);
		put_number(k, charges[item->number % COUNT(charges)], 4);
		put(k, 0x0f, 0x88);
		return put_target(k, item->second);
	case REP:
		return put_rep(k, variant & 3, variant & 4);
	case TRACE:
		return put(k, 0x4c, 0x8b, 0x5c, 0x24, UB_FRAME_TRACE_COUNT, 0x4d, 0x8d, 0x53, 0x01,
			   0x4c, 0x89, 0x54, 0x24, UB_FRAME_TRACE_COUNT, 0x45, 0x0f, 0xb7, 0xdb,
			   0x4c, 0x8b, 0x54, 0x24, UB_FRAME_TRACE_RING, 0x43, 0xc7, 0x04, 0x9a,
			   1, 2, 3, 4, 0x45, 0x89, 0xda);
	case ENTRY:
		return put_entry(k, debts[item->number % COUNT(debts)]);
	case BRANCH:
		put(k, 0x0f, 0x80 | (variant & 15));
		return put_target(k, item->second);
	case JUMP:
		put(k, 0xe9);
		put_target(k, item->second);
		put(k, 0xcc);
		/* fall through */
	case LABEL:
		return put_label(k, (struct ub_label){
			.confined = (variant & 1) << first,
			.small = ((variant & 6) == 6) << register_of(item->bytes[1]),
			.debt = debts[item->number % COUNT(debts)],
		});
	}
}

/* A wrong fact does harm only when an access relies on it, so half the items come with one. */
static void put_questioned_item(struct kitchen *k, const struct item *item)
{
	int subject = register_of(item->first);

	switch (item->question % 4) {
	case 0:
		put_confine(k, subject);
		put_item(k, item);
		return put_memory(k, 0x8b, 2, subject, 4, 0);
	case 1:
		put_registers(k, 0, 0x8b, subject, subject);
		put_item(k, item);
		return put_memory(k, 0x8b, 2, subject, subject, 0);
	default:
		return put_item(k, item);
	}
}

/* Mostly labels and exits, and now and then a byte that is neither. */
static int32_t target_of(const struct kitchen *k, uint8_t choice)
{
	if (choice < 160)
		return k->labels[choice % k->label_count].offset;
	return choice < 250 ? -1 - choice % 5 : choice % k->size;
}

static uint8_t *append(uint8_t *at, const void *bytes, size_t size)
{
	return (uint8_t *)memcpy(at, bytes, size) + size;
}

size_t cook(const struct item *items, size_t count, uint8_t *image, uint32_t *starts)
{
	static const struct ub_point points[2] = { { .ip = 0x1000 }, { .ip = 0x1000 } };
	static struct kitchen k;
	uint8_t *end = image + sizeof(struct ub_image_header);

	k.size = k.entry_count = k.label_count = k.branch_count = 0;
	put_entry(&k, 0);
	for (size_t i = 0; i < count; i++) {
		starts[i] = k.size;
		put_questioned_item(&k, &items[i]);
	}
	starts[count] = k.size;
	put(&k, 0xe9);
	put_target(&k, 160);
	put(&k, 0xcc);
	for (uint32_t i = 0; i < k.branch_count; i++) {
		int32_t distance = target_of(&k, k.branches[i].choice) - (int32_t)k.branches[i].end;

		memcpy(k.code + k.branches[i].end - 4, &distance, 4);
	}

	end = append(end, k.entries, k.entry_count * sizeof(*k.entries));
	end = append(end, points, sizeof(points));
	end = append(end, k.labels, k.label_count * sizeof(*k.labels));
	end = append(end, k.code, k.size);
	append(image, &(struct ub_image_header){
		.magic = UB_IMAGE_MAGIC, .version = UB_IMAGE_VERSION, .size = end - image,
		.code_size = k.size, .entry_count = k.entry_count, .point_count = 2,
		.fault_count = 1, .label_count = k.label_count,
	}, sizeof(struct ub_image_header));
	return end - image;
}
