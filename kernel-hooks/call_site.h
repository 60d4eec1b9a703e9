/* SPDX-License-Identifier: GPL-2.0 */
/* For this folder alone. */
#ifndef UB_HOOKS_CALL_SITE_H
#define UB_HOOKS_CALL_SITE_H

const u8 *ub_call_site_find(const void *function);
void *ub_call_site_target(const u8 *site);
void ub_call_site_set(const u8 *site, const void *function);

#endif /* UB_HOOKS_CALL_SITE_H */
