/* forbidding CMD...: runs CMD under a filter that answers the syscalls NUMBERS with ACTION. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const unsigned int numbers[] = { NUMBERS };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++) {
		struct sock_filter rules[] = {
			BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
			BPF_JUMP(BPF_JMP | BPF_JEQ, numbers[i], 0, 1),
			BPF_STMT(BPF_RET, ACTION),
			BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
		};

		if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }))
			err(1, "seccomp");
	}
	return argc > 1 ? execv(argv[1], argv + 1) : 1;
}
