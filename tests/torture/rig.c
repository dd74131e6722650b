// SPDX-License-Identifier: GPL-2.0
/* One random pool's life: bursts of traffic with quiet points between, and an abrupt end. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "torture.h"

#define MOST_BURSTS	6
#define MOST_BURST_US	60000
#define MOST_FLOOD_US	200000

void rig_random_limits(struct rig *rig, struct rnd_state *dice, struct kpool_limits *limits)
{
	static const unsigned int capacities[] = {
		KPOOL_HANDOFF, 1, 2, 5, 16, MOST_CAPACITY, MOST_CAPACITY, KPOOL_UNBOUNDED,
	};
	static const unsigned int keep_alives[] = { 1, 1, 8, 60000 };

	*limits = (struct kpool_limits){};
	/* Small pools reach their limits most often. */
	limits->max_threads = 1 + roll(dice, roll(dice, 2) ? 3 : MOST_THREADS);
	if (rig->config.ordered)
		limits->max_threads = 1;
	limits->core_threads = roll(dice, limits->max_threads + 1);
	limits->queue_capacity = capacities[roll(dice, ARRAY_SIZE(capacities))];
	limits->keep_alive_ms = keep_alives[roll(dice, ARRAY_SIZE(keep_alives))];
	limits->stall_timeout_ms = roll(dice, 4) ? 30000 : KPOOL_STALL_OFF;
	limits->growth = roll(dice, KPOOL_GROW_ON_DEMAND + 1);
	limits->core_timeout = roll(dice, 2);
}

static enum kpool_sharding random_sharding(struct rnd_state *dice)
{
	/* Mostly by CPU, which gives a small machine the most shards. */
	static const enum kpool_sharding kinds[] = {
		KPOOL_SHARD_NODE, KPOOL_SHARD_CLUSTER, KPOOL_SHARD_CPU, KPOOL_SHARD_CPU,
		KPOOL_SHARD_CPU, KPOOL_SHARD_CPU, KPOOL_SHARD_PINNED, KPOOL_SHARD_PINNED,
	};

	return roll(dice, 3) ? kinds[roll(dice, ARRAY_SIZE(kinds))] : KPOOL_SHARD_NONE;
}

static void rig_configure(struct rig *rig, unsigned int lane)
{
	struct kpool_config *config = &rig->config;
	struct rnd_state *dice = &rig->dice;
	struct kpool_limits limits;

	rig->brief = roll(dice, 2);
	if (!rig->brief) {
		rig->flood = !roll(dice, 5);
		rig->strict = !roll(dice, 3) || rig->flood;
		rig->flaky = !roll(dice, 4);
	}
	config->ordered = !roll(dice, 5);
	if (!config->ordered)
		config->sharding = variant_sharding(random_sharding(dice));
	rig->copies = rig_is_pinned(rig) ? num_possible_cpus() : 1;
	rig_random_limits(rig, dice, &limits);
	rig->thread_bound = rig->strict || config->ordered ? limits.max_threads : MOST_THREADS;
	rig->thread_bound *= rig->copies;

	config->core_threads = rig->brief ? limits.max_threads : limits.core_threads;
	config->max_threads = limits.max_threads;
	config->queue_capacity = rig->flood ? KPOOL_UNBOUNDED : limits.queue_capacity;
	rig->packed = rig_places(rig) && roll(dice, 4);
	config->keep_alive_ms = limits.keep_alive_ms;
	config->growth = limits.growth;
	config->core_timeout = limits.core_timeout;
	config->reject = roll(dice, KPOOL_REJECT_DISCARD_OLDEST + 1);
	if (config->ordered && config->reject == KPOOL_REJECT_CALLER_RUNS)
		config->reject = KPOOL_REJECT_ABORT;
	config->priority_queue = !roll(dice, 3) && !config->ordered;
	config->fair = !roll(dice, 3) && !config->ordered && !config->priority_queue;
	config->lazy_start = roll(dice, 2) && !rig->brief;
	config->reclaim_safe = !roll(dice, 4);
	config->freezable = !roll(dice, 3);
	config->fixed_limits = (roll(dice, 2) && !rig->brief) || rig->strict;
	config->sched_fifo = !roll(dice, 10);
	config->alloc_scope = roll(dice, KPOOL_SCOPE_NOIO + 1);
	config->idle_poll_us = roll(dice, 5) ? 0 : 20;
	config->quiet_rejections = true;
	config->report_interval_ms = 20;
	config->renewal_delay_ms = 1;
	config->data = rig;
	hooks_choose(rig);

	/* torture.sh leaves some pools alone, since even a read can wake a worker. */
	rig->alone = config->fixed_limits && roll(dice, 3);
	snprintf(rig->name, sizeof(rig->name), "torture-%u-%s%s", lane, rig->flaky ? "flaky-" : "",
		 rig->alone ? "alone" : "open");
}

