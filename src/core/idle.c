// SPDX-License-Identifier: GPL-2.0
/*
 * Idle workers form a stack. The newest is woken for work, so the oldest is the
 * one that times out, and one timer is enough for the keep-alive. Those whose
 * data awaits renewal have a stack of their own, so that no search is needed.
 */
#include "crew.h"
#include "idle.h"
#include "renewal.h"

static struct kpool_worker *kpool_top(struct list_head *stack)
{
	return list_first_entry_or_null(stack, struct kpool_worker, node);
}

static struct kpool_worker *kpool_bottom(struct list_head *stack)
{
	return list_empty(stack) ? NULL : list_last_entry(stack, struct kpool_worker, node);
}

static void kpool_pop(struct kpool_shard *shard, struct kpool_worker *worker)
{
	kpool_unlink(&worker->node);
	shard->idle.count--;
	kpool_set_worker_state(worker, KPOOL_WORKER_AWAKE);
}

/* How many workers may stay at all. */
static unsigned int kpool_ceiling(const struct kpool_shard *shard)
{
	if (kpool_is_open(shard))
		return shard->limits.max_threads;
	/* A caller's run or a timer can still bring work to a draining pool. */
	return kpool_keeps_a_worker(shard) && shard->limits.max_threads &&
	       !kpool_is_drained(shard->pool);
}

/* How many may stay past their keep-alive. */
static unsigned int kpool_floor(const struct kpool_shard *shard)
{
	unsigned int core = shard->limits.core_timeout ? 0 : shard->limits.core_threads;

	/* The tear-down hook must not meet a suspended device. */
	if (shard->life.frozen)
		return UINT_MAX;
	return max_t(unsigned int, core, kpool_keeps_a_worker(shard));
}

void kpool_enter_idle(struct kpool_shard *shard, struct kpool_worker *worker)
{
	bool stale = kpool_is_stale(shard, worker);

	lockdep_assert_held(&shard->lock);
	kpool_set_worker_state(worker, KPOOL_WORKER_IDLE);
	worker->since = jiffies;
	kpool_link(&worker->node, stale ? shard->idle.stale.next : shard->idle.fresh.next);
	shard->idle.count++;
	if (shard->crew.workers > kpool_floor(shard))
		kpool_unsettle(shard);
}

/* The worker has seen that it is no longer idle, so the next wake-up can go out. */
void kpool_left_idle(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	if (shard->idle.waking == worker)
		kpool_forget_wakeup(shard);
}

void kpool_set_poller(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	shard->idle.poller = worker;
}

/* Takes the newest worker off the stack. Returns its thread, unless that needs no waking. */
struct task_struct *kpool_send_wakeup(struct kpool_shard *shard)
{
	struct kpool_idle *idle = &shard->idle;
	struct kpool_worker *worker = kpool_top(&idle->fresh) ?: kpool_top(&idle->stale);

	lockdep_assert_held(&shard->lock);
	kpool_pop(shard, worker);
	idle->waking = worker;
	idle->wakeups++;
	return idle->poller == worker ? NULL : worker->run.thread;
}

/* The same with the wake-up made under the lock, for a worker that no promise calls for. */
void kpool_wake_newest(struct kpool_shard *shard)
{
	struct task_struct *thread = kpool_send_wakeup(shard);

	if (thread)
		wake_up_process(thread);
}

void kpool_forget_wakeup(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	shard->idle.waking = NULL;
}

void kpool_idle_turn_stale(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	list_splice_init(&shard->idle.fresh, &shard->idle.stale);
}

/* From the bottom, since one whose renewal has just failed is at the top. */
struct kpool_worker *kpool_wake_stale(struct kpool_shard *shard)
{
	struct kpool_worker *worker = kpool_bottom(&shard->idle.stale);

	lockdep_assert_held(&shard->lock);
	if (worker) {
		kpool_pop(shard, worker);
		wake_up_process(worker->run.thread);
	}
	return worker;
}

static struct kpool_worker *kpool_longest_idle(struct kpool_shard *shard)
{
	struct kpool_worker *fresh = kpool_bottom(&shard->idle.fresh);
	struct kpool_worker *stale = kpool_bottom(&shard->idle.stale);

	return !fresh || (stale && time_before_eq(stale->since, fresh->since)) ? stale : fresh;
}

/*
 * Dismisses idle workers that are surplus, and sets the timer for the next. It
 * counts real workers, so none leaves on the strength of one that never starts.
 * Returns true if there may be more.
 */
bool kpool_trim(struct kpool_shard *shard)
{
	unsigned int ceiling = kpool_ceiling(shard), floor = min(kpool_floor(shard), ceiling);
	unsigned int budget = KPOOL_BATCH;

	lockdep_assert_held(&shard->lock);
	while (shard->idle.count && shard->crew.workers > floor) {
		unsigned long keep_alive = msecs_to_jiffies(shard->limits.keep_alive_ms);
		struct kpool_worker *oldest = kpool_longest_idle(shard);

		if (shard->crew.workers <= ceiling && jiffies - oldest->since <= keep_alive) {
			kpool_settle_at(shard, oldest->since + keep_alive + 1);
			break;
		}
		if (shard->idle.count + !!shard->idle.waking <= shard->load.promised) {
			/* A promise needs it, but another worker may yet keep that promise. */
			kpool_settle_at(shard, jiffies + 1);
			break;
		}
		if (!budget--)
			return true;
		kpool_pop(shard, oldest);
		kpool_worker_dismissed(shard, oldest);
		wake_up_process(oldest->run.thread);
	}
	return false;
}
