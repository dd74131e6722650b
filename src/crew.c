// SPDX-License-Identifier: GPL-2.0
/*
 * A submit cannot create a thread, so it reserves a slot for the spawner to
 * fill. Until the thread exists the slot is only a number, which the pool can
 * give up, so nothing in it ever waits for the spawner.
 */
#include "crew.h"
#include "helpers.h"

#define KPOOL_BACKOFF_MIN	msecs_to_jiffies(10)
#define KPOOL_BACKOFF_MAX	HZ

void kpool_add_slots(struct kpool *pool, unsigned int count)
{
	lockdep_assert_held(&pool->lock);
	pool->load.threads += count;
	pool->crew.unspawned += count;
	pool->crew.largest = max(pool->crew.largest, pool->load.threads);
	kpool_unsettle(pool);
}

/* Gives up the slots that no task needs, but for those of the core. */
static void kpool_release_spare_slots(struct kpool *pool)
{
	unsigned int needed = pool->load.busy + pool->load.promised, spare;
	struct kpool_crew *crew = &pool->crew;

	if (kpool_is_open(pool) && !crew->retrying)
		needed = max3(needed, pool->limits.core_threads, (unsigned int)pool->life.creating);
	spare = min(pool->load.threads - min(pool->load.threads, needed), crew->unspawned);
	crew->unspawned -= spare;
	pool->load.threads -= spare;
	if (!crew->unspawned)
		crew->retrying = false;

	/*
	 * An open pool keeps the thread that is being made: under a load that comes
	 * and goes, the spawner would otherwise make and discard them for ever.
	 */
	if (crew->spawning && !kpool_is_open(pool) && !kpool_in_flight(pool)) {
		crew->spawning = false;
		pool->load.threads--;
	}
}

/* Workers that are on their way out count too, so that the maximum holds. */
static bool kpool_may_spawn(const struct kpool *pool)
{
	return pool->crew.alive < pool->limits.max_threads &&
	       (!pool->life.frozen || pool->life.creating);
}

static bool kpool_wants_thread(struct kpool *pool)
{
	struct kpool_crew *crew = &pool->crew;

	if (!crew->unspawned || !kpool_may_spawn(pool))
		return false;
	if (jiffies - crew->failed_at >= crew->backoff)
		return true;
	kpool_settle_at(pool, crew->failed_at + crew->backoff);
	return false;
}

void kpool_settle_slots(struct kpool *pool)
{
	struct kpool_crew *crew = &pool->crew;

	lockdep_assert_held(&pool->lock);
	if (!crew->unspawned && !crew->spawning)
		return;
	kpool_release_spare_slots(pool);
	if (crew->requested || !kpool_wants_thread(pool))
		return;
	/* The pool may be destroyed before the spawner gets to it. */
	refcount_inc(&pool->refs);
	crew->requested = true;
	kthread_queue_work(&kpool_spawner, &crew->spawn);
}

/* Returns true if the spawner is to make a thread. */
bool kpool_spawn_begin(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	if (!kpool_wants_thread(pool))
		return false;
	pool->crew.unspawned--;
	pool->crew.spawning = true;
	return true;
}

/* The slot is tried again only while a promise needs it. */
static void kpool_slot_failed(struct kpool *pool, int err)
{
	struct kpool_crew *crew = &pool->crew;

	crew->failed++;
	crew->error = err < 0 ? err : -EINVAL;
	crew->failed_at = jiffies;
	crew->backoff = clamp_t(unsigned long, 2 * crew->backoff, KPOOL_BACKOFF_MIN,
				KPOOL_BACKOFF_MAX);
	crew->unspawned++;
	crew->retrying = true;
}

/* The thread has been made, or @err says why not. Returns true if it is to start. */
bool kpool_spawn_end(struct kpool *pool, struct kpool_worker *worker, int err)
{
	struct kpool_crew *crew = &pool->crew;

	lockdep_assert_held(&pool->lock);
	kpool_unsettle(pool);
	if (!crew->spawning)
		return false;
	crew->spawning = false;
	if (err) {
		kpool_slot_failed(pool, err);
		return false;
	}
	if (!kpool_may_spawn(pool)) {
		crew->unspawned++;
		return false;
	}
	crew->alive++;
	worker->generation = pool->renewal.generation;
	worker->since = jiffies;
	return true;
}

/* One thread a turn, so that a pool that wants thousands holds no other up. */
void kpool_spawn_done(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	pool->crew.requested = false;
	kpool_unsettle(pool);
}

void kpool_worker_ready(struct kpool *pool, struct kpool_worker *worker)
{
	lockdep_assert_held(&pool->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_AWAKE);
	pool->crew.workers++;
	pool->crew.created++;
	pool->crew.backoff = 0;
	pool->crew.retrying = false;
	pool->renewal.nr_stale += worker->generation != pool->renewal.generation;
	kpool_unsettle(pool);
}

void kpool_worker_dismissed(struct kpool *pool, struct kpool_worker *worker)
{
	lockdep_assert_held(&pool->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_DISMISSED);
	worker->since = jiffies;
	pool->load.threads--;
	pool->crew.workers--;
	pool->crew.retired++;
	pool->renewal.nr_stale -= worker->generation != pool->renewal.generation;
}

/* A worker's last act. @err is that of its set-up, if it never became ready. */
void kpool_worker_exited(struct kpool *pool, struct kpool_worker *worker, int err)
{
	lockdep_assert_held(&pool->lock);
	if (err)
		kpool_slot_failed(pool, err);
	kpool_set_worker_state(worker, KPOOL_WORKER_EXITED);
	pool->crew.alive--;
	list_add_tail(&worker->node, &pool->crew.exited);
	kthread_queue_delayed_work(&kpool_monitor, &pool->crew.join, 1);
	kpool_unsettle(pool);
}

void kpool_take_exited(struct kpool *pool, struct list_head *list)
{
	lockdep_assert_held(&pool->lock);
	list_splice_tail_init(&pool->crew.exited, list);
}
