// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a pool. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "api/limits.h"
#include "api/misuse.h"
#include "core/build.h"
#include "core/crew.h"
#include "core/life.h"
#include "core/wait.h"
#include "observe/files.h"
#include "observe/monitor.h"
#include "threads/callback.h"
#include "threads/freezer.h"
#include "threads/placement.h"
#include "threads/registry.h"
#include "threads/spawn.h"

static int kpool_add_shard(struct kpool *pool)
{
	struct kpool_limits limits = kpool_limits_of(&pool->config);
	struct kpool_shard *shard = kpool_shard_alloc(pool, &limits);

	if (!shard)
		return -ENOMEM;
	kpool_drop_work_init(shard);
	kpool_spawn_init(shard);
	kpool_monitor_init(shard);
	pool->shard = shard;
	return 0;
}

static struct kpool *kpool_alloc(const char *name, const struct kpool_config *config)
{
	struct kpool *pool = kzalloc_node(sizeof(*pool), GFP_KERNEL, kpool_node(config));

	if (!pool)
		return NULL;
	strscpy(pool->name, name, sizeof(pool->name));
	pool->config = *config;
	pool->config.cpumask = NULL;
	if (kpool_placement_init(pool, config->cpumask) || kpool_add_shard(pool)) {
		kpool_placement_exit(pool);
		kfree(pool);
		return NULL;
	}

	refcount_set(&pool->refs, 1);
	xa_init_flags(&pool->threads, XA_FLAGS_ALLOC);
	ratelimit_state_init(&pool->complaints, 5 * HZ, 100);
	kpool_dep_init(pool);
	/* A pool that its owner forgets must not lose the code that its threads run. */
	__module_get(THIS_MODULE);
	return pool;
}

static void kpool_free(struct kpool *pool)
{
	kpool_dep_exit(pool);
	kpool_placement_exit(pool);
	kfree(rcu_access_pointer(pool->report));
	kfree(pool->shard->runs.table);
	kpool_put_memory(pool);
	module_put(THIS_MODULE);
}

static int kpool_start_workers(struct kpool *pool)
{
	struct kpool_shard *shard = pool->shard;
	unsigned int count = pool->config.lazy_start ? 0 : pool->config.core_threads;
	int err;

	kpool_lock(shard);
	kpool_set_creating(shard, true);
	/* An operator may have lowered the limits already. */
	count = min(count, shard->limits.core_threads);
	kpool_add_slots(shard, count ?: kpool_keeps_a_worker(pool));
	kpool_wait(shard, &shard->life.owner);
	kpool_set_creating(shard, false);
	err = shard->crew.error;
	kpool_commit(shard);
	return err;
}

struct kpool *kpool_create(const char *name, const struct kpool_config *config)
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

	pool = kpool_alloc(name, &full);
	if (!pool)
		return ERR_PTR(-ENOMEM);
	err = kpool_register(pool);
	if (err == -EEXIST)
		pr_err("%s: bad name: another pool has it\n", name);
	if (err) {
		kpool_free(pool);
		return ERR_PTR(err);
	}

	/* Others can find the pool from here on, so only a destroy can undo it. */
	kpool_follow_freezer(pool->shard);
	kpool_debugfs_add(pool);
	err = kpool_sysfs_add(pool) ?: kpool_start_workers(pool);
	if (err) {
		kpool_destroy(pool);
		return ERR_PTR(err);
	}
	kpool_check_growth(pool, &limits);
	return pool;
}
EXPORT_SYMBOL_GPL(kpool_create);

void kpool_destroy(struct kpool *pool)
{
	might_sleep();
	if (IS_ERR_OR_NULL(pool))
		return;
	if (WARN(kpool_check_wait(pool), "kpool: %s: cannot be destroyed by its own task\n",
		 pool->name))
		return;
	kpool_check_reclaim_if_busy(pool);

	/* The files stay until the end, to show why a destroy takes long. */
	kpool_shutdown(pool);
	kpool_lock(pool->shard);
	kpool_wait(pool->shard, &pool->shard->life.owner);
	kpool_commit(pool->shard);

	kpool_shard_stop(pool->shard);
	kpool_monitor_stop(pool->shard);
	kpool_debugfs_remove(pool);
	kpool_sysfs_remove(pool);
	kpool_join_all(pool->shard);
	kpool_unregister(pool);
	kpool_free(pool);
}
EXPORT_SYMBOL_GPL(kpool_destroy);

static void devm_kpool_destroy(void *pool)
{
	kpool_destroy(pool);
}

struct kpool *devm_kpool_create(struct device *dev, const char *name,
				const struct kpool_config *config)
{
	struct kpool *pool = kpool_create(name, config);
	int err;

	if (IS_ERR(pool))
		return pool;
	err = devm_add_action_or_reset(dev, devm_kpool_destroy, pool);
	return err ? ERR_PTR(err) : pool;
}
EXPORT_SYMBOL_GPL(devm_kpool_create);
