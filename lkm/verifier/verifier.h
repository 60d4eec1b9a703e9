/* SPDX-License-Identifier: GPL-2.0 */
/* The verifier: pure functions from bytes to a verdict, built for the kernel and for user space. */
#ifndef UB_VERIFIER_H
#define UB_VERIFIER_H

#include "../base/format.h"

/* The sections of a parsed image. They point into the caller's bytes. */
struct ub_image_view {
	const struct ub_image_header *header;
	const struct ub_entry *entries;
	const struct ub_point *points;
	const struct ub_source *sources;
	const struct ub_label *labels;
	const __u8 *code;
	const __u8 *source_bytes;
};

enum ub_link_kind {
	UB_LINK_FAULT,		/* the instruction at @offset may trap, and resolves to @point */
	UB_LINK_PROBE,		/* the disp32 at @offset takes the probe byte's address */
	UB_LINK_POINT,		/* the rel32 at @offset leaves through @point */
	UB_LINK_SYSCALL,	/* the rel32 at @offset leaves for a syscall */
	UB_LINK_INDIRECT,	/* the rel32 at @offset leaves for the address in r11 */
	UB_LINK_CHARGE,		/* the js at @offset ends a charge, where @confined are so */
};

#define UB_CHARGE_DISPLACEMENT	2
#define UB_DEBT_STEP		32

/* What the loader must do to accepted code before it can run. */
struct ub_link {
	__u32 offset;
	__u8 kind;
	__u8 debt_steps;	/* of a branch that leaves: what it owes, rounded up */
	union {
		__u16 point, confined;
	};
};

struct ub_verdict {
	const char *refusal;	/* NULL when the image is accepted */
	__u32 offset;		/* of the refused instruction */
	__u32 link_count;
};

/* No instruction that needs a link is shorter than two bytes a link. */
#define UB_MAX_LINKS(code_size) ((code_size) / 2 + 1)

/* Each returns NULL, or why the image is refused. @bytes must be aligned to 8. */
const char *ub_image_check_header(const void *bytes, __u64 size);
const char *ub_image_parse(const void *bytes, __u64 size, struct ub_image_view *view);

/* The offset of the first bytes that would be an endbr64, or else @size. */
__u32 ub_find_landing_pad(const __u8 *code, __u32 size);

/* Fills @links, which has room for UB_MAX_LINKS(), in order of offset. */
struct ub_verdict ub_image_verify(const struct ub_image_view *view, struct ub_link *links);

#endif /* UB_VERIFIER_H */
