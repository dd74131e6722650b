// SPDX-License-Identifier: GPL-2.0
/*
 * One thread follows the health of every pool, and does the logging that a
 * submitter must not pay for. It is not the spawner or a worker, because those
 * are what is stuck in a stall.
 */
#include "../core/commit.h"
#include "../core/health.h"
#include "../core/helpers.h"
#include "../core/stats.h"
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

static void kpool_alert_fn(struct kthread_work *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, vitals.alert);
	struct kpool_rejection rejection;
	enum kpool_health health;
	bool report;

	kpool_lock(shard);
	health = shard->vitals.health;
	report = kpool_take_rejection(shard, &rejection);
	kpool_commit(shard);

	if (report)
		kpool_report_rejection(shard->pool, &rejection);
	kpool_announce(shard->pool, health);
}

static void kpool_tick_fn(struct kthread_work *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, vitals.tick.work);
	unsigned long holdup = kpool_longest_holdup(shard);
	struct kpool_stall stall;

	kpool_place_helper(&kpool_monitor);
	kpool_lock(shard);
	stall.ms = kpool_diagnose(shard, holdup);
	stall.sleepers = shard->sleepers.count - shard->room.nr_blocked;
	kpool_load_stats(shard, &stall.stats);
	kpool_commit(shard);

	if (stall.ms)
		kpool_report_stall(shard->pool, &stall);
	kpool_announce(shard->pool, stall.stats.health);
}

void kpool_monitor_init(struct kpool_shard *shard)
{
	kthread_init_delayed_work(&shard->vitals.tick, kpool_tick_fn);
	kthread_init_work(&shard->vitals.alert, kpool_alert_fn);
}

/* The pool has terminated. A rejection that is not logged yet still will be. */
void kpool_monitor_stop(struct kpool_shard *shard)
{
	kthread_cancel_delayed_work_sync(&shard->vitals.tick);
	kthread_flush_work(&shard->vitals.alert);
}
