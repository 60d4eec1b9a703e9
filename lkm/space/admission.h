/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who may run a space's images. The daemon judges a thread as it is when it asks, and the verdict
 * holds for those very credentials, in that process and its children. A thread with any others
 * runs natively until it has been judged too.
 */
#ifndef UB_ADMISSION_H
#define UB_ADMISSION_H

#include <linux/types.h>

struct cred;

/* A server that acts for many users in turn keeps its latest. */
#define UB_VERDICTS_KEPT 4

enum ub_standing { UB_UNJUDGED, UB_ALLOWED, UB_DENIED };

/* Holds a reference to @cred, unless that is NULL. */
struct ub_identity {
	const struct cred *cred;
	unsigned int pid_namespace;
};

struct ub_admission {
	u32 changes;	/* a thread looks again when this moves, or its credentials do */
	unsigned int next;
	struct {
		struct ub_identity identity;
		enum ub_standing standing;
	} verdicts[UB_VERDICTS_KEPT];
};

struct ub_identity ub_identity_of_current(void);
void ub_identity_put(struct ub_identity *identity);
bool ub_credentials_equal(const struct cred *a, const struct cred *b);

enum ub_standing ub_admission_of_current(struct ub_admission *admission);
void ub_admission_record(struct ub_admission *admission, struct ub_identity identity,
			 enum ub_standing standing);
void ub_admission_inherit(struct ub_admission *admission, struct ub_admission *parent);
void ub_admission_forget(struct ub_admission *admission);

#endif /* UB_ADMISSION_H */
