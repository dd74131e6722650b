// SPDX-License-Identifier: GPL-2.0
/* Many tasks, timers, threads and pools: each at its usual size and at ten times that. */
#include <linux/hash.h>
#include <linux/hrtimer.h>

#include "meter.h"
#include "scale.h"

#define USUAL_THREADS	150
#define USUAL_POOLS	100

static void given_back(struct kpool_task *task, void *unused)
{
	arrive(task);
}

static void dropped(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		    bool may_sleep)
{
	arrive(task);
}

/* A pool with room for @size tasks, whose one worker is held at the gate. */
static struct kpool *create_plugged(unsigned int size)
{
	struct kpool_config config = {
		KPOOL_PRESET_FIXED(1, size),
		.quiet_rejections = true,
		.stall_timeout_ms = KPOOL_STALL_OFF,
		.on_drop = dropped,
	};
	struct kpool *pool = kpool_create("scale", &config);

	if (IS_ERR(pool))
		return pool;
	plug_pool(pool);
	init_items(size, arrive);
	expect(size);
	return pool;
}

/* Returns how many were accepted. */
static unsigned int submit_all(struct kpool *pool, struct kpool_task *task, unsigned int size)
{
	unsigned int accepted = 0, i;

	for (i = 0; i < size; i++) {
		accepted += !kpool_submit(pool, task ?: &items[i].task);
		cond_resched();
	}
	return accepted;
}

/* In no order, between one and two hours from now. */
static void arm_all(struct kpool *pool, unsigned int size)
{
	unsigned int i;

	for (i = 0; i < size; i++) {
		WARN_ON_ONCE(kpool_schedule(pool, &items[i], HOUR + (u64)hash_32(i, 31) * 1000));
		cond_resched();
	}
}

static void measure_files(const char *step, unsigned int size)
{
	meter_start();
	read_files();
	meter_stop(step, size);
}

static void run_tasks(struct kpool *pool, unsigned int size)
{
	struct kpool_task extra;

	meter_start();
	WARN_ON(submit_all(pool, NULL, size) != size);
	meter_stop("queue tasks", size);

	measure_files("read the files of a full queue", size);

	kpool_task_init(&extra, arrive);
	meter_start();
	WARN_ON(submit_all(pool, &extra, 1000));
	meter_stop("refuse 1,000 tasks at a full queue", size);

	meter_start();
	complete(&gate);
	kpool_shutdown(pool);
	wait_for_completion(&all_came);
	meter_stop("shut down and run tasks", size);
}

static void hand_back_tasks(struct kpool *pool, unsigned int size)
{
	WARN_ON(submit_all(pool, NULL, size) != size);
	meter_start();
	WARN_ON(kpool_shutdown_now(pool, given_back, NULL) != size);
	wait_for_completion(&all_came);
	meter_stop("hand back tasks", size);
	complete(&gate);
}

static void cancel_group(struct kpool *pool, unsigned int size)
{
	struct kpool_group group;
	unsigned int i;

	kpool_group_init(&group, pool);
	for (i = 0; i < size; i++) {
		WARN_ON_ONCE(kpool_group_submit(&group, &items[i].task));
		cond_resched();
	}
	meter_start();
	WARN_ON(kpool_group_cancel_sync(&group, given_back, NULL) != size);
	wait_for_completion(&all_came);
	meter_stop("cancel a group", size);
	complete(&gate);
}

static void drop_timers(struct kpool *pool, unsigned int size)
{
	meter_start();
	arm_all(pool, size);
	meter_stop("arm timers", size);

	measure_files("read the files of many timers", size);

	meter_start();
	kpool_shutdown(pool);
	wait_for_completion(&all_came);
	meter_stop("drop timers at shutdown", size);
	complete(&gate);
}

/* All fall due at one instant. */
static void fire_timers(struct kpool *pool, unsigned int size)
{
	ktime_t due = ktime_add_ms(ktime_get(), 10 * MSEC_PER_SEC), before = due - NSEC_PER_MSEC;
	unsigned int i;

	for (i = 0; i < size; i++) {
		WARN_ON_ONCE(kpool_schedule(pool, &items[i], ktime_sub(due, ktime_get())));
		cond_resched();
	}
	complete(&gate);
	set_current_state(TASK_UNINTERRUPTIBLE);
	schedule_hrtimeout(&before, HRTIMER_MODE_ABS);

	meter_start();
	wait_for_completion(&all_came);
	meter_stop("fire timers at one instant", size);
}

