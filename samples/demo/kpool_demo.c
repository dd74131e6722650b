// SPDX-License-Identifier: GPL-2.0
/*
 * Two pools that differ only in their growth order, for demo.sh to load. A task
 * stands for a request to a slow device, which answers none until it is started.
 *
 * /sys/kernel/debug/kpool_demo/POOL/ has:
 *	submit		write N to offer the pool N more tasks
 *	start		write 1 to start the device and wait for every task
 *	took_ms		how long that wait was
 */
#include <linux/completion.h>
#include <linux/debugfs.h>
#include <linux/delay.h>
#include <linux/kpool.h>
#include <linux/module.h>
#include <linux/slab.h>

#define DEMO_LATENCY_MS		50
#define DEMO_MAX_BURST		10000

struct demo {
	const char *name;
	enum kpool_growth growth;
	struct kpool *pool;
	struct completion started;
	atomic_t took_ms;
};

struct demo_request {
	struct kpool_task task;
	struct demo *demo;
};

static struct demo demos[] = {
	{ .name = "eager", .growth = KPOOL_GROW_EAGER },
	{ .name = "queue-first", .growth = KPOOL_GROW_QUEUE_FIRST },
};

static struct dentry *demo_root;

static void demo_serve(struct kpool_task *task)
{
	struct demo_request *request = container_of(task, struct demo_request, task);

	/* This wait may be long, and is no hang. No signal reaches a worker. */
	if (!wait_for_completion_interruptible(&request->demo->started))
		msleep(DEMO_LATENCY_MS);
	kfree(request);
}

static int demo_submit(void *data, u64 count)
{
	struct demo *demo = data;

	if (count > DEMO_MAX_BURST)
		return -EINVAL;
	while (count--) {
		struct demo_request *request = kmalloc(sizeof(*request), GFP_KERNEL);

		if (!request)
			return -ENOMEM;
		request->demo = demo;
		kpool_task_init(&request->task, demo_serve);
		/* A task that the pool refuses is still ours. */
		if (kpool_submit(demo->pool, &request->task))
			kfree(request);
	}
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(demo_submit_fops, NULL, demo_submit, "%llu\n");

static int demo_start(void *data, u64 value)
{
	struct demo *demo = data;
	ktime_t begin = ktime_get();
	int err;

	if (value != 1)
		return -EINVAL;
	complete_all(&demo->started);
	err = kpool_flush(demo->pool);
	atomic_set(&demo->took_ms, ktime_ms_delta(ktime_get(), begin));
	return err;
}
DEFINE_DEBUGFS_ATTRIBUTE(demo_start_fops, NULL, demo_start, "%llu\n");

static int demo_create(struct demo *demo)
{
	const struct kpool_config config = {
		.core_threads	= 5,
		.max_threads	= 150,
		.queue_capacity	= 300,
		.growth		= demo->growth,
	};
	struct dentry *dir;

	demo->pool = kpool_create(demo->name, &config);
	if (IS_ERR(demo->pool))
		return PTR_ERR(demo->pool);

	dir = debugfs_create_dir(demo->name, demo_root);
	debugfs_create_file_unsafe("submit", 0200, dir, demo, &demo_submit_fops);
	debugfs_create_file_unsafe("start", 0200, dir, demo, &demo_start_fops);
	debugfs_create_atomic_t("took_ms", 0400, dir, &demo->took_ms);
	return 0;
}

static void demo_exit(void)
{
	unsigned int i;

	/* The files go first, since nothing may submit to a pool that is being destroyed. */
	debugfs_remove(demo_root);
	for (i = 0; i < ARRAY_SIZE(demos); i++) {
		complete_all(&demos[i].started);
		kpool_destroy(demos[i].pool);
	}
}

static int __init demo_init(void)
{
	unsigned int i;
	int err = 0;

	demo_root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	for (i = 0; i < ARRAY_SIZE(demos); i++) {
		init_completion(&demos[i].started);
		err = err ?: demo_create(&demos[i]);
	}
	if (err)
		demo_exit();
	return err;
}

module_init(demo_init);
module_exit(demo_exit);

MODULE_DESCRIPTION("Eager and queue-first growth, side by side");
MODULE_LICENSE("GPL");
