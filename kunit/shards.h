/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The words of the cases about shards. Most use a pool on two CPUs, here and
 * there. Nodes and clusters may put both in one shard, and the same must hold.
 */
#ifndef KPOOL_SHARDS_H
#define KPOOL_SHARDS_H

#include <linux/cpumask.h>

#include "steps.h"

struct kind {
	const char *name;
	enum kpool_sharding sharding;
};

static const struct kind all_kinds[] = {
	{ "node", KPOOL_SHARD_NODE },
	{ "cluster", KPOOL_SHARD_CLUSTER },
	{ "cpu", KPOOL_SHARD_CPU },
	{ "pinned", KPOOL_SHARD_PINNED },
};

/* Those whose limits are the pool's. */
static const struct kind sharing_kinds[] = {
	{ "node", KPOOL_SHARD_NODE },
	{ "cluster", KPOOL_SHARD_CLUSTER },
	{ "cpu", KPOOL_SHARD_CPU },
};

/* Those that part any two CPUs. */
static const struct kind cpu_kinds[] = {
	{ "cpu", KPOOL_SHARD_CPU },
	{ "pinned", KPOOL_SHARD_PINNED },
};

/* The first and the last CPU that were online when the case began. */
static int here, there;

/* A case with no kind among its parameters is about pinned pools. */
static inline enum kpool_sharding sharding_of(struct kunit *test)
{
	const struct kind *kind;

	if (!test->param_value)
		return KPOOL_SHARD_PINNED;
	kind = ROW(test, all_kinds) ?: ROW(test, sharing_kinds) ?: ROW(test, cpu_kinds);
	return kind ? kind->sharding : KPOOL_SHARD_PINNED;
}

static inline bool is_pinned(struct kunit *test)
{
	return sharding_of(test) == KPOOL_SHARD_PINNED;
}

static inline void choose_cpus(void)
{
	here = cpumask_first(cpu_online_mask);
	there = cpumask_last(cpu_online_mask);
}

static inline void need_two_cpus(struct kunit *test)
{
	choose_cpus();
	if (here == there)
		kunit_skip(test, "needs two CPUs");
}

static inline struct fixture *start_sharded(struct kunit *test, struct kpool_config *config)
{
	choose_cpus();
	config->sharding = sharding_of(test);
	return fixture_start(test, config);
}

static inline const struct cpumask *pair_of_cpus(struct kunit *test)
{
	static struct cpumask pair;

	need_two_cpus(test);
	cpumask_copy(&pair, cpumask_of(here));
	cpumask_set_cpu(there, &pair);
	return &pair;
}

static inline struct fixture *start_pair(struct kunit *test, struct kpool_config *config)
{
	config->cpumask = pair_of_cpus(test);
	if (!is_pinned(test)) {
		config->core_threads *= 2;
		config->max_threads *= 2;
		config->queue_capacity *= 2;
	}
	return start_sharded(test, config);
}

/* A pool of the case's kind on all CPUs. */
#define START_SHARDED(test, ...) start_sharded(test, &(struct kpool_config){ __VA_ARGS__ })
/* The same on here and there alone, with these limits for each. */
#define START_PAIR(test, ...) start_pair(test, &(struct kpool_config){ __VA_ARGS__ })

static inline int move_to(int cpu)
{
	return set_cpus_allowed_ptr(current, cpumask_of(cpu));
}

static inline int submit_on(struct fixture *f, int cpu, unsigned int job)
{
	return kpool_submit_on(cpu, f->pool, task_at(f, job));
}

static inline void feed_on(struct fixture *f, int cpu, unsigned int job)
{
	KUNIT_ASSERT_EQ_MSG(f->test, submit_on(f, cpu, job), 0, "job %u on CPU %d", job, cpu);
}

static inline void occupy_on(struct fixture *f, int cpu, unsigned int job)
{
	hold(f, job);
	feed_on(f, cpu, job);
	await_starts(f, job, job);
}

/* With one thread and one place in the queue each: 0 and 2 are here, 1 and 3 there. */
static inline void fill_pair(struct fixture *f)
{
	occupy_on(f, here, 0);
	occupy_on(f, there, 1);
	feed_on(f, here, 2);
	feed_on(f, there, 3);
}

/* Longer than a shard takes to ask for help and get it. */
static inline void await_ticks(struct fixture *f)
{
	await_ms(f, jiffies_to_msecs(6));
}

/* The one CPU that the caller may run on, or -1. */
static inline long op_bound_cpu(struct job *job)
{
	return current->nr_cpus_allowed == 1 ? raw_smp_processor_id() : -1;
}

/* It sleeps to move as well, so only blocked_submitters shows that it waits. */
static inline long op_wait_here(struct job *job)
{
	return move_to(here) ?: op_submit_wait(job);
}

static inline struct call *wait_here(struct fixture *f, unsigned int job)
{
	struct call *waiter = call_start(f, op_wait_here, job);

	AWAIT(f, stats(f)->blocked_submitters == 1);
	return waiter;
}

/* Runs an idle job that is not held, and gives the CPU that it was bound to. */
static inline long bound_cpu_of_run_on(struct fixture *f, int cpu, unsigned int job)
{
	int before = runs(f, job);

	set_body(f, job, op_bound_cpu, job);
	feed_on(f, cpu, job);
	AWAIT(f, runs(f, job) > before);
	await_idle(f);
	return result_of(f, job);
}

#endif /* KPOOL_SHARDS_H */
