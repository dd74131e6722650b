// SPDX-License-Identifier: GPL-2.0
/*
 * The monitor ticks for a pool only while somebody waits there or it is
 * unhealthy, so an idle pool wakes nothing.
 */
#include "demand.h"
#include "health.h"
#include "helpers.h"
#include "member.h"
#include "sample.h"
#include "signs.h"
#include "sleeper.h"
#include "stats.h"
#include "watch.h"

#define KPOOL_TICK_MS	500U

static void kpool_start_ticking(struct kpool_shard *shard)
{
	unsigned int ms = min(shard->limits.stall_timeout_ms / 4, KPOOL_TICK_MS);

	lockdep_assert_held(&shard->lock);
	shard->vitals.watching = true;
	/* On PREEMPT_RT a FIFO task starves every timer of its CPU that is not a hard one. */
	if (!shard->vitals.stopped)
		hrtimer_start(&shard->vitals.timer, max_t(u64, ms_to_ktime(ms), TICK_NSEC),
			      HRTIMER_MODE_REL_HARD);
}

/* A shard that has no share of the limits is full of nothing. */
static bool kpool_is_overloaded(const struct kpool_shard *shard)
{
	return shard->limits.max_threads && kpool_is_saturated(shard);
}

static void kpool_note_full(struct kpool_shard *shard)
{
	struct kpool_vitals *vitals = &shard->vitals;

	lockdep_assert_held(&shard->lock);
	vitals->filled = true;
	if (vitals->health != KPOOL_HEALTH_OK)
		return;
	vitals->health = KPOOL_HEALTH_SATURATED;
	kthread_queue_work(&kpool_monitor, &vitals->alert);
	if (!vitals->watching)
		kpool_start_ticking(shard);
}

/* A task or a caller has begun to wait, or the limits have changed. */
void kpool_note_waiting(struct kpool_shard *shard)
{
	unsigned long level = shard->limits.queue_capacity;

	lockdep_assert_held(&shard->lock);
	if (!shard->vitals.watching)
		kpool_start_ticking(shard);
	level -= min(level, shard->load.held);
	if (shard->load.queued >= level && kpool_is_overloaded(shard))
		kpool_note_full(shard);

	if (kpool_may_need_help(shard)) {
		/* Settling sets the nudge, which looks for a backlog, or asks for help now. */
		if (!shard->later.nudge_at || !shard->limits.max_threads ||
		    shard->load.queued >= shard->signs.ask_at)
			kpool_unsettle(shard);
		level = min(level, shard->signs.ask_at);
	}
	shard->vitals.level = level;
	kpool_watch_demand(shard);
}

/* Rises whenever a worker starts or ends a task, or comes or goes. Never 0. */
static u64 kpool_progress(const struct kpool_shard *shard)
{
	return 1 + 2 * shard->runs.outcomes[KPOOL_COMPLETED] + kpool_nr_active(shard) +
	       shard->crew.created + shard->crew.retired;
}

/* The lock makes the first rejection of a window exactly one. If not @full, a group is. */
void kpool_note_rejection(struct kpool_shard *shard, bool full)
{
	struct kpool_rejection *last = &shard->vitals.rejection;
	u64 now = get_jiffies_64();

	lockdep_assert_held(&shard->lock);
	shard->vitals.rejected++;
	if (full) {
		shard->vitals.refused_at = kpool_progress(shard);
		kpool_note_full(shard);
	}
	if (last->when &&
	    now - last->when <= msecs_to_jiffies(shard->pool->config.report_interval_ms))
		return;
	last->when = now;
	raw_spin_lock(&shard->pool->lock);
	last->limits = shard->pool->tuning.limits;
	raw_spin_unlock(&shard->pool->lock);
	kpool_load_stats(shard, &last->stats);
	shard->vitals.report_due = true;
	kthread_queue_work(&kpool_monitor, &shard->vitals.alert);
}

/* Returns true if @rejection is one that has yet to be reported. */
bool kpool_take_rejection(struct kpool_shard *shard, struct kpool_rejection *rejection)
{
	bool due = shard->vitals.report_due;

	lockdep_assert_held(&shard->lock);
	*rejection = shard->vitals.rejection;
	shard->vitals.report_due = false;
	return due;
}

