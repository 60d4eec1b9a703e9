/*
 * exact FOLDER ODD [CASE...]: what Linux does with files, which must hold wherever they are. ODD is
 * where odd_disk is mounted. Each case has a process and a subfolder, and prints its name if it holds.
 */
#include "cases.h"

#include <limits.h>
#include <linux/aio_abi.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/vfs.h>

#define PAGE 4096

static int odd_disk;

static int lock_byte(int file, int command, int type, int byte)
{
	return fcntl(file, command, &(struct flock){ .l_type = type, .l_start = byte, .l_len = 1 });
}

static bool another_can_lock(const char *name)
{
	int status;

	if (!fork())
		_exit(lock_byte(open(name, O_RDWR), F_SETLK, F_WRLCK, 0) ? errno : 0);
	must(wait(&status) > 0 && (!status || WEXITSTATUS(status) == EAGAIN));
	return !status;
}

static void signal_often(void)
{
	catch(SIGALRM);
	must(!setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 5000 }, { 0, 100 } }, NULL));
}

static void locks_belong_to_a_process(void)
{
	int file = file_with("a", ""), again = open("a", O_RDWR), other = file_with("b", "");
	struct flock query = { .l_type = F_WRLCK };

	must(!lock_byte(file, F_SETLK, F_WRLCK, 0) && !lock_byte(again, F_SETLK, F_WRLCK, 1));
	must(!lock_byte(other, F_SETLK, F_WRLCK, 0) && !another_can_lock("a"));
	if (!fork()) {
		must(!fcntl(file, F_GETLK, &query) && query.l_pid == getppid() && query.l_len == 2);
		fails(lock_byte(file, F_OFD_SETLK, F_RDLCK, 0), EAGAIN);
		_exit(close(file));
	}
	await_child();
	must(!fcntl(file, F_GETLK, &query) && query.l_type == F_UNLCK);
	must(!close(open("a", O_PATH)) && !another_can_lock("a"));
	must(!close(open("a", O_RDONLY)) && another_can_lock("a") && !another_can_lock("b"));
	must(!close(dup(other)) && another_can_lock("b"));
}

static void *wait_for_byte_1(void *file)
{
	return (void *)(long)(lock_byte(*(int *)file, F_SETLKW, F_WRLCK, 1) ? errno : 0);
}

static void locks_wait_and_find_deadlocks(void)
{
	int file = file_with("a", ""), ready[2], status;
	pthread_t waiter;
	void *error;

	must(!pipe(ready) && !lock_byte(file, F_SETLK, F_WRLCK, 0));
	if (!fork()) {
		must(!lock_byte(file, F_SETLK, F_WRLCK, 1) && write(ready[1], "", 1) == 1);
		_exit(lock_byte(file, F_SETLKW, F_WRLCK, 0) ? errno : 0);
	}
	next(ready[0]);
	must(!pthread_create(&waiter, NULL, wait_for_byte_1, &file));
	must(!lock_byte(file, F_SETLK, F_WRLCK, 2) && !pthread_join(waiter, &error));
	must(!close(file) && wait(&status) > 0);
	/* Whichever came second is refused, and the other then has its lock. */
	must((long)error + WEXITSTATUS(status) == EDEADLK);
}

static void locks_end_with_a_killed_process(void)
{
	int file = file_with("a", ""), ready[2];
	pid_t child;

	must(!pipe(ready));
	if (!(child = fork())) {
		must(!lock_byte(file, F_SETLK, F_WRLCK, 0) && !syscall(SYS_flock, open("a", O_RDWR), LOCK_EX));
		file = open_fifo();
		must(write(ready[1], "", 1) == 1);
		next(file);
	}
	next(ready[0]);
	fails(syscall(SYS_flock, file, LOCK_EX | LOCK_NB), EAGAIN);
	signal_often();
	fails(lock_byte(file, F_SETLKW, F_WRLCK, 0), EINTR);
	must(!kill(child, SIGKILL) && TEMP_FAILURE_RETRY(wait(NULL)) == child);
	must(!lock_byte(file, F_SETLK, F_WRLCK, 0) && !syscall(SYS_flock, file, LOCK_EX | LOCK_NB));
}

