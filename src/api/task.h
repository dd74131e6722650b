/* SPDX-License-Identifier: GPL-2.0 */
/* Finding one task, and waiting for its runs: what cancel and flush have in common. */
#ifndef KPOOL_TASK_H
#define KPOOL_TASK_H

#include "../core/shard.h"

/* What the current thread is doing with a task. */
enum kpool_role {
	KPOOL_OUTSIDER,
	KPOOL_TAKER,	/* it is in the task's drop or hand-back */
	KPOOL_RUNNER,
};

/* Which of a task's outcomes in progress to wait for. The task itself is only a key. */
struct kpool_awaited {
	const struct kpool_task *task;
	u16 birth;
	u64 until;	/* the last stamp */
	bool runs_only;
};

enum kpool_role kpool_role(struct kpool *named, struct kpool_task *task);
struct kpool_shard *kpool_shard_to_ask(struct kpool *pool, const struct kpool_task *task);
bool kpool_wait_for_step(struct kpool_shard *shard, struct kpool_task *task)
	__must_hold(&shard->lock);
bool kpool_wait_for_runs(struct kpool_shard *shard, const struct kpool_awaited *awaited)
	__must_hold(&shard->lock);
void kpool_wait_and_let_go(struct kpool_shard *shard, const struct kpool_awaited *awaited);

#endif /* KPOOL_TASK_H */
