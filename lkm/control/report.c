// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string_helpers.h>

#include "../base/stats.h"
#include "../chain/syscalls.h"
#include "../thread/lease.h"
#include "../thread/profiler.h"
#include "../thread/record.h"
#include "report.h"

#define MAX_ROWS 48

/* Whole lines only: one that does not fit is left out. */
struct text {
	char *bytes;
	size_t size, used, complete;
};

static const char *const state_names[] = { "cold", "hot", "active", "demoted", "exited" };

static __printf(2, 3) void add(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	text->used += vscnprintf(text->bytes + text->used, text->size - text->used, format, arguments);
	va_end(arguments);
	if (text->used && text->bytes[text->used - 1] == '\n')
		text->complete = text->used;
}

static bool is_cut(const struct text *text)
{
	return text->used + 1 >= text->size;
}

/* The formats of the files in sysfs have no place to say this. */
#define note_cut(file, whole) do {							\
	ub_stat_add(REPORTS_CUT, 1);							\
	pr_notice_once(file " is cut short at one page; /proc/ubypass/" whole " has it all\n"); \
} while (0)

/* Names are chosen by any user, and must not forge a line or steer a terminal. */
static void add_name(struct text *text, const char *name)
{
	for (; *name; name++)
		if (*name >= ' ' && *name <= '~' && *name != '\\')
			add(text, "%c", *name);
		else
			add(text, "\\x%02x", (u8)*name);
}

/* Adds to the row for the same site, or takes the place of the quietest. False if one is lost. */
static bool merge_row(struct ub_site_record *rows, const struct ub_site_record *new)
{
	struct ub_site_record *row, *quietest = rows;
	bool lossless;

	for (row = rows; row < rows + MAX_ROWS; row++) {
		if (row->count && row->pid == new->pid && row->ip == new->ip && row->nr == new->nr) {
			row->count += new->count;
			row->bypassed += new->bypassed;
			if (new->state == UB_SITE_ACTIVE)
				row->state = new->state;
			return true;
		}
		if (row->count < quietest->count)
			quietest = row;
	}
	lossless = !quietest->count || !new->count;
	if (new->count > quietest->count)
		*quietest = *new;
	return lossless;
}

/* Busy sites of live threads lead, so that no program that has ended hides one that runs. */
static bool leads(const struct ub_site_record *row)
{
	return row->state != UB_SITE_EXITED && row->count >= UB_BUSY_SITE_COUNT;
}

static int busiest_first(const void *left, const void *right)
{
	const struct ub_site_record *a = left, *b = right;

	return leads(b) - leads(a) ?: (a->count < b->count) - (a->count > b->count);
}

static void add_row(struct text *text, const struct ub_site_record *row)
{
	add(text, "%d\t", row->pid);
	add_name(text, row->name);
	add(text, "\t%s\t", ub_syscall_name(row->nr));
	add_name(text, row->file[0] ? row->file : "[anonymous]");
	add(text, "\t0x%lx\t%llu\t%llu\t%s\n", row->offset, row->count, row->bypassed,
	    state_names[row->state]);
}

static struct ub_census census_of(const struct ub_thread *thread)
{
	return ub_census_take(thread->task, READ_ONCE(thread->sites), READ_ONCE(thread->unnoted));
}

/* The sites of each process, summed over its threads. */
struct busiest {
	struct ub_site_record rows[MAX_ROWS];
	bool cut;
};

static void merge_sites(struct ub_thread *thread, void *data)
{
	struct ub_census census = census_of(thread);
	struct busiest *busiest = data;
	struct ub_site_record row;
	struct ub_site *site;

	for_each_site(site, census.sites) {
		ub_record_site(&row, &census, site);
		busiest->cut |= !merge_row(busiest->rows, &row);
	}
}

ssize_t ub_report_hot_syscalls(char *page)
{
	struct busiest *busiest = kvzalloc(sizeof(*busiest), GFP_KERNEL);
	struct text text = { page, PAGE_SIZE };
	struct ub_site_record retired;
	unsigned int i;

	if (!busiest)
		return -ENOMEM;
	ub_threads_visit(merge_sites, busiest);
	for (i = 0; ub_records_get_retired(i, &retired); i++)
		busiest->cut |= !merge_row(busiest->rows, &retired);
	sort(busiest->rows, MAX_ROWS, sizeof(retired), busiest_first, NULL);

	add(&text, "pid\tprocess\tsyscall\tfile\toffset\tcount\tbypassed\tstate\n");
	for (i = 0; i < MAX_ROWS && busiest->rows[i].count; i++)
		add_row(&text, &busiest->rows[i]);
	if (busiest->cut || is_cut(&text))
		note_cut("hot_syscalls", "sites");
	kvfree(busiest);
	return text.complete;
}

