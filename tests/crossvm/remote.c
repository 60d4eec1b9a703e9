/* remote CASE FOLDER: checks one promise, on a folder that is in the other VM alone. */
#include "cases.h"

#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/vfs.h>

static void descriptors(void)
{
	static char sent[200000], back[sizeof(sent)];
	int file = file_with("letters", "abcdef"), copy = dup(file);

	must(next(file) == 'a' && !close(file) && next(copy) == 'b');
	if (!fork())
		_exit(next(copy) != 'c');
	await_child();
	if (!fork()) {
		dup2(copy, STDIN_FILENO);
		execl("/bin/sh", "sh", "-c", "[ $(head -c1) = d ]", NULL);
	}
	await_child();
	must(next(copy) == 'e');
	for (size_t i = 0; i < sizeof(sent); i++)
		sent[i] = i % 251;
	must(pwrite(copy, sent, sizeof(sent), 5) == sizeof(sent));
	must(readv(copy, (struct iovec[]){ { back, 9 }, { back + 9, sizeof(back) - 9 } }, 2) == sizeof(back));
	must(!memcmp(sent, back, sizeof(sent)));
}

static void *use_own_file(void *name)
{
	int file = file_with(name, name);
	char byte;

	for (int i = 0; i < 50; i++)
		must(pread(file, &byte, 1, 0) == 1 && byte == *(char *)name);
	return NULL;
}

static pthread_barrier_t all_have_looked;

static void *look_once(void *name)
{
	must(!access(name, F_OK));
	pthread_barrier_wait(&all_have_looked);
	return NULL;
}

static void threads(void)
{
	char names[4][2] = { "p", "q", "r", "s" };
	pthread_t ids[4];

	for (int i = 0; i < 4; i++)
		must(!pthread_create(&ids[i], NULL, use_own_file, names[i]));
	for (int i = 0; i < 4; i++)
		must(!pthread_join(ids[i], NULL));
	must(!pthread_barrier_init(&all_have_looked, NULL, 71));
	for (int i = 0; i < 70; i++) /* more than there are lines */
		must(!pthread_create(ids, NULL, look_once, "p"));
	look_once("p");
}

static void polling(void)
{
	struct pollfd fifo = { open_fifo(), POLLIN, 0 };

	must(poll(&fifo, 1, 50) == 0);
	if (!fork()) {
		usleep(200000);
		_exit(write(fifo.fd, "x", 1) != 1);
	}
	must(poll(&fifo, 1, -1) == 1 && fifo.revents == POLLIN && next(fifo.fd) == 'x');
	await_child();
}

static void ends_a_read(int error)
{
	int fifo = open_fifo();
	char byte;

	catch(SIGALRM);
	ualarm(error == EINTR ? 200000 : 0, 200000);
	fails(read(fifo, &byte, 1), error);
	must(write(fifo, "y", 1) == 1 && next(fifo) == 'y');
}

static void interrupted(void)
{
	ends_a_read(EINTR);
}

static void timed_out(void)
{
	ends_a_read(ETIMEDOUT);
}

static void unsendable(void)
{
	int file = file_with("kept", "abc"), count;
	struct sockaddr_un address = { AF_UNIX, "socket" };

	fails(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0), ENODEV);
	fails(ioctl(file, TIOCGWINSZ, &count), ENOTTY);
	fails(sendfile(STDOUT_FILENO, file, NULL, 1), EOPNOTSUPP);
	fails(rename("kept", "/dev/null"), EXDEV);
	fails(syscall(SYS_io_uring_setup, 1, NULL), ENOSYS);
	fails(bind(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)), EOPNOTSUPP);
	if (!fork()) {
		struct landlock_ruleset_attr rules = { .handled_access_fs = LANDLOCK_ACCESS_FS_READ_FILE };

		must(!syscall(SYS_landlock_restrict_self, syscall(SYS_landlock_create_ruleset, &rules, sizeof(rules), 0), 0));
		fails(open("kept", O_RDONLY), EACCES);
		_exit(0);
	}
	await_child();
	must(!setuid(1));
	fails(open("kept", O_RDONLY), EACCES);
	must(next(file) == 'a');
}

static void processes(void)
{
	pid_t sibling = fork();

	if (!sibling)
		pause();
	if (!fork())
		_exit(kill(sibling, 0) || kill(getppid(), 0) || kill(sibling, SIGKILL));
	must(waitpid(sibling, NULL, 0) == sibling);
	await_child();
	fails(kill(sibling, 0), ESRCH);
	fails(kill(1, SIGCONT), EOPNOTSUPP);
}

static void other_tables(void)
{
	char *low = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	long result = 39; /* mkdir */

	strcpy(low, "/run/by-another-table");
	__asm__ volatile("int $0x80" : "+a"(result) : "b"(low), "c"(0700) : "r8", "r9", "r10", "r11", "memory");
	must(result == -ENOSYS);
	fails(syscall(__X32_SYSCALL_BIT | SYS_mkdir, low, 0700), ENOSYS);
}

/* Prints the number of each record once it is synced, until a call fails. */
static void journal(void)
{
	int file = open("journal", O_WRONLY | O_CREAT | O_APPEND, 0600);
	static char record[100000];

	must(!fsync(open(".", O_RDONLY)));
	for (int number = 1;; number++) {
		memset(record, number, sizeof(record));
		must(write(file, record, sizeof(record)) == sizeof(record) && !fdatasync(file));
		dprintf(STDOUT_FILENO, "%d\n", number);
	}
}

/* These two are for a folder that has odd_disk mounted as "odd". */
static void locked_write(void)
{
	must(!lockf(open("lock", O_RDWR | O_CREAT, 0600), F_LOCK, 0));
	must(write(open("odd/slow", O_WRONLY), "9", 1) == 1);
}

static void no_write_outlasts_the_lock(void)
{
	struct statfs writes;

	must(!lockf(open("lock", O_RDWR), F_LOCK, 0) && !statfs("odd", &writes));
	must(writes.f_blocks == writes.f_files);
}

static void filtered(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unlink, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	file_with("guarded", "x");
	must(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, rules }));
	fails(unlink("guarded"), EDOM);
	must(!access("guarded", F_OK));
}

static void steady(void)
{
	int file = file_with("digits", "0123456789");
	char byte;

	for (int i = 0; i < 2000; i++)
		must(pread(file, &byte, 1, i % 10) == 1 && byte == '0' + i % 10);
}

#define CASE(name) if (!strcmp(words[1], #name)) return name(), 0

int main(int count, char **words)
{
	must(count == 3 && !chdir(words[2]));
	CASE(descriptors);
	CASE(threads);
	CASE(polling);
	CASE(interrupted);
	CASE(timed_out);
	CASE(unsendable);
	CASE(processes);
	CASE(other_tables);
	CASE(journal);
	CASE(locked_write);
	CASE(no_write_outlasts_the_lock);
	CASE(filtered);
	CASE(steady);
	return 2;
}
