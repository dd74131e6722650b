// SPDX-License-Identifier: GPL-2.0
/*
 * One thread follows the health of every pool, and does the logging that a
 * submitter must not pay for. It is not the spawner or a worker, because those
 * are what is stuck in a stall.
 */
#include "../core/commit.h"
#include "../core/health.h"
#include "../core/helpers.h"
#include "../lib/compat.h"
#include "../threads/cpus.h"
#include "files.h"
#include "monitor.h"
#include "report.h"

static void kpool_announce(struct kpool *pool, enum kpool_health health)
{
	if (pool->announced == health)
		return;
	pool->announced = health;
	kpool_sysfs_notify_health(pool);
}

/* Each shard has an interval of its own, and the log is to have one for the pool. */
static bool kpool_is_news(struct kpool *pool, const struct kpool_rejection *rejection)
{
	s64 since = rejection->when - pool->reported_at;

	if (pool->reported_at && since <= (s64)msecs_to_jiffies(pool->config.report_interval_ms))
		return false;
	pool->reported_at = rejection->when;
	return true;
}

static void kpool_alert_fn(struct kthread_work *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, vitals.alert);
	struct kpool_rejection rejection;
	struct kpool *pool = shard->pool;
	struct kpool_stats stats;
	bool report;

	kpool_lock(shard);
	report = kpool_take_rejection(shard, &rejection);
	kpool_commit(shard);
	kpool_get_stats(pool, &stats);

	/* The submitter could see only its own shard. */
	if (pool->nr_shards > 1)
		rejection.stats = stats;
	if (report && kpool_is_news(pool, &rejection))
		kpool_report_rejection(pool, &rejection);
	kpool_announce(pool, stats.health);
}

static void kpool_tick_fn(struct kthread_work *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, vitals.tick);
	unsigned long holdup = kpool_longest_holdup(shard);
	bool was_stalled = shard->pool->announced == KPOOL_HEALTH_STALLED, changed;
	struct kpool_stall stall;
	enum kpool_health before;

	kpool_place_helper(&kpool_monitor);
	kpool_lock(shard);
	before = shard->vitals.health;
	stall.ms = kpool_diagnose(shard, holdup, was_stalled);
	stall.sleepers = shard->sleepers.count - shard->room.nr_blocked - shard->room.nr_aside;
	changed = shard->vitals.health != before;
	kpool_commit(shard);
	if (!changed)
		return;

	kpool_get_stats(shard->pool, &stall.stats);
	if (stall.ms)
		kpool_report_stall(shard->pool, &stall);
	kpool_announce(shard->pool, stall.stats.health);
}

static enum hrtimer_restart kpool_tick_timer_fn(struct hrtimer *timer)
{
	kthread_queue_work(&kpool_monitor, &container_of(timer, struct kpool_vitals, timer)->tick);
	return HRTIMER_NORESTART;
}

void kpool_monitor_init(struct kpool_shard *shard)
{
	kpool_hrtimer_setup(&shard->vitals.timer, kpool_tick_timer_fn, CLOCK_MONOTONIC,
			    HRTIMER_MODE_REL_HARD);
	kthread_init_work(&shard->vitals.tick, kpool_tick_fn);
	kthread_init_work(&shard->vitals.alert, kpool_alert_fn);
}

/* The pool has terminated. A rejection that is not logged yet still will be. */
void kpool_monitor_stop(struct kpool_shard *shard)
{
	kpool_lock(shard);
	shard->vitals.stopped = true;
	kpool_commit(shard);
	hrtimer_cancel(&shard->vitals.timer);
	kthread_flush_work(&shard->vitals.tick);
	kthread_flush_work(&shard->vitals.alert);
}
