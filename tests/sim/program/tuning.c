// SPDX-License-Identifier: GPL-2.0
/* The setters and the statistics. */
#include "program.h"

unsigned long capacity_of(unsigned int queue_capacity)
{
	return queue_capacity == KPOOL_HANDOFF ? 0 : queue_capacity;
}

struct kpool_limits pick_limits(const struct kpool_config *config)
{
	struct kpool_limits limits = {};

	limits.max_threads = config->ordered ? 1 : sim_pick(1, 1, 2, 2, 2, 3, 3, 4, 4, 6, 12, 0);
	if (!limits.max_threads)
		limits.max_threads = config->sharding != KPOOL_SHARD_PINNED && sim_one_in(3) ?
				     70 : 5;
	limits.core_threads = sim_one_in(3) ? 0 : sim_below(limits.max_threads + 1);
	limits.queue_capacity = sim_pick(KPOOL_HANDOFF, KPOOL_HANDOFF, 1, 1, 2, 4, 16, 64, 500,
					 KPOOL_UNBOUNDED);
	limits.keep_alive_ms = sim_pick(1, 1, 10, 100, 5000);
	limits.stall_timeout_ms = sim_pick(8, 100, 2000, 30000, KPOOL_STALL_OFF);
	/* The monitor's ticks would be most of the run. */
	if (limits.stall_timeout_ms * MSEC < world.style.longest / 10 && !sim_one_in(8))
		limits.stall_timeout_ms = 1000;
	limits.growth = sim_one_in(3) ? KPOOL_GROW_QUEUE_FIRST : KPOOL_GROW_EAGER;
	/* Likewise a look each millisecond. */
	if (sim_one_in(world.style.longest < SEC ? 3 : 40))
		limits.growth = KPOOL_GROW_ON_DEMAND;
	if (config->on_drop && sim_one_in(world.style.expiry_odds))
		limits.max_wait_ms = sim_pick(1, 1, 5, 30, 1000);
	limits.core_timeout = sim_one_in(4);
	return limits;
}

static void widen(struct range *range, unsigned long value)
{
	range->low = min(range->low, value);
	range->high = max(range->high, value);
}

/* From now until the next rest, any of @limits may be in force. */
void begin_tuning(struct pool *pool, const struct kpool_limits *limits)
{
	sim_note("%s may get core %u, max %u, capacity %d, growth %d", pool->name,
		 limits->core_threads, limits->max_threads, limits->queue_capacity, limits->growth);
	pool->tuners++;
	pool->tuned = true;
	widen(&pool->core, limits->core_threads);
	widen(&pool->max, limits->max_threads);
	widen(&pool->capacity, capacity_of(limits->queue_capacity));
	pool->most_threads = max(pool->most_threads, limits->max_threads);
	pool->least_stall_ms = min(pool->least_stall_ms, limits->stall_timeout_ms);
	pool->least_wait_ms = min(pool->least_wait_ms, limits->max_wait_ms ?: KPOOL_MAX_MS);
	pool->ever_frugal |= limits->growth != KPOOL_GROW_EAGER;
}

void end_tuning(struct pool *pool)
{
	pool->tuners--;
	pool->tuned_at = next_moment();
	pool->quiet_since = NEVER;
}

void op_set_limits(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	struct kpool_limits limits, wanted;
	struct pool *pool = call.pool;
	int err;

	if (!pool)
		return;
	enter(&call);
	wanted = pick_limits(&pool->config);
	limits = wanted;
	if (sim_one_in(2)) {
		kpool_get_limits(pool->kpool, &limits);
		limits.queue_capacity = wanted.queue_capacity;
	}
	begin_tuning(pool, &limits);
	err = kpool_set_limits(pool->kpool, &limits);
	sim_check(!err, "kpool_set_limits() gives %d", err);
	end_tuning(pool);
	leave(&call);
}

