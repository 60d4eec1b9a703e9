/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Evens out the differences between kernels. Distributions backport freely, so nothing here asks
 * for a version: a macro is tested with #ifdef, and anything else by a file in probes/. A probe for
 * a function that is looked up also defines it, which fails if the kernel has made it inline.
 */
#ifndef UB_COMPAT_H
#define UB_COMPAT_H

/* Made by Kbuild: UB_HAS_NAME is 1 if probes/name.c compiles, and otherwise 0. */
#include "kernel_has.h"

#if UB_HAS_CONST_BIN_ATTRIBUTE
#define ub_bin_attribute const struct bin_attribute
#else
#define ub_bin_attribute struct bin_attribute
#endif

#if !UB_HAS_MSRQ
#define rdmsrq rdmsrl
#define wrmsrq wrmsrl
#endif

#if !UB_HAS_DEFAULT_WORKQUEUE
#define system_dfl_wq system_unbound_wq
#endif

#if !UB_HAS_ZAP_SPECIAL
#define zap_special_vma_range zap_vma_ptes
#endif

#endif /* UB_COMPAT_H */
