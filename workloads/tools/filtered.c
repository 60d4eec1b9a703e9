/*
 * filtered allow|deny CALL,CALL... COMMAND...
 *
 * Runs COMMAND under a seccomp filter, built by libseccomp as systemd builds a unit's. A call that
 * the filter refuses ends the process. Names that this libseccomp does not know are passed over.
 */
#include "../common.h"

#include <seccomp.h>

int main(int argc, char **argv)
{
	bool allows = argc > 1 && !strcmp(argv[1], "allow");
	scmp_filter_ctx filter;

	if (argc < 4 || (!allows && strcmp(argv[1], "deny")))
		errx(2, "usage: allow|deny CALL,CALL... COMMAND...");
	filter = seccomp_init(allows ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ALLOW);
	for (char *name = strtok(argv[2], ","); name; name = strtok(NULL, ",")) {
		int number = seccomp_syscall_resolve_name(name);

		if (number >= 0 &&
		    seccomp_rule_add(filter, allows ? SCMP_ACT_ALLOW : SCMP_ACT_KILL_PROCESS, number, 0))
			errx(1, "cannot add a rule for %s", name);
	}
	if (seccomp_load(filter))
		errx(1, "cannot install the filter");
	execvp(argv[3], argv + 3);
	err(127, "%s", argv[3]);
}
