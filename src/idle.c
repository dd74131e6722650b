// SPDX-License-Identifier: GPL-2.0
/*
 * Idle workers form a stack. The newest is woken for work, so the oldest is the
 * one that times out, and one timer is enough for the keep-alive. Those whose
 * data awaits renewal have a stack of their own, so that no search is needed.
 */
#include "crew.h"
#include "idle.h"

static struct kpool_worker *kpool_top(struct list_head *stack)
{
	return list_first_entry_or_null(stack, struct kpool_worker, node);
}

static struct kpool_worker *kpool_bottom(struct list_head *stack)
{
	return list_empty(stack) ? NULL : list_last_entry(stack, struct kpool_worker, node);
}

static void kpool_pop(struct kpool *pool, struct kpool_worker *worker)
{
	list_del(&worker->node);
	pool->idle.count--;
	kpool_set_worker_state(worker, KPOOL_WORKER_AWAKE);
}

void kpool_enter_idle(struct kpool *pool, struct kpool_worker *worker)
{
	bool stale = worker->generation != pool->renewal.generation;

	lockdep_assert_held(&pool->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_IDLE);
	worker->since = jiffies;
	list_add(&worker->node, stale ? &pool->idle.stale : &pool->idle.fresh);
	pool->idle.count++;
	kpool_unsettle(pool);
}

/* The worker has seen that it is no longer idle, so the next wake-up can go out. */
void kpool_left_idle(struct kpool *pool, struct kpool_worker *worker)
{
	lockdep_assert_held(&pool->lock);
	if (pool->idle.waking == worker)
		kpool_forget_wakeup(pool);
}

void kpool_set_poller(struct kpool *pool, struct kpool_worker *worker)
{
	lockdep_assert_held(&pool->lock);
	pool->idle.poller = worker;
}

/* Takes the newest worker off the stack. Returns its thread, unless that needs no waking. */
struct task_struct *kpool_send_wakeup(struct kpool *pool)
{
	struct kpool_idle *idle = &pool->idle;
	struct kpool_worker *worker = kpool_top(&idle->fresh) ?: kpool_top(&idle->stale);

	lockdep_assert_held(&pool->lock);
	kpool_pop(pool, worker);
	idle->waking = worker;
	idle->wakeups++;
	return idle->poller == worker ? NULL : worker->run.thread;
}

void kpool_forget_wakeup(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	pool->idle.waking = NULL;
}

void kpool_idle_turn_stale(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);
	list_splice_init(&pool->idle.fresh, &pool->idle.stale);
}

/* From the bottom, since one whose renewal has just failed is at the top. */
struct kpool_worker *kpool_wake_stale(struct kpool *pool)
{
	struct kpool_worker *worker = kpool_bottom(&pool->idle.stale);

	lockdep_assert_held(&pool->lock);
	if (worker) {
		kpool_pop(pool, worker);
		wake_up_process(worker->run.thread);
	}
	return worker;
}

/* How many workers may stay at all. */
static unsigned int kpool_ceiling(const struct kpool *pool)
{
	if (kpool_is_open(pool))
		return pool->limits.max_threads;
	/* A caller's run or a timer can still bring work to a draining pool. */
	return kpool_keeps_a_worker(pool) && kpool_in_flight(pool);
}

/* How many may stay past their keep-alive. */
static unsigned int kpool_floor(const struct kpool *pool)
{
	unsigned int core = pool->limits.core_timeout ? 0 : pool->limits.core_threads;

	/* The tear-down hook must not meet a suspended device. */
	if (pool->life.frozen)
		return UINT_MAX;
	return max_t(unsigned int, core, kpool_keeps_a_worker(pool));
}

static struct kpool_worker *kpool_longest_idle(struct kpool *pool)
{
	struct kpool_worker *fresh = kpool_bottom(&pool->idle.fresh);
	struct kpool_worker *stale = kpool_bottom(&pool->idle.stale);

	return !fresh || (stale && time_before_eq(stale->since, fresh->since)) ? stale : fresh;
}

/*
 * Dismisses idle workers that are surplus, and sets the timer for the next. It
 * counts real workers, so none leaves on the strength of one that never starts.
 * Returns true if there may be more.
 */
bool kpool_trim(struct kpool *pool)
{
	unsigned int ceiling = kpool_ceiling(pool), floor = min(kpool_floor(pool), ceiling);
	unsigned int budget = KPOOL_BATCH;

	lockdep_assert_held(&pool->lock);
	while (pool->idle.count && pool->crew.workers > floor) {
		unsigned long keep_alive = msecs_to_jiffies(pool->limits.keep_alive_ms);
		struct kpool_worker *oldest = kpool_longest_idle(pool);

		if (pool->crew.workers <= ceiling && jiffies - oldest->since <= keep_alive) {
			kpool_settle_at(pool, oldest->since + keep_alive + 1);
			break;
		}
		if (pool->idle.count + !!pool->idle.waking <= pool->load.promised) {
			/* A promise needs it, but another worker may yet keep that promise. */
			kpool_settle_at(pool, jiffies + 1);
			break;
		}
		if (!budget--)
			return true;
		kpool_pop(pool, oldest);
		kpool_worker_dismissed(pool, oldest);
		wake_up_process(oldest->run.thread);
	}
	return false;
}
