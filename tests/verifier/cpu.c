#include "cpu.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE 4096

static uint8_t *code_page;	/* the operand's page follows it */
static sigjmp_buf trapped;

uint64_t rsp_before, rsp_after;

/* The code jumps back, so that nothing but the check below depends on what it does to rsp. */
void call_with_state(struct cpu *cpu, void *code), back_from_code(void);
__asm__(".pushsection .text\n"
	"call_with_state:\n"
	".irp r, rbx, rbp, r12, r13, r14, r15, rdi, rsi\n push %\\r\n .endr\n"
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
	"	movdqu 136(%rdi), %xmm\\n\n"
	".endr\n"
	".macro each_register move\n"
	"	.set slot, 0\n"
	"	.irp r, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15\n"
	"		.if slot != 32 && slot != 56\n \\move \\r\n .endif\n"
	"		.set slot, slot + 8\n"
	"	.endr\n"
	".endm\n"
	".macro load r\n mov slot(%rdi), %\\r\n .endm\n"
	".macro store r\n mov %\\r, slot(%rdi)\n .endm\n"
	"	push 128(%rdi)\n"
	"	popf\n"
	"	each_register load\n"
	"	mov 56(%rdi), %rdi\n"
	"	mov %rsp, rsp_before(%rip)\n"
	"	jmp *(%rsp)\n"
	"back_from_code:\n"
	"	mov %rsp, rsp_after(%rip)\n"
	"	mov rsp_before(%rip), %rsp\n"
	"	mov %rdi, (%rsp)\n"
	"	mov 8(%rsp), %rdi\n"
	"	each_register store\n"
	"	pop 56(%rdi)\n"
	"	pushf\n"
	"	pop 128(%rdi)\n"
	".irp r, rdi, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n .endr\n"
	"	ret\n"
	".popsection\n");

static void on_trap(int signal, siginfo_t *info, void *context)
{
	(void)signal, (void)context;
	if ((uintptr_t)info->si_addr - (uintptr_t)code_page >= PAGE)
		abort();
	siglongjmp(trapped, 1);
}

uint64_t *cpu_operand(void)
{
	if (!code_page) {
		struct sigaction action = {
			.sa_sigaction = on_trap, .sa_flags = SA_NODEFER | SA_SIGINFO,
		};

		code_page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (code_page == MAP_FAILED)
			abort();
		/* Any other signal, such as that of a privileged instruction, ends the process. */
		sigaction(SIGFPE, &action, NULL);
		sigaction(SIGILL, &action, NULL);
	}
	return (uint64_t *)(code_page + PAGE);
}

/* Copies the instruction with a rip-relative operand in place of its own. Returns its end. */
static uint8_t *copy_redirected(const uint8_t *code, const ZydisDecodedInstruction *decoded)
{
	unsigned int start = code[0] == 0x64;	/* drops fs */
	unsigned int modrm = decoded->raw.modrm.offset;
	unsigned int rest = modrm + 1 + !!(decoded->attributes & ZYDIS_ATTRIB_HAS_SIB) +
			    decoded->raw.disp.size / 8;
	uint8_t *at = code_page + modrm - start;
	uint8_t *end = at + 5 + decoded->length - rest;
	int32_t distance = (uint8_t *)cpu_operand() - end;

	memcpy(code_page, code + start, modrm - start);
	at[0] = (code[modrm] & 0x38) | 5;
	memcpy(at + 1, &distance, 4);
	memcpy(at + 5, code + rest, decoded->length - rest);
	return end;
}

static void jump_back_from(uint8_t *end)
{
	static const uint8_t jump_through_what_follows[] = { 0xff, 0x25, 0, 0, 0, 0 };
	void (*target)(void) = back_from_code;

	memcpy(end, jump_through_what_follows, sizeof(jump_through_what_follows));
	memcpy(end + sizeof(jump_through_what_follows), &target, sizeof(target));
}

bool cpu_step(struct cpu *cpu, const uint8_t *code, const ZydisDecodedInstruction *decoded,
	      bool accesses_memory)
{
	cpu_operand();
	if (accesses_memory) {
		jump_back_from(copy_redirected(code, decoded));
	} else {
		memcpy(code_page, code, decoded->length);
		jump_back_from(code_page + decoded->length);
	}
	if (sigsetjmp(trapped, 0))
		return false;
	call_with_state(cpu, code_page);
	/* The instruction may have loaded a control word. */
	asm volatile("fninit");
	if (rsp_after != rsp_before) {
		fputs("violation: the CPU moves rsp\n", stderr);
		abort();
	}
	return true;
}
