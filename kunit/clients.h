/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The words of the cases about a pool's clients. A case submits from here unless it
 * says otherwise, so the limits that it gives mean the same in every layout.
 */
#ifndef KPOOL_CLIENTS_H
#define KPOOL_CLIENTS_H

#include "shards.h"

/* A job that no case uses for anything else. */
#define BYSTANDER	(NR_JOBS - 1)

static const struct layout {
	const char *name;
	enum kpool_sharding sharding;
} layouts[] = {
	{ "plain", KPOOL_SHARD_NONE },
	{ "sharded", KPOOL_SHARD_CPU },
	{ "pinned", KPOOL_SHARD_PINNED },
};

/* For the cases in which a pinned pool would be one more plain one. */
static const struct layout unpinned_layouts[] = {
	{ "plain", KPOOL_SHARD_NONE },
	{ "sharded", KPOOL_SHARD_CPU },
};

static inline const struct layout *layout_of(struct kunit *test)
{
	return ROW(test, layouts) ?: ROW(test, unpinned_layouts);
}

static inline bool is_sharing(struct kunit *test)
{
	return layout_of(test)->sharding == KPOOL_SHARD_CPU;
}

static inline void choose_layout(struct kunit *test, struct kpool_config *config)
{
	if (test->param_value)
		config->sharding = layout_of(test)->sharding;
}

static inline struct fixture *start_clients(struct kunit *test, struct kpool_config *config)
{
	choose_cpus();
	choose_layout(test, config);
	if (config->sharding)
		config->cpumask = pair_of_cpus(test);
	config->quiet_rejections = true;
	KUNIT_ASSERT_EQ(test, move_to(here), 0);
	return fixture_start(test, config);
}

/* Two shards need a thread each, so there the second is kept busy. */
static inline struct fixture *start_one_thread(struct kunit *test, struct kpool_config *config)
{
	struct fixture *f;

	choose_layout(test, config);
	config->core_threads = config->sharding == KPOOL_SHARD_CPU ? 2 : 1;
	config->max_threads = config->core_threads;
	f = start_clients(test, config);
	if (config->sharding == KPOOL_SHARD_CPU) {
		hold(f, BYSTANDER);
		KUNIT_ASSERT_TRUE(test, kpool_queue_on(there, f->pool, task_at(f, BYSTANDER)));
		await_starts(f, BYSTANDER, BYSTANDER);
		atomic_set(&f->order_length, 0);
	}
	return f;
}

/* A pool of the case's layout, or of the one that is given. Shards are here and there. */
#define START_CLIENTS(test, ...) start_clients(test, &(struct kpool_config){ __VA_ARGS__ })
/* The same with one thread for the case's tasks, which then start in an exact order. */
#define START_ONE_THREAD(test, ...) start_one_thread(test, &(struct kpool_config){ __VA_ARGS__ })

static inline void limit_group(struct fixture *f, unsigned int group, unsigned int max_running,
			       unsigned int max_waiting)
{
	KUNIT_ASSERT_EQ(f->test,
			kpool_group_set_limits(&f->groups[group], max_running, max_waiting), 0);
}

static inline int join(struct fixture *f, unsigned int group, unsigned int job)
{
	return kpool_group_submit(&f->groups[group], task_at(f, job));
}

/* feed() for a group. */
static inline void enlist(struct fixture *f, unsigned int group, unsigned int first,
			  unsigned int last)
{
	for (; first <= last; first++)
		KUNIT_ASSERT_EQ_MSG(f->test, join(f, group, first), 0, "job %u", first);
}

static inline void hold_all(struct fixture *f, unsigned int first, unsigned int last)
{
	for (; first <= last; first++)
		hold(f, first);
}

static inline void expect_order(struct fixture *f, const char *order)
{
	unsigned int job;

	/* The bystander goes last, or its thread would come and help. */
	for (job = 0; job < BYSTANDER; job++)
		complete_all(&f->jobs[job].gate);
	AWAIT(f, count_of(&f->order_length) >= strlen(order));
	drain(f);
	KUNIT_EXPECT_STREQ(f->test, f->order, order);
}

static inline void expect_waiting(struct fixture *f, struct call *call)
{
	await_ticks(f);
	KUNIT_EXPECT_FALSE(f->test, call_has_returned(call));
}

/* For jobs that a thread would have taken by now if it might. */
static inline void expect_unstarted(struct fixture *f, unsigned int first, unsigned int last)
{
	await_ticks(f);
	for (; first <= last; first++)
		KUNIT_EXPECT_EQ_MSG(f->test, starts(f, first), 0, "job %u", first);
}

/* Returns once @op waits for room. */
static inline struct call *block_in(struct fixture *f, op_t op, unsigned int job)
{
	unsigned int before = stats(f)->blocked_submitters;
	struct call *waiter = call_start(f, op, job);

	AWAIT(f, stats(f)->blocked_submitters > before || call_has_returned(waiter));
	KUNIT_ASSERT_FALSE_MSG(f->test, call_has_returned(waiter), "job %u did not wait", job);
	return waiter;
}

static inline long op_join_waiting(struct job *job)
{
	return move_to(here) ?: op_group_submit_wait(job);
}

/* The log must have this many lines that give this cause. */
static inline void expect_complaints(struct fixture *f, const char *fault, int count)
{
	KUNIT_EXPECT_EQ_MSG(f->test, fixture_log_count(f, "kpool: %s: bad %s", f->name, fault),
			    count, "%s", fault);
}

#endif /* KPOOL_CLIENTS_H */
