/* Between two getppid calls, eight calls through a pointer, each to any of TARGETS functions. */
#include "harness.h"

#define CALLS 8
#define MOST_TARGETS 64

#define EIGHT(X, high) \
	X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define ALL(X) \
	EIGHT(X, 0) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) \
	EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
#define DEFINE(n) static __attribute__((noipa)) uint64_t add_##n(uint64_t sum) { return sum + n; }
#define NAME(n) add_##n,

ALL(DEFINE)
static uint64_t (*const functions[MOST_TARGETS])(uint64_t) = { ALL(NAME) };
static uint64_t targets;
static long parent;

static void run(long count)
{
	uint64_t state = 1, sum = 0, expected = 0;

	for (long left = count; left; left--) {
		sum += getppid() - parent;
		for (int call = 0; call < CALLS; call++) {
			uint64_t choice = (state >> 32) * targets >> 32;

			sum = functions[choice](sum);
			expected += choice;
			state = state * 6364136223846793005 + 1;
		}
	}
	if (sum != expected)
		errx(1, "a call went to the wrong function");
}

int main(int argc, char **argv)
{
	targets = parse_number(*parse_arguments(argc, argv, 1, "TARGETS"), 1, MOST_TARGETS);
	parent = getppid();
	measure(&(struct workload){ .run = run });
}
