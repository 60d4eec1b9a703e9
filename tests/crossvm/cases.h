/* What the programs that check promises share. */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define must(condition)		((condition) ? (void)0 : err(1, "line %d: %s", __LINE__, #condition))
#define fails(call, error)	must((long)(call) == -1 && errno == (error))

static inline int file_with(const char *name, const char *text)
{
	int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0666);

	must(write(file, text, strlen(text)) == (long)strlen(text) && !lseek(file, 0, SEEK_SET));
	return file;
}

static inline char next(int file)
{
	char byte;

	must(read(file, &byte, 1) == 1);
	return byte;
}

static inline void await_child(void)
{
	int status;

	must(TEMP_FAILURE_RETRY(wait(&status)) > 0 && !status);
}

static inline int open_fifo(void)
{
	unlink("fifo");
	must(!mkfifo("fifo", 0600));
	return open("fifo", O_RDWR);
}

static volatile sig_atomic_t caught;

static inline void count_signal(int number)
{
	(void)number;
	caught++;
}

/* A call that it interrupts is not restarted. */
static inline void catch(int number)
{
	must(!sigaction(number, &(struct sigaction){ .sa_handler = count_signal }, NULL));
}
