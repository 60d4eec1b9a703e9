// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <asm/msr.h>
#include <asm/unistd.h>

#include "../../kernel-hooks/compat.h"
#include "line.h"

/* A stand-in misses a cancel that comes before its syscall, so it is repeated, ever more slowly. */
#define FIRST_PAUSE	(HZ / 100)
#define LONGEST_PAUSE	(HZ / 4)
/* How long a thread that is ending waits for the other VM. */
#define GRACE		(5 * HZ)
/* If every line stays busy for so long, they may all be waiting for the thread that has none. */
#define LINE_PATIENCE	(10 * HZ)
#define LAST_LINE	(BITS_PER_LONG - 1)

static_assert(UB_SESSION_SLOTS <= BITS_PER_LONG && UB_HOLDER_SLOTS <= BITS_PER_LONG);

struct debt {
	struct list_head node;
	struct ub_pool *pool;
	struct ub_call_request request;
};

/* No further signal could end such a thread's wait. */
static bool is_leaving(void)
{
	return current->flags & (PF_EXITING | PF_KTHREAD) || fatal_signal_pending(current);
}

static __always_inline bool has_answer(const struct ub_line *line)
{
	/* Pairs with the stand-in's store, which follows those of its reply. */
	return virt_load_acquire(&line->slot->answered) == line->posted;
}

static bool has_outcome(const void *subject)
{
	const struct ub_line *line = subject;
	const struct ub_exchange *exchange = line->pool->exchange;

	return has_answer(line) || !READ_ONCE(exchange->block->claimed) ||
	       READ_ONCE(exchange->is_over);
}

static noinline void rouse(const struct ub_line *line)
{
	struct ub_exchange *exchange = line->pool->exchange;

	if (READ_ONCE(line->slot->state) == UB_ABSENT) {
		ub_channel_raise(exchange->channel, line->pool->changes);
		ub_channel_raise(exchange->channel, &exchange->block->summonses);
	}
	ub_channel_ring(exchange->channel);
}

static __always_inline void post(struct ub_line *line, const struct ub_call_request *request)
{
	struct ub_call_slot *slot = line->slot;

	slot->request = *request;
	/* Pairs with the stand-in, which reads this and then the request. */
	virt_store_release(&slot->posted, ++line->posted);
	/* Pairs with the stand-in, which says that it sleeps and then looks again. */
	virt_mb();
	if (unlikely(READ_ONCE(slot->state) != UB_AWAKE))
		rouse(line);
	ub_stat_add(CROSSVM_CALLS, 1);
}

static __always_inline bool spin_for_answer(const struct ub_line *line)
{
	u64 start = rdtsc(), spun;

	do {
		cpu_relax();
		spun = rdtsc() - start;
	} while (!has_answer(line) && spun < UB_SPIN_TICKS && !need_resched());
	ub_stat_add(CROSSVM_SPIN_TICKS, spun);
	return has_answer(line);
}

static void ask_to_stop(struct ub_line *line)
{
	struct ub_channel *channel = line->pool->exchange->channel;

	WRITE_ONCE(line->slot->cancels, ++line->cancels);
	ub_channel_raise(channel, line->pool->changes);
	ub_channel_ring(channel);
}

static int sleep_on(const struct ub_line *line, unsigned int state, long timeout)
{
	return ub_channel_wait(line->pool->exchange->channel, has_outcome, line, state, timeout);
}

/* After a signal or the timeout, or for a thread that is leaving. False if it gives up. */
static bool stop(struct ub_line *line)
{
	unsigned long deadline = jiffies + GRACE;
	long pause = FIRST_PAUSE;

	while (time_before(jiffies, deadline)) {
		bool stays = !is_leaving();

		if (line->may_stop)
			ask_to_stop(line);
		if (!sleep_on(line, stays ? TASK_KILLABLE : TASK_UNINTERRUPTIBLE, pause))
			return true;
		if (stays)
			deadline = jiffies + GRACE;
		pause = min_t(long, 2 * pause, LONGEST_PAUSE);
	}
	return false;
}