static void add_space(struct text *text, const struct ub_space *space)
{
	const struct ub_request *request = &space->request;

	add(text, "space\t%llu\t%u\t%u\t%d\t%d\t%d\n", space->id, READ_ONCE(space->bindings.image_count),
	    READ_ONCE(space->bindings.granules) * UB_GRANULE_SIZE, ub_space_is_optimised(space),
	    READ_ONCE(space->denied), ub_request_is_open(&space->request));
	add(text, "warm-up\t%u\t%s\t%u\t%u\t%lld\t%d\n", READ_ONCE(request->count),
	    ub_request_is_open(request) ? ub_request_kind_name(READ_ONCE(request->kind)) : "-",
	    ub_wanted_count(&space->wanted), ub_trace_percent(&space->trace),
	    atomic64_read(&space->daemon_ns), ub_space_is_paused(space));
}

static void add_thread(struct text *text, const struct ub_thread *thread)
{
	enum ub_exit bar = READ_ONCE(thread->profile.bar);
	const struct ub_gain *gain = &thread->totals.gain;
	struct ub_census census = census_of(thread);
	const struct ub_exit_place *place;
	struct ub_site *site;

	add(text, "thread\t%d\t%s\t%llu\t%llu\n", task_pid_nr(thread->task),
	    ub_profiler_mode_name(thread), thread->totals.syscalls, thread->totals.bypassed);
	add(text, "slices\t%llu\n", thread->totals.slices + thread->totals.fast_slices);
	if (READ_ONCE(thread->group))
		add(text, "watched\n");
	if (bar != UB_NO_BAR)
		add(text, "barred\t%s\n", ub_exit_names[bar]);
	if (gain->cpu_ns)
		add(text, "gain\t%llu\t%lld\t%llu\t%llu\n", gain->cpu_ns, gain->saved_ns,
		    gain->margin_ns, gain->comparisons);
	for (place = thread->exit_places; place < thread->exit_places + UB_EXIT_PLACES; place++)
		if (place->count)
			add(text, "exit\t%lx\t%s\t%u\n", place->ip,
			    ub_exit_names[READ_ONCE(place->reason)], place->count);
	for_each_site(site, census.sites)
		add(text, "site\t%lx\t%s\t%llu\t%llu\t%s\t%u\t%u\n", site->ip - UB_SYSCALL_SIZE,
		    ub_syscall_name(site->nr), ub_census_calls(&census, site), ub_site_bypassed(site),
		    state_names[READ_ONCE(site->state)], ub_path_times_mean(&site->native),
		    ub_path_times_mean(&site->translated));
}

struct process_text {
	pid_t pid;
	struct text text;
};

static void add_first_space(struct ub_thread *thread, void *data)
{
	struct process_text *process = data;

	if (task_tgid_nr(thread->task) == process->pid && thread->space && !process->text.used)
		add_space(&process->text, thread->space);
}

static void add_if_member(struct ub_thread *thread, void *data)
{
	struct process_text *process = data;

	if (task_tgid_nr(thread->task) == process->pid && !is_cut(&process->text))
		add_thread(&process->text, thread);
}

ssize_t ub_report_process(pid_t pid, char *page, size_t size)
{
	struct process_text process = { pid, { page, size } };

	ub_threads_visit(add_first_space, &process);
	ub_threads_visit(add_if_member, &process);
	if (is_cut(&process.text))
		note_cut("process", "threads");
	return process.text.complete;
}

static void add_if_chained(struct ub_thread *thread, void *text)
{
	struct task_struct *task = thread->task;
	char name[TASK_COMM_LEN];

	if (!ub_thread_is_in_chain(thread) || task == current)
		return;
	strscpy(name, task->comm, sizeof(name));
	add(text, "%d\t%d\t", task_tgid_nr(task), task_pid_nr(task));
	add_name(text, name);
	add(text, "\n");
}

ssize_t ub_report_chained_threads(char *page)
{
	struct text text = { page, PAGE_SIZE };

	ub_threads_visit(add_if_chained, &text);
	if (is_cut(&text))
		note_cut("chained_threads", "chained_threads");
	return text.complete;
}

static void add_with_process(struct ub_thread *thread, void *text)
{
	add(text, "process\t%d\n", task_tgid_nr(thread->task));
	if (thread->space)
		add_space(text, thread->space);
	add_thread(text, thread);
}

static void add_sites(struct ub_thread *thread, void *text)
{
	struct ub_census census = census_of(thread);
	struct ub_site_record row;
	struct ub_site *site;

	for_each_site(site, census.sites) {
		ub_record_site(&row, &census, site);
		add_row(text, &row);
	}
}

/* Returns -ENOSPC unless all of it fits. */
int ub_report_part(enum ub_report report, unsigned int part, char *bytes, size_t size)
{
	static void (*const adders[])(struct ub_thread *, void *) = {
		[UB_REPORT_THREADS] = add_with_process,
		[UB_REPORT_SITES] = add_sites,
		[UB_REPORT_CHAINED_THREADS] = add_if_chained,
	};
	struct text text = { bytes, size };
	struct ub_site_record retired;
	unsigned int i;

	if (part < UB_THREAD_BUCKETS)
		ub_threads_visit_bucket(part, adders[report], &text);
	else if (report == UB_REPORT_SITES)
		for (i = 0; ub_records_get_retired(i, &retired); i++)
			add_row(&text, &retired);
	return is_cut(&text) ? -ENOSPC : text.used;
}
