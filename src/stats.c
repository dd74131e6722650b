// SPDX-License-Identifier: GPL-2.0
#include "sample.h"
#include "stats.h"

/* A list is in order of age, but for the few tasks that overtook or were parked. */
#define KPOOL_OLDEST_SCAN	16

void kpool_load_limits(const struct kpool *pool, struct kpool_limits *limits)
{
	lockdep_assert_held(&pool->lock);
	*limits = pool->limits;
	if (!limits->queue_capacity)
		limits->queue_capacity = KPOOL_HANDOFF;
}

static u64 kpool_oldest_in(struct list_head *list, u64 oldest)
{
	unsigned int budget = KPOOL_OLDEST_SCAN;
	struct kpool_task *task;

	list_for_each_entry(task, list, node) {
		if (kpool_is_due(task))
			oldest = min(oldest, kpool_due_since(task));
		if (!--budget)
			break;
	}
	return oldest;
}

static u64 kpool_oldest_wait(struct kpool *pool)
{
	struct kpool_timer *timer = kpool_first_timer(pool);
	u64 now = kpool_read_clock(pool), oldest = now;
	struct kpool_tasks *tasks = &pool->tasks;
	struct list_head *level;

	/* Its deadline may have passed, with the hrtimer still to come. */
	if (timer)
		oldest = min_t(u64, oldest, timer->node.expires);
	oldest = kpool_oldest_in(&tasks->parked, oldest);
	oldest = kpool_oldest_in(&tasks->promised, oldest);
	for (level = tasks->queue.levels; level <= tasks->queue.top; level++)
		oldest = kpool_oldest_in(level, oldest);
	return now - oldest;
}

static unsigned long kpool_queue_remaining(const struct kpool *pool)
{
	unsigned long capacity = pool->limits.queue_capacity;

	if (capacity == KPOOL_UNBOUNDED)
		return ULONG_MAX;
	return capacity - min(capacity, pool->load.queued + pool->load.reserved);
}

void kpool_load_stats(struct kpool *pool, struct kpool_stats *stats)
{
	lockdep_assert_held(&pool->lock);
	*stats = (struct kpool_stats){
		.state			= pool->life.state,
		.health			= pool->vitals.health,
		.threads		= pool->load.threads,
		.starting		= pool->load.threads - pool->crew.workers,
		.active			= pool->load.busy,
		.largest		= pool->crew.largest,
		.renewals_pending	= pool->renewal.nr_stale,
		.blocked_submitters	= pool->room.nr_blocked,
		.promised		= pool->load.promised + pool->tasks.nr_parked,
		.queued			= pool->load.queued,
		.queue_remaining	= kpool_queue_remaining(pool),
		.timers			= pool->tasks.nr_timers,
		.in_flight		= kpool_in_flight(pool),
		.oldest_wait_ns		= kpool_oldest_wait(pool),
		.counters = {
			.submitted	 = pool->runs.submitted,
			.completed	 = pool->runs.outcomes[KPOOL_COMPLETED],
			.caller_ran	 = pool->runs.outcomes[KPOOL_CALLER_RAN],
			.dropped	 = pool->runs.outcomes[KPOOL_DROPPED],
			.cancelled	 = pool->runs.outcomes[KPOOL_CANCELLED],
			.returned	 = pool->runs.outcomes[KPOOL_RETURNED],
			.rejected	 = pool->vitals.rejected,
			.missed_periods	 = pool->missed_periods,
			.threads_created = pool->crew.created,
			.threads_retired = pool->crew.retired,
			.threads_failed	 = pool->crew.failed,
			.renewals	 = pool->renewal.done,
			.renewals_failed = pool->renewal.failed,
			.stalls		 = pool->vitals.stalls,
		},
	};
}
