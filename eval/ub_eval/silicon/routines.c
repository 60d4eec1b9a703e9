// SPDX-License-Identifier: GPL-2.0
/*
 * Calls one libc routine from a loop, with a syscall after each pass, until it is killed. Lengths
 * are spread evenly over the octaves from 8 to 1023 bytes, at any alignment. They are drawn afresh
 * when the first byte of the file $UB_SILICON_SEED changes. Every pass must give the result of the
 * first with those inputs, which the controller runs untranslated.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALLS 56
#define OCTAVES 7
#define SHORTEST 8
#define ROOM 1024
#define SLOW_CALLS 8
#define SORTED 24

static struct item {
	char *text, *twin;
	size_t length;
	char number[16];
} items[CALLS];
static char target[ROOM + CALLS];
static int unsorted[SORTED];

static void prepare(unsigned int seed)
{
	srand(seed);
	for (int i = 0; i < CALLS; i++) {
		struct item *item = &items[i];
		size_t octave = SHORTEST << i % OCTAVES;

		item->length = octave + rand() % octave;
		item->text = (char *)calloc(1, item->length + 32) + rand() % 16;
		for (size_t at = 0; at < item->length; at++)
			item->text[at] = 'a' + rand() % 26;
		item->text[item->length - 1] = '\n';
		item->twin = strdup(item->text);
		snprintf(item->number, sizeof(item->number), "%d", rand() >> rand() % 28);
	}
	for (int i = 0; i < SORTED; i++)
		unsorted[i] = rand() % 1000;
}

#define LOOP(name, calls, result)                             \
	static size_t loop_##name(void)                       \
	{                                                     \
		size_t sum = 0;                               \
		for (int i = 0; i < (calls); i++) {           \
			const struct item *item = &items[i];  \
			sum = sum * 3 + (size_t)(result);     \
		}                                             \
		return sum;                                   \
	}

LOOP(memcpy, CALLS, *(char *)memcpy(target + i, item->text, item->length))
LOOP(memset, CALLS, *(char *)memset(target + i, i, item->length))
LOOP(memcmp, CALLS, memcmp(item->text, item->twin, item->length))
LOOP(memchr, CALLS, memchr(item->text, '\n', item->length))
LOOP(strlen, CALLS, strlen(item->text))
LOOP(strcmp, CALLS, strcmp(item->text, item->twin))
LOOP(strtol, CALLS / 2, strtol(item->number, NULL, 10))
LOOP(snprintf, SLOW_CALLS,
     snprintf(target, ROOM, "%s: %zu of %#x", item->number, item->length, i) + target[0])

static size_t loop_malloc(void)
{
	size_t *blocks[CALLS], sum = 0;

	for (int i = 0; i < CALLS; i++) {
		blocks[i] = malloc(items[i].length);
		*blocks[i] = i;
	}
	for (int i = 0; i < CALLS; i++) {
		sum = sum * 3 + *blocks[i];
		free(blocks[i]);
	}
	return sum;
}

static int compare(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

static size_t loop_qsort(void)
{
	int numbers[SORTED];
	size_t sum = 0;

	memcpy(numbers, unsorted, sizeof(numbers));
	qsort(numbers, SORTED, sizeof(*numbers), compare);
	for (int i = 0; i < SORTED; i++)
		sum = sum * 3 + numbers[i];
	return sum;
}

#define ROUTINE(name) { #name, loop_##name }

static const struct routine {
	const char *name;
	size_t (*loop)(void);
} routines[] = {
	ROUTINE(memcpy), ROUTINE(memset), ROUTINE(memcmp), ROUTINE(memchr), ROUTINE(strlen),
	ROUTINE(strcmp), ROUTINE(strtol), ROUTINE(snprintf), ROUTINE(malloc), ROUTINE(qsort),
};

static _Noreturn void repeat(const struct routine *routine, const volatile char *seed)
{
	for (;;) {
		char drawn = *seed;

		prepare(drawn);
		for (size_t expected = routine->loop(); *seed == drawn;) {
			syscall(SYS_getppid);
			if (routine->loop() != expected)
				errx(1, "%s gave a wrong result", routine->name);
		}
	}
}

int main(int argc, char **argv)
{
	int file = open(getenv("UB_SILICON_SEED") ?: "", O_RDONLY);
	const char *seed = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);

	if (seed == MAP_FAILED)
		errx(2, "$UB_SILICON_SEED must name a file");
	for (size_t i = 0; i < sizeof(routines) / sizeof(*routines); i++)
		if (argc == 2 && !strcmp(argv[1], routines[i].name))
			repeat(&routines[i], seed);
	errx(2, "usage: routines NAME");
}