static struct statfs odd_writes(void)
{
	struct statfs counts;

	must(!fstatfs(odd_disk, &counts));
	return counts;
}

/* The write takes longer than a killed thread waits for the other VM. */
static void a_lock_outlasts_a_killed_writer_s_write(void)
{
	struct statfs before = odd_writes();
	int file = file_with("a", "");
	pid_t child = fork();

	if (!child) {
		must(!lock_byte(file, F_SETLK, F_WRLCK, 0));
		_exit(write(openat(odd_disk, "slow", O_WRONLY), "7", 1));
	}
	while (odd_writes().f_files == before.f_files)
		usleep(10000);
	must(!kill(child, SIGKILL) && !lock_byte(file, F_SETLKW, F_WRLCK, 0));
	must(odd_writes().f_blocks == before.f_blocks + 1 && wait(NULL) == child);
}

static void a_slow_write_lands_once(void)
{
	struct statfs before = odd_writes();
	int file = openat(odd_disk, "slow", O_WRONLY);

	signal_often();
	must(write(file, "2", 1) == 1 && caught && odd_writes().f_blocks == before.f_blocks + 1);
}

static void close_gives_its_error(void)
{
	int file = openat(odd_disk, "full", O_WRONLY);

	fails(close(dup(file)), EDQUOT);
	fails(close(file), EDQUOT);
	fails(close(file), EBADF);
}

static void signals_fail_no_first_call(void)
{
	file_with("a", "x");
	for (int i = 0; i < 6; i++) {
		if (fork())
			continue;
		signal_often();
		while (caught < 5)
			must(!access("a", F_OK) && !close(open("a", O_RDONLY)));
		_exit(lock_byte(open("a", O_RDONLY), F_SETLK, F_RDLCK, 0));
	}
	for (int i = 0; i < 6; i++)
		await_child();
}

static void each_process_has_its_limit(void)
{
	int file = file_with("a", "");

	must(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 600, 600 }));
	while (open("a", O_RDONLY) >= 0)
		;
	fails(creat("b", 0600), EMFILE);
	fails(access("b", F_OK), ENOENT);
	if (!fork()) {
		closefrom(file);
		for (int i = file; i < 600; i++)
			must(open("a", O_RDONLY) == i);
		_exit(0);
	}
	await_child();
}

static void appends_are_whole(void)
{
	static char record[150001];
	int file = file_with("log", ""), count = 0;

	for (char letter = 'a'; letter < 'd'; letter++) {
		struct iovec halves[] = { { record, 70000 }, { record + 70000, sizeof(record) - 70000 } };

		if (fork())
			continue;
		file = open("log", O_WRONLY | O_APPEND);
		memset(record, letter, sizeof(record));
		for (int i = 0; i < 6; i++)
			must(write(file, record, sizeof(record)) == sizeof(record) &&
			     writev(file, halves, 2) == sizeof(record));
		_exit(0);
	}
	for (int i = 0; i < 3; i++)
		await_child();
	for (; read(file, record, sizeof(record)) == sizeof(record); count++)
		must(!memcmp(record, record + 1, sizeof(record) - 1));
	must(count == 36);
}

static void any_size_arrives_unchanged(void)
{
	static unsigned int sent[300000] __attribute__((aligned(PAGE)));
	static char back[sizeof(sent)] __attribute__((aligned(PAGE)));
	const long sizes[] = { 0, 1, 65535, 65536, 65537, 131072, sizeof(sent) };
	int file = file_with("a", ""), direct = open("a", O_RDWR | O_DIRECT);

	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		for (size_t word = 0; word < sizeof(sent) / sizeof(*sent); word++)
			sent[word] = word * 7 + i;
		must(pwrite(file, sent, sizes[i], 3) == sizes[i]);
		must(pread(file, back, sizeof(back), 3) == sizes[i] && !memcmp(sent, back, sizes[i]));
	}
	must(write(direct, sent + PAGE, PAGE) == PAGE && pread(direct, back, PAGE, 0) == PAGE);
	must(!memcmp(sent + PAGE, back, PAGE));
}

