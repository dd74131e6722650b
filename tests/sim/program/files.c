// SPDX-License-Identifier: GPL-2.0
/*
 * Stands in for sysfs.c, params.c, debugfs.c and the shared pools, and for root, who
 * uses the files from inside kpool_create() until far into kpool_destroy(). Only
 * this file and shards.c include headers of src/.
 */
#include "program.h"

#include "figures.h"
#include "files.h"
#include "limits.h"
#include "placement.h"
#include "snapshot.h"
#include "system.h"

int kpool_system_module_init(void)
{
	return trouble_at_load();
}

void kpool_system_module_exit(void)
{
}

int kpool_sysfs_module_init(void)
{
	return trouble_at_load();
}

void kpool_sysfs_module_exit(void)
{
}

int kpool_sysfs_add(struct kpool *kpool)
{
	struct pool *pool = kpool_data(kpool);

	pool->files = kmalloc(1, GFP_KERNEL);
	if (!pool->files)
		return -ENOMEM;
	pool->kpool = kpool;
	find_shards(pool);
	pool->visible = true;
	return 0;
}

void kpool_sysfs_announce(struct kpool *kpool)
{
	might_sleep();
	sim_check(((struct pool *)kpool_data(kpool))->files, "a pool with no files is announced");
}

void kpool_sysfs_remove(struct kpool *kpool)
{
	struct pool *pool = kpool_data(kpool);
	struct kpool_stats stats;

	might_sleep();
	if (!pool->files)
		return;
	pool->visible = false;
	while (pool->readers)
		sim_block(&pool->no_readers);
	kpool_get_stats(kpool, &stats);
	check_counters(pool, &stats);
	kfree(pool->files);
	pool->files = NULL;
}

void kpool_sysfs_notify_health(struct kpool *kpool)
{
	might_sleep();
	sim_check(((struct pool *)kpool_data(kpool))->files, "a file that is gone is notified");
}

void kpool_debugfs_module_init(void)
{
}

void kpool_debugfs_module_exit(void)
{
}

void kpool_debugfs_add(struct kpool *kpool)
{
}

void kpool_debugfs_remove(struct kpool *kpool)
{
}

u64 histogram_total(struct pool *pool, enum kpool_interval interval)
{
	struct kpool_histogram histogram;
	u64 total = 0;

	kpool_sum_histograms(pool->kpool, interval, &histogram);
	for (unsigned int i = 0; i < KPOOL_BUCKETS; i++)
		total += histogram.counts[i];
	return total;
}

static struct pool *open_file(void)
{
	struct pool *pool = world.pools[world.nr_pools - 1 - sim_below(min(world.nr_pools, 4))];

	if (!pool->visible || me()->callbacks)
		return NULL;
	pool->readers++;
	return pool;
}

static void close_file(struct pool *pool)
{
	if (!--pool->readers)
		sim_unblock_all(&pool->no_readers);
}

static void look_at_worker(const struct kpool_worker_info *info, struct task_struct *thread,
			   void *unused)
{
	sim_check(info->pid == task_pid_nr(get_task_struct(thread)), "a worker has the wrong pid");
	put_task_struct(thread);
}

void op_read_files(void)
{
	struct pool *pool = open_file();
	struct kpool_group_info groups[2];
	struct kpool_task_info tasks[8];
	unsigned long total;

	if (!pool)
		return;
	kpool_visit_workers(pool->kpool, look_at_worker, NULL);
	sim_check(kpool_copy_waiting(pool->kpool, tasks, ARRAY_SIZE(tasks), &total) <= total,
		  "more tasks are listed than wait");
	sim_check(kpool_copy_fullest_groups(pool->kpool, groups, 2, &total) < 2 ||
		  groups[0].waiting >= groups[1].waiting, "the groups are listed out of order");
	sim_check(kpool_oldest_run_ms(pool->kpool) <= sim_now / MSEC, "a run is older than time");
	close_file(pool);
}

static unsigned int *field_of(struct kpool_limits *limits, enum kpool_limit limit)
{
	switch (limit) {
	case KPOOL_LIMIT_CORE_THREADS:
		return &limits->core_threads;
	case KPOOL_LIMIT_MAX_THREADS:
		return &limits->max_threads;
	case KPOOL_LIMIT_QUEUE_CAPACITY:
		return &limits->queue_capacity;
	case KPOOL_LIMIT_MAX_WAIT_MS:
		return &limits->max_wait_ms;
	default:
		return &limits->keep_alive_ms;
	}
}

void op_write_file(void)
{
	enum kpool_limit limit = sim_pick(KPOOL_LIMIT_CORE_THREADS, KPOOL_LIMIT_MAX_THREADS,
					  KPOOL_LIMIT_QUEUE_CAPACITY, KPOOL_LIMIT_KEEP_ALIVE_MS,
					  KPOOL_LIMIT_MAX_WAIT_MS);
	struct kpool_limits limits, wanted;
	struct pool *pool = open_file();
	int err;

	if (!pool)
		return;
	wanted = pick_limits(&pool->config);
	/* The file takes no 0. */
	wanted.max_wait_ms = wanted.max_wait_ms ?: 1000;
	kpool_get_limits(pool->kpool, &limits);
	*field_of(&limits, limit) = *field_of(&wanted, limit);
	begin_tuning(pool, &limits);
	err = kpool_tune(pool->kpool, limit, *field_of(&wanted, limit));
	if (pool->config.fixed_limits ||
	    (limit == KPOOL_LIMIT_QUEUE_CAPACITY && pool->config.queue_capacity == KPOOL_UNBOUNDED))
		sim_check(err == -EPERM, "root changes a limit that the owner relies on");
	if (limit == KPOOL_LIMIT_MAX_WAIT_MS && !pool->config.on_drop)
		sim_check(err == -EPERM, "root switches expiry on");
	end_tuning(pool);
	close_file(pool);
}

/* The kernel lets in one writer at a time. The list's CPUs can go offline later. */
void op_write_default_cpus(void)
{
	struct cpumask list = { sim_one_in(2) ? sim_random() : BIT_ULL(sim_below(nr_cpu_ids)) };
	struct setting *setting = &world.default_cpus;

	list.bits &= sim_possible.bits;
	if (me()->callbacks || setting->setters ||
	    !(list.bits & sim_online.bits & sim_housekeeping.bits))
		return;
	sim_note("the default CPUs become %#llx", list.bits);
	begin_setting(setting);
	kpool_change_default_cpus(&list);
	end_setting(setting, &(struct frame){}, list.bits);
}
