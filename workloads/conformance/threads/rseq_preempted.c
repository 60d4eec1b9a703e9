// A critical section that is preempted while translated is aborted, and the chain goes on.
// Each round: bypassed 2
// At most: signal 0.5
// Tiers: optimised
#include "rseq.h"

static volatile long *turns;

static int take_turns(void)
{
	static const struct timespec moment = { .tv_nsec = 100000 };

	for (;; ++*turns)
		sys(nanosleep, &moment);
	return 0;
}

/* The other process shares this CPU, so it can move the count only by preempting this. */
static SEPARATE bool sees_a_turn(void)
{
	asm goto(R"(
		.pushsection .data
		.balign 32
	3:	.long 0, 0
		.quad 1f, 2f - 1f, 4f
		.popsection
		lea 3b(%%rip), %%rax
		mov %%rax, %[section]
	1:	mov %[turns], %%rax
	6:	cmp %[turns], %%rax
		je 6b
	2:	jmp 5f
		.long %c[signature]
	4:	jmp %l[aborted]
	5:)"
		 :
		 : [section] "m"(rseq_area()->rseq_cs), [turns] "m"(*turns), [signature] "i"(RSEQ_SIG)
		 : "rax", "memory"
		 : aborted);
	return true;
aborted:
	return false;
}

void prepare(void)
{
	long mask = 1;

	check(sys(sched_setaffinity, 0, sizeof(mask), &mask) == 0);
	turns = map_shared();
	start_outsider(take_turns);
}

void step(int round UNUSED)
{
	static const struct timespec moment = { .tv_nsec = 100000 };

	hot();
	sys(nanosleep, &moment);
	hot();
	check(!sees_a_turn());
}
