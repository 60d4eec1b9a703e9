// SPDX-License-Identifier: GPL-2.0
#include "stats.h"

DEFINE_PER_CPU(long, ub_crossvm_counters[UB_STAT_COUNT]);
