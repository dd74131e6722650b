// SPDX-License-Identifier: GPL-2.0
/* The parameters, and the thread that runs each seed and watches for hangs. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/freezer.h>
#include <linux/hash.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>

#include "torture.h"

#define NR_LANES		3
#define WATCH_MS		20
#define PATIENCE_MS		(40 * MSEC_PER_SEC)
/* A variant that hangs does so for good, so there is no need to wait as long. */
#define VARIANT_PATIENCE_MS	500
#define VARIANT_SECONDS		120

static unsigned int seed = 1;
module_param(seed, uint, 0444);
MODULE_PARM_DESC(seed, "The first seed");

static unsigned int seeds = 1;
module_param(seeds, uint, 0444);
MODULE_PARM_DESC(seeds, "How many consecutive seeds to run");

static unsigned int duration = 30;
module_param(duration, uint, 0444);
MODULE_PARM_DESC(duration, "Seconds for each seed");

static bool self_check;
module_param(self_check, bool, 0444);
MODULE_PARM_DESC(self_check, "First show that each broken variant is caught");

/* Runs one rig after another. */
struct lane {
	struct task_struct *thread;
	struct rnd_state dice;		/* the thread's */
	atomic_t pulse;
	struct completion done;
	int last_pulse;			/* the director's */
	unsigned int still_ms;		/* the director's */
};

struct workqueue_struct *actor_queue;
struct kpool *bystander;
static struct task_struct *director;
static struct lane lanes[NR_LANES];
static bool lanes_stop;			/* the director writes it */
static unsigned int patience_ms;	/* changes only while no rig runs */
static DEFINE_PER_CPU(u32, rolls);

u64 patience_us(void)
{
	return (u64)patience_ms * USEC_PER_MSEC;
}

/* For tasks and callbacks, which own no dice. It shares nothing between CPUs. */
u32 roll_anywhere(u32 sides)
{
	u32 count = this_cpu_inc_return(rolls);

	return reciprocal_scale(__hash_32(__hash_32(count) >> 13 ^ count), sides);
}

static int lane_main(void *arg)
{
	struct lane *lane = arg;
	bool unused;

	/* However slow the machine, a seed ends with a pool that had traffic. */
	do {
		unused = rig_run(lane - lanes, prandom_u32_state(&lane->dice), &lane->pulse);
	} while (!READ_ONCE(lanes_stop) || (unused && !any_failed()));
	complete(&lane->done);
	return 0;
}

static void lane_start(struct lane *lane, unsigned int this_seed)
{
	struct task_struct *thread;

	*lane = (struct lane){};
	init_completion(&lane->done);
	prandom_seed_state(&lane->dice, hash_64((u64)this_seed * NR_LANES + (lane - lanes), 32));
	thread = kthread_create(lane_main, lane, "torture_lane/%td", lane - lanes);
	if (IS_ERR(thread)) {
		fail(NULL, CHECK_RESULT, "cannot start a thread: %pe", thread);
		complete(&lane->done);
		return;
	}
	lane->thread = get_task_struct(thread);
	wake_up_process(thread);
}

/* Counts its own sleeps, so a pause of the whole machine is not taken for a hang. */
static bool lane_is_running(struct lane *lane)
{
	int pulse = atomic_read(&lane->pulse);

	if (completion_done(&lane->done))
		return false;
	lane->still_ms = pulse == lane->last_pulse ? lane->still_ms + WATCH_MS : 0;
	lane->last_pulse = pulse;
	if (lane->still_ms == 2 * patience_ms)
		fail(NULL, CHECK_PROGRESS, "a call in lane %td does not return", lane - lanes);
	return true;
}

/* Returns false if a lane hangs. A @variant runs until it is caught. */
static bool run_seed(unsigned int this_seed, unsigned int seconds, const struct variant *variant)
{
	ktime_t end = ktime_add(ktime_get(), ktime_set(seconds, 0));
	bool running;
	int i;

	roamers_init();
	WRITE_ONCE(lanes_stop, false);
	for (i = 0; i < NR_LANES; i++)
		lane_start(&lanes[i], this_seed);
	do {
		msleep(WATCH_MS);
		if (kthread_should_stop() || ktime_after(ktime_get(), end) ||
		    (variant ? has_failed(variant->caught_by) : any_failed()))
			WRITE_ONCE(lanes_stop, true);
		running = false;
		for (i = 0; i < NR_LANES; i++) {
			running |= lane_is_running(&lanes[i]);
			if (lanes[i].still_ms > 2 * PATIENCE_MS)
				return false;
		}
	} while (running);
	roamers_check();
	return true;
}

