// SPDX-License-Identifier: GPL-2.0
/* Putting a pool's parts together, and taking them apart. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/slab.h>

#include "api/limits.h"
#include "api/misuse.h"
#include "core/build.h"
#include "core/commit.h"
#include "core/courier.h"
#include "core/crew.h"
#include "core/life.h"
#include "core/sample.h"
#include "core/wait.h"
#include "lib/layout.h"
#include "observe/files.h"
#include "observe/monitor.h"
#include "pool.h"
#include "threads/cpus.h"
#include "threads/deadlock.h"
#include "threads/deferred.h"
#include "threads/freezer.h"
#include "threads/placement.h"
#include "threads/registry.h"
#include "threads/spawn.h"

/* Each CPU's shard, worked out before the pool's size is known. */
struct kpool_plan {
	cpumask_var_t cpus;	/* those that the shards are made for */
	unsigned int *index;
	unsigned int nr_shards;
};

static int kpool_make_plan(struct kpool_plan *plan, const struct kpool_config *config)
{
	plan->index = kcalloc(nr_cpu_ids, sizeof(*plan->index), GFP_KERNEL);
	if (!plan->index || !zalloc_cpumask_var(&plan->cpus, GFP_KERNEL))
		return -ENOMEM;
	kpool_first_cpus(plan->cpus, config);
	plan->nr_shards = kpool_lay_out(config, plan->cpus, plan->index);
	return 0;
}

static int kpool_add_shard(struct kpool *pool, const struct kpool_plan *plan, unsigned int index)
{
	int node = kpool_node(&pool->config);
	struct kpool_shard *shard;
	unsigned int cpu;

	for_each_cpu(cpu, plan->cpus)
		if (pool->nr_shards > 1 && plan->index[cpu] == index)
			node = cpu_to_node(cpu);
	shard = kpool_shard_alloc(pool, index, node);
	if (!shard)
		return -ENOMEM;

	for_each_possible_cpu(cpu)
		if (plan->index[cpu] == index)
			cpumask_set_cpu(cpu, shard->cpus);
	kpool_deferred_init(shard);
	kpool_spawn_init(shard);
	kpool_monitor_init(shard);
	pool->shards[index] = shard;
	return kpool_windows_init(shard);
}

/* The arrays share the pool's memory, so that they last as long. */
static struct kpool *kpool_alloc_struct(const struct kpool_config *config, unsigned int nr_shards)
{
	size_t pointers = nr_cpu_ids + nr_shards + 1, longs = BITS_TO_LONGS(nr_shards);
	struct kpool *pool;

	pool = kzalloc_node(struct_size(pool, by_cpu, pointers) + 3 * longs * sizeof(long),
			    GFP_KERNEL, kpool_node(config));
	if (!pool)
		return NULL;
	pool->nr_shards = nr_shards;
	pool->shards = &pool->by_cpu[nr_cpu_ids];
	pool->board.full = (unsigned long *)&pool->by_cpu[pointers];
	pool->board.needy = pool->board.full + longs;
	pool->board.backlogged = pool->board.needy + longs;
	return pool;
}

static void kpool_init(struct kpool *pool, const char *name, const struct kpool_config *config)
{
	strscpy(pool->name, name, sizeof(pool->name));
	pool->config = *config;
	pool->config.cpumask = NULL;
	pool->shared = pool->nr_shards > 1 && !kpool_is_pinned(pool);
	pool->tuning.limits = kpool_limits_of(config);
	pool->tuning.nr_sharing = pool->shared ? pool->nr_shards : 1;

	raw_spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->groups);
	atomic_set(&pool->board.undrained, pool->nr_shards);
	refcount_set(&pool->refs, 1);
	xa_init_flags(&pool->threads, XA_FLAGS_ALLOC);
	ratelimit_state_init(&pool->complaints, 5 * HZ, 100);
	kpool_courier_init(pool);
	kpool_dep_init(pool);
}

/* Also for a pool that is only partly built. */
static void kpool_free(struct kpool *pool)
{
	kpool_dep_exit(pool);
	kpool_placement_exit(pool);
	mempool_destroy(pool->flushes);
	kfree(rcu_access_pointer(pool->report));
	kpool_for_each_shard(shard, pool) {
		kpool_windows_exit(shard);
		kpool_shard_strip(shard);
	}
	kpool_put_memory(pool);
}

