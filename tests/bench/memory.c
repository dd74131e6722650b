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
	struct kpool_shard *shard = executor->pool->shard;

	sample->value = ksize(executor->pool) + ksize(shard) + ksize(shard->runs.table);
	if (IS_ENABLED(CONFIG_CPUMASK_OFFSTACK))
		sample->value += cpumask_size();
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

static int never_runs(void *unused)
{
	return 0;
}

/* The growth of all slabs, which takes in the nodes and inodes of sysfs and debugfs. */
int bench_pool_with_files(struct bench_executor *executor, const struct bench_work *work,
			  struct bench_sample *sample)
{
	struct kpool_config config = { .max_threads = 4, .queue_capacity = 100 };
	struct { struct kpool *pool; struct task_struct *thread; } *made;
	long before, threads, pools;
	unsigned int i;
	char name[24];
	int err = 0;

	made = kvcalloc(work->tasks, sizeof(*made), GFP_KERNEL);
	if (!made)
		return -ENOMEM;

	/* As many bare threads show what the pools' managers take. */
	before = slab_bytes();
	for (i = 0; i < work->tasks && !err; i++) {
		made[i].thread = kthread_create(never_runs, NULL, "bench_bare");
		err = PTR_ERR_OR_ZERO(made[i].thread);
	}
	threads = slab_bytes() - before;
	for (i = 0; i < work->tasks && !err; i++) {
		snprintf(name, sizeof(name), "bench%u", i);
		made[i].pool = kpool_create(name, &config);
		err = PTR_ERR_OR_ZERO(made[i].pool);
	}
	pools = slab_bytes() - before - threads;
	sample->value = max(pools - threads, 0L) / work->tasks;

	for (i = 0; i < work->tasks; i++) {
		kpool_destroy(made[i].pool);
		if (!IS_ERR_OR_NULL(made[i].thread))
			kthread_stop(made[i].thread);
	}
	kvfree(made);
	return err;
}
