// SPDX-License-Identifier: GPL-2.0
/* Since 6.16, the functions for a whole MSR have names that end in q. */
#include <asm/msr.h>

void *probe = wrmsrq;