void op_resize(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	struct kpool_limits limits, wanted;
	struct pool *pool = call.pool;

	if (!pool)
		return;
	enter(&call);
	wanted = pick_limits(&pool->config);
	kpool_get_limits(pool->kpool, &limits);
	limits.core_threads = wanted.core_threads;
	limits.max_threads = wanted.max_threads;
	begin_tuning(pool, &limits);
	sim_check(!kpool_resize(pool->kpool, limits.core_threads, limits.max_threads),
		  "kpool_resize() fails");
	end_tuning(pool);
	leave(&call);
}

void op_prestart(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };

	if (!call.pool)
		return;
	enter(&call);
	sim_check(kpool_prestart(call.pool->kpool) <= call.pool->most_threads * call.pool->scale,
		  "kpool_prestart() adds too many threads");
	leave(&call);
}

void op_renew(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	struct pool *pool = call.pool;
	int err;

	if (!pool)
		return;
	enter(&call);
	err = kpool_renew_workers(pool->kpool);
	sim_check(pool->config.worker_setup ? !err || (err == -ESHUTDOWN && pool->closing) :
		  err == -EINVAL, "kpool_renew_workers() gives %d", err);
	if (!err)
		pool->renewed_at = max(pool->renewed_at, call.began_at);
	leave(&call);
}

void begin_setting(struct setting *setting)
{
	setting->overlap = setting->setters++;
}

/* @success is the call, if it has changed the setting. */
void end_setting(struct setting *setting, const struct frame *success, s64 value)
{
	setting->setters--;
	setting->changed_at = next_moment();
	if (success) {
		setting->set_after = success->began_at;
		setting->value = value;
		setting->known = !setting->overlap;
	}
}

void op_set_nice(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	int nice = sim_pick(-20, -1, 0, 7, 19, 20), err;
	struct pool *pool = call.pool;

	if (!pool)
		return;
	enter(&call);
	begin_setting(&pool->nice);
	err = kpool_set_nice(pool->kpool, nice);
	sim_check(err == (nice > MAX_NICE || pool->config.sched_fifo ? -EINVAL : 0),
		  "kpool_set_nice() gives %d", err);
	end_setting(&pool->nice, err ? NULL : &call, nice);
	leave(&call);
}

void op_set_cpumask(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	struct cpumask cpus = { sim_one_in(2) ? sim_random() : BIT_ULL(sim_below(nr_cpu_ids)) };
	bool locked = sim_one_in(3);
	struct pool *pool = call.pool;
	int err;

	if (!pool)
		return;
	enter(&call);
	if (locked)
		cpus_read_lock();
	begin_setting(&pool->cpus);
	err = kpool_set_cpumask(pool->kpool, &cpus);
	sim_check(err ? err == -EINVAL && (is_pinned(pool) || !cpumask_test_cpu(0, &cpus)) :
		  !is_pinned(pool),
		  "kpool_set_cpumask() gives %d", err);
	end_setting(&pool->cpus, err ? NULL : &call, cpus.bits);
	if (locked)
		cpus_read_unlock();
	leave(&call);
}

void op_get_stats(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	struct kpool_stats stats;
	struct kpool_counters *sums = &stats.counters;
	struct kpool *kpool;

	if (!call.pool)
		return;
	kpool = call.pool->kpool;
	enter(&call);
	kpool_get_stats(kpool, &stats);
	sim_check(sums->submitted == sums->completed + sums->caller_ran + sums->dropped +
		  sums->cancelled + sums->returned + stats.in_flight, "the counters do not add up");
	/* Shards are read one after another, and a worker can go from one to the next. */
	sim_check(call.pool->nr_shards > 1 ||
		  (stats.active + stats.starting <= stats.threads &&
		   stats.threads <= stats.largest),
		  "the threads do not add up");
	sim_check(max(stats.threads, stats.largest) <= call.pool->most_threads * call.pool->scale,
		  "there have been too many threads");
	sim_check(kpool_percentile(kpool, sim_below(2), 1 + sim_below(100)) <= 2 * sim_now,
		  "a percentile is longer than the run");
	leave(&call);
}
