// SPDX-License-Identifier: GPL-2.0
/*
 * Code can change through the page tables, which an mmu notifier reports for pages that are
 * present, or through the file, which takes opening it for writing. So a check watches for both
 * first, then makes each page present and compares it. Any later change makes the space stale.
 */
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/highmem.h>
#include <linux/hugetlb_inline.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>
#include <linux/shmem_fs.h>
#include <linux/slab.h>

#include "../../kernel-hooks/hooks.h"
#include "../base/footprint.h"
#include "slices.h"
#include "source.h"

#define MAX_WATCHES 256

/* One mapping that an image draws on. */
struct watch {
	struct mmu_interval_notifier notifier;
	struct ub_sources *sources;
	struct list_head in_space, in_all;
	unsigned long start, end;
	/* The file's inode, and its overlay's. Only ever compared, so no reference is held. */
	const struct inode *inodes[2];
	bool needed;
};

static DEFINE_SPINLOCK(all_watches_lock);
static LIST_HEAD(all_watches);

/* How many watches have an inode of each hash, so that few writers need look at the list. */
#define INODE_HASH_BITS 10
static u32 watched_inodes[1 << INODE_HASH_BITS];

static u32 *count_of(const struct inode *inode)
{
	return &watched_inodes[hash_ptr(inode, INODE_HASH_BITS)];
}

static void count_inodes(const struct watch *watch, int change)
{
	unsigned int i;

	lockdep_assert_held(&all_watches_lock);
	for (i = 0; i < ARRAY_SIZE(watch->inodes) && watch->inodes[0]; i++)
		WRITE_ONCE(*count_of(watch->inodes[i]), *count_of(watch->inodes[i]) + change);
}

void ub_sources_init(struct ub_sources *sources, struct mm_struct *mm, struct mutex *lock,
		     struct ub_account *account, bool stale)
{
	sources->mm = mm;
	sources->lock = lock;
	sources->account = account;
	INIT_LIST_HEAD(&sources->watches);
	atomic_set(&sources->invalidations, stale);
}

static bool on_invalidate(struct mmu_interval_notifier *notifier,
			  const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct ub_sources *sources = container_of(notifier, struct watch, notifier)->sources;

	/* Whoever sees the count move will also wait for this invalidation to end. */
	mmu_interval_set_seq(notifier, sequence);
	atomic_inc_return(&sources->invalidations);
	ub_slices_interrupt(sources->mm);
	return true;
}

static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = on_invalidate };

/* Makes stale each space that is @mm, or that draws on @inode. One of them is NULL. */
static void invalidate_watchers(const struct mm_struct *mm, const struct inode *inode)
{
	struct watch *watch;
	bool any = false;

	spin_lock(&all_watches_lock);
	list_for_each_entry(watch, &all_watches, in_all)
		if (mm ? watch->sources->mm == mm :
			 watch->inodes[0] == inode || watch->inodes[1] == inode) {
			atomic_inc(&watch->sources->invalidations);
			any = true;
		}
	spin_unlock(&all_watches_lock);
	if (any)
		ub_slices_interrupt(mm);
}

void ub_source_on_writer(const struct inode *inode)
{
	if (READ_ONCE(*count_of(inode)))
		invalidate_watchers(NULL, inode);
}

/* A space with an image has a watch, which it got before its mappings were looked through. */
void ub_source_on_device(const struct mm_struct *mm)
{
	invalidate_watchers(mm, NULL);
}

/* A memfd and its kind are writable without ever having been opened. A seal is for good. */
static bool is_sealed(struct file *file)
{
	const unsigned int seals = F_SEAL_WRITE | F_SEAL_SHRINK;
	struct inode *inode = file_inode(file);

	return shmem_mapping(inode->i_mapping) && (READ_ONCE(SHMEM_I(inode)->seals) & seals) == seals;
}

/*
 * Anonymous code is never taken. A forced write, as by ptrace or /proc/pid/mem, goes straight to a
 * page that the process owns (can_follow_write_pte()), and so does one through an older pin.
 */
static enum ub_refusal objection_to(struct vm_area_struct *vma)
{
	struct inode *inode;

