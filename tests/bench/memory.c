// SPDX-License-Identifier: GPL-2.0
/* What a task and an idle pool take. */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmstat.h>

#include "../../src/core/shard.h"
#include "bench.h"

int bench_task_size(struct bench_executor *executor, const struct bench_work *work,
		    struct bench_sample *sample)
{
	if (executor->pool)
		sample->value = sizeof(struct kpool_task);
	else
		sample->value = executor->wq ? sizeof(struct work_struct) :
					       sizeof(struct kthread_work);
	return 0;
}

/* kpool's own allocations, as the allocator rounded them. */
int bench_pool_size(struct bench_executor *executor, const struct bench_work *work,
		    struct bench_sample *sample)
{
	size_t mask = IS_ENABLED(CONFIG_CPUMASK_OFFSTACK) ? cpumask_size() : 0;

	sample->value = ksize(executor->pool) + mask;
	kpool_for_each_shard(shard, executor->pool)
		sample->value += ksize(shard) + ksize(shard->runs.table) +
				 ksize(shard->times.windows) + mask;
	return 0;
}

static long slab_bytes(void)
{
	/* Frees wait for RCU, and the counters are folded once a second. */
	rcu_barrier();
	ssleep(2);
	return (global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
		global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B)) * PAGE_SIZE;
}

/* The growth of all slabs, which takes in the nodes and inodes of sysfs and debugfs. */
int bench_pool_with_files(struct bench_executor *executor, const struct bench_work *work,
			  struct bench_sample *sample)
{
	struct kpool_config config = { .max_threads = 4, .queue_capacity = 100 };
	struct kpool **pools;
	unsigned int i;
	char name[24];
	long before;
	int err = 0;

	pools = kvcalloc(work->tasks, sizeof(*pools), GFP_KERNEL);
	if (!pools)
		return -ENOMEM;

	before = slab_bytes();
	for (i = 0; i < work->tasks && !err; i++) {
		snprintf(name, sizeof(name), "bench%u", i);
		pools[i] = kpool_create(name, &config);
		err = PTR_ERR_OR_ZERO(pools[i]);
	}
	sample->value = max(slab_bytes() - before, 0L) / work->tasks;

	for (i = 0; i < work->tasks; i++)
		kpool_destroy(pools[i]);
	kvfree(pools);
	return err;
}
