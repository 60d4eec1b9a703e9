// SPDX-License-Identifier: GPL-2.0
/* Makes one call in the session's table, with the state of the thread that has sent it. */
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "stand_in.h"

/* Of the memory for large transfers, so much is kept from one to the next. */
#define KEPT_SIZE 0x100000
#define NO_DEVICE (~0ULL)

static __u8 *whole;
static volatile sig_atomic_t raised;
static struct rlimit own_size_limit;
static __u64 size_limit = RLIM_INFINITY;
static __u32 mask;

static void note_signal(int number)
{
	raised |= number == SIGPIPE ? UB_RAISED_PIPE : UB_RAISED_XFSZ;
}

/* Once, before the stand-ins are forked. */
void prepare_to_perform(void)
{
	struct sigaction noting = { .sa_handler = note_signal };

	must(sigaction(SIGPIPE, &noting, NULL) || sigaction(SIGXFSZ, &noting, NULL));
	must(getrlimit(RLIMIT_FSIZE, &own_size_limit));
	umask(mask);
}

static inline long make(__u64 nr, const __u64 *a)
{
	register __u64 r10 __asm__("r10") = a[3], r8 __asm__("r8") = a[4], r9 __asm__("r9") = a[5];

	__asm__ volatile("syscall"
			 : "+a"(nr)
			 : "D"(a[0]), "S"(a[1]), "d"(a[2]), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return nr;
}

static bool has_whole(void)
{
	if (!whole) {
		void *memory = mmap(NULL, UB_WHOLE_SIZE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		whole = memory == MAP_FAILED ? NULL : memory;
	}
	return whole;
}

static long move_part(const struct ub_call_request *request, struct ub_payload *payload)
{
	size_t size = request->arguments[1], offset = request->arguments[2];

	if (!has_whole())
		return -ENOMEM;
	if (request->nr == UB_CALL_STAGE)
		memcpy(whole + offset, payload->data, size);
	else
		memcpy(payload->data, whole + offset, size);
	return size;
}

static long transfer_at(const struct ub_unpacked *own, void *bytes)
{
	const __u64 *a = own->request.arguments;
	struct iovec vector = { bytes, a[2] };

	if (!a[4])
		return make(own->request.nr, (__u64[6]){ a[0], (__u64)bytes, a[2], a[3] });
	return make(own->call->traits & UB_WRITES ? SYS_pwritev2 : SYS_preadv2,
		    (__u64[6]){ a[0], (__u64)&vector, 1, a[3], 0, a[4] });
}

/* The payload has the last part of a write, and gets the first of a read. */
static long transfer_whole(const struct ub_unpacked *own, __u8 *data)
{
	size_t size = own->request.arguments[2], last = (size - 1) / UB_DATA_SIZE * UB_DATA_SIZE;
	bool writes = own->call->traits & UB_WRITES;
	long result;

	if (!has_whole())
		return -ENOMEM;
	if (writes)
		memcpy(whole + last, data, size - last);
	result = transfer_at(own, whole);
	if (!writes && result > 0)
		memcpy(data, whole, result < UB_DATA_SIZE ? result : UB_DATA_SIZE);
	if (writes && size > KEPT_SIZE)
		madvise(whole + KEPT_SIZE, size - KEPT_SIZE, MADV_DONTNEED);
	return result;
}

static long transfer(const struct ub_unpacked *own)
{
	__u8 *data = (void *)own->request.arguments[1];
	size_t size = own->request.arguments[2];
	long result;

	if (!data || !size)
		return transfer_at(own, data);
	if (size <= UB_DATA_SIZE) {
		result = transfer_at(own, data);
		/* O_DIRECT pins its pages, and a device's memory cannot be pinned. */
		if (result != -EFAULT)
			return result;
	}
	return transfer_whole(own, data);
}

static long readiness(int descriptor)
{
	struct pollfd one = { descriptor, POLLIN | POLLOUT | POLLPRI | POLLRDNORM | POLLWRNORM, 0 };

	return poll(&one, 1, 0) < 0 ? -errno : one.revents;
}

static long flush(int descriptor)
{
	int copy = dup(descriptor);

	return outcome(copy < 0 ? copy : close(copy));
}

/* The file is open by now, and perhaps created, so this must not fail. */
static long identify(long descriptor, struct ub_file_identity *identity)
{
	struct stat status;

	if (descriptor < 0)
		return descriptor;
	if (syscall(SYS_fstat, descriptor, &status))
		*identity = (struct ub_file_identity){ .device = NO_DEVICE, .inode = descriptor };
	else
		*identity = (struct ub_file_identity){ status.st_dev, status.st_ino, status.st_mode };
	return descriptor;
}

static long open_working_folder(struct ub_payload *payload)
{
	if (syscall(SYS_getcwd, payload->data, UB_TEXT_SIZE) < 0)
		*payload->data = '\0';
	return outcome(open(".", O_PATH));
}

static long take_on(const struct ub_call_context *context, __u16 traits)
{
	if (traits & (UB_OPENS | UB_WRITES) && context->umask != mask)
		umask(mask = context->umask);
	if (traits & UB_WRITES && context->size_limit != size_limit) {
		struct rlimit limit = own_size_limit;

		if (context->size_limit < limit.rlim_cur)
			limit.rlim_cur = context->size_limit;
		if (setrlimit(RLIMIT_FSIZE, &limit))
			return -errno;
		size_limit = context->size_limit;
	}
	return context->folder == AT_FDCWD ? 0 : outcome(fchdir(context->folder));
}

static long dispatch(struct ub_call_slot *slot, struct ub_payload *payload,
		     const struct ub_unpacked *own)
{
	const struct ub_call_request *request = &own->request;
	long result;

	if (own->call->traits & UB_STREAMS)
		return transfer(own);
	switch (request->nr) {
	case UB_CALL_STAGE:
	case UB_CALL_FETCH:
		return move_part(request, payload);
	case UB_CALL_FLUSH:
		return flush(request->arguments[0]);
	case UB_CALL_READINESS:
		return readiness(request->arguments[0]);
	case UB_CALL_UNLOCK:
		return -EOPNOTSUPP;
	}
	result = make(request->nr, request->arguments);
	if (!result && own->call->traits & UB_MOVES)
		result = open_working_folder(payload);
	return own->call->traits & (UB_OPENS | UB_MOVES) ? identify(result, &slot->opened) : result;
}

static __attribute__((noinline)) long
perform_in_context(struct ub_call_slot *slot, struct ub_payload *payload, const struct ub_unpacked *own)
{
	long result = take_on(&own->context, own->call->traits) ?: dispatch(slot, payload, own);

	/* A later call must not start from there. */
	if (own->context.folder == UB_OWN_PROC)
		must(chdir("/"));
	slot->raised = raised;
	raised = 0;
	return result;
}

long perform(struct ub_call_slot *slot, struct ub_payload *payload, bool read_only)
{
	static struct ub_unpacked own;
	long error = ub_unpack(slot, payload, read_only, &own);

	if (error) {
		slot->raised = 0;
		return error;
	}
	if (own.call->traits & UB_PLAIN)
		return make(own.request.nr, own.request.arguments);
	return perform_in_context(slot, payload, &own);
}
