// SPDX-License-Identifier: GPL-2.0
/* Creating and destroying a pool. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/device.h>
#include <linux/module.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "callback.h"
#include "config.h"
#include "crew.h"
#include "expiry.h"
#include "files.h"
#include "freezer.h"
#include "life.h"
#include "misuse.h"
#include "monitor.h"
#include "placement.h"
#include "registry.h"
#include "spawn.h"
#include "wait.h"

static void kpool_init(struct kpool *pool)
{
	struct kpool_limits limits = kpool_limits_of(&pool->config);

	raw_spin_lock_init(&pool->lock);
	kpool_store_limits(pool, &limits);
	kpool_queue_init(&pool->tasks.queue, pool->config.priority_queue);
	INIT_LIST_HEAD(&pool->tasks.promised);
	INIT_LIST_HEAD(&pool->tasks.parked);
	INIT_LIST_HEAD(&pool->tasks.dropping);
	INIT_LIST_HEAD(&pool->sleepers.answered);
	INIT_LIST_HEAD(&pool->room.blocked);
	INIT_LIST_HEAD(&pool->idle.fresh);
	INIT_LIST_HEAD(&pool->idle.stale);
	INIT_LIST_HEAD(&pool->crew.exited);
	INIT_LIST_HEAD(&pool->life.awaiting);
	INIT_LIST_HEAD(&pool->life.owner);
	pool->times.accepts.gap = 1;
	pool->times.starts.gap = 1;
	pool->times.random = get_random_u32();
	/* So that a birth from another pool is unlikely to match one from this. */
	pool->runs.births = get_random_u32();
	refcount_set(&pool->refs, 1);
	ratelimit_state_init(&pool->complaints, 5 * HZ, 100);

	kpool_expiry_init(pool);
	kpool_later_init(pool);
	kpool_drop_work_init(pool);
	kpool_spawn_init(pool);
	kpool_monitor_init(pool);
	kpool_dep_init(pool);
}

static struct kpool *kpool_alloc(const char *name, const struct kpool_config *config)
{
	int node = kpool_node(config);
	struct kpool *pool;

	pool = kzalloc_node(sizeof(*pool), GFP_KERNEL, node);
	if (!pool)
		return NULL;
	strscpy(pool->name, name, sizeof(pool->name));
	pool->config = *config;
	pool->config.cpumask = NULL;

	pool->runs.table = kcalloc_node(BIT(KPOOL_RUN_HASH_BITS), sizeof(*pool->runs.table),
					GFP_KERNEL, node);
	if (!pool->runs.table || kpool_placement_init(pool, config->cpumask)) {
		kfree(pool->runs.table);
		kfree(pool);
		return NULL;
	}
	kpool_init(pool);
	/* A pool that its owner forgets must not lose the code that its threads run. */
	__module_get(THIS_MODULE);
	return pool;
}

static void kpool_free(struct kpool *pool)
{
	kpool_dep_exit(pool);
	kpool_placement_exit(pool);
	kfree(rcu_access_pointer(pool->report));
	kfree(pool->runs.table);
	kpool_put_memory(pool);
	module_put(THIS_MODULE);
}

static int kpool_start_workers(struct kpool *pool)
{
	unsigned int count = pool->config.lazy_start ? 0 : pool->config.core_threads;
	int err;

	kpool_lock(pool);
	kpool_set_creating(pool, true);
	/* An operator may have lowered the limits already. */
	count = min(count, pool->limits.core_threads);
	kpool_add_slots(pool, count ?: kpool_keeps_a_worker(pool));
	kpool_wait(pool, &pool->life.owner);
	kpool_set_creating(pool, false);
	err = pool->crew.error;
	kpool_commit(pool);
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
	kpool_follow_freezer(pool);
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
	kpool_lock(pool);
	kpool_wait(pool, &pool->life.owner);
	kpool_commit(pool);

	/* A terminated pool starts none of these again, whatever is written to it. */
	hrtimer_cancel(&pool->tasks.hrtimer);
	kpool_later_stop(pool);
	irq_work_sync(&pool->drop_work);
	kpool_monitor_stop(pool);

	kpool_debugfs_remove(pool);
	kpool_sysfs_remove(pool);
	kpool_join_all(pool);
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
