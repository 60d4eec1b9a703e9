/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A site is a syscall instruction together with a number that it makes: Go, musl and syscall(3)
 * make them all from one. Only its own thread writes a table of sites.
 */
#ifndef UB_SITE_H
#define UB_SITE_H

#include <linux/spinlock.h>

#include "../base/footprint.h"
#include "../code/run.h"
#include "../policy/survey.h"

#define UB_SYSCALL_SIZE		2
#define UB_MAX_FILE_NAME	160

enum ub_site_state {
	UB_SITE_COLD,
	UB_SITE_HOT,		/* waiting for its translation, or on trial */
	UB_SITE_ACTIVE,
	UB_SITE_DEMOTED,
	UB_SITE_EXITED,
};

struct ub_site {
	/* The fast loop runs @fast_code after syscall @nr at @fast_ip, or the spare one at @ip. */
	unsigned long fast_ip;
	const u8 *fast_code;
	unsigned long nr;
	u64 count;

	unsigned long ip;	/* after the instruction; 0 in a free slot */
	u64 not_bypassed;
	char *file;		/* changes under the thread's lock */
	unsigned long offset;

	/* These belong to the profiler. */
	u64 bit;		/* in the policy's sets of sites; 0 while the site is cold */
	enum ub_site_state state;
	struct ub_path_times native, translated;
} __aligned(UB_SITE_SIZE);

/* The first site in use from @site on, or NULL. */
static inline struct ub_site *ub_site_next(struct ub_site *sites, struct ub_site *site)
{
	for (; sites && site < sites + UB_SITE_COUNT; site++)
		if (site->ip)
			return site;
	return NULL;
}

#define for_each_site(site, sites) \
	for (site = ub_site_next(sites, sites); site; site = ub_site_next(sites, site + 1))

static inline unsigned long ub_site_key(unsigned long ip, unsigned long nr)
{
	return ip + 2 * nr;
}

static inline struct ub_site *ub_site_home(struct ub_site *sites, unsigned long ip, u32 nr)
{
	return (void *)sites + ((u32)ub_site_key(ip, nr) * UB_SITE_HASH & UB_SITE_MASK);
}

static inline u64 ub_site_policy_bit(const struct ub_site *site)
{
	return ub_site_bit(ub_site_key(site->ip, site->nr));
}

static inline struct ub_site *ub_site_find(struct ub_site *sites, unsigned long ip, u32 nr)
{
	struct ub_site *site = ub_site_home(sites, ip, nr);
	unsigned int tries;

	for (tries = 0; tries < UB_SITE_COUNT && site->ip; tries++) {
		if (site->ip == ip && site->nr == nr)
			return site;
		if (++site == sites + UB_SITE_COUNT)
			site = sites;
	}
	return NULL;
}

/* Lets the fast loop start the path after @site by itself. */
static inline void ub_site_join_fast_loop(struct ub_site *site, const u8 *code, bool is_spare)
{
	if (!is_spare)
		site->fast_ip = site->ip;
	site->fast_code = code;
}

static inline void ub_site_count_call(struct ub_site *site)
{
	site->count++;
}

static inline void ub_site_count_transition(struct ub_site *site)
{
	site->not_bypassed++;
}

static inline u64 ub_site_bypassed(const struct ub_site *site)
{
	u64 count = READ_ONCE(site->count);

	return count - min(READ_ONCE(site->not_bypassed), count);
}

struct ub_site *ub_sites_create(struct ub_account *account);
void ub_sites_destroy(struct ub_account *account, struct ub_site *sites);
struct ub_site *ub_site_add(struct ub_site *sites, spinlock_t *lock, unsigned long ip, u32 nr,
			    bool may_sleep);
struct ub_site *ub_site_move_home(struct ub_site *sites, spinlock_t *lock, struct ub_site *site);
void ub_site_leave_fast_loop(struct ub_site *sites, struct ub_site *site);

/* Counts a call at @site, and returns where the site is now. Readers hold @lock. */
static inline struct ub_site *ub_site_note(struct ub_site *sites, spinlock_t *lock,
					   struct ub_site *site)
{
	if (site != ub_site_home(sites, site->ip, site->nr))
		site = ub_site_move_home(sites, lock, site);
	ub_site_count_call(site);
	return site;
}

#endif /* UB_SITE_H */
