// SPDX-License-Identifier: GPL-2.0
/*
 * Any access in an image may trap, and the kernel survives a trap in ring 0 only if an exception
 * table has the address. It searches its own, BPF's and each module's, and has no call that adds to
 * one. So the arena lies in this module's text, and install_table() replaces the table that the
 * loader gave the module with a larger one: the module's own entries, and room for every image's.
 * That happens once, before anything can trap. The table is static, so it goes with the module.
 *
 * The kernel bisects the table without a lock, so it never moves or changes size, and stays
 * sorted. Each granule owns a fixed run of entries, which always point into the extent that the
 * granule belongs to. A search for any other address is so never misled by an update.
 */
#include <linux/bitmap.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <asm/extable.h>
#include <asm/extable_fixup_types.h>
#include <asm/text-patching.h>

#include "../../kernel-hooks/hooks.h"
#include "../base/stats.h"
#include "arena.h"

/* Tracing code, which is most of what is loaded, has a dozen traps in a granule. */
#define FIXUPS_PER_GRANULE	16
/* No one image may have the arena emptied for it. */
#define MAX_EXTENT		(UB_GRANULE_COUNT / 4)
#define MAX_OWN_FIXUPS		64

/* The arena starts with one stub for each point number, shared by all images. */
struct point_stub {
	u8 store[5];		/* movw $number, UB_FRAME_POINT(%rsp) */
	u16 number;
	u8 jump;		/* jmp exits.point */
	s32 distance;
	u8 trap;
} __packed;

/* Then one for each step of debt with which code can reach an indirect branch. */
struct lookup_stub {
	u8 load[2];		/* mov $charge, %r10d */
	u32 charge;
	u8 jump;		/* jmp exits.indirect */
	s32 distance;
	u8 trap;
} __packed;

struct shared_stubs {
	struct point_stub points[UB_MAX_POINTS];
	struct lookup_stub lookups[UB_MAX_DEBT / UB_DEBT_STEP + 1];
};

#define STUB_GRANULES DIV_ROUND_UP(sizeof(struct shared_stubs), UB_GRANULE_SIZE)

/* An image is followed by one of these for each charge, whose js leads here instead. */
struct charge_stub {
	u8 call;		/* call exits.renew */
	s32 renew;
	u8 jns[2];		/* jns past the charge */
	s32 back;
	u8 jump;		/* jmp where the js went */
	s32 spent;
	u8 trap;
	u16 confined;		/* the registers, as the verifier has them */
} __packed;

/*
 * And by one of these for each branch to a missing point. Another image often has that code, as
 * where a function was translated in parts, and the table leads there without ending the slice.
 */
struct onward_stub {
	u8 settle[3];		/* lea stack_delta(%r9), %r9 */
	s32 stack_delta;
	u8 load[2];		/* movabs $ip, %r11 */
	u64 ip;
	u8 jump;		/* jmp a lookup_stub */
	s32 distance;
	u8 trap;
} __packed;

struct ub_image *ub_granule_owners[UB_GRANULE_COUNT];

static DEFINE_MUTEX(arena_lock);
static DECLARE_BITMAP(taken, UB_GRANULE_COUNT);
/* Those, and the ones that have been freed since the predictors were last flushed. */
static DECLARE_BITMAP(spent, UB_GRANULE_COUNT);
static struct exception_table_entry table[UB_GRANULE_COUNT * FIXUPS_PER_GRANULE + MAX_OWN_FIXUPS];
static struct exception_table_entry *arena_fixups;
static struct ub_exits exits __ro_after_init;

void ub_arena_might_lock(void)
{
	might_lock(&arena_lock);
}

static const struct shared_stubs *const shared = (const void *)ub_arena;

static const u8 *stub_of(unsigned int point)
{
	return (const u8 *)&shared->points[point];
}

