// SPDX-License-Identifier: GPL-2.0
/* Loading and unloading. Each pool holds the module, but for the shared ones. */
#include <linux/completion.h>
#include <linux/module.h>

#include "core/helpers.h"
#include "lib/debugobj.h"
#include "observe/files.h"
#include "system.h"
#include "threads/cpus.h"
#include "threads/freezer.h"
#include "threads/placement.h"

#define CREATE_TRACE_POINTS
#include <trace/events/kpool.h>

static DECLARE_COMPLETION(kpool_freezer_ready);

static struct {
	const char *name;
	int (*fn)(void *arg);
	void *arg;
	struct task_struct *thread;
} kpool_helpers[] = {
	{ "kpool_monitor", kthread_worker_fn, &kpool_monitor },
	{ "kpool_spawner", kthread_worker_fn, &kpool_spawner },
	{ "kpool_freezer", kpool_freezer_main, &kpool_freezer_ready },
};

static void kpool_stop_helpers(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kpool_helpers) && kpool_helpers[i].thread; i++)
		kthread_stop(kpool_helpers[i].thread);
}

static int __init kpool_start_helpers(void)
{
	struct task_struct *thread;
	unsigned int i;

	kthread_init_worker(&kpool_monitor);
	kthread_init_worker(&kpool_spawner);
	for (i = 0; i < ARRAY_SIZE(kpool_helpers); i++) {
		thread = kthread_run(kpool_helpers[i].fn, kpool_helpers[i].arg, "%s",
				     kpool_helpers[i].name);
		if (IS_ERR(thread))
			return PTR_ERR(thread);
		kpool_helpers[i].thread = thread;
	}

	/* Newer kernels replace a kthread's mask as it starts, so each must have done that. */
	wait_for_completion(&kpool_freezer_ready);
	kthread_flush_worker(&kpool_monitor);
	kthread_flush_worker(&kpool_spawner);
	for (i = 0; i < ARRAY_SIZE(kpool_helpers); i++)
		kpool_confine_helper(kpool_helpers[i].thread);
	return 0;
}

static int __init kpool_module_init(void)
{
	int err;

	BUILD_BUG_ON(!IS_ENABLED(CONFIG_LOCKDEP) && sizeof(struct kpool_task) > 64);

	kpool_debug_set_cancel(kpool_task_cancel);
	kpool_wq = alloc_workqueue("kpool", WQ_UNBOUND | WQ_MEM_RECLAIM | WQ_HIGHPRI, 0);
	if (!kpool_wq)
		return -ENOMEM;
	kpool_plain_wq = alloc_workqueue("kpool_plain", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!kpool_plain_wq) {
		err = -ENOMEM;
		goto destroy_wq;
	}
	err = kpool_start_helpers() ?: kpool_placement_module_init();
	if (err)
		goto stop_helpers;
	err = kpool_sysfs_module_init();
	if (err)
		goto exit_placement;
	kpool_debugfs_module_init();
	err = kpool_system_module_init();
	if (err)
		goto exit_files;
	return 0;

exit_files:
	kpool_debugfs_module_exit();
	kpool_sysfs_module_exit();
exit_placement:
	kpool_placement_module_exit();
stop_helpers:
	kpool_stop_helpers();
	destroy_workqueue(kpool_plain_wq);
destroy_wq:
	destroy_workqueue(kpool_wq);
	return err;
}

static void __exit kpool_module_exit(void)
{
	kpool_system_module_exit();
	kpool_debugfs_module_exit();
	kpool_sysfs_module_exit();
	kpool_placement_module_exit();
	/* It may still hold the memory of pools that were destroyed. */
	kthread_flush_worker(&kpool_spawner);
	kpool_stop_helpers();
	destroy_workqueue(kpool_plain_wq);
	destroy_workqueue(kpool_wq);
}

module_init(kpool_module_init);
module_exit(kpool_module_exit);

MODULE_DESCRIPTION("Thread pools with bounded queues for other modules");
MODULE_LICENSE("GPL");
MODULE_VERSION(KPOOL_VERSION);
