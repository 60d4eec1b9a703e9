// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "../../kernel-hooks/hooks.h"
#include "../base/footprint.h"
#include "../base/stats.h"
#include "../space/check.h"
#include "upload.h"

#define MAX_UPLOADS	32
#define TIMEOUT		(10 * HZ)

/* sysfs keeps no state for an open file, so an upload belongs to the thread that writes it. */
struct upload {
	struct list_head node;
	const struct task_struct *writer;	/* only compared; NULL once it has exited */
	unsigned long deadline;
	size_t size, received;
	char *bytes;
};

static void discard_abandoned(struct work_struct *work);

static DEFINE_SPINLOCK(uploads_lock);
static LIST_HEAD(uploads);
static atomic_t upload_count;
static DECLARE_DELAYED_WORK(sweeper, discard_abandoned);
static char last_refusal[160];

static void discard(struct upload *upload)
{
	if (!upload)
		return;
	kvfree(upload->bytes);
	kfree(upload);
	atomic_dec(&upload_count);
	ub_stat_add(UPLOADS, -1);
}

/* Takes an upload off the list: the current thread's, or else one that no one will finish. */
static struct upload *take(bool own)
{
	struct upload *upload, *found = NULL;

	spin_lock(&uploads_lock);
	list_for_each_entry(upload, &uploads, node)
		if (own ? upload->writer == current :
			  !upload->writer || time_after_eq(jiffies, upload->deadline)) {
			list_del(&upload->node);
			found = upload;
			break;
		}
	spin_unlock(&uploads_lock);
	return found;
}

static void discard_abandoned(struct work_struct *work)
{
	struct upload *upload;

	while ((upload = take(false)))
		discard(upload);
	if (!list_empty(&uploads))
		schedule_delayed_work(&sweeper, HZ);
}

/* @exiting is NULL for every writer. */
static bool abandon(const struct task_struct *exiting)
{
	struct upload *upload;
	bool any = false;

	spin_lock(&uploads_lock);
	list_for_each_entry(upload, &uploads, node)
		if (!exiting || upload->writer == exiting) {
			upload->writer = NULL;
			any = true;
		}
	spin_unlock(&uploads_lock);
	return any;
}

void ub_upload_on_exit(void)
{
	if (!list_empty(&uploads) && abandon(current))
		mod_delayed_work(system_wq, &sweeper, 0);
}

void ub_uploads_exit(void)
{
	cancel_delayed_work_sync(&sweeper);
	abandon(NULL);
	discard_abandoned(NULL);
}

static __printf(2, 3) int refuse(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	spin_lock(&uploads_lock);
	vsnprintf(last_refusal, sizeof(last_refusal), format, arguments);
	spin_unlock(&uploads_lock);
	va_end(arguments);
	/* Anything else says nothing of the image, as when its process has ended. */
	if (error == -EINVAL)
		ub_stat_add(IMAGES_REFUSED, 1);
	else
		ub_stat_add(IMAGES_UNUSED, 1);
	return error;
}

ssize_t ub_upload_last_refusal(char *page)
{
	ssize_t size;

	spin_lock(&uploads_lock);
	size = last_refusal[0] ? sysfs_emit(page, "%s\n", last_refusal) : 0;
	spin_unlock(&uploads_lock);
	return size;
}

static int refuse_for(enum ub_refusal reason)
{
	return refuse(ub_refusal_error(reason), "%s", ub_refusal_text(reason));
}

/* The daemon also sends images that no one has asked for yet. */
static bool answers(const struct ub_image_view *view, const struct ub_request *request)
{
	u32 i;

	if (request->kind == UB_REQUEST_OPTIMISE)
		return true;
	for (i = 0; i < view->header->entry_count; i++)
		if (view->entries[i].ip == request->ip)
			return true;
	return false;
}