/* Jiffies for which this one run has kept somebody waiting, however the rest of the pool does. */
unsigned long kpool_holdup_by(struct kpool_shard *shard, const struct kpool_run *run)
{
	unsigned long waited = kpool_watch_kept_waiting(shard, run);

	lockdep_assert_held(&shard->lock);
	if (run->group)
		waited = max(waited, kpool_group_kept_waiting(run->group));
	if (run->followed && kpool_is_due(run->task))
		waited = max(waited, nsecs_to_jiffies(kpool_read_clock(shard) - run->task->stamp));
	return min(waited, jiffies - run->started);
}

/* One who waits for the whole pool, or for a group, sleeps in the first shard. */
static bool kpool_may_have_sleepers(const struct kpool_shard *shard)
{
	return shard->sleepers.count ||
	       /* A stale answer lasts one tick. */
	       (shard->index && data_race(kpool_first_shard(shard->pool)->sleepers.count));
}

/* Is anybody waiting for any progress at all? */
static bool kpool_is_awaited(struct kpool_shard *shard)
{
	if (kpool_nr_waiting(shard) || shard->room.nr_blocked)
		return true;
	if (shard->vitals.refused_at == kpool_progress(shard) && kpool_is_overloaded(shard))
		return true;
	/* A drained shard is waiting for the others, which speak for themselves. */
	if (shard->signs.drained && !kpool_is_drained(shard->pool))
		return false;
	return kpool_may_have_sleepers(shard) && (shard->life.creating || !kpool_is_open(shard));
}

/* Counted from the first tick that saw somebody wait, so it is never too long. */
static unsigned long kpool_time_without_progress(struct kpool_shard *shard)
{
	struct kpool_vitals *vitals = &shard->vitals;
	bool waiting = kpool_is_awaited(shard);

	if (!waiting || !vitals->was_waiting || vitals->progress != kpool_progress(shard))
		vitals->stuck_since = jiffies;
	vitals->was_waiting = waiting;
	vitals->progress = kpool_progress(shard);
	return jiffies - vitals->stuck_since;
}

/* The same for the deferred drops, which no worker's progress brings any nearer. */
static unsigned long kpool_time_without_drop(struct kpool_shard *shard)
{
	struct kpool_task *next = list_first_entry_or_null(&shard->tasks.dropping,
							   struct kpool_task, node);
	struct kpool_vitals *vitals = &shard->vitals;

	if (!next || next->stamp != vitals->next_drop)
		vitals->next_drop_since = jiffies;
	vitals->next_drop = next ? next->stamp : 0;
	return jiffies - vitals->next_drop_since;
}

static unsigned int kpool_ms_stuck(struct kpool_shard *shard, unsigned long holdup)
{
	u64 stuck = max3(holdup, kpool_time_without_progress(shard),
			 kpool_flush_kept_waiting(shard));
	struct kpool_room *room = &shard->room;

	stuck = max_t(u64, stuck, kpool_time_without_drop(shard));
	/* Tasks that resubmit themselves can keep every place; a queue past its bound drains. */
	if (shard->load.queued <= shard->limits.queue_capacity)
		stuck = max_t(u64, stuck, kpool_kept_waiting(&room->blocked, room->progress));
	if (shard->life.frozen)
		shard->vitals.excused_until = get_jiffies_64();
	stuck = min(stuck, get_jiffies_64() - shard->vitals.excused_until);
	return min_t(u64, jiffies64_to_msecs(stuck), KPOOL_STALL_OFF);
}

/*
 * One tick of the monitor. @holdup is the longest kpool_holdup_by(). Returns the
 * milliseconds without progress if a stall of the pool begins here, or else 0.
 */
unsigned int kpool_diagnose(struct kpool_shard *shard, unsigned long holdup, bool was_stalled)
{
	struct kpool_vitals *vitals = &shard->vitals;
	unsigned int ms = kpool_ms_stuck(shard, holdup);

	lockdep_assert_held(&shard->lock);
	if (ms > shard->limits.stall_timeout_ms)
		vitals->health = KPOOL_HEALTH_STALLED;
	else if (vitals->filled || kpool_is_overloaded(shard))
		vitals->health = KPOOL_HEALTH_SATURATED;
	else
		vitals->health = KPOOL_HEALTH_OK;
	vitals->filled = false;

	vitals->watching = false;
	kpool_reset_level(shard);
	/* A sleeper who comes to one shard does not start the others' ticks. */
	if (vitals->was_waiting || vitals->next_drop || vitals->health != KPOOL_HEALTH_OK ||
	    ((shard->sleepers.count || shard->pool->nr_shards > 1) && kpool_nr_due(shard)))
		kpool_start_ticking(shard);

	if (was_stalled || vitals->health != KPOOL_HEALTH_STALLED)
		return 0;
	vitals->stalls++;
	return ms;
}
