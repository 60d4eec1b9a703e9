// Instructions that user mode may not run, or that trap on purpose, give their usual signals.
// Each round: bypassed 7, unsupported 8
#include "snippet.h"

SNIPPET(halt, "hlt");
SNIPPET(mask_interrupts, "cli");
SNIPPET(read_page_table, "mov rax, cr3");
SNIPPET(read_msr, "rdmsr");
SNIPPET(swap_gs, "swapgs");
SNIPPET(read_port, "in al, 0x80");
SNIPPET(undefined, "ud2");
SNIPPET(breakpoint, "int3");

#define RESUME_FLAG 0x10000

int rounds = 4;

/* On QEMU 10, an interrupt just before int3 sets the resume flag, and int3 fails to clear it. */
static HANDLER(note_without_stray_flag)
{
	if (signal == SIGTRAP)
		SAVED(context, EFL) &= ~RESUME_FLAG;
	note_and_leave_snippet(signal, info, context);
}

void prepare(void)
{
	on_fault(note_without_stray_flag);
}

void step(int round)
{
	const char *snippets[] = { halt,    mask_interrupts, read_page_table, read_msr,
				   swap_gs, read_port,	     undefined,	      breakpoint };

	choose_registers(round);
	for (size_t index = 0; index < LENGTH(snippets); index++)
		run_snippet(snippets[index]);
}