/* Returns true if there is a pool to go on with. */
static bool rig_create(struct rig *rig)
{
	struct kpool *pool;

	setters_before_create(rig);
	if (rig->flaky && roll(&rig->dice, 2))
		fail_nth_allocation(1 + roll(&rig->dice, 80));
	pool = variant_create(rig);
	fail_nth_allocation(0);
	setters_after_create(rig);

	if (IS_ERR(pool)) {
		hit(rig, PATH_CREATE_FAILED);
		if (!rig->flaky || PTR_ERR(pool) != -ENOMEM)
			fail(rig, CHECK_RESULT, "kpool_create() gave %pe", pool);
		return false;
	}
	rig->pool = pool;
	if (rig->brief) {
		kpool_destroy(pool);
		hit(rig, PATH_BRIEF);
		return false;
	}
	hit(rig, PATH_POOL);
	if (rig->config.ordered)
		hit(rig, PATH_ORDERED);
	if (rig->config.sharding)
		hit(rig, rig_is_pinned(rig) ? PATH_PINNED : PATH_SHARDED);
	kpool_group_init(&rig->group, pool);
	return true;
}

static void rig_pause(struct rig *rig, unsigned int most_us)
{
	unsigned int us = 100 + roll(&rig->dice, most_us);

	usleep_range(us, us + 100);
	atomic_inc(rig->pulse);
}

/* Returns false if the pool did not come to rest. */
static bool rig_burst(struct rig *rig)
{
	actors_start(rig);
	rig_pause(rig, rig->flood ? MOST_FLOOD_US : MOST_BURST_US);
	if (!roll(&rig->dice, 4)) {
		kpool_group_cancel_sync(&rig->group, give_back_cancelled, rig);
		hit(rig, PATH_GROUP_CANCEL);
	}
	actors_stop(rig);
	if (!ledger_settle(rig))
		return false;
	kpool_group_init(&rig->group, rig->pool);

	if (!roll(&rig->dice, 3))
		probe_lone_tasks(rig);
	if (!roll(&rig->dice, 3))
		probe_full_pool(rig, false);
	return true;
}

static void rig_shut_down(struct rig *rig, bool now)
{
	long count;

	WRITE_ONCE(rig->closing, true);
	/* For act_queue(). */
	if (!rig->strict)
		synchronize_rcu_expedited();
	if (now) {
		count = kpool_shutdown_now(rig->pool, give_back_returned, rig);
		if (count != hits(rig, PATH_RETURNED))
			fail(rig, CHECK_COUNTERS, "kpool_shutdown_now() gave %ld", count);
	} else {
		kpool_shutdown(rig->pool);
	}
	/* Release: pairs with call_begin(). */
	smp_store_release(&rig->closed, true);
	hit(rig, now ? PATH_SHUTDOWN_NOW : PATH_SHUTDOWN);
}

/* With a signal on its way. If that ends the wait, another follows. */
static int rig_await_termination(struct rig *rig)
{
	long timeout = usecs_to_jiffies(patience_us());
	int err;

	signal_begin(&rig->signaller, &rig->dice);
	err = wait_for_termination(rig, timeout, wait_random_state(&rig->dice));
	signal_end(rig, &rig->signaller);
	return err == -EINTR ? kpool_await_termination(rig->pool, timeout) : err;
}

/* Ends the pool while the actors call it, or else with all that they left in it. */
static void rig_end_under_load(struct rig *rig)
{
	bool drain = roll(&rig->dice, 2), stop = roll(&rig->dice, 2);
	int err;

	actors_start(rig);
	rig_pause(rig, MOST_BURST_US);
	if (drain)
		rig_shut_down(rig, false);
	if (stop)
		rig_shut_down(rig, true);
	if (drain || stop)
		rig_pause(rig, 1000);
	actors_stop(rig);

	if ((drain || stop) && roll(&rig->dice, 4)) {
		err = rig_await_termination(rig);
		if (err)
			fail(rig, CHECK_PROGRESS, "the wait for termination gave %d", err);
		else
			ledger_check_counters(rig);
	} else {
		hit(rig, PATH_DESTROY);
	}
	WRITE_ONCE(rig->closing, true);
}

static void rig_live(struct rig *rig)
{
	unsigned int bursts = roll(&rig->dice, MOST_BURSTS + 1);
	bool at_rest = true;

	atomic64_set(&rig->quiet_at, ktime_get());
	slots_init(rig);
	tenants_init(rig);
	actors_init(rig);
	while (at_rest && bursts-- && !any_failed())
		at_rest = rig_burst(rig);

	if (at_rest && !roll(&rig->dice, 4))
		probe_full_pool(rig, true);
	if (rig->pool) {
		rig_end_under_load(rig);
		kpool_destroy(rig->pool);
	}
}

/* Returns true if the pool got no traffic. */
bool rig_run(unsigned int lane, u64 seed, atomic_t *pulse)
{
	struct rig *rig = kvzalloc(sizeof(*rig), GFP_KERNEL);
	struct tally __percpu *tally = alloc_percpu(struct tally);
	bool unused = false;

	if (rig && tally) {
		rig->tally = tally;
		rig->pulse = pulse;
		prandom_seed_state(&rig->dice, seed);
		rig_configure(rig, lane);
		unused = !rig_create(rig);
		if (!unused)
			rig_live(rig);
		ledger_close(rig);
		report_add(rig);
	} else {
		fail(NULL, CHECK_RESULT, "no memory for a rig");
	}
	free_percpu(tally);
	kvfree(rig);
	atomic_inc(pulse);
	return unused;
}