static __always_inline long read_result(const struct ub_line *line)
{
	s64 result = READ_ONCE(line->slot->result);

	ub_stat_add(CROSSVM_PEER_SPIN_TICKS, READ_ONCE(line->slot->spun));
	return likely(result >= -UB_MOST_ERRNO) ? result : ub_fail(-EPROTO);
}

static noinline long await_slowly(struct ub_line *line, const struct ub_call_request *request,
				  enum ub_call_kind kind)
{
	int interruption;
	long result;

	line->may_stop = kind == UB_MAY_BLOCK;
	WRITE_ONCE(line->slot->caller_sleeps, 1);
	/* Pairs with the stand-in, which answers and then looks whether to ring. */
	virt_mb();
	if (is_leaving())
		interruption = -ERESTARTSYS;
	else if (line->may_stop)
		interruption = sleep_on(line, TASK_INTERRUPTIBLE, line->pool->exchange->timeout);
	else
		interruption = sleep_on(line, TASK_KILLABLE, MAX_SCHEDULE_TIMEOUT);
	if (interruption && !stop(line)) {
		line->is_abandoned = true;
		line->request = *request;
		return ub_fail(-EINTR);
	}
	WRITE_ONCE(line->slot->caller_sleeps, 0);
	if (!has_answer(line))
		return ub_fail(-ECONNRESET);
	result = read_result(line);
	/* Only the stand-in's own EINTR shows that the call had no effect. */
	if (result != -EINTR || !interruption || !line->may_stop)
		return result;
	return interruption == -ETIMEDOUT ? ub_fail(-ETIMEDOUT) : -ERESTARTSYS;
}

static __always_inline long call_on(struct ub_line *line, const struct ub_call_request *request,
				    enum ub_call_kind kind)
{
	post(line, request);
	return likely(spin_for_answer(line)) ? read_result(line) : await_slowly(line, request, kind);
}

/* After an error the line may be abandoned, and must be put with no further call. */
long ub_line_call(struct ub_line *line, const struct ub_call_request *request,
		  enum ub_call_kind kind)
{
	return call_on(line, request, kind);
}

/* Also sets how many bytes of the line's data go with the result. */
long ub_line_call_for_data(struct ub_line *line, const struct ub_call *call,
			   const struct ub_call_request *request, long *data_size)
{
	long result = ub_line_call(line, request, call->traits & UB_INTERNAL ? UB_BRIEF : UB_MAY_BLOCK);
	long size = result < 0 ? 0 : ub_call_check_reply(call, request, result);
	u32 raised = call->traits & UB_WRITES && has_answer(line) ? READ_ONCE(line->slot->raised) : 0;

	if (raised & UB_RAISED_PIPE)
		send_sig(SIGPIPE, current, 0);
	if (raised & UB_RAISED_XFSZ)
		send_sig(SIGXFSZ, current, 0);
	*data_size = max(size, 0L);
	return size < 0 ? ub_fail(size) : result;
}

void ub_line_set_context(struct ub_line *line, int folder)
{
	line->slot->context = (struct ub_call_context){
		folder, current->fs->umask, rlimit(RLIMIT_FSIZE),
	};
}

/* The first that is idle, so that few stand-ins are started and those stay awake. */
static __always_inline struct ub_line *try_to_take(struct ub_pool *pool, enum ub_call_kind kind)
{
	unsigned long idle, allowed = kind == UB_BRIEF ? ~0UL : ~BIT(LAST_LINE);

	while ((idle = READ_ONCE(pool->idle) & allowed)) {
		unsigned long bit = __ffs(idle);

		/* The line that is kept has the last bit and the first place, in a pool of any size. */
		if (likely(test_and_clear_bit(bit, &pool->idle)))
			return &pool->lines[(bit + 1) % BITS_PER_LONG];
	}
	return NULL;
}

