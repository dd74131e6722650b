// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "../core/caller.h"
#include "../core/commit.h"
#include "../core/demand.h"
#include "../threads/deadlock.h"
#include "../threads/worker.h"
#include "misuse.h"

/* Logs "field: why", and returns -EINVAL. Any context. */
int kpool_bad(struct kpool *pool, const char *fault)
{
	if (__ratelimit(&pool->complaints))
		pr_err("%s: bad %s\n", pool->name, fault);
	return -EINVAL;
}

/* Checks the last argument of a _state call, and completes a lone TASK_FREEZABLE. */
int kpool_check_state(struct kpool *pool, unsigned int *state)
{
	if (*state == TASK_FREEZABLE)
		*state |= TASK_UNINTERRUPTIBLE;

	switch (*state & ~TASK_FREEZABLE) {
	case TASK_UNINTERRUPTIBLE:
	case TASK_IDLE:
	case TASK_KILLABLE:
	case TASK_INTERRUPTIBLE:
		return 0;
	default:
		return kpool_bad(pool, "state: is not one that a thread can sleep in");
	}
}

static bool kpool_in_reclaim(void)
{
	struct kpool_thread *thread = kpool_current_thread();

	return (current->flags & PF_MEMALLOC) ||
	       (thread && thread->pool->config.reclaim_safe && !thread->pool->config.quiet_reclaim);
}

/* For a wait that may need the pool to start a thread, which may need memory. */
void kpool_check_reclaim(struct kpool *pool)
{
	WARN(!pool->config.reclaim_safe && kpool_in_reclaim() &&
	     !test_and_set_bit(KPOOL_WARNED_RECLAIM, &pool->warned),
	     "kpool: %s: reclaim waits for a pool that is not reclaim_safe\n", pool->name);
}

/* For a wait for the pool's end. An idle pool needs no thread for that. */
void kpool_check_reclaim_if_busy(struct kpool *pool)
{
	bool busy = false;

	if (!kpool_in_reclaim())
		return;
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		busy |= !!kpool_nr_due(shard);
		kpool_commit(shard);
	}
	if (busy)
		kpool_check_reclaim(pool);
}

/* After -ESHUTDOWN. A workqueue would have let the chain finish. */
void kpool_check_chain(struct kpool *pool)
{
	/* Being the pool's worker also shows that the pool is still there. */
	if (kpool_own_thread(pool) && !test_and_set_bit(KPOOL_WARNED_CHAIN, &pool->warned))
		pr_info("%s: shutdown has ended a chain of tasks, which kpool_drain() would let finish\n",
			pool->name);
}

/* Would a wait for the whole pool wait for ourselves? */
bool kpool_is_inside(struct kpool *pool)
{
	return kpool_own_thread(pool) || kpool_current_caller(pool);
}

/* Can nobody but us start a task that waits in this shard? */
bool kpool_is_only_worker(struct kpool_shard *shard)
{
	struct kpool_thread *thread = kpool_own_thread(shard->pool);
	struct kpool *pool = shard->pool;
	unsigned long flags;
	bool only;

	if (!thread || (!pool->shared && thread->shard != shard))
		return false;
	raw_spin_lock_irqsave(&pool->lock, flags);
	only = pool->tuning.limits.max_threads == 1;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	return only;
}

/* Around a wait for some of a pool's tasks, which may need another thread if we are a worker. */
void kpool_note_own_wait(struct kpool *pool, int change)
{
	struct kpool_thread *thread = kpool_own_thread(pool);

	if (!thread)
		return;
	kpool_lock(thread->shard);
	kpool_count_waiter(thread->shard, change);
	kpool_commit(thread->shard);
}

/* Before a call that only a pool's owner may make. */
int kpool_check_owned(struct kpool *pool)
{
	return pool->is_system ? kpool_bad(pool, "pool: is shared by all modules") : 0;
}

/* Before a wait for the whole pool. Returns 0 or -EDEADLK. */
int kpool_check_wait(struct kpool *pool)
{
	might_sleep();
	if (kpool_is_inside(pool))
		return -EDEADLK;
	kpool_dep_wait(&pool->run_map);
	return 0;
}

/* Returns the shard for a CPU that the caller names, or NULL. Any context. */
struct kpool_shard *kpool_check_cpu(struct kpool *pool, int cpu)
{
	if ((unsigned int)cpu >= nr_cpu_ids || !cpu_possible(cpu))
		kpool_bad(pool, "cpu: is not a possible CPU");
	else if (kpool_is_pinned(pool) && !cpumask_test_cpu(cpu, pool->placement.cpus))
		kpool_bad(pool, "cpu: is not in the pinned pool's cpumask");
	else
		return kpool_shard_for(pool, cpu);
	return NULL;
}
