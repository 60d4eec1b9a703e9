// SPDX-License-Identifier: GPL-2.0
#include <linux/fcntl.h>

#include "paths.h"

#define MOST_DIGITS 9

/* Removes ".", ".." and spare slashes from an absolute path. The root becomes empty. */
void ub_path_normalise(char *path)
{
	const char *next = path;
	char *end = path;

	while (*next) {
		size_t length = 0;

		/* The kernel's strcspn() makes a call for each byte. */
		for (next++; next[length] && next[length] != '/'; )
			length++;
		if (length == 2 && !strncmp(next, "..", 2)) {
			while (end > path && *--end != '/')
				;
		} else if (length > 1 || (length && *next != '.')) {
			*end++ = '/';
			memmove(end, next, length);
			end += length;
		}
		next += length;
	}
	*end = '\0';
}

/* All must be normalised. The prefixes follow each other, each with its NUL. */
bool ub_path_matches(const char *path, const char *prefixes, unsigned int count)
{
	while (count--) {
		size_t length = strlen(prefixes);

		if (!strncmp(path, prefixes, length) && (path[length] == '/' || !path[length]))
			return true;
		prefixes += length + 1;
	}
	return false;
}

/* If @name is the next component of @path, moves past it and the slashes after it. */
static bool passes(const char **path, const char *name)
{
	const char *next = *path;

	for (; *name; name++, next++)
		if (*next != *name)
			return false;
	if (*next && *next != '/')
		return false;
	while (*next == '/')
		next++;
	*path = next;
	return true;
}

static int pass_number(const char **path)
{
	const char *start = *path;
	int number = 0;

	while (**path >= '0' && **path <= '9' && *path < start + MOST_DIGITS)
		number = 10 * number + *(*path)++ - '0';
	if (*path == start || (*start == '0' && *path > start + 1) || !passes(path, ""))
		return -1;
	return number;
}

static int pass_own_link(const char **path)
{
	if (passes(path, "dev")) {
		if (passes(path, "fd"))
			return pass_number(path);
		if (passes(path, "stdin"))
			return 0;
		if (passes(path, "stdout"))
			return 1;
		return passes(path, "stderr") ? 2 : -1;
	}
	if (!passes(path, "proc") || !(passes(path, "self") || passes(path, "thread-self")))
		return -1;
	if (passes(path, "cwd"))
		return AT_FDCWD;
	return passes(path, "fd") ? pass_number(path) : -1;
}

/*
 * For a path through /proc/self/fd/N or one of its other names, returns N; AT_FDCWD for one through
 * /proc/self/cwd; and otherwise -1. @rest is what follows, or NULL if the path ends at the link.
 */
int ub_path_own_link(const char *path, const char **rest)
{
	int descriptor = *path == '/' && passes(&path, "") ? pass_own_link(&path) : -1;

	*rest = descriptor != -1 && path[-1] == '/' ? path : NULL;
	return descriptor;
}
