/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the stand-in's program share. A call's result may be minus an errno. */
#ifndef UB_STAND_IN_H
#define UB_STAND_IN_H

#include <err.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "serving.h"

#define must(call) ((call) ? err(1, #call) : (void)0)

static inline long outcome(long result)
{
	return result < 0 ? -errno : result;
}

/* Which all later children have too. */
static inline void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(memory == MAP_FAILED);
	return memory;
}

static inline void share_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t shared;

	must(pthread_mutexattr_init(&shared));
	must(pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED));
	must(pthread_mutex_init(mutex, &shared));
}

/* confinement.c */
void raise_limits(void);
void open_own_proc(void);
void enter_root(const char *root, bool read_only);
void become(uid_t user, gid_t group, char **other_groups);
void allow_only_the_table(void);

/* performing.c */
void prepare_to_perform(void);
long perform(struct ub_call_slot *slot, struct ub_payload *payload, bool read_only);

/* holding.c */
#define MOST_LOANS 4096

/* In memory that a holder's stand-ins share. */
struct loans {
	pthread_mutex_t mutex;
	size_t count;
	struct loan {
		int number;	/* in the session's table; 0 for a free place */
		int borrowed, users;
	} all[MOST_LOANS];
};

void prepare_to_hold(void);
_Noreturn void lend(void);
long hold(struct ub_call_slot *slot, struct loans *loans);

#endif /* UB_STAND_IN_H */
