// SPDX-License-Identifier: GPL-2.0
/* Submits for callers that have no error path. Brackets keep kpool.h's macros off a name. */
#include <linux/export.h>
#include <linux/topology.h>

#include "../core/hold.h"
#include "../core/outcome.h"
#include "../threads/callback.h"
#include "misuse.h"
#include "submit.h"

static struct kpool_shard *kpool_home_for(struct kpool *pool, int cpu)
{
	struct kpool_shard *home = cpu == KPOOL_ANY_CPU ? NULL : kpool_check_cpu(pool, cpu);

	return home ?: kpool_local_shard(pool);
}

/* Only the lock of the pool in which the task waits makes its run see the caller's writes. */
static bool kpool_was_missed(int err, struct kpool_task *task)
{
	return unlikely(err == -EBUSY) && !(kpool_task_busy(task) & KPOOL_PENDING);
}

static bool kpool_has_queued(struct kpool *pool, int err)
{
	WARN(err == -ESHUTDOWN && !test_and_set_bit(KPOOL_WARNED_LOST, &pool->warned),
	     "kpool: %s: a task was queued after shutdown, and will not run\n", pool->name);
	return !err;
}

bool kpool_queue_on(int cpu, struct kpool *pool, struct kpool_task *task)
{
	int err;

	do {
		err = kpool_force(kpool_home_for(pool, cpu), task);
	} while (kpool_was_missed(err, task));
	return kpool_has_queued(pool, err);
}
EXPORT_SYMBOL_GPL(kpool_queue_on);

bool kpool_queue_node(int node, struct kpool *pool, struct kpool_task *task)
{
	unsigned int cpu = nr_cpu_ids;

	if ((unsigned int)node < nr_node_ids && node != cpu_to_node(raw_smp_processor_id()))
		/* A CPU that has just gone offline will do too. */
		cpu = data_race(cpumask_any_and(cpumask_of_node(node), cpu_online_mask));
	return kpool_queue_on(cpu < nr_cpu_ids ? cpu : KPOOL_ANY_CPU, pool, task);
}
EXPORT_SYMBOL_GPL(kpool_queue_node);

static int kpool_arm_on(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay,
			u32 mark)
{
	struct kpool_bid bid = {
		.task = &timer->task, .home = kpool_home_for(pool, cpu), .mark = mark,
	};

	return kpool_arm(&bid, &(struct kpool_when){ .delay = delay });
}

bool (kpool_queue_timer_on)(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	int err;

	do {
		err = kpool_arm_on(cpu, pool, timer, delay, 0);
	} while (kpool_was_missed(err, &timer->task));
	return kpool_has_queued(pool, err);
}
EXPORT_SYMBOL_GPL(kpool_queue_timer_on);

/* Cancels a task that waits in @shard, and keeps everybody else from submitting it. */
static bool kpool_uproot(struct kpool_shard *shard, struct kpool_task *task)
{
	bool waiting;

	kpool_lock(shard);
	waiting = kpool_waits_in(task, shard->id);
	if (waiting) {
		kpool_mark_moving(task);
		kpool_remove(shard, task);
	}
	kpool_commit(shard);
	return waiting;
}

/* Returns -EAGAIN if the timer is not waiting after all. */
static int kpool_replant(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	struct kpool_shard *last = kpool_hold_last(&timer->task);
	unsigned long flags;
	int err = -EAGAIN;

	if (!last)
		return err;
	kpool_dep_may_call(last->pool, KPOOL_CALLBACK_ROOM);

	/* Others spin while the timer is moving, so none of them may interrupt us. */
	local_irq_save(flags);
	if (kpool_uproot(last, &timer->task)) {
		err = kpool_arm_on(cpu, pool, timer, delay, KPOOL_CLAIM_MOVING);
		if (err)
			kpool_unmark_moving(&timer->task);
	}
	local_irq_restore(flags);

	kpool_lock(last);
	kpool_offer_room(last);
	kpool_unpin(last);
	kpool_commit(last);
	return err;
}

bool (kpool_mod_timer_on)(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay)
{
	bool waiting;
	int err;

	do {
		err = kpool_arm_on(cpu, pool, timer, delay, 0);
		waiting = err == -EALREADY || err == -EBUSY;
		if (waiting)
			err = kpool_replant(cpu, pool, timer, delay);
	} while (err == -EAGAIN);
	return kpool_has_queued(pool, err) && waiting;
}
EXPORT_SYMBOL_GPL(kpool_mod_timer_on);
