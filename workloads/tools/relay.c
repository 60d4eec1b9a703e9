/*
 * relay PORT             makes the calls that arrive on a virtio port
 * relay PORT COMMAND...  sends COMMAND's file syscalls there; run it under `setarch -R`
 *
 * The usual way to reach another VM, as a baseline for cross-VM syscalls. It is kept lean: each end
 * trusts the other, a message takes one write, and a call that stays local is hardly ever seen.
 */
#include "../common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "../../lkm/crossvm/calls.h"

/* Descriptors from here up are the other VM's, under the same numbers there. */
#define FIRST_REMOTE	256
#define HEAD		offsetof(struct message, bytes)

static struct message {
	size_t size;
	long result;
	struct ub_call_request request;	/* a pointer is 1 more than an offset in bytes[] */
	char bytes[2 * UB_TEXT_SIZE + UB_DATA_SIZE];
} message;
static int port;

static void send_message(size_t bytes)
{
	message.size = HEAD + bytes;
	for (size_t done = 0; done < message.size;) {
		ssize_t sent = write(port, (char *)&message + done, message.size - done);

		if (sent <= 0)
			err(1, "writing to the port");
		done += sent;
	}
}

static void receive_message(void)
{
	for (size_t done = 0; done < HEAD || done < message.size;) {
		ssize_t got = read(port, (char *)&message + done, sizeof(message) - done);

		if (got <= 0)
			err(1, "reading from the port");
		done += got;
	}
}

static const struct ub_call *find_call(void)
{
	return ub_call_find(&message.request) ?: &ub_calls[message.request.nr];
}

static _Noreturn void serve(void)
{
	while (dup(port) < FIRST_REMOTE - 1)
		;
	for (;;) {
		const struct ub_call *call;
		char *data = NULL;
		__u64 a[6];
		long size;

		receive_message();
		call = find_call();
		for (int i = 0; i < 6; i++) {
			a[i] = message.request.arguments[i];
			if (call->arguments[i] >= UB_PATH && a[i])
				a[i] = (__u64)(data = message.bytes + a[i] - 1);
		}
		message.result = syscall(message.request.nr, a[0], a[1], a[2], a[3], a[4], a[5]);
		if (message.result < 0)
			message.result = -errno;
		size = ub_call_check_reply(call, &message.request, message.result);
		if (size > 0 && data != message.bytes)
			memmove(message.bytes, data, size);
		send_message(size > 0 ? size : 0);
	}
}

static void fetch(pid_t pid, __u64 address, char *bytes, size_t size)
{
	process_vm_readv(pid, &(struct iovec){ bytes, size }, 1,
			 &(struct iovec){ (void *)address, size }, 1, 0);
}

static size_t fetch_text(pid_t pid, __u64 address, char *text)
{
	fetch(pid, address, text, 128);
	if (!memchr(text, 0, 128))
		fetch(pid, address, text, UB_TEXT_SIZE);
	return strlen(text) + 1;
}

/* Returns false for a call that stays local. */
static bool forward(const struct seccomp_notif *asked)
{
	__u64 *arguments = message.request.arguments, buffer = 0;
	const struct ub_call *call;
	size_t used = 0;

	message.request.nr = asked->data.nr;
	memcpy(arguments, asked->data.args, sizeof(asked->data.args));
	call = find_call();
	for (int i = 0; i < 6; i++) {
		__u8 kind = call->arguments[i];
		char *bytes = message.bytes + used;
		size_t size = call->fixed_size;

		if (kind < UB_PATH || !arguments[i])
			continue;
		buffer = arguments[i];
		arguments[i] = used + 1;
		if (kind == UB_IN || kind == UB_OUT)
			size = arguments[i + 1] = arguments[i + 1] < UB_DATA_SIZE ? arguments[i + 1] : UB_DATA_SIZE;
		if (kind <= UB_TEXT) {
			used += fetch_text(asked->pid, buffer, bytes);
			if (!strncmp(bytes, "/proc/self", strlen("/proc/self")))
				return false;
		} else if (kind != UB_OUT && kind != UB_FIXED_OUT) {
			fetch(asked->pid, buffer, bytes, size);
			used += size;
		}
	}
	send_message(used);
	receive_message();
	used = message.size - HEAD;
	if (used)
		process_vm_writev(asked->pid, &(struct iovec){ message.bytes, used }, 1,
				  &(struct iovec){ (void *)buffer, used }, 1, 0);
	return true;
}

#define RULE(code, k, yes, no)	(rules[filter.len++] = (struct sock_filter){ code, yes, no, k })
#define LOAD(field)		RULE(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field), 0, 0)
#define RETURN(verdict)		RULE(BPF_RET | BPF_K, SECCOMP_RET_##verdict, 0, 0)

/* Only what can be sent as it stands, and no call that the measured programs can keep local. */
static bool is_relayed(int nr)
{
	return ub_calls[nr].traits && !(ub_calls[nr].traits & (UB_VECTORS | UB_UNSENDABLE)) &&
	       nr != SYS_ioctl && nr != SYS_getcwd;
}

/* Without address randomisation the loader, whose calls stay local, lies above every library. */
static void install_filter(void)
{
	static struct sock_filter rules[UB_CALL_COUNT];
	struct sock_fprog filter = { 0, rules };
	int count = 0;

	for (int nr = 0; nr < UB_FIRST_OWN_CALL; nr++)
		count += is_relayed(nr);
	LOAD(nr);
	for (int nr = 0; nr < UB_FIRST_OWN_CALL; nr++) {
		__u8 first = ub_calls[nr].arguments[0];

		if (is_relayed(nr))
			RULE(BPF_JMP | BPF_JEQ, nr, count-- + (first == UB_FD || first == UB_DIR ? 0 : 2), 0);
	}
	RETURN(ALLOW);
	LOAD(args[0]);
	RULE(BPF_JMP | BPF_JGE, FIRST_REMOTE, 0, 3);
	LOAD(instruction_pointer);
	RULE(BPF_JMP | BPF_JGE, (__u32)getauxval(AT_BASE), 1, 0);
	RETURN(USER_NOTIF);
	RETURN(ALLOW);
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter) != port + 1)
		err(1, "seccomp");
}

static void end_with_command(int signal)
{
	int status = signal;

	wait(&status);
	_exit(!!status);
}

static _Noreturn void supervise(char **command)
{
	signal(SIGCHLD, end_with_command);
	if (!syscall(SYS_clone, CLONE_FILES | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0)) {
		install_filter();
		execv(command[0], command);
		err(127, "%s", command[0]);
	}
	for (;;) {
		struct seccomp_notif asked = { 0 };
		struct seccomp_notif_resp answer = { 0 };

		if (ioctl(port + 1, SECCOMP_IOCTL_NOTIF_RECV, &asked))
			continue;
		answer.id = asked.id;
		if (forward(&asked))
			answer.val = message.result;
		else
			answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
		ioctl(port + 1, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: PORT [COMMAND...]");
	port = open(argv[1], O_RDWR | O_CLOEXEC);
	if (port < 0)
		err(1, "%s", argv[1]);
	if (argc == 2)
		serve();
	supervise(argv + 2);
}
