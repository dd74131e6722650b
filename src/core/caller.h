/* SPDX-License-Identifier: GPL-2.0 */
/* Who is in the owner's code, other than a worker in its task. */
#ifndef KPOOL_CALLER_H
#define KPOOL_CALLER_H

#include "shard.h"

/* On the stack of whoever makes a callback or a caller-run. */
struct kpool_caller {
	struct rb_node node;		/* O: in callers.tree */
	struct kpool_caller *outer;	/* I: what the same context was in already */
	struct kpool_shard *shard;	/* I */
	unsigned int context;		/* I: tells an interrupt from what it interrupted */
	bool tells_of_room;		/* I: this is the room callback */
	struct kpool_run run;		/* in use if there is a task */
};

void kpool_caller_enter(struct kpool_shard *shard, struct kpool_caller *caller,
			struct kpool_task *task)
	__releases(&shard->lock);
void kpool_caller_leave(struct kpool_shard *shard, struct kpool_caller *caller)
	__acquires(&shard->lock);
struct kpool_caller *kpool_current_caller(struct kpool *pool);
struct kpool_caller *kpool_caller_after(struct kpool *pool, const struct task_struct *thread);

/* The callbacks and caller-runs of this pool that we are in, from the innermost. */
#define kpool_for_each_own_caller(caller, pool) \
	for (struct kpool_caller *caller = kpool_current_caller(pool); caller; \
	     caller = caller->outer)

#endif /* KPOOL_CALLER_H */
