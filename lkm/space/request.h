/* SPDX-License-Identifier: GPL-2.0 */
/* What threads ask of the daemon. An address space has one request open at most. */
#ifndef UB_REQUEST_H
#define UB_REQUEST_H

#include <linux/jiffies.h>
#include <linux/list.h>
#include <linux/uidgid.h>

#include "admission.h"
#include "refusal.h"

struct kernfs_node;
struct mm_struct;

enum ub_request_kind {
	UB_REQUEST_TRANSLATE,
	UB_REQUEST_OPTIMISE,
	UB_REQUEST_RETRACE,
	UB_REQUEST_EXTEND,
	UB_REQUEST_JUDGE,
};

struct ub_request {
	struct list_head node;
	u64 space_id, serial;
	enum ub_request_kind kind;
	unsigned long ip;
	pid_t tid, pid;
	kuid_t uid;
	const struct ub_account *account;
	struct pid *asker;		/* unlike @tid, never another thread */
	struct ub_identity identity;	/* the asker's, when it asked */
	u32 count;			/* of all that the space has made */
	bool overdue;	/* no thread waits for it any longer */
	bool deferred;	/* the daemon's answer was to go on without, this time */
	enum ub_refusal outcome;	/* why the address may be missing although an image came */
	/* After a setback no request is made until @resume, which doubles with each in a row. */
	enum ub_refusal setback;
	unsigned int setbacks;
	unsigned long resume;
};

static inline bool ub_request_is_open(const struct ub_request *request)
{
	return !list_empty(&request->node);
}

static inline bool ub_request_is_backing_off(const struct ub_request *request)
{
	return READ_ONCE(request->setback) && time_is_after_jiffies(READ_ONCE(request->resume));
}

void ub_request_set_file(struct kernfs_node *file);
void ub_request_serve(void);
bool ub_request_has_daemon(void);
bool ub_request_from_daemon(void);
void ub_request_on_exit(void);

void ub_request_init(struct ub_request *request, u64 space_id);
void ub_request_destroy(struct ub_request *request);
struct ub_identity ub_request_identity(struct ub_request *request, const struct mm_struct *mm);
const char *ub_request_kind_name(enum ub_request_kind kind);
bool ub_request_make(struct ub_request *request, enum ub_request_kind kind, unsigned long ip);
bool ub_request_wait(struct ub_request *request);
void ub_request_close(struct ub_request *request);
void ub_request_defer(struct ub_request *request);
void ub_request_back_off(struct ub_request *request, enum ub_refusal reason);
void ub_request_forgive(struct ub_request *request);
void ub_request_note_outcome(struct ub_request *request, enum ub_refusal outcome);
void ub_request_show_setback(const struct ub_request *request, struct seq_file *file);
void ub_request_wake_all(void);
ssize_t ub_request_list(char *page);

#endif /* UB_REQUEST_H */
