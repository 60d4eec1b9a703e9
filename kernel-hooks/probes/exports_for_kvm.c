// SPDX-License-Identifier: GPL-2.0
/* Since 6.19, what the kernel's macros for predictors and buffers use is exported to KVM alone. */
#include <linux/kvm_types.h>

#ifndef EXPORT_SYMBOL_FOR_KVM
#error any module may use them
#endif