	if (!vma || !(vma->vm_flags & VM_EXEC))
		return UB_REFUSAL_UNMAPPED;
	if (vma->vm_flags & VM_WRITE)
		return UB_REFUSAL_WRITABLE;
	if (vma->vm_flags & VM_MAYSHARE)
		return UB_REFUSAL_SHARED;
	if (vma->vm_flags & (VM_IO | VM_PFNMAP))
		return UB_REFUSAL_SPECIAL_FILE;
	if (!vma->vm_file)
		return ub_memory_is_vdso(vma) ? UB_REFUSAL_NONE : UB_REFUSAL_ANONYMOUS;
	inode = file_inode(vma->vm_file);
	if (is_vm_hugetlb_page(vma) && (inode->i_sb->s_flags & SB_KERNMOUNT))
		return UB_REFUSAL_ANONYMOUS;
	if (!S_ISREG(inode->i_mode) ||
	    ((inode->i_sb->s_flags & SB_KERNMOUNT) && !is_sealed(vma->vm_file)))
		return UB_REFUSAL_SPECIAL_FILE;
	return UB_REFUSAL_NONE;
}

/* What the mapping alone shows. */
enum ub_refusal ub_source_objection(struct ub_sources *sources, unsigned long address)
{
	enum ub_refusal refusal;

	if (mmap_read_lock_killable(sources->mm))
		return UB_REFUSAL_DAEMON_FAILED;
	refusal = objection_to(vma_lookup(sources->mm, address));
	mmap_read_unlock(sources->mm);
	return refusal;
}

static enum ub_refusal add_watch(struct ub_sources *sources, unsigned long address,
				 struct watch **added)
{
	unsigned long start = 0, end = 0;
	struct vm_area_struct *vma;
	enum ub_refusal refusal;
	struct watch *watch;

	if (mmap_read_lock_killable(sources->mm))
		return UB_REFUSAL_DAEMON_FAILED;
	vma = vma_lookup(sources->mm, address);
	refusal = objection_to(vma);
	if (!refusal) {
		start = vma->vm_start;
		end = vma->vm_end;
	}
	mmap_read_unlock(sources->mm);
	if (refusal)
		return refusal;

	watch = ub_footprint_alloc(sources->account, sizeof(*watch), UB_GFP_PATIENT);
	if (!watch)
		return UB_REFUSAL_NO_MEMORY;
	*watch = (struct watch){ .sources = sources, .start = start, .end = end, .needed = true };
	if (mmu_interval_notifier_insert(&watch->notifier, sources->mm, start, end - start,
					 &notifier_ops)) {
		ub_footprint_free(sources->account, watch, sizeof(*watch));
		return UB_REFUSAL_NO_MEMORY;
	}
	list_add(&watch->in_space, &sources->watches);
	spin_lock(&all_watches_lock);
	list_add(&watch->in_all, &all_watches);
	spin_unlock(&all_watches_lock);
	*added = watch;
	return UB_REFUSAL_NONE;
}

static enum ub_refusal find_watch(struct ub_sources *sources, unsigned long address,
				  struct watch **found)
{
	unsigned int count = 0;
	struct watch *watch;

	/* One that is not needed may be for a mapping that has since been replaced. */
	list_for_each_entry(watch, &sources->watches, in_space) {
		if (watch->needed && address >= watch->start && address < watch->end) {
			*found = watch;
			return UB_REFUSAL_NONE;
		}
		count += watch->needed;
	}
	return count < MAX_WATCHES ? add_watch(sources, address, found) : UB_REFUSAL_MANY_MAPPINGS;
}

static enum ub_refusal check_writers(struct watch *watch, struct file *file)
{
	struct inode *inode = file_inode(file), *overlay = d_inode(ub_file_user_path(file)->dentry);

	if (is_sealed(file))
		return UB_REFUSAL_NONE;
	if (!watch->inodes[0]) {
		spin_lock(&all_watches_lock);
		watch->inodes[0] = inode;
		watch->inodes[1] = overlay;
		count_inodes(watch, 1);
		spin_unlock(&all_watches_lock);
		/* A writer takes its count and then looks for watches; this is the reverse. */
		smp_mb();
	}
	/* Another file here means that an invalidation is waiting to be seen. */
	if (watch->inodes[0] != inode)
		return UB_REFUSAL_CHANGED;
	if (inode_is_open_for_write(inode) || mapping_writably_mapped(file->f_mapping))
		return UB_REFUSAL_OPEN_FOR_WRITING;
	return UB_REFUSAL_NONE;
}

