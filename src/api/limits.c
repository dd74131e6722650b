// SPDX-License-Identifier: GPL-2.0
/* Changing the limits of a live pool, by its owner or by an operator. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/export.h>

#include "../core/life.h"
#include "../threads/callback.h"
#include "limits.h"
#include "misuse.h"

static const char *const kpool_limit_names[KPOOL_NR_LIMITS] = {
	[KPOOL_LIMIT_CORE_THREADS]	= "core_threads",
	[KPOOL_LIMIT_MAX_THREADS]	= "max_threads",
	[KPOOL_LIMIT_QUEUE_CAPACITY]	= "queue_capacity",
	[KPOOL_LIMIT_KEEP_ALIVE_MS]	= "keep_alive_ms",
	[KPOOL_LIMIT_STALL_TIMEOUT_MS]	= "stall_timeout_ms",
	[KPOOL_LIMIT_MAX_WAIT_MS]	= "max_wait_ms",
	[KPOOL_LIMIT_GROWTH]		= "growth",
	[KPOOL_LIMIT_CORE_TIMEOUT]	= "core_timeout",
};

static void kpool_to_values(const struct kpool_limits *limits, unsigned int *values)
{
	values[KPOOL_LIMIT_CORE_THREADS] = limits->core_threads;
	values[KPOOL_LIMIT_MAX_THREADS] = limits->max_threads;
	values[KPOOL_LIMIT_QUEUE_CAPACITY] = limits->queue_capacity;
	values[KPOOL_LIMIT_KEEP_ALIVE_MS] = limits->keep_alive_ms;
	values[KPOOL_LIMIT_STALL_TIMEOUT_MS] = limits->stall_timeout_ms;
	values[KPOOL_LIMIT_MAX_WAIT_MS] = limits->max_wait_ms;
	values[KPOOL_LIMIT_GROWTH] = limits->growth;
	values[KPOOL_LIMIT_CORE_TIMEOUT] = limits->core_timeout;
}

static struct kpool_limits kpool_from_values(const unsigned int *values)
{
	return (struct kpool_limits){
		.core_threads		= values[KPOOL_LIMIT_CORE_THREADS],
		.max_threads		= values[KPOOL_LIMIT_MAX_THREADS],
		.queue_capacity		= values[KPOOL_LIMIT_QUEUE_CAPACITY],
		.keep_alive_ms		= values[KPOOL_LIMIT_KEEP_ALIVE_MS],
		.stall_timeout_ms	= values[KPOOL_LIMIT_STALL_TIMEOUT_MS],
		.max_wait_ms		= values[KPOOL_LIMIT_MAX_WAIT_MS],
		.growth			= values[KPOOL_LIMIT_GROWTH],
		.core_timeout		= values[KPOOL_LIMIT_CORE_TIMEOUT],
	};
}

void kpool_get_limits(struct kpool *pool, struct kpool_limits *limits)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&pool->lock, flags);
	*limits = pool->tuning.limits;
	limits->seen.version = pool->tuning.version;
	raw_spin_unlock_irqrestore(&pool->lock, flags);
	limits->seen.pool = kpool_first_shard(pool)->id;
	kpool_to_values(limits, limits->seen.values);
}
EXPORT_SYMBOL_GPL(kpool_get_limits);

void kpool_check_growth(struct kpool *pool, const struct kpool_limits *limits)
{
	if (limits->growth == KPOOL_GROW_QUEUE_FIRST && limits->queue_capacity == KPOOL_UNBOUNDED &&
	    limits->max_threads > max(limits->core_threads, 1U) &&
	    !test_and_set_bit(KPOOL_WARNED_GROWTH, &pool->warned))
		pr_warn("%s: never grows past core_threads: growth is queue-first and the queue is unbounded\n",
			pool->name);
}

/* Shards that a lowered maximum leaves with no thread get no share, and no submits. */
void kpool_map_cpus(struct kpool *pool)
{
	unsigned int count = pool->shared ? min(pool->nr_shards,
						pool->tuning.limits.max_threads) : 1;
	struct kpool_shard *taker;
	unsigned int cpu;

	pool->tuning.nr_sharing = count;
	kpool_for_each_shard(shard, pool) {
		taker = pool->shared ? pool->shards[shard->index % count] : shard;
		for_each_cpu(cpu, shard->cpus)
			if (pool->by_cpu[cpu] != taker)
				WRITE_ONCE(pool->by_cpu[cpu], taker);
	}
}

