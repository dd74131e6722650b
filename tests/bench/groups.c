// SPDX-License-Identifier: GPL-2.0
/* Works for groups and sequences. Every task waits in the pool before the first one starts. */
#include <linux/vmalloc.h>

#include "bench.h"

static int init_groups(struct kpool *pool, struct kpool_group *groups,
		       const struct bench_work *work)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < work->groups && !err; i++) {
		kpool_group_init(&groups[i], pool);
		if (work->max_running)
			err = kpool_group_set_limits(&groups[i], work->max_running, work->tasks);
	}
	return err;
}

static int finish(struct bench_executor *executor, const struct bench_work *work,
		  struct bench_sample *sample)
{
	int err;

	bench_release_workers();
	err = bench_flush(executor);
	bench_stop(sample, work->tasks);
	return err;
}

/* The tasks are dealt to the groups in turn, so all groups have some waiting at once. */
int bench_groups(struct bench_executor *executor, const struct bench_work *work,
		 struct bench_sample *sample)
{
	struct kpool_group *groups = vcalloc(work->groups, sizeof(*groups));
	unsigned int i;
	int err;

	if (!groups)
		return -ENOMEM;
	bench_prepare(executor, bench_items, work->tasks, NULL);
	err = init_groups(executor->pool, groups, work) ?:
	      bench_block_workers(executor, bench_items + work->tasks, work->threads);

	bench_start(sample);
	for (i = 0; i < work->tasks && !err; i++)
		err = kpool_group_submit(&groups[i % work->groups], &bench_items[i].task);
	err = finish(executor, work, sample) ?: err;

	for (i = 0; i < work->groups && groups[i].pool; i++)
		kpool_group_cancel_sync(&groups[i], NULL, NULL);
	vfree(groups);
	return err;
}

static void empty_step(struct kpool_step *step)
{
}

int bench_sequence(struct bench_executor *executor, const struct bench_work *work,
		   struct bench_sample *sample)
{
	struct kpool_step *steps = vcalloc(work->tasks, sizeof(*steps));
	struct kpool_sequence sequence;
	unsigned int i;
	int err;

	if (!steps)
		return -ENOMEM;
	kpool_sequence_init(&sequence, executor->pool);
	for (i = 0; i < work->tasks; i++)
		kpool_step_init(&steps[i], empty_step, empty_step);
	err = bench_block_workers(executor, bench_items, work->threads);

	bench_start(sample);
	for (i = 0; i < work->tasks && !err; i++)
		err = kpool_sequence_submit(&sequence, &steps[i]);
	err = finish(executor, work, sample) ?: err;

	kpool_group_cancel_sync(&sequence.group, NULL, NULL);
	vfree(steps);
	return err;
}
