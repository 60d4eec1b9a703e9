// SPDX-License-Identifier: GPL-2.0
/*
 * stand-in DEVICE UID GID ROOT ro|rw [GROUP...]
 *
 * Serves one session, whose block DEVICE has claimed. It confines itself, and then starts a keeper
 * for each table of descriptors that is called for: the session's, and one for each holder. A keeper
 * starts and interrupts its table's stand-ins, which make the calls.
 *
 * If any of these processes dies they all do, since locks or files would have gone with it unseen.
 * SIGTERM ends them too.
 */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "stand_in.h"

#define RETRY_MS 100

/* No locked instruction touches the block: were it uncached, one would stall the host's bus. */
#define LOAD(word)		__atomic_load_n(&(word), __ATOMIC_ACQUIRE)
#define STORE(word, value)	__atomic_store_n(&(word), value, __ATOMIC_RELEASE)
#define FENCE()			__atomic_thread_fence(__ATOMIC_SEQ_CST)

struct table {
	__u32 *changes;
	struct ub_call_slot *slots;
	struct ub_payload *payloads;	/* NULL for a holder */
	int count;
};

/* What a keeper shares with its stand-ins, and no other VM can reach. */
static struct kept {
	pthread_mutex_t cancelling;
	__u32 cancels[UB_SESSION_SLOTS];	/* that have been dealt with */
	struct loans loans;
} *kept;

static struct ub_session_block *block;
static bool read_only;
static volatile pid_t first_process, session_keeper;

static void sleep_while(const __u32 *word, __u32 value)
{
	struct ub_crossvm_wait wait = { (const char *)word - (char *)block, value };

	if (ioctl(UB_DEVICE, UB_CROSSVM_WAIT, &wait) && errno != EINTR)
		_exit(1);
}

/* As fork(). The child dies with its parent. */
static pid_t start_child(int flags)
{
	pid_t parent = getpid(), child = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);

	if (!child && (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent))
		_exit(1);
	return child;
}

/* Returns the request's number. */
static inline __u32 await_request(struct ub_call_slot *slot, __u32 answered)
{
	__u64 start = __builtin_ia32_rdtsc(), spun;
	__u32 posted;

	do {
		__builtin_ia32_pause();
		posted = LOAD(slot->posted);
		spun = __builtin_ia32_rdtsc() - start;
	} while (posted == answered && spun < UB_SPIN_TICKS);
	slot->spun = spun;
	while (__builtin_expect(posted == answered, 0)) {
		STORE(slot->state, UB_ASLEEP);
		FENCE();
		sleep_while(&slot->posted, answered);
		STORE(slot->state, UB_AWAKE);
		posted = LOAD(slot->posted);
	}
	return posted;
}

/* A cancel that was meant for an earlier call must not cut the next one short. */
static __attribute__((noinline)) __u32 outlive_cancels(const struct ub_call_slot *slot, int index)
{
	__u32 cancels;

	pthread_mutex_lock(&kept->cancelling);
	cancels = kept->cancels[index] = LOAD(slot->cancels);
	pthread_mutex_unlock(&kept->cancelling);
	/* A signal that has been sent arrives as any syscall returns. */
	getppid();
	return cancels;
}

static _Noreturn void serve(const struct table *table, int index)
{
	struct ub_payload *payload = table->payloads ? &table->payloads[index] : NULL;
	struct ub_call_slot *slot = &table->slots[index];
	__u32 number = 0, cancels = 0;

	slot->pid = getpid();
	STORE(slot->state, UB_AWAKE);
	for (;;) {
		number = await_request(slot, number);
		if (LOAD(slot->cancels) != cancels)
			cancels = outlive_cancels(slot, index);
		slot->result = payload ? perform(slot, payload, read_only) : hold(slot, &kept->loans);
		STORE(slot->answered, number);
		FENCE();
		if (LOAD(slot->caller_sleeps))
			ioctl(UB_DEVICE, UB_CROSSVM_RING);
	}
}

static void pass_on_cancel(const struct ub_call_slot *slot, int index, pid_t stand_in)
{
	__u32 cancels;

	pthread_mutex_lock(&kept->cancelling);
	cancels = LOAD(slot->cancels);
	if (cancels != kept->cancels[index])
		kill(stand_in, SIGUSR1);
	kept->cancels[index] = cancels;
	pthread_mutex_unlock(&kept->cancelling);
}