/* The pool stays held until kpool_let_go(), so that it can be logged about after the edit. */
static void kpool_begin_edit(struct kpool *pool, unsigned int *values)
	__acquires(&pool->lock)
{
	might_sleep();
	kpool_dep_may_call(pool, KPOOL_CALLBACK_ROOM);
	kpool_hold(kpool_first_shard(pool));
	raw_spin_lock_irq(&pool->lock);
	kpool_to_values(&pool->tuning.limits, values);
}

/* In the hold that read the values, so that two writers lose no change. */
static void kpool_apply_limits(struct kpool *pool, const struct kpool_limits *limits)
	__releases(&pool->lock)
{
	pool->tuning.limits = *limits;
	kpool_map_cpus(pool);
	raw_spin_unlock_irq(&pool->lock);

	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_take_share(shard);
		kpool_settle_fully(shard);
		if (kpool_is_saturated(shard))
			kpool_note_waiting(shard);
		kpool_offer_room(shard);
		kpool_commit(shard);
	}
	kpool_check_growth(pool, limits);
}

/* Ends an edit by the owner. */
static int kpool_end_edit(struct kpool *pool, const unsigned int *values, bool sets_capacity)
	__releases(&pool->lock)
{
	struct kpool_limits limits = kpool_from_values(values);
	const char *fault;
	int err = 0;

	kpool_fill_default_limits(&limits);
	fault = pool->is_system ? "limits: are fixed in a shared pool" :
				  kpool_limits_fault(&limits, &pool->config);
	if (fault) {
		raw_spin_unlock_irq(&pool->lock);
		err = kpool_bad(pool, fault);
	} else {
		if (sets_capacity)
			WRITE_ONCE(pool->tuning.unbounded,
				   limits.queue_capacity == KPOOL_UNBOUNDED);
		kpool_apply_limits(pool, &limits);
	}
	kpool_let_go(kpool_first_shard(pool));
	return err;
}

static bool kpool_has_sizes_as_read(const struct kpool_limits *limits)
{
	return limits->core_threads == limits->seen.values[KPOOL_LIMIT_CORE_THREADS] &&
	       limits->max_threads == limits->seen.values[KPOOL_LIMIT_MAX_THREADS];
}

int kpool_set_limits(struct kpool *pool, const struct kpool_limits *limits)
{
	unsigned int values[KPOOL_NR_LIMITS], asked[KPOOL_NR_LIMITS], limit;
	bool was_read = limits->seen.pool == kpool_first_shard(pool)->id, sets_capacity = false;

	kpool_to_values(limits, asked);
	kpool_begin_edit(pool, values);
	for (limit = 0; limit < KPOOL_NR_LIMITS; limit++) {
		bool as_read = was_read && asked[limit] == limits->seen.values[limit];

		if (as_read && (s32)(pool->tuning.written_at[limit] - limits->seen.version) > 0)
			continue;
		/* Handing an operator's own choice back does not make it the owner's. */
		if (limit == KPOOL_LIMIT_QUEUE_CAPACITY)
			sets_capacity = !as_read || asked[limit] != values[limit];
		values[limit] = asked[limit];
	}
	/* Of two sizes that the caller left alone, an old one may not fit beside the operator's. */
	if (was_read && kpool_has_sizes_as_read(limits) &&
	    values[KPOOL_LIMIT_CORE_THREADS] > values[KPOOL_LIMIT_MAX_THREADS]) {
		values[KPOOL_LIMIT_CORE_THREADS] = pool->tuning.limits.core_threads;
		values[KPOOL_LIMIT_MAX_THREADS] = pool->tuning.limits.max_threads;
	}
	return kpool_end_edit(pool, values, sets_capacity);
}
EXPORT_SYMBOL_GPL(kpool_set_limits);

