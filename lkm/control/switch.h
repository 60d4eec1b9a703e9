/* SPDX-License-Identifier: GPL-2.0 */
/* Turns acceleration on and off. */
#ifndef UB_SWITCH_H
#define UB_SWITCH_H

#include <linux/types.h>

void ub_switch_init(void);
void ub_switch_exit(void);
int ub_switch_set(bool on);
int ub_switch_while_off(void (*action)(void));

#endif /* UB_SWITCH_H */
