/* SPDX-License-Identifier: GPL-2.0 */
/* For assembly. */
#ifndef UB_HOOKS_USER_MEMORY_H
#define UB_HOOKS_USER_MEMORY_H

#include <linux/objtool.h>
#include <linux/stringify.h>
#include <asm/alternative.h>
#include <asm/smap.h>

#include "kernel_has.h"

/* stac, unseen by objtool, which allows no return after one and cannot know where ours lead. */
.macro OPEN_USER_MEMORY
#if UB_HAS_UNSAFE_STAC
	ALTERNATIVE "", __stringify(ANNOTATE_IGNORE_ALTERNATIVE; stac), X86_FEATURE_SMAP
#else
	ANNOTATE_IGNORE_ALTERNATIVE
	ASM_STAC
#endif
.endm

#endif /* UB_HOOKS_USER_MEMORY_H */
