// SPDX-License-Identifier: GPL-2.0
/*
 * One thread follows the health of every pool, and does the logging that a
 * submitter must not pay for. It is not the spawner or a worker, because those
 * are what is stuck in a stall.
 */
#include "commit.h"
#include "files.h"
#include "health.h"
#include "monitor.h"
#include "report.h"
#include "stats.h"

static void kpool_announce(struct kpool *pool, enum kpool_health health)
{
	if (pool->announced == health)
		return;
	pool->announced = health;
	kpool_sysfs_notify_health(pool);
}

static void kpool_alert_fn(struct kthread_work *work)
{
	struct kpool *pool = container_of(work, struct kpool, vitals.alert);
	struct kpool_rejection rejection;
	enum kpool_health health;
	bool report;

	kpool_lock(pool);
	health = pool->vitals.health;
	report = kpool_take_rejection(pool, &rejection);
	kpool_commit(pool);

	if (report)
		kpool_report_rejection(pool, &rejection);
	kpool_announce(pool, health);
}

static void kpool_tick_fn(struct kthread_work *work)
{
	struct kpool *pool = container_of(work, struct kpool, vitals.tick.work);
	unsigned long holdup = kpool_longest_holdup(pool);
	struct kpool_stall stall;

	kpool_lock(pool);
	stall.ms = kpool_diagnose(pool, holdup);
	stall.sleepers = pool->sleepers.count - pool->room.nr_blocked;
	kpool_load_stats(pool, &stall.stats);
	kpool_commit(pool);

	if (stall.ms)
		kpool_report_stall(pool, &stall);
	kpool_announce(pool, stall.stats.health);
}

void kpool_monitor_init(struct kpool *pool)
{
	kthread_init_delayed_work(&pool->vitals.tick, kpool_tick_fn);
	kthread_init_work(&pool->vitals.alert, kpool_alert_fn);
}

/* The pool has terminated. A rejection that is not logged yet still will be. */
void kpool_monitor_stop(struct kpool *pool)
{
	kthread_cancel_delayed_work_sync(&pool->vitals.tick);
	kthread_flush_work(&pool->vitals.alert);
}
