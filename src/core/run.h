/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The submits so far, and the outcomes in progress.
 *
 * A running task may have freed itself, so a shard knows it only by its address,
 * and by a number that it is given at its first acceptance and that tells it from
 * a later task at the same address.
 */
#ifndef KPOOL_RUN_H
#define KPOOL_RUN_H

#include <trace/events/kpool.h>

#include "shard.h"

static inline bool kpool_gives_up(const struct kpool_run *run)
{
	return run->outcome >= KPOOL_DROPPED;
}

/*
 * By birth alone. Tasks that free themselves and then block can all have had one
 * address, and tasks that follow each other then find their buckets in one cache
 * line, away from the one that the submitter is reading.
 */
static inline struct hlist_head *kpool_run_bucket(struct kpool_shard *shard, u16 birth)
{
	return &shard->runs.table[birth % BIT(KPOOL_RUN_HASH_BITS)];
}

/*
 * A task has several records only if it is handed back while it runs. This gives
 * the oldest, which is the real run if there is one: that waits for all others.
 */
static inline struct kpool_run *kpool_match_run(struct kpool_shard *shard,
						const struct kpool_task *task, u16 birth)
{
	struct kpool_run *run, *oldest = NULL;

	lockdep_assert_held(&shard->lock);
	hlist_for_each_entry(run, kpool_run_bucket(shard, birth), node)
		if (run->task == task && run->birth == birth)
			oldest = run;
	return oldest;
}

/* Another pool may be giving the task its birth, but then it has never run here. */
static inline struct kpool_run *kpool_find_run(struct kpool_shard *shard,
					       const struct kpool_task *task)
{
	u16 birth = READ_ONCE(task->birth);

	return birth ? kpool_match_run(shard, task, birth) : NULL;
}

/* An earlier task at this address may still be running, so the number must differ. */
static inline void kpool_give_birth(struct kpool_shard *shard, struct kpool_task *task)
{
	u16 birth;

	do {
		birth = ++shard->runs.births;
	} while (unlikely(!birth || kpool_match_run(shard, task, birth)));
	WRITE_ONCE(task->birth, birth);
}

/* At random intervals, or every 256th task of a load would share a bucket. */
static inline void kpool_skip_birth(struct kpool_shard *shard)
{
	shard->runs.births++;
}

static inline void kpool_count_submit(struct kpool_shard *shard, struct kpool_task *task)
{
	shard->runs.submitted++;
	if (trace_kpool_submit_enabled())
		trace_kpool_submit(shard->pool->name, task, task->fn);
}

static inline void kpool_add_run(struct kpool_shard *shard, struct kpool_run *run)
{
	hlist_add_head(&run->node, kpool_run_bucket(shard, run->birth));
}

static __always_inline void kpool_count_outcome(struct kpool_shard *shard, struct kpool_run *run)
{
	__hlist_del(&run->node);
	shard->runs.outcomes[run->outcome]++;
	if (trace_kpool_outcome_enabled())
		trace_kpool_outcome(shard->pool->name, run->task, run->fn, run->outcome);
}

/* A worker begins or ends an outcome. A guest has no thread here, but its task keeps its place. */
static __always_inline void kpool_count_active(struct kpool_shard *shard, bool guest, int change)
{
	if (!guest) {
		shard->load.busy += change;
		return;
	}
	shard->runs.guests += change;
	shard->runs.helped += change > 0;
	shard->load.reserved += change;
	kpool_unsettle(shard);
}

/* A worker in a drop is no free thread either, although the drop has a caller's record. */
static inline void kpool_count_dropper(struct kpool_shard *shard, bool guest, int change)
{
	kpool_count_active(shard, guest, change);
	shard->runs.droppers += change;
	kpool_unsettle(shard);
}

/* A worker leaves for another shard, or is back. */
static inline void kpool_count_away(struct kpool_shard *shard, int change)
{
	shard->load.busy += change;
	shard->load.away += change;
	kpool_unsettle(shard);
}

/*
 * Makes the task wait for @run, or stop waiting. It shares the place of a run on
 * a worker. Any other has none, so the task needs one of its own meanwhile.
 */
static inline void kpool_follow(struct kpool_shard *shard, struct kpool_run *run, bool follow)
{
	lockdep_assert_held(&shard->lock);
	run->followed = follow;
	if (run->outcome == KPOOL_COMPLETED)
		return;
	shard->load.reserved += follow ? 1 : -1;
	kpool_unsettle(shard);
}

#endif /* KPOOL_RUN_H */
