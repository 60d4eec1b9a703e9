/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The ways past the hook: the 32-bit and x32 syscall tables. While the doors are shut, those answer
 * ENOSYS to the threads that are barred.
 */
#ifndef UB_SIDE_DOORS_H
#define UB_SIDE_DOORS_H

#include <linux/types.h>

int ub_side_doors_shut(bool (*bars_current)(void));
void ub_side_doors_open(void);

#endif /* UB_SIDE_DOORS_H */
