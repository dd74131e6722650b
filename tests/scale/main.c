// SPDX-License-Identifier: GPL-2.0
/* Loading runs the steps. These are the tasks that they use. */
#include <linux/module.h>
#include <linux/umh.h>
#include <linux/vmalloc.h>

#include "scale.h"

static bool workloads = true;
module_param(workloads, bool, 0444);
MODULE_PARM_DESC(workloads, "Measure many tasks, timers, threads and pools");

static bool crowds = true;
module_param(crowds, bool, 0444);
MODULE_PARM_DESC(crowds, "Measure calls that meet many sleepers or workers");

struct kpool_timer *items;
struct kpool_task plug;
DECLARE_COMPLETION(gate);
DECLARE_COMPLETION(all_came);
static atomic_t awaited;	/* outcomes, or starts at the gate, to go */

void expect(unsigned int count)
{
	atomic_set(&awaited, count);
}

void arrive(struct kpool_task *task)
{
	if (atomic_dec_and_test(&awaited))
		complete(&all_came);
}

void arrive_and_block(struct kpool_task *task)
{
	arrive(task);
	wait_for_completion(&gate);
}

void init_items(unsigned int count, kpool_fn_t fn)
{
	while (count--) {
		kpool_timer_init(&items[count], fn);
		cond_resched();
	}
}

/* Holds one worker at the gate. */
void plug_pool(struct kpool *pool)
{
	kpool_task_init(&plug, arrive_and_block);
	expect(1);
	WARN_ON(kpool_submit(pool, &plug));
	wait_for_completion(&all_came);
}

void read_files(void)
{
	char command[] = "cat /sys/kernel/debug/kpool/scale/* /sys/kernel/kpool/scale/* >/tmp/read";
	char *argv[4] = { "/bin/sh", "-c", command, NULL };

	WARN_ON(call_usermodehelper(argv[0], argv, NULL, UMH_WAIT_PROC));
}

static int __init scale_init(void)
{
	int err = 0;

	items = vmalloc(array_size(FACTOR * USUAL_TASKS, sizeof(*items)));
	if (!items)
		return -ENOMEM;
	if (workloads)
		err = scale_workloads();
	if (crowds && !err)
		err = scale_sleepers(USUAL_CROWD) ?: scale_sleepers(FACTOR * USUAL_CROWD) ?:
		      scale_workers(USUAL_CROWD) ?: scale_workers(FACTOR * USUAL_CROWD);
	vfree(items);
	return err;
}

static void __exit scale_exit(void)
{
}

module_init(scale_init);
module_exit(scale_exit);

MODULE_DESCRIPTION("Measures kpool at ten times its usual size");
MODULE_LICENSE("GPL");
