/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UB_VERSION_H
#define UB_VERSION_H

/* Of all three modules. The daemon works with no other than its own. */
#define UB_VERSION "0.3.0"

#endif /* UB_VERSION_H */