static void offsets_are_kept(void)
{
	int file = file_with("a", "........");
	struct iocb job = { .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = file,
			    .aio_buf = (long)"A", .aio_nbytes = 1, .aio_offset = 5 };
	aio_context_t queue = 0;
	struct io_event done;
	char text[16] = "";

	must(!syscall(SYS_io_setup, 1, &queue) && syscall(SYS_io_submit, queue, 1, &(void *){ &job }) == 1);
	must(syscall(SYS_io_getevents, queue, 1, 1, &done, NULL) == 1 && done.res == 1);
	must(pwritev(file, &(struct iovec){ "V", 1 }, 1, 2) == 1);
	must(pwritev2(file, &(struct iovec){ "P", 1 }, 1, -1, 0) == 1);
	must(pwritev2(file, &(struct iovec){ "E", 1 }, 1, 0, RWF_APPEND) == 1);
	must(preadv(file, &(struct iovec){ text, 15 }, 1, 0) == 9 && !strcmp(text, "P.V..A..E"));
	must(lseek(file, 0, SEEK_CUR) == 1);
	fails(pread(file, text, 1, -1), EINVAL);
}

static void a_bad_buffer_loses_nothing(void)
{
	char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int file = file_with("a", "abcdef"), fifo = open_fifo(), folder = open(".", O_RDONLY);
	char *bad = pages + PAGE;

	must(!mprotect(bad, PAGE, PROT_READ) && write(fifo, "xy", 2) == 2);
	fails(read(file, bad, 3), EFAULT);
	fails(readv(fifo, &(struct iovec){ bad, 1 }, 1), EFAULT);
	fails(read(fifo, bad, 1), EFAULT);
	fails(syscall(SYS_getdents64, folder, bad, PAGE), EFAULT);
	must(next(file) == 'a' && next(fifo) == 'x' && syscall(SYS_getdents64, folder, pages, PAGE) > 0);
	must(read(file, bad - 2, 4) == 2 && next(file) == 'd' && pread(file, bad, 1, 6) == 0);
	memset(pages, 'k', PAGE);
	must(read(file, pages, PAGE) == 2 && pages[2] == 'k' && !munmap(bad, PAGE));
	fails(write(fifo, bad - 1, 2), EFAULT);
	fails(write(file, bad, 1), EFAULT);
}

static void *leave_alone(void *unused)
{
	must(!unshare(CLONE_FS) && !chdir("inner"));
	return unused;
}

static void *leave_together(void *unused)
{
	must(!chdir("inner"));
	return unused;
}

static void the_working_folder_is_held(void)
{
	int top = open(".", O_PATH);
	char name[PATH_MAX];
	struct stat status;
	pthread_t thread;

	must(!mkdir("first", 0700) && !chdir("first") && !rename("../first", "../second"));
	must(!mkdirat(top, "first", 0700) && !mkdir("inner", 0700));
	must(!faccessat(top, "second/inner", F_OK, 0) && !strcmp(basename(getcwd(name, sizeof(name))), "second"));
	must(!pthread_create(&thread, NULL, leave_alone, NULL) && !pthread_join(thread, NULL));
	must(!access("inner", F_OK) && !access("/proc/self/cwd/inner", F_OK));
	must(!pthread_create(&thread, NULL, leave_together, NULL) && !pthread_join(thread, NULL));
	must(!rmdir("../inner") && !fstatat(AT_FDCWD, "", &status, AT_EMPTY_PATH) && !status.st_nlink);
	fails(syscall(SYS_getcwd, name, sizeof(name)), ENOENT);
}

static void the_folder_that_was_left_is_not_used(void)
{
	int top = open(".", O_PATH);

	must(!chdir("/bin") && !fchdir(top));
	fails(execl("./false", "false", NULL), ENOENT);
}

static void open_files_outlast_privileges(void)
{
	int file = file_with("a", "x");
	struct statx details;
	struct stat status;

	must(!setuid(1) && !fstatat(file, "", &status, AT_EMPTY_PATH) && status.st_size == 1);
	must(!statx(file, "", AT_EMPTY_PATH, STATX_SIZE, &details) && next(file) == 'x');
	must(!ftruncate(file, 0) && !lock_byte(file, F_SETLK, F_WRLCK, 0));
	must(fchmod(file, 0777) && fchownat(file, "", 1, 1, AT_EMPTY_PATH));
}

