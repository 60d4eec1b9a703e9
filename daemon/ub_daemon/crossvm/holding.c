// SPDX-License-Identifier: GPL-2.0
/*
 * A holder's calls, which are record locks. It borrows each descriptor from the session's table by
 * sending its number to the lender there, with a socket for the answer.
 */
#include <sys/socket.h>

#include "stand_in.h"

union rights {
	struct cmsghdr head;
	char bytes[CMSG_SPACE(sizeof(int))];
};

static bool send_descriptor(int socket, int descriptor, int number)
{
	union rights rights = {
		.head = { .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS },
	};
	struct msghdr message = {
		.msg_iov = &(struct iovec){ &number, sizeof(number) }, .msg_iovlen = 1,
		.msg_control = &rights, .msg_controllen = sizeof(rights),
	};

	memcpy(CMSG_DATA(&rights.head), &descriptor, sizeof(descriptor));
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) > 0;
}

/* -1 if none came. */
static int receive_descriptor(int socket, int *number)
{
	union rights rights;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ number, sizeof(*number) }, .msg_iovlen = 1,
		.msg_control = &rights, .msg_controllen = sizeof(rights),
	};
	int descriptor = -1;

	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, 0)) > 0 && CMSG_FIRSTHDR(&message))
		memcpy(&descriptor, CMSG_DATA(&rights.head), sizeof(descriptor));
	return descriptor;
}

_Noreturn void lend(void)
{
	for (;;) {
		int number, borrower = receive_descriptor(UB_LENDER, &number);

		if (borrower >= 0 && ub_is_callers(number))
			send_descriptor(borrower, number, number);
		close(borrower);
	}
}

/*
 * It stays at the number that it arrives with: to move it would take a close, which ends the locks
 * that the holder has on the same file.
 */
static int borrow(int number)
{
	int ends[2], borrowed, unused;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends))
		return -1;
	send_descriptor(UB_LENDER, ends[1], number);
	close(ends[1]);
	borrowed = receive_descriptor(ends[0], &unused);
	close(ends[0]);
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
