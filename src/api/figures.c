// SPDX-License-Identifier: GPL-2.0
/* What a module can read of a pool. */
#include <linux/export.h>

#include "../core/commit.h"
#include "../core/sample.h"
#include "../core/stats.h"
#include "figures.h"
#include "misuse.h"

const char *kpool_name(const struct kpool *pool)
{
	return pool->name;
}
EXPORT_SYMBOL_GPL(kpool_name);

void *kpool_data(const struct kpool *pool)
{
	return pool->config.data;
}
EXPORT_SYMBOL_GPL(kpool_data);

static void kpool_add_counters(struct kpool_counters *sum, const struct kpool_counters *part)
{
	sum->submitted += part->submitted;
	sum->completed += part->completed;
	sum->caller_ran += part->caller_ran;
	sum->dropped += part->dropped;
	sum->cancelled += part->cancelled;
	sum->returned += part->returned;
	sum->rejected += part->rejected;
	sum->expired += part->expired;
	sum->missed_periods += part->missed_periods;
	sum->threads_created += part->threads_created;
	sum->threads_retired += part->threads_retired;
	sum->threads_failed += part->threads_failed;
	sum->renewals += part->renewals;
	sum->renewals_failed += part->renewals_failed;
	sum->stalls += part->stalls;
}

static void kpool_add_stats(struct kpool_stats *sum, const struct kpool_stats *part)
{
	sum->threads += part->threads;
	sum->starting += part->starting;
	sum->active += part->active;
	sum->largest = part->largest;
	sum->renewals_pending += part->renewals_pending;
	sum->blocked_submitters += part->blocked_submitters;
	sum->promised += part->promised;
	sum->queued += part->queued;
	/* An unbounded shard makes it so for all. */
	sum->queue_remaining += min(part->queue_remaining, ULONG_MAX - sum->queue_remaining);
	sum->timers += part->timers;
	sum->in_flight += part->in_flight;
	sum->oldest_wait_ns = max(sum->oldest_wait_ns, part->oldest_wait_ns);
	kpool_add_counters(&sum->counters, &part->counters);
}

void kpool_get_stats(struct kpool *pool, struct kpool_stats *stats)
{
	enum kpool_state furthest = KPOOL_STATE_RUNNING;
	bool terminated = true, has_room = false;
	struct kpool_stats part;

	*stats = (struct kpool_stats){};
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_load_stats(shard, &part);
		has_room |= part.health == KPOOL_HEALTH_OK && shard->limits.max_threads;
		furthest = max(furthest, shard->life.closed_as);
		kpool_commit(shard);

		kpool_add_stats(stats, &part);
		stats->health = max(stats->health, part.health);
		terminated &= part.state == KPOOL_STATE_TERMINATED;
	}
	/* A worker that changes shards meanwhile can be seen in both, or only where it helps. */
	stats->active = min(stats->active, stats->threads - stats->starting);
	stats->state = terminated ? KPOOL_STATE_TERMINATED : furthest;
	if (stats->health == KPOOL_HEALTH_SATURATED && pool->shared && has_room)
		stats->health = KPOOL_HEALTH_OK;
}
EXPORT_SYMBOL_GPL(kpool_get_stats);

/* Any context. */
void kpool_sum_histograms(struct kpool *pool, enum kpool_interval interval,
			  struct kpool_histogram *sum)
{
	memset(sum, 0, sizeof(*sum));
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_histogram_merge(sum, kpool_histogram_of(shard, interval));
		kpool_commit(shard);
	}
}

u64 kpool_percentile(struct kpool *pool, enum kpool_interval interval, unsigned int percent)
{
	struct kpool_histogram sum = {};

	if ((unsigned int)interval > KPOOL_RUN_TIME || !percent || percent > 100) {
		kpool_bad(pool, "percentile: must be 1 to 100, of the wait or run time");
		return 0;
	}
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_merge_recent(&sum, shard, interval);
		kpool_commit(shard);
	}
	return kpool_histogram_percentile(&sum, percent);
}
EXPORT_SYMBOL_GPL(kpool_percentile);