static int kpool_add_parts(struct kpool *pool, const struct kpool_plan *plan,
			   const struct cpumask *mask)
{
	int err = kpool_placement_init(pool, mask);
	unsigned int index;

	for (index = 0; !err && index < pool->nr_shards; index++)
		err = kpool_add_shard(pool, plan, index);
	if (err)
		return err;
	kpool_map_cpus(pool);
	if (pool->nr_shards == 1)
		return 0;
	pool->flushes = mempool_create_kmalloc_pool(1,
						    pool->nr_shards * sizeof(struct kpool_watch));
	return pool->flushes ? 0 : -ENOMEM;
}

static struct kpool *kpool_assemble(const char *name, const struct kpool_config *config)
{
	struct kpool_plan plan = {};
	struct kpool *pool = NULL;

	if (!kpool_make_plan(&plan, config))
		pool = kpool_alloc_struct(config, plan.nr_shards);
	if (pool) {
		kpool_init(pool, name, config);
		if (kpool_add_parts(pool, &plan, config->cpumask)) {
			kpool_free(pool);
			pool = NULL;
		}
	}
	free_cpumask_var(plan.cpus);
	kfree(plan.index);
	return pool;
}

static int kpool_start_workers(struct kpool *pool)
{
	unsigned int core;
	int err = 0;

	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_set_creating(shard, true);
		/* An operator may have lowered the limits already. */
		core = pool->config.lazy_start ? 0 : shard->limits.core_threads;
		kpool_add_core(shard, core ?: kpool_keeps_a_worker(shard) &&
			       shard->limits.max_threads);
		kpool_commit(shard);
	}
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		if (!err)
			kpool_wait(shard, &shard->life.owner);
		kpool_set_creating(shard, false);
		err = err ?: shard->crew.error;
		kpool_commit(shard);
	}
	return err;
}

struct kpool *kpool_build(const char *name, const struct kpool_config *config, bool may_rename)
{
	struct kpool_config full = config ? *config : (struct kpool_config){};
	struct kpool_limits limits = kpool_limits_of(&full);
	struct kpool *pool;
	int err;

	might_sleep();
	kpool_fill_defaults(&full);
	err = kpool_check_config(name, &full);
	if (err)
		return ERR_PTR(err);

	pool = kpool_assemble(name, &full);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	err = kpool_register(pool, may_rename);
	if (err == -EEXIST)
		pr_err("%s: bad name: another pool has it\n", name);
	if (err) {
		kpool_free(pool);
		return ERR_PTR(err);
	}

	/* Others can find the pool from here on, so only a destroy can undo it. */
	kpool_for_each_shard(shard, pool)
		kpool_follow_freezer(shard);
	kpool_debugfs_add(pool);
	err = kpool_sysfs_add(pool) ?: kpool_start_workers(pool);
	if (err) {
		kpool_dismantle(pool);
		return ERR_PTR(err);
	}
	kpool_check_growth(pool, &limits);
	kpool_sysfs_announce(pool);
	return pool;
}

void kpool_dismantle(struct kpool *pool)
{
	/* The files stay until the end, to show why a destroy takes long. */
	kpool_shutdown(pool);
	/* A call that goes from shard to shard holds one of them throughout. */
	kpool_for_each_shard(shard, pool) {
		kpool_lock(shard);
		kpool_wait(shard, &shard->life.owner);
		kpool_commit(shard);
	}

	kpool_for_each_shard(shard, pool)
		kpool_shard_stop(shard);
	irq_work_sync(&pool->board.courier);
	/* If it ran on two CPUs at once, that has waited only for the first to end. */
	if (pool->nr_shards > 1 || READ_ONCE(pool->board.had_errand))
		synchronize_rcu();
	kpool_for_each_shard(shard, pool)
		kpool_monitor_stop(shard);

	kpool_debugfs_remove(pool);
	kpool_sysfs_remove(pool);
	kpool_for_each_shard(shard, pool)
		kpool_join_all(shard);
	kpool_unregister(pool);
	kpool_free(pool);
}