/* Takes the address that a charge's call of exits.renew returns to. */
u16 ub_arena_confined_at(const u8 *paused_at)
{
	return ((const struct charge_stub *)(paused_at - offsetof(struct charge_stub, jns)))->confined;
}

static void set_fixup(struct exception_table_entry *entry, const u8 *insn, const u8 *fixup, int type)
{
	WRITE_ONCE(entry->fixup, fixup - (u8 *)&entry->fixup);
	WRITE_ONCE(entry->data, type);
	WRITE_ONCE(entry->insn, insn - (u8 *)&entry->insn);
}

/* An unused entry names an extent's last byte, which is padding. */
static void park_fixups(struct exception_table_entry *entry, struct ub_extent extent)
{
	const u8 *last_byte = ub_extent_code(extent) + extent.count * UB_GRANULE_SIZE - 1;

	for (; entry < arena_fixups + (extent.first + extent.count) * FIXUPS_PER_GRANULE; entry++)
		set_fixup(entry, last_byte, last_byte, EX_TYPE_DEFAULT);
}

static void free_granules(struct ub_extent extent)
{
	unsigned int granule;

	for (granule = extent.first; granule < extent.first + extent.count; granule++) {
		park_fixups(arena_fixups + granule * FIXUPS_PER_GRANULE,
			    (struct ub_extent){ granule, 1 });
		WRITE_ONCE(ub_granule_owners[granule], NULL);
	}
	bitmap_clear(taken, extent.first, extent.count);
}

static const u8 *lookup_for(const struct ub_link *link)
{
	return (const u8 *)&shared->lookups[link->debt_steps];
}

static const u8 *exit_target(const struct ub_link *link)
{
	if (link->kind == UB_LINK_POINT)
		return stub_of(link->point);
	if (link->kind == UB_LINK_INDIRECT)
		return lookup_for(link);
	return exits.syscall;
}

/* Gives the stub at offset @at to a charge whose js is linked already. @code is where it will run. */
static void link_charge(u8 *linked, const u8 *code, const struct ub_link *link, u32 at)
{
	u32 field = link->offset + UB_CHARGE_DISPLACEMENT, end = field + sizeof(s32);
	s32 spent, to_stub = at - end;

	memcpy(&spent, linked + field, sizeof(spent));
	memcpy(linked + field, &to_stub, sizeof(to_stub));
	*(struct charge_stub *)(linked + at) = (struct charge_stub){
		.call = CALL_INSN_OPCODE,
		.renew = exits.renew - (code + at + offsetofend(struct charge_stub, renew)),
		.jns = { 0x0f, 0x89 },
		.back = end - (at + offsetofend(struct charge_stub, back)),
		.jump = JMP32_INSN_OPCODE,
		.spent = end + spent - (at + offsetofend(struct charge_stub, spent)),
		.trap = INT3_INSN_OPCODE,
		.confined = link->confined,
	};
}

static bool leads_onward(const struct ub_image_view *view, const struct ub_link *link)
{
	return link->kind == UB_LINK_POINT && view->points[link->point].reason == UB_EXIT_MISSING;
}

static void link_onward(u8 *linked, const u8 *code, const struct ub_link *link,
			const struct ub_point *point, u32 at)
{
	s32 to_stub = at - (link->offset + sizeof(to_stub));

	memcpy(linked + link->offset, &to_stub, sizeof(to_stub));
	*(struct onward_stub *)(linked + at) = (struct onward_stub){
		.settle = { 0x4d, 0x8d, 0x89 },
		.stack_delta = point->stack_delta,
		.load = { 0x49, 0xbb },
		.ip = point->ip,
		.jump = JMP32_INSN_OPCODE,
		.distance = lookup_for(link) - (code + at + offsetofend(struct onward_stub, distance)),
		.trap = INT3_INSN_OPCODE,
	};
}

