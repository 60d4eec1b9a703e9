// SPDX-License-Identifier: GPL-2.0
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/slab.h>

#include "../../kernel-hooks/hooks.h"
#include "../base/footprint.h"
#include "site.h"

static_assert(sizeof(struct ub_site) == UB_SITE_SIZE);
static_assert(UB_SITE_HASH & UB_SITE_MASK);

/* An image can name any address, so @fast_ip becomes one that never leads to this slot. */
void ub_site_leave_fast_loop(struct ub_site *sites, struct ub_site *site)
{
	site->fast_ip = site == ub_site_home(sites, 0, site->nr);
	site->fast_code = NULL;
}

struct ub_site *ub_sites_create(struct ub_account *account)
{
	struct ub_site *sites = ub_footprint_alloc(account, UB_SITE_COUNT * UB_SITE_SIZE, UB_GFP_NOW);

	if (sites)
		ub_site_leave_fast_loop(sites, sites);
	return sites;
}

void ub_sites_destroy(struct ub_account *account, struct ub_site *sites)
{
	struct ub_site *site;

	for_each_site(site, sites)
		kfree(site->file);
	ub_footprint_free(account, sites, UB_SITE_COUNT * sizeof(*sites));
}

/* A long path keeps its end. */
static char *copy_path(struct file *file)
{
	char *buffer = kmalloc(PATH_MAX, UB_GFP_NOW), *path, *copy = NULL;

	if (!buffer)
		return NULL;
	path = d_path(ub_file_user_path(file), buffer, PATH_MAX);
	if (!IS_ERR(path))
		copy = kstrdup(path + max_t(int, strlen(path) - UB_MAX_FILE_NAME, 0), UB_GFP_NOW);
	kfree(buffer);
	return copy;
}

static bool find_file(struct ub_site *site, bool may_sleep)
{
	unsigned long address = site->ip - UB_SYSCALL_SIZE;
	struct vm_area_struct *vma;

	if (may_sleep ? mmap_read_lock_killable(current->mm) : !mmap_read_trylock(current->mm))
		return false;
	vma = vma_lookup(current->mm, address);
	if (vma) {
		site->offset = address - vma->vm_start;
		if (vma->vm_file) {
			site->offset += vma->vm_pgoff << PAGE_SHIFT;
			site->file = copy_path(vma->vm_file);
		}
	}
	mmap_read_unlock(current->mm);
	return true;
}

/*
 * Takes the first free slot from the home one on, or that of the least used site. Unless it
 * @may_sleep, it fails while another thread changes the mappings.
 */
struct ub_site *ub_site_add(struct ub_site *sites, spinlock_t *lock, unsigned long ip, u32 nr,
			    bool may_sleep)
{
	unsigned int i, home = ub_site_home(sites, ip, nr) - sites;
	struct ub_site fresh = { .ip = ip, .nr = nr }, *slot = NULL;

	for (i = 0; i < UB_SITE_COUNT && (!slot || slot->ip); i++) {
		struct ub_site *site = &sites[(home + i) % UB_SITE_COUNT];

		if (!slot || !site->ip || site->count < slot->count)
			slot = site;
	}
	if (!find_file(&fresh, may_sleep))
		return NULL;
	spin_lock(lock);
	swap(*slot, fresh);
	spin_unlock(lock);
	ub_site_leave_fast_loop(sites, slot);
	kfree(fresh.file);
	return slot;
}

/* Gives a site its home slot, where the fast loop looks first, once it is much the busier of the two. */
struct ub_site *ub_site_move_home(struct ub_site *sites, spinlock_t *lock, struct ub_site *site)
{
	struct ub_site *home = ub_site_home(sites, site->ip, site->nr);

	if (home == site || site->count < 2 * home->count + 64)
		return site;
	/* Every slot between the two is in use, so a search still finds the displaced site. */
	spin_lock(lock);
	swap(*home, *site);
	spin_unlock(lock);
	ub_site_leave_fast_loop(sites, site);
	ub_site_leave_fast_loop(sites, home);
	return home;
}
