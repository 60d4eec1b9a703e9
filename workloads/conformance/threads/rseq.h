/* A restartable sequence on the area that glibc has registered. */
#include "conformance.h"

#include <sys/rseq.h>

static inline volatile struct rseq *rseq_area(void)
{
	return (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
}

/* Adds one to *counter without a lock if this is @cpu, and reads *touched on the way. */
static SEPARATE UNUSED bool add_on_cpu(long *counter, unsigned int cpu, const char *touched)
{
	asm goto(R"(
		.pushsection .data
		.balign 32
	3:	.long 0, 0
		.quad 1f, 2f - 1f, 4f
		.popsection
		lea 3b(%%rip), %%rax
		mov %%rax, %[section]
	1:	cmp %[cpu], %[current]
		jne %l[aborted]
		mov %[counter], %%rax
		cmpb $0, %[touched]
		inc %%rax
		mov %%rax, %[counter]
	2:	jmp 5f
		.long %c[signature]
	4:	jmp %l[aborted]
	5:)"
		 :
		 : [section] "m"(rseq_area()->rseq_cs), [current] "m"(rseq_area()->cpu_id),
		   [cpu] "r"(cpu), [counter] "m"(*counter), [touched] "m"(*touched),
		   [signature] "i"(RSEQ_SIG)
		 : "rax", "memory"
		 : aborted);
	return true;
aborted:
	return false;
}
