// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/spinlock.h>

#include "admission.h"

/* For every space's verdicts, which are seldom looked at. */
static DEFINE_SPINLOCK(verdicts_lock);

static unsigned int current_pid_namespace(void)
{
	return task_active_pid_ns(current)->ns.inum;
}

struct ub_identity ub_identity_of_current(void)
{
	return (struct ub_identity){ get_current_cred(), current_pid_namespace() };
}

/* May be called in atomic context. */
void ub_identity_put(struct ub_identity *identity)
{
	put_cred(identity->cred);
	identity->cred = NULL;
}

static bool groups_equal(const struct group_info *a, const struct group_info *b)
{
	return a == b ||
	       (a->ngroups == b->ngroups && !memcmp(a->gid, b->gid, a->ngroups * sizeof(*a->gid)));
}

/* In all that a rule can name, and that keeps one worker's processes from another's. */
bool ub_credentials_equal(const struct cred *a, const struct cred *b)
{
	return uid_eq(a->uid, b->uid) && uid_eq(a->euid, b->euid) && uid_eq(a->suid, b->suid) &&
	       gid_eq(a->gid, b->gid) && gid_eq(a->egid, b->egid) && gid_eq(a->sgid, b->sgid) &&
	       a->user_ns == b->user_ns && cap_issubset(a->cap_permitted, b->cap_permitted) &&
	       cap_issubset(b->cap_permitted, a->cap_permitted) &&
	       groups_equal(a->group_info, b->group_info);
}

/* The place of the verdict on that identity, or UB_VERDICTS_KEPT. */
static unsigned int find(const struct ub_admission *admission, struct ub_identity wanted)
{
	const struct ub_identity *judged;
	unsigned int i;

	lockdep_assert_held(&verdicts_lock);
	for (i = 0; i < UB_VERDICTS_KEPT; i++) {
		judged = &admission->verdicts[i].identity;
		if (judged->cred && judged->pid_namespace == wanted.pid_namespace &&
		    ub_credentials_equal(judged->cred, wanted.cred))
			break;
	}
	return i;
}

enum ub_standing ub_admission_of_current(struct ub_admission *admission)
{
	enum ub_standing standing = UB_UNJUDGED;
	unsigned int i;

	spin_lock(&verdicts_lock);
	i = find(admission, (struct ub_identity){ current_cred(), current_pid_namespace() });
	if (i < UB_VERDICTS_KEPT)
		standing = admission->verdicts[i].standing;
	spin_unlock(&verdicts_lock);
	return standing;
}

/* Takes over the reference of @identity. */
void ub_admission_record(struct ub_admission *admission, struct ub_identity identity,
			 enum ub_standing standing)
{
	unsigned int i;

	spin_lock(&verdicts_lock);
	i = find(admission, identity);
	if (i == UB_VERDICTS_KEPT)
		i = admission->next++ % UB_VERDICTS_KEPT;
	swap(admission->verdicts[i].identity, identity);
	admission->verdicts[i].standing = standing;
	WRITE_ONCE(admission->changes, admission->changes + 1);
	spin_unlock(&verdicts_lock);
	ub_identity_put(&identity);
}

/* For a new space. A refusal is not passed on, since the rule may have named the parent alone. */
void ub_admission_inherit(struct ub_admission *admission, struct ub_admission *parent)
{
	unsigned int i;

	spin_lock(&verdicts_lock);
	for (i = 0; i < UB_VERDICTS_KEPT; i++)
		if (!admission->verdicts[i].identity.cred && parent->verdicts[i].identity.cred &&
		    parent->verdicts[i].standing == UB_ALLOWED) {
			admission->verdicts[i] = parent->verdicts[i];
			get_cred(parent->verdicts[i].identity.cred);
		}
	admission->next = parent->next;
	WRITE_ONCE(admission->changes, admission->changes + 1);
	spin_unlock(&verdicts_lock);
}

void ub_admission_forget(struct ub_admission *admission)
{
	unsigned int i;

	spin_lock(&verdicts_lock);
	for (i = 0; i < UB_VERDICTS_KEPT; i++)
		ub_identity_put(&admission->verdicts[i].identity);
	WRITE_ONCE(admission->changes, admission->changes + 1);
	spin_unlock(&verdicts_lock);
}