static noinline struct ub_line *wait_for_line(struct ub_pool *pool, enum ub_call_kind kind)
{
	wait_queue_head_t *freed = &pool->exchange->line_freed;
	long left = kind == UB_BRIEF ? MAX_SCHEDULE_TIMEOUT : LINE_PATIENCE;
	struct ub_line *line = NULL;

	if (is_leaving())
		return ERR_PTR(-EINTR);
	left = wait_event_killable_timeout(*freed, (line = try_to_take(pool, kind)), left);
	return line ?: ERR_PTR(left ? -EINTR : ub_refuse(-EAGAIN));
}

static __always_inline struct ub_line *take(struct ub_pool *pool, enum ub_call_kind kind)
{
	return try_to_take(pool, kind) ?: wait_for_line(pool, kind);
}

struct ub_line *ub_line_take(struct ub_pool *pool, enum ub_call_kind kind)
{
	return take(pool, kind);
}

static noinline void leave_to_worker(struct ub_pool *pool, struct list_head *node,
				     struct list_head *list)
{
	struct ub_exchange *exchange = pool->exchange;

	atomic_inc(&pool->unfinished);
	spin_lock(&exchange->lock);
	list_add_tail(node, list);
	spin_unlock(&exchange->lock);
	queue_delayed_work(system_dfl_wq, &exchange->worker, 0);
}

static __always_inline void put(struct ub_line *line)
{
	struct ub_pool *pool = line->pool;

	if (unlikely(line->is_abandoned)) {
		leave_to_worker(pool, &line->node, &pool->exchange->abandoned);
		return;
	}
	/* A full barrier, between the line's use and the look for waiters. */
	test_and_set_bit(line->index, &pool->idle);
	if (unlikely(waitqueue_active(&pool->exchange->line_freed))) /* see above */
		wake_up_all(&pool->exchange->line_freed);
}

void ub_line_put(struct ub_line *line)
{
	put(line);
}

/* For a call that has only numbers. */
long ub_pool_call(struct ub_pool *pool, const struct ub_call_request *request,
		  enum ub_call_kind kind)
{
	struct ub_line *line = take(pool, kind);
	long result;

	if (IS_ERR(line))
		return PTR_ERR(line);
	result = call_on(line, request, kind);
	put(line);
	return result;
}

static bool may_name(const struct ub_line *abandoned, int number)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(abandoned->request.arguments); i++)
		if ((int)abandoned->request.arguments[i] == number)
			return true;
	return abandoned->payload && READ_ONCE(abandoned->slot->context.folder) == number;
}

/* A number that was closed under an abandoned call could be another file's when that call starts. */
static bool must_wait_its_turn(struct ub_exchange *exchange, int number)
{
	struct ub_line *line;
	bool must_wait;

	spin_lock(&exchange->lock);
	must_wait = is_leaving() && !(list_empty(&exchange->abandoned) && list_empty(&exchange->debts));
	list_for_each_entry(line, &exchange->abandoned, node)
		must_wait |= may_name(line, number);
	spin_unlock(&exchange->lock);
	return must_wait;
}

/* Closes or unlocks a descriptor, now or else later. Returns the call's result, if that is known. */
long ub_pool_let_go(struct ub_pool *pool, unsigned int nr, int number, unsigned long argument)
{
	struct ub_call_request request = { nr, { number, argument } };
	struct ub_exchange *exchange = pool->exchange;
	struct ub_line *line = NULL;
	struct debt *debt;
	long result;

	if (!must_wait_its_turn(exchange, number))
		line = ub_line_take(pool, UB_BRIEF);
	if (!IS_ERR_OR_NULL(line)) {
		result = ub_line_call(line, &request, UB_BRIEF);
		ub_line_put(line);
		return min(result, 0L);
	}
	debt = kmalloc(sizeof(*debt), GFP_KERNEL | __GFP_NOFAIL);
	debt->pool = pool;
	debt->request = request;
	leave_to_worker(pool, &debt->node, &exchange->debts);
	return 0;
}

