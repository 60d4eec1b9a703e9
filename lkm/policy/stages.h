/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How each stage begins, and how its windows are planned. For this folder alone.
 *
 *   resting -> surveying -> warming -> timing -> (pruning) -> trial -> running
 *
 * Any stage can end in resting. Whatever is spent on the worse choice is followed by PATIENCE
 * times as much CPU time on the better one, which bounds the cost of looking.
 */
#ifndef UB_POLICY_STAGES_H
#define UB_POLICY_STAGES_H

#include "state.h"

#define PATIENCE		256
#define FAILURE_DOUBLINGS	4
#define ODD_WINDOWS		2	/* in a row, which show a new workload */

/* Windows, in syscalls. */
#define GLANCE			128
#define SHORTEST_REST		1024
#define LONGEST_REST		16384
#define SURVEY			384
#define LONGEST_WAIT		1024
#define LEAD_IN			32
#define SAMPLE			256
#define RUN			4096

__u32 ub_about(struct ub_policy *policy, __u32 syscalls);
void ub_plan(struct ub_policy *policy, __u64 follow, __u32 syscalls);
__u32 ub_sample_length(const struct ub_policy *policy);
void ub_plan_sample(struct ub_policy *policy, __u64 follow);
void ub_settle(struct ub_policy *policy, enum ub_stage stage, __u32 usual_cost);
void ub_begin_glance(struct ub_policy *policy, bool may_recall);
__u64 ub_spent_ns(const struct ub_policy *policy);
bool ub_give_up(struct ub_policy *policy);
void ub_reset_stake(struct ub_policy *policy);
void ub_begin_survey(struct ub_policy *policy);
void ub_begin_warm_up(struct ub_policy *policy);
void ub_forget_pairs(struct ub_policy *policy);
void ub_add_pair(struct ub_policy *policy, struct ub_costs own, struct ub_costs rival);
void ub_begin_pairs(struct ub_policy *policy, enum ub_stage stage, __u64 rival);
void ub_put_off_probe(struct ub_policy *policy);
void ub_begin_running(struct ub_policy *policy, __u32 usual_cost);
void ub_pass_time(struct ub_policy *policy, const struct ub_window *window);
bool ub_workload_has_changed(struct ub_policy *policy, __u32 cost);

#endif /* UB_POLICY_STAGES_H */