/* The walk that kpool must never make, to show that the meter would see it. */
static void walk_with_irqs_off(struct kpool *pool, unsigned int size)
{
	unsigned int i;

	meter_start();
	local_irq_disable();
	for (i = 0; i < size; i++)
		READ_ONCE(items[i].task.fn);
	local_irq_enable();
	meter_stop("control", size);
	complete(&gate);
}

static int scale_queue(unsigned int size)
{
	static void (*const workloads[])(struct kpool *pool, unsigned int size) = {
		run_tasks, hand_back_tasks, cancel_group, drop_timers, fire_timers,
		walk_with_irqs_off,
	};
	struct kpool *pool;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(workloads); i++) {
		pool = create_plugged(size);
		if (IS_ERR(pool))
			return PTR_ERR(pool);
		meter_rest();
		workloads[i](pool, size);
		kpool_destroy(pool);
	}
	return 0;
}

static int scale_threads(unsigned int size)
{
	struct kpool_config config = { KPOOL_PRESET_CACHED(size) };
	struct kpool *pool = kpool_create("scale", &config);
	unsigned int i;

	if (IS_ERR(pool))
		return PTR_ERR(pool);
	init_items(size, arrive_and_block);
	expect(size);

	meter_rest();
	meter_start();
	WARN_ON(submit_all(pool, NULL, size) != size);
	wait_for_completion(&all_came);
	meter_stop("start threads", size);

	meter_start();
	for (i = 0; i < size; i++)
		complete(&gate);
	kpool_destroy(pool);
	meter_await_frees();
	meter_stop("end threads", size);
	return 0;
}

static int scale_pools(unsigned int size)
{
	static struct kpool *pools[FACTOR * USUAL_POOLS];
	struct kpool_config config = { KPOOL_PRESET_FIXED(1, 1) };
	unsigned int count;
	char name[24];
	int err = 0;

	init_items(size, arrive);
	expect(size);
	meter_rest();
	meter_start();
	for (count = 0; count < size && !err; count++) {
		snprintf(name, sizeof(name), "scale-%u", count);
		pools[count] = kpool_create(name, &config);
		err = PTR_ERR_OR_ZERO(pools[count]) ?:
		      kpool_submit(pools[count], &items[count].task);
	}
	if (!err)
		wait_for_completion(&all_came);
	meter_stop("create pools", size);

	meter_start();
	while (count--)
		kpool_destroy(pools[count]);
	meter_await_frees();
	meter_stop("destroy pools", size);
	return err;
}

static void refuse(const char *step, const char *name, unsigned int threads, unsigned int capacity)
{
	struct kpool_config config = { KPOOL_PRESET_FIXED(threads, capacity) };
	struct kpool *pool;

	meter_start();
	pool = kpool_create(name, &config);
	meter_stop(step, 1);
	WARN_ON(PTR_ERR(pool) != -EINVAL);
	kpool_destroy(pool);
}

static void pass_limits(void)
{
	char name[KPOOL_MAX_NAME + 2] = {};

	memset(name, 'n', KPOOL_MAX_NAME + 1);
	refuse("refuse too many threads", "scale", KPOOL_MAX_THREADS + 1, 1);
	refuse("refuse too long a queue", "scale", 1, KPOOL_MAX_CAPACITY + 1);
	refuse("refuse too long a name", name, 1, 1);
}

int scale_workloads(void)
{
	int err = scale_threads(USUAL_THREADS) ?: scale_threads(FACTOR * USUAL_THREADS) ?:
		  scale_pools(USUAL_POOLS) ?: scale_pools(FACTOR * USUAL_POOLS) ?:
		  scale_queue(USUAL_TASKS) ?: scale_queue(FACTOR * USUAL_TASKS);

	pass_limits();
	return err;
}
