// SPDX-License-Identifier: GPL-2.0
/* The reports that have no bound. A file in sysfs holds one page. */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "../space/space.h"
#include "procfs.h"
#include "report.h"

static struct proc_dir_entry *folder;

static void *first_part(struct seq_file *file, loff_t *part)
{
	return *part < UB_REPORT_PARTS ? part : NULL;
}

static void *next_part(struct seq_file *file, void *unused, loff_t *part)
{
	++*part;
	return first_part(file, part);
}

static void end_parts(struct seq_file *file, void *unused)
{
}

static int show_part(struct seq_file *file, void *part)
{
	enum ub_report report = (unsigned long)pde_data(file_inode(file->file));
	char *bytes;
	size_t size = seq_get_buf(file, &bytes);

	/* A part that does not fit is asked for again, with more room. */
	seq_commit(file, size ? ub_report_part(report, *(loff_t *)part, bytes, size) : -1);
	cond_resched();
	return 0;
}

static const struct seq_operations by_part = {
	.start = first_part, .next = next_part, .stop = end_parts, .show = show_part,
};

static void *first_space(struct seq_file *file, loff_t *id)
{
	struct ub_space *space = ub_space_find_from(*id);

	if (space)
		*id = space->id;
	return space;
}

static void *next_space(struct seq_file *file, void *space, loff_t *id)
{
	struct ub_space *next = ub_space_next(space);

	*id = next ? next->id : *id + 1;
	return next;
}

static void end_spaces(struct seq_file *file, void *space)
{
	ub_space_put(space);
}

static int show_refusals(struct seq_file *file, void *item)
{
	struct ub_space *space = item;

	ub_request_show_setback(&space->request, file);
	ub_refusals_show(&space->bindings.refusals, space->request.pid, file);
	return 0;
}

static const struct seq_operations refusals = {
	.start = first_space, .next = next_space, .stop = end_spaces, .show = show_refusals,
};

static bool add_report(const char *name, enum ub_report report)
{
	return proc_create_seq_data(name, 0400, folder, &by_part, (void *)(unsigned long)report);
}

int ub_procfs_init(void)
{
	folder = proc_mkdir("ubypass", NULL);
	if (folder && add_report("threads", UB_REPORT_THREADS) &&
	    add_report("sites", UB_REPORT_SITES) &&
	    add_report("chained_threads", UB_REPORT_CHAINED_THREADS) &&
	    proc_create_seq("refusals", 0400, folder, &refusals))
		return 0;
	proc_remove(folder);
	return -ENOMEM;
}

/* Waits for every reader. */
void ub_procfs_exit(void)
{
	proc_remove(folder);
}