static void join_lanes(void)
{
	struct lane *lane;

	for (lane = lanes; lane < lanes + NR_LANES; lane++) {
		if (!lane->thread)
			continue;
		wait_for_completion(&lane->done);
		kthread_stop(lane->thread);
		put_task_struct(lane->thread);
		lane->thread = NULL;
	}
}

static bool catch_variant(const struct variant *variant)
{
	bool caught;

	patience_ms = variant->hangs ? VARIANT_PATIENCE_MS : PATIENCE_MS;
	report_expect_failures(true);
	variant_select(variant);
	if (!run_seed(seed, VARIANT_SECONDS, variant))
		return false;
	join_lanes();
	caught = has_failed(variant->caught_by);
	variant_select(NULL);
	report_expect_failures(false);

	report_line("%s by the %s check: a pool that %s", caught ? "caught" : "missed",
		    check_name(variant->caught_by), variant->name);
	if (!caught && !kthread_should_stop())
		fail(NULL, variant->caught_by, "missed a pool that %s", variant->name);
	return caught;
}

static bool torture_seed(unsigned int this_seed)
{
	u64 before = report_tasks();

	pr_info("seed %u\n", this_seed);
	patience_ms = PATIENCE_MS;
	if (run_seed(this_seed, duration, NULL))
		join_lanes();
	if (report_tasks() == before && !any_failed() && !kthread_should_stop())
		fail(NULL, CHECK_PROGRESS, "no task was accepted");
	report_line("seed %u: %llu tasks", this_seed, report_tasks() - before);
	return !any_failed();
}

static int director_main(void *unused)
{
	unsigned int i;
	bool well = true;

	for (i = 0; self_check && well && i < nr_variants && !kthread_should_stop(); i++)
		well = catch_variant(&variants[i]);
	for (i = 0; well && i < seeds && !kthread_should_stop(); i++)
		well = torture_seed(seed + i);

	/* The verdict comes first, as a lane that hangs is never joined. */
	report_finish(i);
	join_lanes();
	return 0;
}

/*
 * Each freeze and thaw flips this key, and QEMU 7.2 can crash a guest that
 * patches code which other CPUs are running. So it stays on for the whole test.
 */
static void hold_freezer_key(bool hold)
{
#ifdef CONFIG_FREEZER
	if (hold)
		static_branch_inc(&freezer_active);
	else
		static_branch_dec(&freezer_active);
#endif
}

static int __init torture_init(void)
{
	struct kpool_config config = { KPOOL_PRESET_CACHED(1) };
	int err;

	if (!seeds || !duration) {
		pr_err("seeds and duration must be at least 1\n");
		return -EINVAL;
	}
	actor_queue = alloc_workqueue("torture_actors", WQ_UNBOUND, 0);
	if (!actor_queue)
		return -ENOMEM;
	bystander = kpool_create("bystander", &config);
	err = PTR_ERR_OR_ZERO(bystander) ?: setters_init();
	if (err)
		goto destroy;
	director = kthread_create(director_main, NULL, "torture");
	if (IS_ERR(director)) {
		err = PTR_ERR(director);
		goto leave_setters;
	}
	report_init();
	hooks_install();
	freezer_watch_init();
	hold_freezer_key(true);
	wake_up_process(get_task_struct(director));
	return 0;

leave_setters:
	setters_exit();
destroy:
	kpool_destroy(bystander);
	destroy_workqueue(actor_queue);
	return err;
}

static void __exit torture_exit(void)
{
	kthread_stop(director);
	put_task_struct(director);
	hold_freezer_key(false);
	freezer_watch_exit();
	hooks_remove();
	setters_exit();
	kpool_destroy(bystander);
	destroy_workqueue(actor_queue);
	report_exit();
}

module_init(torture_init);
module_exit(torture_exit);

MODULE_DESCRIPTION("Torture test for kpool");
MODULE_LICENSE("GPL");