static u32 own_stub_size(const struct ub_image_view *view, const struct ub_link *link)
{
	if (link->kind == UB_LINK_CHARGE)
		return sizeof(struct charge_stub);
	return leads_onward(view, link) ? sizeof(struct onward_stub) : 0;
}

static void link_code(u8 *linked, const u8 *code, const struct ub_image_view *view,
		      const struct ub_link *links, u32 link_count)
{
	u32 end = view->header->code_size;
	const struct ub_link *link;
	s32 value;

	for (link = links; link < links + link_count; link++) {
		if (link->kind == UB_LINK_FAULT || link->kind == UB_LINK_CHARGE)
			continue;
		if (leads_onward(view, link)) {
			link_onward(linked, code, link, &view->points[link->point], end);
			end += sizeof(struct onward_stub);
			continue;
		}
		if (link->kind == UB_LINK_PROBE)
			value = (long)ub_probe_byte;
		else
			value = exit_target(link) - (code + link->offset + sizeof(value));
		memcpy(linked + link->offset, &value, sizeof(value));
	}
	for (link = links; link < links + link_count; link++)
		if (link->kind == UB_LINK_CHARGE) {
			link_charge(linked, code, link, end);
			end += sizeof(struct charge_stub);
		}
}

static void set_fixups(struct ub_extent extent, const struct ub_link *link, u32 link_count)
{
	struct exception_table_entry *fixup = arena_fixups + extent.first * FIXUPS_PER_GRANULE;

	/* Poisoned user memory must cost the program its life, not the host. */
	for (; link_count--; link++)
		if (link->kind == UB_LINK_FAULT)
			set_fixup(fixup++, ub_extent_code(extent) + link->offset, stub_of(link->point),
				  EX_TYPE_DEFAULT_MCE_SAFE);
	park_fixups(fixup, extent);
}

static int write_code(struct ub_extent extent, const struct ub_image_view *view,
		      const struct ub_link *links, u32 link_count)
{
	size_t code_size = view->header->code_size, size = extent.count * UB_GRANULE_SIZE;
	u8 *linked = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	int error = -EILSEQ;

	if (!linked)
		return -ENOMEM;
	memcpy_and_pad(linked, size, view->code, code_size, INT3_INSN_OPCODE);
	link_code(linked, ub_extent_code(extent), view, links, link_count);
	/* The verifier has looked too, but a link can complete what the image began. */
	if (ub_find_landing_pad(linked, size) == size) {
		set_fixups(extent, links, link_count);
		ub_text_write(ub_extent_code(extent), linked, size);
		error = 0;
	}
	kvfree(linked);
	return error;
}

/* Freed memory waits until no other gap is left, so that one flush serves many images. */
static unsigned int find_gap(unsigned int count)
{
	unsigned int first = bitmap_find_next_zero_area(spent, UB_GRANULE_COUNT, 0, count, 0);

	lockdep_assert_held(&arena_lock);
	if (first < UB_GRANULE_COUNT)
		return first;
	first = bitmap_find_next_zero_area(taken, UB_GRANULE_COUNT, 0, count, 0);
	if (first < UB_GRANULE_COUNT) {
		ub_text_forget_predictions();
		bitmap_copy(spent, taken, UB_GRANULE_COUNT);
		ub_stat_add(ARENA_REUSES, 1);
	}
	return first;
}

