/* Three cheap syscalls in turn from one instruction, as Go, musl and syscall(3) make theirs. */
#include "harness.h"

#include <sys/syscall.h>

static const long numbers[] = { SYS_getppid, SYS_getuid, SYS_getgid };
static long answers[3];

static void run(long count)
{
	long wrong = 0;

	for (long left = count, turn = 0; left; left--, turn = turn == 2 ? 0 : turn + 1)
		wrong |= syscall(numbers[turn]) ^ answers[turn];
	if (wrong)
		errx(1, "a syscall gave a wrong answer");
}

int main(int argc, char **argv)
{
	parse_arguments(argc, argv, 0, "");
	answers[0] = getppid();
	answers[1] = getuid();
	answers[2] = getgid();
	measure(&(struct workload){ .run = run });
}