/* A call that was posted is never dropped: if its process cannot be started, it waits. */
static void await_change(const __u32 *counter, __u32 seen, bool must_retry)
{
	if (must_retry)
		poll(NULL, 0, RETRY_MS);
	else
		sleep_while(counter, seen);
}

static _Noreturn void keep(const struct table *table)
{
	pid_t stand_ins[UB_SESSION_SLOTS] = { 0 };

	kept = shared_memory(sizeof(*kept));
	share_mutex(&kept->cancelling);
	share_mutex(&kept->loans.mutex);
	for (;;) {
		__u32 changes = LOAD(*table->changes);
		bool must_retry = false;

		for (int i = 0; i < table->count; i++) {
			if (stand_ins[i] > 0) {
				pass_on_cancel(&table->slots[i], i, stand_ins[i]);
			} else if (LOAD(table->slots[i].posted)) {
				stand_ins[i] = start_child(CLONE_FILES);
				if (!stand_ins[i])
					serve(table, i);
				must_retry |= stand_ins[i] < 0;
			}
		}
		await_change(table->changes, changes, must_retry);
	}
}

static void start_session_table(void)
{
	int ends[2];
	pid_t keeper, lender;

	must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) || ends[0] != UB_LENDER);
	must((keeper = start_child(0)) < 0);
	if (keeper) {
		must(dup2(ends[1], UB_LENDER) < 0 || close(ends[1]));
		session_keeper = keeper;
		return;
	}
	for (int spare = UB_LENDER + 1; spare < UB_FIRST_DESCRIPTOR; spare++)
		must(dup2(STDIN_FILENO, spare) < 0);
	must((lender = start_child(CLONE_FILES)) < 0);
	if (!lender)
		lend();
	keep(&(struct table){ &block->changes, block->slots, block->payloads, UB_SESSION_SLOTS });
}

/* This process opens no file of the caller's, so a holder starts with none. */
static _Noreturn void start_holders_on_demand(void)
{
	pid_t keepers[UB_HOLDERS] = { 0 };

	for (;;) {
		__u32 summonses = LOAD(block->summonses);
		bool must_retry = false;

		for (int i = 0; i < UB_HOLDERS; i++) {
			struct ub_holder_block *holder = &block->holders[i];

			if (keepers[i] > 0 || !LOAD(holder->changes))
				continue;
			keepers[i] = start_child(0);
			if (!keepers[i])
				keep(&(struct table){ &holder->changes, holder->slots, NULL, UB_HOLDER_SLOTS });
			must_retry |= keepers[i] < 0;
		}
		await_change(&block->summonses, summonses, must_retry);
	}
}

static void interrupt(int number)
{
	(void)number;
}

/* The holders go last, so that no write lands after its lock has gone. */
static void end(int number)
{
	if (session_keeper && getpid() == first_process) {
		kill(session_keeper, SIGKILL);
		/* The socket hangs up once no process has the session's table. */
		TEMP_FAILURE_RETRY(poll(&(struct pollfd){ .fd = UB_LENDER }, 1, -1));
	}
	_exit(number != SIGTERM);
}

int main(int count, char **words)
{
	struct sigaction ending = { .sa_handler = end, .sa_flags = SA_NOCLDSTOP };
	pid_t world = getppid();

	if (count < 6)
		errx(2, "`ubypass crossvm serve` starts this");
	read_only = !strcmp(words[5], "ro");
	must(dup2(atoi(words[1]), UB_DEVICE) < 0 || close_range(UB_DEVICE + 1, ~0U, 0));
	block = mmap(NULL, sizeof(*block), PROT_READ | PROT_WRITE, MAP_SHARED, UB_DEVICE, 0);
	must(block == MAP_FAILED);
	raise_limits();
	open_own_proc();
	enter_root(words[4], read_only);
	become(strtoul(words[2], NULL, 10), strtoul(words[3], NULL, 10), words + 6);
	first_process = getpid();
	must(sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = interrupt }, NULL));
	must(sigaction(SIGTERM, &ending, NULL) || sigaction(SIGCHLD, &ending, NULL));
	must(prctl(PR_SET_PDEATHSIG, SIGTERM) || getppid() != world);
	prepare_to_perform();
	prepare_to_hold();
	/* The world's log is not for a caller to reach through /proc. */
	must(dup2(STDIN_FILENO, STDERR_FILENO) < 0);
	allow_only_the_table();
	start_session_table();
	start_holders_on_demand();
}
