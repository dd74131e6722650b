// SPDX-License-Identifier: GPL-2.0
/*
 * A submit cannot create a thread, so it reserves a slot for the spawner to
 * fill. Until the thread exists the slot is only a number, which the pool can
 * give up, so nothing in it ever waits for the spawner.
 */
#include "crew.h"
#include "demand.h"
#include "helpers.h"
#include "renewal.h"
#include "signs.h"

#define KPOOL_BACKOFF_MIN	msecs_to_jiffies(10)
#define KPOOL_BACKOFF_MAX	HZ

static void kpool_count_threads(struct kpool_shard *shard, int change)
{
	struct kpool_headcount *headcount = &shard->pool->headcount;

	if (!change)
		return;
	shard->load.threads += change;
	raw_spin_lock(&shard->pool->lock);
	headcount->threads += change;
	headcount->largest = max(headcount->largest, headcount->threads);
	raw_spin_unlock(&shard->pool->lock);
}

void kpool_add_slots(struct kpool_shard *shard, unsigned int count)
{
	lockdep_assert_held(&shard->lock);
	kpool_count_threads(shard, count);
	shard->crew.unspawned += count;
	kpool_unsettle(shard);
}

/* Brings the shard up to @count threads, unless it is pinned to a CPU that is offline. */
unsigned int kpool_add_core(struct kpool_shard *shard, unsigned int count)
{
	lockdep_assert_held(&shard->lock);
	/* The first shard has the thread that a pool may have to keep. */
	if (!kpool_is_open(shard) || shard->load.threads >= count ||
	    (kpool_is_pinned(shard->pool) && shard->index &&
	     /* If this is stale, the first task brings a thread. */
	     !data_race(cpumask_intersects(shard->cpus, cpu_online_mask))))
		return 0;
	count -= shard->load.threads;
	kpool_add_slots(shard, count);
	return count;
}

static bool kpool_may_grow_for(const struct kpool_shard *shard, const struct kpool_shard *host)
{
	/* A pinned shard gives back what it has borrowed, whatever the growth order. */
	return kpool_is_pinned(shard->pool) || kpool_may_grow(&shard->limits, &shard->load) ||
	       kpool_may_lend_on_demand(shard, host) ||
	       /* If it can add no thread, its tasks are ours. It asks again if this is stale. */
	       (!shard->load.threads && !data_race(host->limits.max_threads));
}

/* Adds a thread for the backlog of @host, if the limits allow and none is coming already. */
bool kpool_lend_slot(struct kpool_shard *shard, const struct kpool_shard *host)
{
	lockdep_assert_held(&shard->lock);
	if (shard->load.threads != shard->crew.workers || shard->load.paused ||
	    shard->load.threads >= shard->limits.max_threads || kpool_is_drained(shard->pool) ||
	    !kpool_may_grow_for(shard, host))
		return false;
	shard->crew.on_loan = true;
	kpool_add_slots(shard, 1);
	return true;
}

/* Gives up the slots that no task needs, but for those of the core. */
static void kpool_release_spare_slots(struct kpool_shard *shard)
{
	unsigned int needed = shard->load.busy + shard->load.promised, spare;
	struct kpool_crew *crew = &shard->crew;

	if (crew->on_loan && crew->unspawned && !crew->retrying && kpool_any_backlog(shard->pool))
		needed = max(needed, crew->workers) + 1;
	else
		crew->on_loan = false;
	if (kpool_is_open(shard) && !crew->retrying)
		needed = max3(needed, shard->limits.core_threads,
			      (unsigned int)(shard->life.creating && shard->limits.max_threads));
	spare = min(shard->load.threads - min(shard->load.threads, needed), crew->unspawned);
	crew->unspawned -= spare;
	kpool_count_threads(shard, -spare);
	if (!crew->unspawned)
		crew->retrying = false;

	/*
	 * An open pool keeps the thread that is being made: under a load that comes
	 * and goes, the spawner would otherwise make and discard them for ever.
	 */
	if (crew->spawning && kpool_is_drained(shard->pool)) {
		crew->spawning = false;
		kpool_count_threads(shard, -1);
	}
}

