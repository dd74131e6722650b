// SPDX-License-Identifier: GPL-2.0
/*
 * A shard cannot take another's lock while it holds its own, and may be in any
 * context, so it leaves a sign on the board and calls the courier. That runs in a
 * hard interrupt, where no hog can starve it, and perhaps on several CPUs at once.
 */
#include <linux/percpu.h>

#include "commit.h"
#include "courier.h"
#include "crew.h"
#include "idle.h"
#include "room.h"
#include "route.h"

/* A courier that calls itself runs again before any other interrupt, so only this often. */
#define KPOOL_MAX_RERUNS	8

static DEFINE_PER_CPU(unsigned int, kpool_reruns);

/* Where to look for a helper, in order. */
enum kpool_source {
	KPOOL_IDLE_SHARD,	/* an idle worker whose CPU is likely to be free */
	KPOOL_IDLE_WORKER,
	KPOOL_NEW_THREAD,
	KPOOL_SOURCES,
};

/* A first look without the lock, so that most shards are not locked. */
static bool kpool_may_spare(const struct kpool_shard *shard, enum kpool_source source)
{
	if (source == KPOOL_NEW_THREAD)
		/* A pinned shard owes a thread only for the one that it has borrowed. */
		return data_race((shard->pool->shared || shard->runs.guests) &&
				 shard->load.threads < shard->limits.max_threads);
	/* A stale no lasts until the host asks again. */
	return data_race(shard->idle.count &&
			 (source == KPOOL_IDLE_WORKER ||
			  (!shard->load.busy && !shard->idle.waking)));
}

/* The worker finds nothing to do at home, and looks for a backlog by itself. */
static bool kpool_spare_helper(struct kpool_shard *shard, enum kpool_source source,
			       const struct kpool_shard *host)
{
	bool sent;

	kpool_lock(shard);
	if (source == KPOOL_NEW_THREAD) {
		sent = kpool_lend_slot(shard, host);
	} else {
		/* A promise does not tie a worker down while a guest has its place. */
		sent = shard->idle.count && (kpool_has_free_thread(&shard->limits, &shard->load) ||
					     kpool_is_crowded(shard));
		if (sent)
			kpool_wake_newest(shard);
	}
	kpool_commit(shard);
	return sent;
}

static void kpool_send_helper(struct kpool_shard *host)
{
	struct kpool *pool = host->pool;
	struct kpool_shard *shard;
	enum kpool_source source;
	unsigned int i;

	for (source = 0; source < KPOOL_SOURCES; source++) {
		for (i = 1; i < pool->nr_shards; i++) {
			shard = pool->shards[(host->index + i) % pool->nr_shards];
			if (kpool_may_spare(shard, source) &&
			    kpool_spare_helper(shard, source, host))
				return;
		}
	}
}

/* Tries the oldest waiter of a shard in the whole pool. Returns true if it was answered. */
static bool kpool_pass_waiter(struct kpool_shard *home)
{
	struct kpool_blocked *blocked;
	struct kpool_shard *shard;
	int result = -EAGAIN;

	kpool_lock(home);
	blocked = kpool_lend_blocked(home);
	if (blocked) {
		shard = kpool_tender(home, &blocked->bid, &result);
		kpool_commit(shard);
		kpool_lock(home);
		kpool_return_blocked(home, result, shard == home);
	}
	kpool_commit(home);
	return result != -EAGAIN;
}

/* Returns true if it stopped with more to try. Shards take turns. */
static bool kpool_pass_waiters(struct kpool *pool)
{
	unsigned int passed = 0, before;

	do {
		before = passed;
		kpool_for_each_shard(shard, pool)
			if (test_bit(shard->index, pool->board.needy))
				passed += kpool_pass_waiter(shard);
	} while (passed != before && passed < KPOOL_BATCH);
	return passed != before;
}

/* One hop, which posts the next if there is one. */
static void kpool_run_errand(struct kpool_group *group)
{
	struct kpool_shard *first = kpool_first_shard(group->pool), *next = NULL;

	kpool_lock(first);
	raw_spin_lock(&group->lock);
	group->posted = false;
	if (group->has_line && !group->tuning)
		next = kpool_serve_line(first, group);
	if (next) {
		raw_spin_unlock(&group->lock);
		kpool_commit(first);

		kpool_lock(next);
		raw_spin_lock(&group->lock);
		kpool_advance_line(next, group);
		raw_spin_unlock(&group->lock);
		kpool_commit(next);

		kpool_lock(first);
		raw_spin_lock(&group->lock);
	}
	__kpool_group_leave(first, group);
	raw_spin_unlock(&group->lock);
	kpool_commit(first);
}

static void kpool_do_round(struct kpool *pool)
{
	struct kpool_group *group, *next;

	llist_for_each_entry_safe(group, next, llist_del_all(&pool->board.errands), errand)
		kpool_run_errand(group);
	if (kpool_pass_waiters(pool))
		kpool_call_courier_later(kpool_first_shard(pool));

	kpool_for_each_shard(shard, pool) {
		if (kpool_take_ask(shard))
			kpool_send_helper(shard);
		/* It awaits the others' draining, or their room; see kpool_easings(). */
		if (kpool_is_drained(pool) || data_race(!list_empty(&shard->room.capped))) {
			kpool_lock(shard);
			kpool_commit(shard);
		}
	}
}

static void kpool_courier_fn(struct irq_work *work)
{
	struct kpool *pool = container_of(work, struct kpool, board.courier);
	unsigned int *reruns = this_cpu_ptr(&kpool_reruns);

	if (*reruns >= KPOOL_MAX_RERUNS && kpool_call_courier_later(kpool_first_shard(pool))) {
		*reruns = 0;
		return;
	}
	kpool_do_round(pool);
	*reruns = irq_work_is_pending(work) ? *reruns + 1 : 0;
}

void kpool_courier_init(struct kpool *pool)
{
	init_llist_head(&pool->board.errands);
	pool->board.courier = IRQ_WORK_INIT_HARD(kpool_courier_fn);
}
