// SPDX-License-Identifier: GPL-2.0
/* Since 6.15, objtool ignores the side of an alternative that is annotated, and not the other. */
#include <asm/smap.h>

const char *probe = ASM_STAC_UNSAFE;
