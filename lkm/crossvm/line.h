/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Carries calls. A line is a slot with its stand-in, which a thread takes for one syscall. A pool
 * is the lines whose stand-ins share a table of descriptors, and an exchange is a session's pools.
 *
 * A call that was posted has one outcome, and its caller waits for it. A signal or the timeout only
 * asks the stand-in to stop. But a thread that is being killed must not depend on the other VM, so
 * after a short while it abandons its line to the exchange's worker. Whatever it closes or unlocks
 * from then on becomes a debt, which the worker pays once no abandoned call is left. So a write never
 * lands after the lock that covered it has gone.
 */
#ifndef UB_CROSSVM_LINE_H
#define UB_CROSSVM_LINE_H

#include <linux/workqueue.h>

#include "calls.h"
#include "channel.h"
#include "stats.h"

struct ub_exchange {
	struct ub_channel *channel;
	struct ub_session_block *block;
	long timeout;			/* jiffies */
	wait_queue_head_t line_freed;
	bool is_over;
	spinlock_t lock;		/* of the two lists */
	struct list_head abandoned, debts;
	struct delayed_work worker;
};

struct ub_line {
	struct ub_pool *pool;
	struct ub_call_slot *slot;
	struct ub_payload *payload;	/* NULL in a holder */
	unsigned int index;		/* of its bit in the pool */
	u32 posted, cancels;
	bool is_abandoned, may_stop;
	struct list_head node;		/* this and the request are for an abandoned one */
	struct ub_call_request request;
};

struct ub_pool {
	struct ub_exchange *exchange;
	u32 *changes;
	struct ub_line *lines;
	unsigned long idle;		/* a bit for each line */
	atomic_t unfinished;		/* its abandoned lines and debts */
};

enum ub_call_kind {
	UB_MAY_BLOCK,	/* so a signal or the timeout interrupts it */
	UB_BRIEF,	/* it may take the last line, which is kept for letting go of things */
};

void ub_exchange_init(struct ub_exchange *exchange);
void ub_exchange_end(struct ub_exchange *exchange);
void ub_pool_init(struct ub_pool *pool, struct ub_exchange *exchange, u32 *changes,
		  struct ub_call_slot *slots, struct ub_line *lines, unsigned int count);
long ub_pool_call(struct ub_pool *pool, const struct ub_call_request *request,
		  enum ub_call_kind kind);
long ub_pool_let_go(struct ub_pool *pool, unsigned int nr, int number, unsigned long argument);

struct ub_line *ub_line_take(struct ub_pool *pool, enum ub_call_kind kind);
void ub_line_put(struct ub_line *line);
long ub_line_call(struct ub_line *line, const struct ub_call_request *request,
		  enum ub_call_kind kind);
long ub_line_call_for_data(struct ub_line *line, const struct ub_call *call,
			   const struct ub_call_request *request, long *data_size);
void ub_line_set_context(struct ub_line *line, int folder);

static inline long ub_refuse(long error)
{
	ub_stat_add(CROSSVM_REFUSED, 1);
	return error;
}

static inline long ub_fail(long error)
{
	ub_stat_add(CROSSVM_FAILURES, 1);
	return error;
}

#endif /* UB_CROSSVM_LINE_H */
