// SPDX-License-Identifier: GPL-2.0
/*
 * A holder's calls, which are record locks. It borrows each descriptor from the session's table by
 * sending its number to the lender there.
 */
#include <sys/socket.h>

#include "stand_in.h"

union rights {
	struct cmsghdr head;
	char bytes[CMSG_SPACE(sizeof(int))];
};

/* All holders share one socket, so they ask one at a time. */
static pthread_mutex_t *borrowing;

/* Once, before the holders are forked. */
void prepare_to_hold(void)
{
	borrowing = shared_memory(sizeof(*borrowing));
	share_mutex(borrowing);
}

/* With no descriptor if @number is -1. */
static bool answer(int number)
{
	union rights rights = {
		.head = { .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS },
	};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ "", 1 }, .msg_iovlen = 1,
		.msg_control = &rights, .msg_controllen = number < 0 ? 0 : sizeof(rights),
	};

	memcpy(CMSG_DATA(&rights.head), &number, sizeof(number));
	return TEMP_FAILURE_RETRY(sendmsg(UB_LENDER, &message, MSG_NOSIGNAL)) > 0;
}

_Noreturn void lend(void)
{
	for (;;) {
		int number;

		must(TEMP_FAILURE_RETRY(read(UB_LENDER, &number, sizeof(number))) != sizeof(number));
		must(!answer(number) && !answer(-1));
	}
}

/*
 * Returns -1 if none came. It stays at the number that it arrives with: to move it would take a
 * close, which ends the locks that the holder has on the same file.
 */
static int borrow(int number)
{
	union rights rights;
	char byte;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &byte, 1 }, .msg_iovlen = 1,
		.msg_control = &rights, .msg_controllen = sizeof(rights),
	};
	int borrowed = -1;

	pthread_mutex_lock(borrowing);
	if (TEMP_FAILURE_RETRY(write(UB_LENDER, &number, sizeof(number))) > 0 &&
	    TEMP_FAILURE_RETRY(recvmsg(UB_LENDER, &message, 0)) > 0 && CMSG_FIRSTHDR(&message))
		memcpy(&borrowed, CMSG_DATA(&rights.head), sizeof(borrowed));
	pthread_mutex_unlock(borrowing);
	return borrowed;
}

static struct loan *find_loan(struct loans *loans, int number)
{
	for (size_t i = 0; i < loans->count; i++)
		if (loans->all[i].number == number)
			return &loans->all[i];
	return NULL;
}

static struct loan *start_using(struct loans *loans, int number)
{
	struct loan *loan;

	pthread_mutex_lock(&loans->mutex);
	loan = find_loan(loans, number);
	if (!loan) {
		loan = find_loan(loans, 0);
		if (!loan && loans->count < ARRAY_SIZE(loans->all))
			loan = &loans->all[loans->count++];
		if (loan && (loan->borrowed = borrow(number)) >= 0)
			loan->number = number;
		else
			loan = NULL;
	}
	if (loan)
		loan->users++;
	pthread_mutex_unlock(&loans->mutex);
	return loan;
}

static long lock(struct loans *loans, int number, int command, void *range)
{
	struct loan *loan = start_using(loans, number);
	long result;

	if (!loan)
		return -ENOLCK;
	result = outcome(syscall(SYS_fcntl, loan->borrowed, command, range));
	pthread_mutex_lock(&loans->mutex);
	loan->users--;
	pthread_mutex_unlock(&loans->mutex);
	return result;
}

/* A loan that is in use is one that the caller knows of again, and will end later. */
static long unlock(struct loans *loans, int number, bool keeps)
{
	struct loan *loan;

	pthread_mutex_lock(&loans->mutex);
	loan = find_loan(loans, number);
	if (loan && (keeps || loan->users)) {
		fcntl(loan->borrowed, F_SETLK, &(struct flock){ .l_type = F_UNLCK });
	} else if (loan) {
		close(loan->borrowed);
		loan->number = 0;
	}
	pthread_mutex_unlock(&loans->mutex);
	return 0;
}

long hold(struct ub_call_slot *slot, struct loans *loans)
{
	struct ub_call_request request = slot->request;
	int number;

	UB_KEEP_COPY(&request);
	number = request.arguments[0];
	if (!ub_is_callers(number))
		return -EBADF;
	if (request.nr == UB_CALL_UNLOCK)
		return unlock(loans, number, request.arguments[1]);
	if (ub_call_locks_for_process(&request))
		return lock(loans, number, request.arguments[1], slot->lock);
	return -EOPNOTSUPP;
}
