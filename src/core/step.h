/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The order of a sequence's steps. One that finishes out of turn lingers: its
 * worker goes on, but it keeps its stamp, a place and its membership, so that the
 * bound, flushes and waits cover it until its done function has been called.
 */
#ifndef KPOOL_STEP_H
#define KPOOL_STEP_H

#include "shard.h"

/* Under the group's lock, and a shard's if one is passed. */
void kpool_add_step(struct kpool_group *group, struct kpool_step *step);
void kpool_skip_step(struct kpool_shard *shard, struct kpool_step *step);
void kpool_linger(struct kpool_shard *shard, struct kpool_step *step, u64 stamp);
bool kpool_take_own_turn(struct kpool_step *step);
struct kpool_step *kpool_next_step(struct kpool_sequence *sequence);

/* The stamp of a task that lingers in this shard; 0 for any other. */
static inline u64 kpool_lingering_stamp(struct kpool_shard *shard, struct kpool_task *task)
{
	struct kpool_step *step = to_kpool_step(task);

	lockdep_assert_held(&shard->lock);
	if (!shard->runs.lingering || task->fn != shard->runs.step_fn)
		return 0;
	/* Only this shard's lock holder can set a stamp beside its address. */
	return data_race(step->shard) == shard ? step->stamp : 0;
}

#endif /* KPOOL_STEP_H */