static int install(struct upload *upload)
{
	struct ub_verdict verdict = {};
	struct ub_image_view view;
	enum ub_refusal refusal;
	struct ub_space *space;
	struct ub_image *image;
	const char *flaw;
	bool wanted;

	if (ub_platform_check_lockdown())
		return refuse(-EPERM, "the kernel is locked down");
	flaw = ub_image_parse(upload->bytes, upload->size, &view);
	if (flaw)
		return refuse(-EINVAL, "%s", flaw);

	/* An image for no space is still verified, so that its writer learns the more useful thing. */
	space = ub_space_find(view.header->space);
	wanted = space && answers(&view, &space->request);
	image = ub_image_load(upload->bytes, &view, space ? space->request.uid : GLOBAL_ROOT_UID,
			      space ? space->request.pid : 0, &verdict);
	upload->bytes = NULL;
	if (verdict.refusal) {
		refusal = UB_REFUSAL_UNVERIFIED;
	} else if (image == ERR_PTR(-E2BIG)) {
		refusal = UB_REFUSAL_MANY_IMAGES;
	} else if (image == ERR_PTR(-EILSEQ)) {
		refusal = UB_REFUSAL_CHANGED;	/* the next try finds another place */
	} else if (IS_ERR(image)) {
		refusal = PTR_ERR(image) == -ENOSPC ? UB_REFUSAL_ARENA_FULL : UB_REFUSAL_NO_MEMORY;
	} else {
		refusal = space ? ub_space_bind(space, image) : UB_REFUSAL_GONE;
		ub_image_put(image);
	}
	/* An address that is missing after a good image was dropped in the meantime. */
	if (wanted && (refusal || space->request.kind == UB_REQUEST_TRANSLATE))
		ub_request_note_outcome(&space->request, refusal ?: UB_REFUSAL_CHANGED);
	ub_space_put(space);

	if (verdict.refusal)
		return refuse(-EINVAL, "%s at code offset %#x", verdict.refusal, verdict.offset);
	if (refusal)
		return refuse_for(refusal);
	ub_stat_add(IMAGES_LOADED, 1);
	return 0;
}

static struct upload *start(const char *bytes, size_t size)
{
	const char *refusal = ub_image_check_header(bytes, size);
	struct upload *upload;

	if (refusal)
		return ERR_PTR(refuse(-EINVAL, "%s", refusal));
	upload = kzalloc(sizeof(*upload), GFP_KERNEL);
	if (!upload)
		return ERR_PTR(refuse_for(UB_REFUSAL_NO_MEMORY));
	ub_stat_add(UPLOADS, 1);
	if (atomic_inc_return(&upload_count) > MAX_UPLOADS) {
		discard(upload);
		return ERR_PTR(refuse(-ENOSPC, "too many unfinished uploads"));
	}
	upload->writer = current;
	upload->size = ((const struct ub_image_header *)bytes)->size;
	upload->bytes = kvmalloc(upload->size, UB_GFP_PATIENT);
	if (!upload->bytes) {
		discard(upload);
		return ERR_PTR(refuse_for(UB_REFUSAL_NO_MEMORY));
	}
	return upload;
}

ssize_t ub_upload_write(const char *bytes, loff_t offset, size_t size)
{
	struct upload *upload = take(true);
	int error;

	if (!offset) {
		discard(upload);
		upload = start(bytes, size);
		if (IS_ERR(upload))
			return PTR_ERR(upload);
	}
	if (!upload || offset != upload->received) {
		error = refuse(-EINVAL, "the write does not continue an upload of this thread");
	} else if (size > upload->size - upload->received) {
		error = refuse(-EINVAL, "the image is longer than its header says");
	} else {
		memcpy(upload->bytes + offset, bytes, size);
		upload->received += size;
		if (upload->received < upload->size) {
			upload->deadline = jiffies + TIMEOUT;
			spin_lock(&uploads_lock);
			list_add(&upload->node, &uploads);
			spin_unlock(&uploads_lock);
			schedule_delayed_work(&sweeper, HZ);
			return size;
		}
		error = install(upload);
	}
	discard(upload);
	return error ?: size;
}
