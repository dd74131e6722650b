// SPDX-License-Identifier: GPL-2.0
/* The pool's callbacks, the faults injected through them, and what every task does. */
#include <linux/delay.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "threads/test_hooks.h"
#include "torture.h"

struct worker_data {
	struct task_struct *thread;
};

/* Widens whatever race the caller is in. */
void dawdle(bool may_sleep)
{
	unsigned int pick = roll_anywhere(256);

	if (pick < 8)
		udelay(1 + 2 * pick);
	else if (pick == 8 && may_sleep)
		usleep_range(50, 300);
}

/* Comes after the task has read what its submitter wrote. */
void task_enter(struct rig *rig)
{
	struct worker_data *data = kpool_worker_data(rig->pool);
	int running;

	if (on_worker()) {
		running = atomic_inc_return_relaxed(&rig->on_workers);
		if (running > rig->thread_bound)
			fail(rig, CHECK_THREAD_BOUND, "%d tasks run at once", running);
	} else {
		hit(rig, PATH_CALLER_RAN);
	}
	if ((data ? data->thread : NULL) !=
	    (on_worker() && rig->config.worker_setup ? current : NULL))
		fail(rig, CHECK_RESULT, "a task got the wrong worker's data");
	dawdle(true);
}

void task_leave(struct rig *rig)
{
	if (!roll_anywhere(4) && kpool_should_stop(rig->pool))
		hit(rig, PATH_TOLD_TO_STOP);
	/* By now a ticket is closed, and its address may be a new task's. */
	dawdle(true);
	if (on_worker())
		atomic_dec(&rig->on_workers);
}

void give_back_returned(struct kpool_task *task, void *rig)
{
	ledger_outcome(rig, job_of(task), PATH_RETURNED);
	dawdle(true);
}

void give_back_cancelled(struct kpool_task *task, void *rig)
{
	ledger_outcome(rig, job_of(task), PATH_CANCELLED);
	dawdle(true);
}

static void on_drop(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		    bool may_sleep)
{
	static const enum torture_path outcomes[] = {
		[KPOOL_DROP_DISCARDED]	= PATH_DISCARDED,
		[KPOOL_DROP_EVICTED]	= PATH_EVICTED,
		[KPOOL_DROP_SHUTDOWN]	= PATH_TIMER_DROPPED,
	};
	struct rig *rig = kpool_data(pool);
	struct job *job = job_of(task);

	might_sleep_if(may_sleep);
	if (job->kind == JOB_STEADY || (reason == KPOOL_DROP_SHUTDOWN && !READ_ONCE(rig->closing)))
		fail(rig, CHECK_RESULT, "a job of kind %d was dropped for reason %d", job->kind,
		     reason);
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		fail(rig, CHECK_RESULT, "a drop came where its task could not be freed");
	if (job->kind != JOB_TICKET)
		slot_dropped(slot_of(task), may_sleep);
	ledger_outcome(rig, job, outcomes[reason]);
	dawdle(may_sleep);
	if (!roll_anywhere(8))
		slot_submit_nested(rig);
}

static enum kpool_reject on_reject(struct kpool *pool, struct kpool_task *task, bool may_sleep)
{
	might_sleep_if(may_sleep);
	hit(kpool_data(pool), PATH_ASKED);
	dawdle(may_sleep);
	return roll_anywhere(KPOOL_REJECT_DISCARD_OLDEST + 1);
}

static void on_room(struct kpool *pool)
{
	struct rig *rig = kpool_data(pool);

	hit(rig, PATH_ROOM);
	atomic_inc(&rig->rooms);
	dawdle(false);
	if (!roll_anywhere(4))
		slot_submit_nested(rig);
}

static int worker_setup(struct kpool *pool, void **worker_data)
{
	struct rig *rig = kpool_data(pool);
	struct worker_data *data;

	setters_in_set_up(rig, pool);
	if (!roll_anywhere(4))
		usleep_range(100, 1000);
	if (rig->flaky && !roll_anywhere(4)) {
		hit(rig, PATH_SPAWN_FAULT);
		return -ENOMEM;
	}
	data = kmalloc(sizeof(*data), GFP_KERNEL);
	if (!data)
		return -ENOMEM;
	data->thread = current;
	*worker_data = data;
	hit(rig, PATH_SET_UP);
	return 0;
}

static void worker_teardown(struct kpool *pool, void *worker_data)
{
	struct worker_data *data = worker_data;
	struct rig *rig = kpool_data(pool);

	if (!roll_anywhere(4))
		usleep_range(100, 1000);
	if (data->thread != current)
		fail(rig, CHECK_RESULT, "a worker tore down another's data");
	kfree(data);
	hit(rig, PATH_TORN_DOWN);
}

static void before_task(struct kpool *pool, struct kpool_task *task)
{
	hit(kpool_data(pool), PATH_BEFORE_TASK);
	roamer_note_start(kpool_data(pool), task);
}

static void after_task(struct kpool *pool, kpool_fn_t fn, int error)
{
	hit(kpool_data(pool), PATH_AFTER_TASK);
}

void hooks_choose(struct rig *rig)
{
	struct kpool_config *config = &rig->config;

	config->on_drop = on_drop;
	if (!roll(&rig->dice, 3))
		config->on_reject = on_reject;
	if (roll(&rig->dice, 4))
		config->on_room = on_room;
	if (roll(&rig->dice, 2)) {
		config->worker_setup = worker_setup;
		config->worker_teardown = worker_teardown;
	}
	if (roll(&rig->dice, rig->strict ? 2 : 4)) {
		config->before_task = before_task;
		config->after_task = after_task;
	}
}

/* Counts this thread's allocations from now; 0 fails none. torture.sh sets failslab up. */
void fail_nth_allocation(unsigned int nth)
{
#ifdef CONFIG_FAULT_INJECTION
	WRITE_ONCE(current->fail_nth, nth);
#endif
}

#ifdef KPOOL_TEST_HOOKS

/*
 * Fails the spawn outright, or one of the allocations that are made for it. The
 * pool may have been destroyed and its rig freed, so the name has to tell.
 */
static int spawn_hook(struct kpool *pool)
{
	const char *name = kpool_name(pool);

	/* One thread spawns for all pools. */
	fail_nth_allocation(0);
	if (!str_has_prefix(name, "torture-") || !strstr(name, "-flaky-") || roll_anywhere(4))
		return 0;
	report_hit(PATH_SPAWN_FAULT);
	if (roll_anywhere(2))
		return -ENOMEM;
	fail_nth_allocation(1 + roll_anywhere(2));
	return 0;
}

void hooks_install(void)
{
	kpool_set_spawn_hook(spawn_hook);
}

void hooks_remove(void)
{
	kpool_set_spawn_hook(NULL);
}

#else

void hooks_install(void)
{
}

void hooks_remove(void)
{
}

#endif /* KPOOL_TEST_HOOKS */