static void links_in_proc_lead_to_the_file(void)
{
	int file = file_with("a", "x"), unnamed = open(".", O_TMPFILE | O_RDWR, 0600);
	char link[64], name[PATH_MAX] = "";
	struct stat status;

	must(!lchmod("a", 0604) && !stat("a", &status) && (status.st_mode & 0777) == 0604);
	sprintf(link, "/dev/fd/%d", file);
	must(readlink(link, name, sizeof(name)) > 0 && !strcmp(basename(name), "a"));
	must(!unlink("a") && next(open(link, O_RDONLY)) == 'x');
	sprintf(link, "/proc/self/fd/%d", unnamed);
	must(write(unnamed, "y", 1) == 1 && !linkat(AT_FDCWD, link, AT_FDCWD, "b", AT_SYMLINK_FOLLOW));
	sprintf(link, "/proc/self/fd/%d/b", open(".", O_PATH));
	must(next(open(link, O_RDONLY)) == 'y');
}

static void a_write_raises_its_signal(void)
{
	int both = open_fifo(), writer = open("fifo", O_WRONLY), file = file_with("a", "");

	catch(SIGPIPE);
	catch(SIGXFSZ);
	must(!close(both));
	fails(write(writer, "x", 1), EPIPE);
	must(caught == 1 && !setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 2, RLIM_INFINITY }));
	must(write(file, "abc", 3) == 2 && caught == 1);
	fails(write(file, "c", 1), EFBIG);
	fails(ftruncate(file, 3), EFBIG);
	must(caught == 3 && !setrlimit(RLIMIT_FSIZE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY }));
	must(write(file, "c", 1) == 1);
}

static void modes_reach_the_file(void)
{
	int fifo = open_fifo(), on = 1, waiting;
	struct epoll_event event = { .events = EPOLLIN };
	struct stat status;

	must(!ioctl(fifo, FIONBIO, &on) && fcntl(fifo, F_GETFL) & O_NONBLOCK);
	fails(read(fifo, &waiting, 1), EAGAIN);
	must(write(fifo, "abc", 3) == 3 && !ioctl(fifo, FIONREAD, &waiting) && waiting == 3);
	must(!ioctl(fifo, FIOCLEX) && fcntl(fifo, F_GETFD) == FD_CLOEXEC);
	umask(027);
	must(!fstat(file_with("a", ""), &status) && (status.st_mode & 0777) == 0640);
	fails(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, open("a", O_RDONLY), &event), EPERM);
}

#define CASE(name) { #name, name }

static const struct {
	const char *name;
	void (*check)(void);
} cases[] = {
	CASE(locks_belong_to_a_process),
	CASE(locks_wait_and_find_deadlocks),
	CASE(locks_end_with_a_killed_process),
	CASE(a_lock_outlasts_a_killed_writer_s_write),
	CASE(a_slow_write_lands_once),
	CASE(close_gives_its_error),
	CASE(signals_fail_no_first_call),
	CASE(each_process_has_its_limit),
	CASE(appends_are_whole),
	CASE(any_size_arrives_unchanged),
	CASE(offsets_are_kept),
	CASE(a_bad_buffer_loses_nothing),
	CASE(the_working_folder_is_held),
	CASE(the_folder_that_was_left_is_not_used),
	CASE(open_files_outlast_privileges),
	CASE(links_in_proc_lead_to_the_file),
	CASE(a_write_raises_its_signal),
	CASE(modes_reach_the_file),
};

int main(int count, char **words)
{
	must(count >= 3 && (odd_disk = open(words[2], O_PATH)) >= 0 && !chdir(words[1]));
	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		bool is_wanted = count == 3;

		for (int word = 3; word < count; word++)
			is_wanted |= !strcmp(words[word], cases[i].name);
		if (is_wanted && !fork()) {
			must(!chdir(mkdtemp((char[]){ "XXXXXX" })));
			cases[i].check();
			return puts(cases[i].name) < 0;
		}
		wait(NULL);
	}
}