int kpool_resize(struct kpool *pool, unsigned int core_threads, unsigned int max_threads)
{
	unsigned int values[KPOOL_NR_LIMITS];

	kpool_begin_edit(pool, values);
	values[KPOOL_LIMIT_CORE_THREADS] = core_threads;
	values[KPOOL_LIMIT_MAX_THREADS] = max_threads;
	return kpool_end_edit(pool, values, false);
}
EXPORT_SYMBOL_GPL(kpool_resize);

/* Why an operator may not change a limit; NULL if they may. */
static const char *kpool_why_fixed(struct kpool *pool, enum kpool_limit limit)
{
	const struct kpool_config *config = &pool->config;

	if (config->fixed_limits && limit != KPOOL_LIMIT_STALL_TIMEOUT_MS)
		return "the owner has fixed the limits";
	if (config->ordered &&
	    (limit <= KPOOL_LIMIT_MAX_THREADS || limit == KPOOL_LIMIT_CORE_TIMEOUT))
		return "the pool is ordered";
	if (limit == KPOOL_LIMIT_QUEUE_CAPACITY &&
	    (config->queue_capacity == KPOOL_UNBOUNDED || READ_ONCE(pool->tuning.unbounded)))
		return "the owner relies on the pool never being full";
	/* Where the pool's lock is not held, the answer is asked for again under it. */
	if (limit == KPOOL_LIMIT_MAX_WAIT_MS && !data_race(pool->tuning.limits.max_wait_ms))
		return "only the owner can switch expiry on";
	return NULL;
}

bool kpool_limit_is_fixed(struct kpool *pool, enum kpool_limit limit)
{
	return kpool_why_fixed(pool, limit);
}

static int kpool_refuse_fixed(struct kpool *pool, enum kpool_limit limit, const char *why)
{
	if (!why)
		return 0;
	pr_err("%s: bad %s: is read-only: %s\n", pool->name, kpool_limit_names[limit], why);
	return -EPERM;
}

/* Returns 0, or logs why no value would do and returns -EPERM. */
int kpool_check_tunable(struct kpool *pool, enum kpool_limit limit)
{
	return kpool_refuse_fixed(pool, limit, kpool_why_fixed(pool, limit));
}

static void kpool_log_tune_fault(struct kpool *pool, enum kpool_limit limit,
				 const struct kpool_limits *limits, const char *fault)
{
	if (limits->core_threads <= limits->max_threads)
		pr_err("%s: bad %s\n", pool->name, fault);
	else if (limit == KPOOL_LIMIT_MAX_THREADS)
		pr_err("%s: bad max_threads: must be at least core_threads (%u)\n", pool->name,
		       limits->core_threads);
	else
		pr_err("%s: bad core_threads: must be at most max_threads (%u)\n", pool->name,
		       limits->max_threads);
}

/* An operator's change. Returns 0, -EPERM or -EINVAL. */
int kpool_tune(struct kpool *pool, enum kpool_limit limit, unsigned int value)
{
	unsigned int values[KPOOL_NR_LIMITS];
	struct kpool_limits limits;
	const char *fixed, *fault;
	int err;

	kpool_begin_edit(pool, values);
	values[limit] = value;
	limits = kpool_from_values(values);
	fixed = kpool_why_fixed(pool, limit);
	fault = kpool_limits_fault(&limits, &pool->config);
	if (fixed || fault) {
		raw_spin_unlock_irq(&pool->lock);
	} else {
		pool->tuning.written_at[limit] = ++pool->tuning.version;
		kpool_apply_limits(pool, &limits);
	}

	err = kpool_refuse_fixed(pool, limit, fixed);
	if (!err && fault) {
		kpool_log_tune_fault(pool, limit, &limits, fault);
		err = -EINVAL;
	}
	kpool_let_go(kpool_first_shard(pool));
	return err;
}
