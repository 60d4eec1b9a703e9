/*
 * probe FOLDER: for each line "NUMBER ARGUMENT...", makes that syscall and prints what became of it.
 * An argument is a number, or one of these. FOLDER is in the other VM, and holds "file".
 *
 *   file, folder  a descriptor there     here  one in this VM
 *   path          a missing name there   name  a relative one
 */
#include "cases.h"

#include <sched.h>

static char *folder;

static long counter(const char *name)
{
	char text[64];
	int file;

	snprintf(text, sizeof(text), "/sys/kernel/ubypass/stats/crossvm_%s", name);
	file = open(text, O_RDONLY);
	must(read(file, memset(text, 0, sizeof(text)), sizeof(text) - 1) > 0 && !close(file));
	return atol(text);
}

static char *within(const char *name)
{
	char *path;

	must(asprintf(&path, "%s/%s", folder, name) > 0);
	return path;
}

static long argument(const char *word)
{
	if (!strcmp(word, "file"))
		return open(within("file"), O_RDWR);
	if (!strcmp(word, "folder"))
		return open(folder, O_RDONLY);
	if (!strcmp(word, "here"))
		return open("/dev/null", O_RDWR);
	if (!strcmp(word, "path"))
		return (long)within("missing/name");
	if (!strcmp(word, "name"))
		return (long)"missing/name";
	return atol(word);
}

static const char *outcome_of(char *line)
{
	long a[7] = { 0 }, sent, refused;

	for (int i = 0; i < 7 && line; i++)
		a[i] = argument(strsep(&line, " "));
	sent = counter("calls");
	refused = counter("refused");
	syscall(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
	if (counter("refused") > refused)
		return "refused";
	return counter("calls") > sent ? "sent" : "local";
}

int main(int count, char **words)
{
	char line[256];

	/* Among the calls is sethostname(). */
	must(count == 2 && !unshare(CLONE_NEWUTS) && !chdir("/"));
	folder = words[1];
	while (fgets(line, sizeof(line), stdin)) {
		line[strcspn(line, "\n")] = '\0';
		if (!fork())
			_exit(dprintf(STDOUT_FILENO, "%s\n", outcome_of(line)) < 0);
		await_child();
	}
}
