/* Gives arbitrary bytes to the callee's parser, the caller's, and the code that routes a path. */
#define _GNU_SOURCE
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "crossvm/paths.h"
#include "serving.h"

static struct ub_call_slot slot;
static struct ub_payload payload;
static long served, replies;

static void check_link(__u64 text)
{
	int number, end = 0;

	assert(text && sscanf((char *)text, "self/fd/%d%n", &number, &end) == 1);
	assert(!((char *)text)[end] && number >= UB_FIRST_DESCRIPTOR);
}

static void check_served(const struct ub_unpacked *own, bool read_only)
{
	const __u64 *arguments = own->request.arguments;

	assert(own->call->traits & UB_KNOWN && !(own->call->traits & UB_UNSENDABLE));
	assert(!(read_only && own->call->traits & UB_WRITES));
	if (read_only && own->request.nr == SYS_openat)
		assert(!(arguments[2] & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)));
	if (own->request.nr == SYS_kill)
		assert((int)arguments[0] > 0 && !(int)arguments[1]);
	for (int i = 0; i < 6; i++) {
		const char *pointer = (char *)arguments[i];
		__u8 kind = own->call->arguments[i];

		if (kind == UB_DIR && (int)arguments[i] == UB_OWN_PROC)
			check_link(arguments[i + 1]);
		else if (kind == UB_FD || (kind == UB_DIR && (int)arguments[i] != AT_FDCWD))
			assert((int)arguments[i] >= UB_FIRST_DESCRIPTOR);
		if ((kind == UB_PATH || kind == UB_TEXT) && pointer)
			assert((pointer == own->texts[0] || pointer == own->texts[1]) &&
			       memchr(pointer, 0, UB_TEXT_SIZE));
		if (kind == UB_PATH && own->context.folder == UB_OWN_PROC)
			check_link(arguments[i]);
		if (kind >= UB_IN)
			assert(!pointer || pointer == (char *)payload.data);
		if (kind == UB_IN || kind == UB_OUT)
			assert(arguments[i + 1] <= (own->call->traits & UB_STREAMS ? UB_WHOLE_SIZE : UB_DATA_SIZE));
	}
	if (own->request.nr == UB_CALL_STAGE || own->request.nr == UB_CALL_FETCH)
		assert(arguments[2] <= UB_WHOLE_SIZE - arguments[1]);
	if (own->request.nr == SYS_ioctl)
		assert((__u32)arguments[1] == FIONBIO || (__u32)arguments[1] == FIONREAD);
	if (!(own->call->traits & UB_PLAIN) && own->context.folder != AT_FDCWD)
		assert(own->context.folder == UB_OWN_PROC || own->context.folder >= UB_FIRST_DESCRIPTOR);
	served++;
}

static void check_reply(const struct ub_call_request *request, __s64 result)
{
	const struct ub_call *call = ub_call_find(request);
	long size = call ? ub_call_check_reply(call, request, result) : -EPROTO;
	__u64 room;

	if (size < 0)
		return;
	room = call->fixed_size;
	for (int i = 0; i < 5; i++)
		if (call->arguments[i] == UB_OUT)
			room = request->arguments[i + 1];
	assert((__u64)size <= room && size <= UB_DATA_SIZE);
	assert(result > -512); /* from there on, the kernel would restart the call */
	replies++;
}

static void check_path(const uint8_t *bytes, size_t size)
{
	char *text = strndup((const char *)bytes, size), *path, *again;
	const char *rest;

	assert(asprintf(&path, "/%s", text) > 0);
	ub_path_own_link(path, &rest);
	assert(!rest || (rest > path && rest <= path + strlen(path)));
	ub_path_normalise(path);
	assert(!strstr(path, "//") && !strstr(path, "/./") && !strstr(path, "/../"));
	again = strdup(path);
	ub_path_normalise(again);
	assert(!strcmp(path, again) && ub_path_matches(path, again, 1) && ub_path_matches(path, "", 1));
	free(again);
	free(path);
	free(text);
}

static void report(void)
{
	printf("%ld %ld\n", served, replies);
}

int LLVMFuzzerInitialize(void)
{
	return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct ub_unpacked own;
	struct {
		__u16 nr;
		__u8 read_only, filler;
		__s32 folder;
		__s64 result;
		__u64 arguments[6];
	} head = { 0 };

	memcpy(&head, bytes, size < sizeof(head) ? size : sizeof(head));
	slot.request.nr = head.nr % (UB_CALL_COUNT + 8);
	memcpy(slot.request.arguments, head.arguments, sizeof(head.arguments));
	slot.context.folder = head.folder ?: AT_FDCWD;
	memset(payload.texts, head.filler, sizeof(payload.texts));
	if (!ub_unpack(&slot, &payload, head.read_only & 1, &own))
		check_served(&own, head.read_only & 1);
	check_reply(&slot.request, head.result);
	check_path(bytes, size);
	return 0;
}
