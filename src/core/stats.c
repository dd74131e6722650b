// SPDX-License-Identifier: GPL-2.0
#include "sample.h"
#include "stats.h"

/* A list is in order of age, but for the few tasks that overtook or were parked. */
#define KPOOL_OLDEST_SCAN	16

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

u64 kpool_oldest_wait(struct kpool_shard *shard)
{
	struct kpool_timer *timer = kpool_first_timer(shard);
	u64 now = kpool_read_clock(shard), oldest = now;
	struct kpool_tasks *tasks = &shard->tasks;
	struct list_head *level;

	/* Its deadline may have passed, with the hrtimer still to come. */
	if (timer)
		oldest = min_t(u64, oldest, timer->node.expires);
	oldest = kpool_oldest_in(&tasks->parked, oldest);
	oldest = kpool_oldest_in(&tasks->promised, oldest);
	oldest = kpool_oldest_in(&tasks->held, oldest);
	for (level = tasks->queue.levels; level <= tasks->queue.top; level++)
		oldest = kpool_oldest_in(level, oldest);
	return now - oldest;
}

static unsigned long kpool_queue_remaining(const struct kpool_shard *shard)
{
	unsigned long capacity = shard->limits.queue_capacity;

	if (capacity == KPOOL_UNBOUNDED)
		return ULONG_MAX;
	capacity += shard->load.away;
	return capacity - min(capacity,
			      shard->load.queued + shard->load.held + shard->load.reserved);
}

/* A task that has the place of a worker who is away is in no place of the queue's. */
static unsigned long kpool_nr_standing_in(const struct kpool_shard *shard)
{
	unsigned long queued = shard->load.queued + shard->load.held;

	return min_t(unsigned long, shard->load.away,
		     queued - min_t(unsigned long, queued, shard->limits.queue_capacity));
}

void kpool_load_stats(struct kpool_shard *shard, struct kpool_stats *stats)
{
	unsigned long standing_in = kpool_nr_standing_in(shard);

	lockdep_assert_held(&shard->lock);
	*stats = (struct kpool_stats){
		.state			= shard->life.state,
		.health			= shard->vitals.health,
		.threads		= shard->load.threads,
		.starting		= shard->load.threads - shard->crew.workers,
		.active			= kpool_nr_active(shard),
		.renewals_pending	= shard->renewal.nr_stale,
		.blocked_submitters	= shard->room.nr_blocked + shard->room.nr_aside,
		.promised		= shard->load.promised + shard->tasks.nr_parked +
					  standing_in,
		.queued			= shard->load.queued + shard->load.held - standing_in,
		.queue_remaining	= kpool_queue_remaining(shard),
		.timers			= shard->tasks.nr_timers,
		.in_flight		= kpool_in_flight(shard) - shard->runs.lingering,
		.oldest_wait_ns		= kpool_oldest_wait(shard),
		.counters = {
			.submitted	 = shard->runs.submitted,
			.completed	 = shard->runs.outcomes[KPOOL_COMPLETED],
			.caller_ran	 = shard->runs.outcomes[KPOOL_CALLER_RAN],
			.dropped	 = shard->runs.outcomes[KPOOL_DROPPED],
			.cancelled	 = shard->runs.outcomes[KPOOL_CANCELLED],
			.returned	 = shard->runs.outcomes[KPOOL_RETURNED],
			.rejected	 = shard->vitals.rejected,
			.expired	 = shard->runs.expired,
			.missed_periods	 = shard->missed_periods,
			.threads_created = shard->crew.created,
			.threads_retired = shard->crew.retired,
			.threads_failed	 = shard->crew.failed,
			.renewals	 = shard->renewal.done,
			.renewals_failed = shard->renewal.failed,
			.stalls		 = shard->vitals.stalls,
		},
	};
	raw_spin_lock(&shard->pool->lock);
	stats->largest = shard->pool->headcount.largest;
	raw_spin_unlock(&shard->pool->lock);
}