/* Returns whether the line is free again. */
static bool follow_abandoned(struct ub_line *line)
{
	long result;

	if (!has_outcome(line)) {
		if (line->may_stop)
			ask_to_stop(line);
		return false;
	}
	result = has_answer(line) ? read_result(line) : -ECONNRESET;
	if (result < 0 || !(ub_calls[line->request.nr].traits & (UB_OPENS | UB_MOVES)))
		return true;
	line->request = (struct ub_call_request){ __NR_close, { result } };
	line->may_stop = false;
	post(line, &line->request);
	return false;
}

/* Returns the next debt, if it may be paid. */
static struct debt *follow_all_abandoned(struct ub_exchange *exchange)
{
	struct ub_line *line, *next;
	struct debt *debt = NULL;

	spin_lock(&exchange->lock);
	list_for_each_entry_safe(line, next, &exchange->abandoned, node) {
		if (!follow_abandoned(line))
			continue;
		list_del(&line->node);
		line->is_abandoned = false;
		WRITE_ONCE(line->slot->caller_sleeps, 0);
		atomic_dec(&line->pool->unfinished);
		ub_line_put(line);
	}
	if (list_empty(&exchange->abandoned))
		debt = list_first_entry_or_null(&exchange->debts, struct debt, node);
	spin_unlock(&exchange->lock);
	return debt;
}

static bool pay(struct debt *debt)
{
	struct ub_exchange *exchange = debt->pool->exchange;
	struct ub_line *line = ub_line_take(debt->pool, UB_BRIEF);

	if (IS_ERR(line))
		return false;
	ub_line_call(line, &debt->request, UB_BRIEF);
	ub_line_put(line);
	spin_lock(&exchange->lock);
	list_del(&debt->node);
	spin_unlock(&exchange->lock);
	atomic_dec(&debt->pool->unfinished);
	kfree(debt);
	return true;
}

static void catch_up(struct work_struct *work)
{
	struct ub_exchange *exchange = container_of(work, struct ub_exchange, worker.work);
	struct debt *debt;

	while ((debt = follow_all_abandoned(exchange)) && pay(debt))
		cond_resched();
	/* Whoever adds to a list queues the work afterwards. */
	if (!list_empty(&exchange->abandoned) || !list_empty(&exchange->debts))
		queue_delayed_work(system_dfl_wq, &exchange->worker, LONGEST_PAUSE);
}

void ub_exchange_init(struct ub_exchange *exchange)
{
	init_waitqueue_head(&exchange->line_freed);
	spin_lock_init(&exchange->lock);
	INIT_LIST_HEAD(&exchange->abandoned);
	INIT_LIST_HEAD(&exchange->debts);
	INIT_DELAYED_WORK(&exchange->worker, catch_up);
}

/* The debts lapse, since the stand-ins are about to be killed. */
void ub_exchange_end(struct ub_exchange *exchange)
{
	struct debt *debt, *next;

	WRITE_ONCE(exchange->is_over, true);
	cancel_delayed_work_sync(&exchange->worker);
	list_for_each_entry_safe(debt, next, &exchange->debts, node)
		kfree(debt);
}

void ub_pool_init(struct ub_pool *pool, struct ub_exchange *exchange, u32 *changes,
		  struct ub_call_slot *slots, struct ub_line *lines, unsigned int count)
{
	unsigned int i;

	*pool = (struct ub_pool){ exchange, changes, lines };
	for (i = 0; i < count; i++) {
		lines[i] = (struct ub_line){ pool, &slots[i], .index = i ? i - 1 : LAST_LINE };
		__set_bit(lines[i].index, &pool->idle);
	}
}
