/* SPDX-License-Identifier: GPL-2.0 */
/* Decides by its text where a path leads. Pure, and also built in user space. */
#ifndef UB_CROSSVM_PATHS_H
#define UB_CROSSVM_PATHS_H

#include "../base/portable.h"

void ub_path_normalise(char *path);
bool ub_path_matches(const char *path, const char *prefixes, unsigned int count);
int ub_path_own_link(const char *path, const char **rest);

#endif /* UB_CROSSVM_PATHS_H */
