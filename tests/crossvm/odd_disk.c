/*
 * odd_disk FOLDER: mounts a FUSE file system in which every name is a file. A write takes as many
 * seconds as its first byte says, whatever signals come. Closing "full" fails with EDQUOT. statfs
 * gives the writes that have begun as f_files, and those that have landed as f_blocks.
 */
#include "cases.h"

#include <linux/fuse.h>
#include <sys/mount.h>

#define FULL	2
#define OTHER	3

static int device;
static struct fuse_statfs_out counts;

static void reply(uint64_t unique, int error, void *body, size_t size)
{
	struct fuse_out_header head = { sizeof(head) + size, -error, unique };

	must(writev(device, (struct iovec[]){ { &head, sizeof(head) }, { body, size } }, 2) > 0);
}

#define REPLY(type, ...) reply(asked->unique, 0, &(struct type){ __VA_ARGS__ }, sizeof(struct type))

static struct fuse_attr attributes(uint64_t node)
{
	return (struct fuse_attr){ .ino = node, .mode = (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG) | 0777, .nlink = 1 };
}

static void write_slowly(const struct fuse_in_header *asked)
{
	const struct fuse_write_in *writing = (void *)(asked + 1);

	if (fork())
		return;
	sleep(*(char *)(writing + 1) - '0');
	must(write(STDOUT_FILENO, "", 1) == 1);
	REPLY(fuse_write_out, .size = writing->size);
	_exit(0);
}

static void answer(const struct fuse_in_header *asked)
{
	uint64_t node;

	switch (asked->opcode) {
	case FUSE_INIT:
		return REPLY(fuse_init_out, .major = 7, .minor = 31, .max_write = 4096);
	case FUSE_LOOKUP:
		node = strcmp((char *)(asked + 1), "full") ? OTHER : FULL;
		return REPLY(fuse_entry_out, .nodeid = node, .attr = attributes(node));
	case FUSE_GETATTR:
		return REPLY(fuse_attr_out, .attr = attributes(asked->nodeid));
	case FUSE_OPEN:
		return REPLY(fuse_open_out, .open_flags = FOPEN_DIRECT_IO);
	case FUSE_WRITE:
		counts.st.files++;
		return write_slowly(asked);
	case FUSE_STATFS:
		counts.st.blocks = lseek(STDOUT_FILENO, 0, SEEK_END);
		return reply(asked->unique, 0, &counts, sizeof(counts));
	case FUSE_FLUSH:
		return reply(asked->unique, asked->nodeid == FULL ? EDQUOT : 0, NULL, 0);
	case FUSE_FORGET: case FUSE_BATCH_FORGET: case FUSE_INTERRUPT:
		return;
	}
	reply(asked->unique, ENOSYS, NULL, 0);
}

int main(int count, char **words)
{
	static uint64_t request[2 * FUSE_MIN_READ_BUFFER / sizeof(uint64_t)];
	char *options;

	must(count == 2 && (device = open("/dev/fuse", O_RDWR)) >= 0);
	must(asprintf(&options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device) > 0);
	must(!mount("odd", words[1], "fuse", 0, options) && !daemon(0, 0));
	/* It gains a byte for each write that lands. */
	must(dup2(memfd_create("landed", 0), STDOUT_FILENO) > 0);
	signal(SIGCHLD, SIG_IGN);
	while (read(device, request, sizeof(request)) > 0)
		answer((void *)request);
}