/* Gets the page of unmodified code at @address. The caller puts any @page, whatever the result. */
static enum ub_refusal get_code_page(struct ub_sources *sources, unsigned long address,
				     struct page **page)
{
	struct vm_area_struct *vma;
	enum ub_refusal refusal;
	struct watch *watch;

	*page = NULL;
	refusal = find_watch(sources, address, &watch);
	if (refusal)
		return refusal;
	mmu_interval_read_begin(&watch->notifier);
	if (mmap_read_lock_killable(sources->mm))
		return UB_REFUSAL_DAEMON_FAILED;
	vma = vma_lookup(sources->mm, address);
	refusal = objection_to(vma);
	if (!refusal && vma->vm_file)
		refusal = check_writers(watch, vma->vm_file);
	if (!refusal)
		*page = ub_memory_get_page(sources->mm, address);
	mmap_read_unlock(sources->mm);

	if (!*page)
		return refusal ?: UB_REFUSAL_CHANGED;
	/* An anonymous page is a private copy, and a second poke at it would notify no one. */
	return PageAnon(*page) ? UB_REFUSAL_MODIFIED : UB_REFUSAL_NONE;
}

enum ub_refusal ub_source_check(struct ub_sources *sources, const struct ub_image *image)
{
	const struct ub_source *source = image->view.sources;
	const struct ub_source *end = source + image->view.header->source_count;
	const u8 *expected = image->view.source_bytes;
	unsigned long address, size, current_page = 0;
	enum ub_refusal refusal = UB_REFUSAL_NONE;
	struct page *page = NULL;

	lockdep_assert_held(sources->lock);
	for (; !refusal && source < end; source++) {
		for (address = source->ip; !refusal && address < source->ip + source->size;
		     address += size, expected += size) {
			if (!page || current_page != (address & PAGE_MASK)) {
				if (page)
					put_page(page);
				current_page = address & PAGE_MASK;
				refusal = get_code_page(sources, current_page, &page);
			}
			size = min_t(unsigned long, source->ip + source->size,
				     current_page + PAGE_SIZE) - address;
			if (!refusal &&
			    memcmp(page_address(page) + offset_in_page(address), expected, size))
				refusal = UB_REFUSAL_CHANGED;
		}
	}
	if (page)
		put_page(page);
	cond_resched();
	return refusal;
}

/* Each access to device memory can take microseconds, which the budget does not allow for. */
enum ub_refusal ub_source_check_mappings(struct ub_sources *sources)
{
	VMA_ITERATOR(iterator, sources->mm, 0);
	enum ub_refusal refusal = UB_REFUSAL_NONE;
	struct vm_area_struct *vma;

	if (mmap_read_lock_killable(sources->mm))
		return UB_REFUSAL_DAEMON_FAILED;
	for_each_vma(iterator, vma)
		if (ub_memory_is_device(vma))
			refusal = UB_REFUSAL_DEVICE_MEMORY;
	mmap_read_unlock(sources->mm);
	return refusal;
}

/* Comes before checking every image, which sets up afresh the watches that are still needed. */
int ub_source_begin_check(struct ub_sources *sources)
{
	struct watch *watch;

	lockdep_assert_held(sources->lock);
	list_for_each_entry(watch, &sources->watches, in_space)
		watch->needed = false;
	return atomic_read_acquire(&sources->invalidations);
}

static void unwatch(struct ub_sources *sources, bool all)
{
	struct watch *watch, *next;

	lockdep_assert_held(sources->lock);
	list_for_each_entry_safe(watch, next, &sources->watches, in_space) {
		if (watch->needed && !all)
			continue;
		mmu_interval_notifier_remove(&watch->notifier);
		spin_lock(&all_watches_lock);
		list_del(&watch->in_all);
		count_inodes(watch, -1);
		spin_unlock(&all_watches_lock);
		list_del(&watch->in_space);
		ub_footprint_free(sources->account, watch, sizeof(*watch));
	}
}

/* Takes what ub_source_begin_check() returned. The images that failed are out of the table. */
void ub_source_end_check(struct ub_sources *sources, int invalidations)
{
	unwatch(sources, false);
	/* Pairs with the acquire in ub_sources_are_stale(). */
	smp_store_release(&sources->checked, invalidations);
}

void ub_source_unwatch_all(struct ub_sources *sources)
{
	unwatch(sources, true);
}
