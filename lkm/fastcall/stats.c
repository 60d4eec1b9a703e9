// SPDX-License-Identifier: GPL-2.0
#include "stats.h"

DEFINE_PER_CPU(long, ub_fastcall_counters[UB_STAT_COUNT]);
