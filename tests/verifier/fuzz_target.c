/*
 * libFuzzer's target. An input that starts with the magic number is an image, and any other is a
 * recipe for one. Whatever the verifier accepts goes to the oracle.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "oracle.h"
#include "recipe.h"

#define MAX_REPAIRS 6

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static uint64_t input_count, image_count, accepted_count;
static int runs_per_image = 2;

static void report(void)
{
	fprintf(stderr, "totals: inputs=%" PRIu64 " images=%" PRIu64 " accepted=%" PRIu64
		" runs=%" PRIu64 " instructions=%" PRIu64 " accesses=%" PRIu64 " lookups=%" PRIu64
		"\n", input_count, image_count, accepted_count, oracle_counts.runs,
		oracle_counts.instructions, oracle_counts.accesses, oracle_counts.lookups);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	if (getenv("ORACLE_RUNS"))
		runs_per_image = atoi(getenv("ORACLE_RUNS"));
	return atexit(report);
}

static void run_oracle(const struct ub_image_view *view, const struct ub_link *links, uint32_t count)
{
	uint64_t seed = 0;

	for (uint32_t i = 0; i < view->header->code_size; i++)
		seed = seed * 31 + view->code[i];
	for (int run = 0; run < runs_per_image; run++) {
		const char *violation = oracle_run(view, links, count, next_random(&seed), run & 1);

		if (violation) {
			fprintf(stderr, "violation: %s\n", violation);
			abort();
		}
	}
}

/* Each buffer has its exact size, so that ASan sees a step past it. */
static struct ub_verdict check(const uint8_t *bytes, size_t size)
{
	void *image = memcpy(malloc(size), bytes, size);
	struct ub_image_view view;
	struct ub_verdict verdict = { .refusal = ub_image_parse(image, size, &view) };

	image_count++;
	if (!verdict.refusal) {
		struct ub_link *links = malloc(UB_MAX_LINKS(view.header->code_size) * sizeof(*links));

		verdict = ub_image_verify(&view, links);
		if (!verdict.refusal) {
			accepted_count++;
			run_oracle(&view, links, verdict.link_count);
		}
		free(links);
	}
	free(image);
	return verdict;
}

/* Drops the item that was refused and tries again, since the rest may be worth running. */
static void check_recipe(const uint8_t *data, size_t size)
{
	static uint8_t image[MAX_COOKED_SIZE];
	size_t count = size / sizeof(struct item) < MAX_ITEMS ? size / sizeof(struct item) : MAX_ITEMS;
	struct item items[MAX_ITEMS];
	uint32_t starts[MAX_ITEMS + 1];

	memcpy(items, data, count * sizeof(*items));
	for (int repairs = 0; repairs <= MAX_REPAIRS; repairs++) {
		struct ub_verdict verdict = check(image, cook(items, count, image, starts));
		size_t refused = 0;

		if (!verdict.refusal || !count)
			return;
		while (refused + 1 < count && starts[refused + 1] <= verdict.offset)
			refused++;
		memmove(&items[refused], &items[refused + 1], (--count - refused) * sizeof(*items));
	}
}

static bool is_image(const uint8_t *data, size_t size)
{
	return size >= 4 && !memcmp(data, &(uint32_t){ UB_IMAGE_MAGIC }, 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	input_count++;
	if (is_image(data, size))
		check(data, size);
	else
		check_recipe(data, size);
	return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	const size_t item_size = sizeof(struct item), count = size / item_size;
	uint64_t state = seed, choice = next_random(&state) % 8;
	uint8_t *item = data + next_random(&state) % (count ?: 1) * item_size;
	size_t tail = data + count * item_size - item;

	if (is_image(data, size)) {
		/* Mostly at the same size, which the header fixes. */
		size_t mutated = LLVMFuzzerMutate(data, size, choice ? size : max_size);

		return choice ? size : mutated;
	}
	if ((choice < 4 || !count) && count < MAX_ITEMS && (count + 1) * item_size <= max_size) {
		uint64_t fresh[] = { next_random(&state), next_random(&state) };

		memmove(item + item_size, item, tail);
		memcpy(item, fresh, item_size);
		return (count + 1) * item_size;
	}
	if (choice == 4 && count > 1) {
		memmove(item, item + item_size, tail - item_size);
		return (count - 1) * item_size;
	}
	if (count)
		LLVMFuzzerMutate(item, item_size, item_size);
	return size;
}
