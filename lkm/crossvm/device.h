/* SPDX-License-Identifier: GPL-2.0 */
/* /dev/ubypass/crossvm, as lkm/crossvm/wire.h describes it. */
#ifndef UB_CONTROL_CROSSVM_DEVICE_H
#define UB_CONTROL_CROSSVM_DEVICE_H

int ub_crossvm_device_init(void);
void ub_crossvm_device_exit(void);

#endif /* UB_CONTROL_CROSSVM_DEVICE_H */
