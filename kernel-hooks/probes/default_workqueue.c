// SPDX-License-Identifier: GPL-2.0
/* Since 6.17, the shared unbound workqueue has this name, and its old one warns. */
#include <linux/workqueue.h>

void *probe = &system_dfl_wq;