/* Places verified code. Returns -ENOSPC if no gap is large enough, and -E2BIG if none could be. */
int ub_arena_load(struct ub_image *image, const struct ub_image_view *view,
		  const struct ub_link *links, u32 link_count, struct ub_extent *extent)
{
	unsigned int i, faults = 0, size = view->header->code_size;
	int error = -ENOSPC;

	for (i = 0; i < link_count; i++) {
		faults += links[i].kind == UB_LINK_FAULT;
		size += own_stub_size(view, &links[i]);
	}
	extent->count = max(size / UB_GRANULE_SIZE + 1, DIV_ROUND_UP(faults, FIXUPS_PER_GRANULE));
	if (extent->count > MAX_EXTENT)
		return -E2BIG;

	mutex_lock(&arena_lock);
	extent->first = find_gap(extent->count);
	if (extent->first < UB_GRANULE_COUNT)
		error = write_code(*extent, view, links, link_count);
	if (!error) {
		bitmap_set(taken, extent->first, extent->count);
		bitmap_set(spent, extent->first, extent->count);
		for (i = 0; i < extent->count; i++)
			WRITE_ONCE(ub_granule_owners[extent->first + i], image);
		ub_stat_add(ARENA_USED, extent->count * UB_GRANULE_SIZE);
	}
	mutex_unlock(&arena_lock);
	return error;
}

/* No slice may be running in the extent, or able to start there. */
void ub_arena_unload(struct ub_extent extent)
{
	mutex_lock(&arena_lock);
	ub_text_erase(ub_extent_code(extent), extent.count * UB_GRANULE_SIZE);
	free_granules(extent);
	ub_stat_add(ARENA_USED, -(long)extent.count * UB_GRANULE_SIZE);
	mutex_unlock(&arena_lock);
}

static int write_stubs(void)
{
	struct shared_stubs *stubs = kvmalloc(sizeof(*stubs), GFP_KERNEL);
	unsigned int i;

	if (!stubs)
		return -ENOMEM;
	for (i = 0; i < ARRAY_SIZE(stubs->points); i++)
		stubs->points[i] = (struct point_stub){
			.store = { 0x66, 0xc7, 0x44, 0x24, UB_FRAME_POINT },
			.number = i,
			.jump = JMP32_INSN_OPCODE,
			.distance = exits.point - &shared->points[i].trap,
			.trap = INT3_INSN_OPCODE,
		};
	for (i = 0; i < ARRAY_SIZE(stubs->lookups); i++)
		stubs->lookups[i] = (struct lookup_stub){
			.load = { 0x41, 0xba },
			.charge = i * UB_DEBT_STEP + UB_LOOKUP_CHARGE,
			.jump = JMP32_INSN_OPCODE,
			.distance = exits.indirect - &shared->lookups[i].trap,
			.trap = INT3_INSN_OPCODE,
		};
	ub_text_erase(ub_arena, UB_ARENA_SIZE);
	ub_text_write(ub_arena, stubs, sizeof(*stubs));
	kvfree(stubs);
	return 0;
}

/* Called before any of the module's code that could fault has run. */
static int install_table(void)
{
	const struct exception_table_entry *own = THIS_MODULE->extable;
	const unsigned int own_count = THIS_MODULE->num_exentries;
	const unsigned int arena_count = UB_GRANULE_COUNT * FIXUPS_PER_GRANULE;
	unsigned int i, before_arena = 0;

	if (own_count > MAX_OWN_FIXUPS)
		return -E2BIG;
	for (i = 0; i < own_count; i++) {
		const u8 *insn = (u8 *)&own[i].insn + own[i].insn;

		before_arena += insn < ub_arena;
		set_fixup(&table[insn < ub_arena ? i : i + arena_count], insn,
			  (u8 *)&own[i].fixup + own[i].fixup, own[i].data);
	}
	arena_fixups = table + before_arena;
	free_granules((struct ub_extent){ 0, UB_GRANULE_COUNT });
	THIS_MODULE->extable = table;
	THIS_MODULE->num_exentries = own_count + arena_count;
	return 0;
}

int ub_arena_init(struct ub_exits run_loop_exits)
{
	int error;

	exits = run_loop_exits;
	error = install_table() ?: ub_text_init() ?: write_stubs();
	bitmap_set(taken, 0, STUB_GRANULES);
	bitmap_set(spent, 0, STUB_GRANULES);
	ub_stat_add(ARENA_SIZE, (UB_GRANULE_COUNT - STUB_GRANULES) * UB_GRANULE_SIZE);
	return error;
}