/* Workers that are on their way out count too, so that the maximum holds. */
static bool kpool_may_spawn(const struct kpool_shard *shard)
{
	return shard->crew.alive < shard->limits.max_threads &&
	       (!shard->life.frozen || shard->life.creating);
}

static bool kpool_wants_thread(struct kpool_shard *shard)
{
	struct kpool_crew *crew = &shard->crew;

	if (!crew->unspawned || !kpool_may_spawn(shard))
		return false;
	if (jiffies - crew->failed_at >= crew->backoff)
		return true;
	kpool_settle_at(shard, crew->failed_at + crew->backoff);
	return false;
}

void kpool_settle_slots(struct kpool_shard *shard)
{
	struct kpool_crew *crew = &shard->crew;

	lockdep_assert_held(&shard->lock);
	if (!crew->unspawned && !crew->spawning)
		return;
	kpool_release_spare_slots(shard);
	if (crew->requested || !kpool_wants_thread(shard))
		return;
	/* The pool may be destroyed before the spawner gets to it. */
	refcount_inc(&shard->pool->refs);
	crew->requested = true;
	kthread_queue_work(&kpool_spawner, &crew->spawn);
}

/* Returns true if the spawner is to make a thread. */
bool kpool_spawn_begin(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	/* The backlog that a slot is on loan for may be gone, and would not say so. */
	kpool_release_spare_slots(shard);
	kpool_unsettle(shard);
	if (!kpool_wants_thread(shard))
		return false;
	shard->crew.unspawned--;
	shard->crew.spawning = true;
	return true;
}

/* The slot is tried again only while a promise needs it. */
static void kpool_slot_failed(struct kpool_shard *shard, int err)
{
	struct kpool_crew *crew = &shard->crew;

	crew->failed++;
	crew->error = err < 0 ? err : -EINVAL;
	crew->failed_at = jiffies;
	crew->backoff = clamp_t(unsigned long, 2 * crew->backoff, KPOOL_BACKOFF_MIN,
				KPOOL_BACKOFF_MAX);
	crew->unspawned++;
	crew->retrying = true;
}

/* The thread has been made, or @err says why not. Returns true if it is to start. */
bool kpool_spawn_end(struct kpool_shard *shard, struct kpool_worker *worker, int err)
{
	struct kpool_crew *crew = &shard->crew;

	lockdep_assert_held(&shard->lock);
	kpool_unsettle(shard);
	if (!crew->spawning)
		return false;
	crew->spawning = false;
	if (err) {
		kpool_slot_failed(shard, err);
		return false;
	}
	if (!kpool_may_spawn(shard)) {
		crew->unspawned++;
		return false;
	}
	crew->alive++;
	worker->generation = shard->renewal.generation;
	worker->since = jiffies;
	return true;
}

/* One thread a turn, so that a pool that wants thousands holds no other up. */
void kpool_spawn_done(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	shard->crew.requested = false;
	kpool_unsettle(shard);
}

void kpool_worker_ready(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_AWAKE);
	kpool_enrol(shard, worker);
	shard->crew.workers++;
	shard->crew.created++;
	shard->crew.backoff = 0;
	shard->crew.retrying = false;
	kpool_count_stale(shard, worker, 1);
	kpool_unsettle(shard);
}

void kpool_worker_dismissed(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_DISMISSED);
	worker->since = jiffies;
	kpool_count_threads(shard, -1);
	kpool_strike_off(shard, worker);
	shard->crew.workers--;
	shard->crew.retired++;
	kpool_count_stale(shard, worker, -1);
}

/* A worker's last act. @err is that of its set-up, if it never became ready. */
void kpool_worker_exited(struct kpool_shard *shard, struct kpool_worker *worker, int err)
{
	lockdep_assert_held(&shard->lock);
	if (err)
		kpool_slot_failed(shard, err);
	kpool_set_worker_state(worker, KPOOL_WORKER_EXITED);
	shard->crew.alive--;
	list_add_tail(&worker->node, &shard->crew.exited);
	kthread_queue_delayed_work(&kpool_monitor, &shard->crew.join, 1);
	kpool_unsettle(shard);
}

void kpool_take_exited(struct kpool_shard *shard, struct list_head *list)
{
	lockdep_assert_held(&shard->lock);
	list_splice_tail_init(&shard->crew.exited, list);
}
