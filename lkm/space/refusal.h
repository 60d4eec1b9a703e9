/* SPDX-License-Identifier: GPL-2.0 */
/* Why an address has no translation. */
#ifndef UB_REFUSAL_H
#define UB_REFUSAL_H

#include <linux/errno.h>
#include <linux/list.h>

struct seq_file;
struct ub_account;

/* Constant, name in reports, an upload's error and its text. Those up to CHANGED soon pass. */
#define UB_REFUSALS(X) \
	X(DAEMON_FAILED, daemon_failed, EINTR, "the upload was interrupted") \
	X(NO_MEMORY, no_memory, ENOMEM, "no memory for the image") \
	X(ARENA_FULL, arena_full, ENOSPC, "no room for the image: the arena is full") \
	X(CHANGED, changed, ESTALE, "the source differs from the process's code") \
	X(GONE, gone, ESRCH, "no such address space") \
	X(UNMAPPED, unmapped, ESTALE, "the source is not executable memory") \
	X(WRITABLE, writable, ESTALE, "the source is writable") \
	X(SHARED, shared, ESTALE, "the source is in a shared mapping") \
	X(ANONYMOUS, anonymous, ESTALE, "the source is in anonymous memory") \
	X(SPECIAL_FILE, special_file, ESTALE, "the source is in a device or an unsealed memfd") \
	X(OPEN_FOR_WRITING, open_for_writing, ESTALE, "the source's file is open for writing") \
	X(MODIFIED, modified, ESTALE, "the source is in a page that has been written to") \
	X(DEVICE_MEMORY, device_memory, ESTALE, "the process maps device memory") \
	X(MANY_MAPPINGS, many_mappings, ESTALE, "the source is in too many mappings") \
	X(MANY_IMAGES, many_images, ENOSPC, "no room for the image: the process is at its limit") \
	X(MANY_REFUSALS, many_refusals, ESRCH, "the process has too much untranslatable code") \
	X(UNVERIFIED, unverified, EINVAL, "the verifier refused the image") \
	X(UNTRANSLATED, untranslated, EINVAL, "the daemon sent no image")

#define UB_REFUSAL_ENUM(constant, name, error, text) UB_REFUSAL_##constant,
enum ub_refusal {
	UB_REFUSAL_NONE,
	UB_REFUSALS(UB_REFUSAL_ENUM)
};

static inline bool ub_refusal_soon_passes(enum ub_refusal reason)
{
	return reason && reason <= UB_REFUSAL_CHANGED;
}

int ub_refusal_error(enum ub_refusal reason);
const char *ub_refusal_text(enum ub_refusal reason);
const char *ub_refusal_name(enum ub_refusal reason);

/* One writer at a time. */
struct ub_refusals {
	struct ub_account *account;
	struct list_head addresses;
	unsigned int count;
};

void ub_refusals_init(struct ub_refusals *refusals, struct ub_account *account);
bool ub_refusals_add(struct ub_refusals *refusals, unsigned long ip, enum ub_refusal reason);
void ub_refusals_clear(struct ub_refusals *refusals);
void ub_refusals_show(struct ub_refusals *refusals, pid_t pid, struct seq_file *file);

#endif /* UB_REFUSAL_H */
