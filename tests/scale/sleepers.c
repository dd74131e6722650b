// SPDX-License-Identifier: GPL-2.0
/* A crowd asleep in one pool: the calls that end its wait, and the calls that pass it by. */
#include <linux/delay.h>

#include "meter.h"
#include "scale.h"

#define FOREVER		MAX_SCHEDULE_TIMEOUT
#define NR_PASSERS	200	/* calls or tasks in a step that passes the crowd by */

static struct kpool *pool;
static unsigned int crowd_size;
static struct kpool_group group;
static struct kpool_timer queued;	/* waits behind the plug, as a member of the group */
static struct kpool_task shared, second_plug, passers[NR_PASSERS];

static void nothing(struct kpool_task *task)
{
}

static void block(struct kpool_task *task)
{
	wait_for_completion(&gate);
}

static void dropped(struct kpool *pool, struct kpool_task *task, enum kpool_drop_reason reason,
		    bool may_sleep)
{
}

static void given_back(struct kpool_task *task, void *unused)
{
}

/* What each member does */

static int submit_own(unsigned int member)
{
	return kpool_submit_wait(pool, &items[member].task, FOREVER);
}

static int submit_shared(unsigned int member)
{
	return kpool_submit_wait(pool, &shared, FOREVER);
}

static int submit_to_group(unsigned int member)
{
	return kpool_group_submit_wait(&group, &items[member].task, FOREVER);
}

static int flush_pool(unsigned int member)
{
	return kpool_flush(pool);
}

static int drain_pool(unsigned int member)
{
	return kpool_drain(pool);
}

static int flush_plug(unsigned int member)
{
	return kpool_flush_task(pool, &plug);
}

static int flush_queued(unsigned int member)
{
	return kpool_flush_task(pool, &queued.task);
}

static int flush_own(unsigned int member)
{
	return kpool_submit_force(pool, &items[member].task) ?:
	       kpool_flush_task(pool, &items[member].task);
}

static int cancel_plug(unsigned int member)
{
	return kpool_cancel_sync(pool, &plug);
}

static int wait_for_group(unsigned int member)
{
	return kpool_group_wait(&group, FOREVER);
}

static int await_end(unsigned int member)
{
	return kpool_await_termination(pool, FOREVER);
}

static int run_in_caller(unsigned int member)
{
	kpool_task_init(&items[member].task, block);
	return kpool_submit_wait(pool, &items[member].task, 0);
}

/* What ends the wait */

/* One at a time, since complete_all() would wake a crowd with interrupts off. */
static void open_gate(void)
{
	unsigned int i;

	for (i = 0; i < crowd_size + 2; i++)
		complete(&gate);
}

static void shut_down(void)
{
	kpool_shutdown(pool);
}

static void stop(void)
{
	WARN_ON(kpool_shutdown_now(pool, given_back, NULL) != 1);
}

static void terminate(void)
{
	kpool_shutdown(pool);
	open_gate();
}

static void raise_capacity(void)
{
	struct kpool_limits limits;

	kpool_get_limits(pool, &limits);
	limits.queue_capacity += crowd_size;
	WARN_ON(kpool_set_limits(pool, &limits));
}

static void cancel_group(void)
{
	WARN_ON(kpool_group_cancel(&group, NULL, NULL) != 1);
}

static void cancel_shared(void)
{
	WARN_ON(kpool_cancel_sync(pool, &shared));
}

static void cancel_queued(void)
{
	WARN_ON(kpool_cancel(pool, &queued.task) != KPOOL_REMOVED);
}

static void cancel_in_irq(void)
{
	meter_in_interrupt(cancel_queued);
}

static void postpone_queued(void)
{
	WARN_ON(kpool_reschedule(pool, &queued, ns_to_ktime(HOUR)) != KPOOL_MOVED);
}

static void postpone_in_irq(void)
{
	meter_in_interrupt(postpone_queued);
}

/* A later, more urgent task takes the worker, so that a flush waits for the queued one alone. */
static void replace_plug(void)
{
	kpool_task_init(&second_plug, arrive_and_block);
	expect(1);
	WARN_ON(kpool_task_set_priority(&second_plug, 1) || kpool_submit_force(pool, &second_plug));
	complete(&gate);
	wait_for_completion(&all_came);
}

/* What passes the crowd by */

static void cancel_others(void)
{
	unsigned int i;

	for (i = 0; i < NR_PASSERS; i++)
		WARN_ON_ONCE(kpool_cancel_sync(pool, &passers[i]));
}

static void cancel_other_groups(void)
{
	struct kpool_group other;
	unsigned int i;

	for (i = 0; i < NR_PASSERS; i++) {
		kpool_group_init(&other, pool);
		WARN_ON_ONCE(kpool_group_cancel_sync(&other, NULL, NULL));
	}
}

static void submit_and_cancel(void)
{
	unsigned int i;

	for (i = 0; i < NR_PASSERS; i++)
		WARN_ON_ONCE(kpool_submit_force(pool, &passers[i]) ||
			     kpool_cancel(pool, &passers[i]) != KPOOL_REMOVED);
}

static void resubmit_plug(void)
{
	WARN_ON(kpool_submit(pool, &plug) ||
		kpool_cancel(pool, &plug) != (KPOOL_REMOVED | KPOOL_RUNNING));
}

static void resubmit_in_irq(void)
{
	meter_in_interrupt(resubmit_plug);
}

static void be_refused(void)
{
	WARN_ON(kpool_submit(pool, &passers[0]) != -EAGAIN);
}

static void be_refused_in_irq(void)
{
	meter_in_interrupt(be_refused);
}

static void add_worker(void)
{
	WARN_ON(kpool_resize(pool, 2, 2));
}

static void queue_passers(void)
{
	unsigned int i;

	expect(NR_PASSERS);
	for (i = 0; i < NR_PASSERS; i++)
		WARN_ON_ONCE(kpool_submit_force(pool, &passers[i]));
}

static void run_later_tasks(void)
{
	queue_passers();
	wait_for_completion(&all_came);
}

static void run_earlier_tasks(void)
{
	add_worker();
	wait_for_completion(&all_came);
}

static void be_stalled(void)
{
	struct kpool_limits limits;
	struct kpool_stats stats;

	kpool_get_limits(pool, &limits);
	limits.stall_timeout_ms = 1;
	WARN_ON(kpool_set_limits(pool, &limits));
	do {
		msleep(100);
		kpool_get_stats(pool, &stats);
	} while (!stats.counters.stalls);
	/* For the report. */
	msleep(100);
}

/*
 * The pool is full: the plug has its worker, and the queued task its queue. A
 * step has @end, after which every member returns, or else @pass.
 */
static const struct step {
	const char *name;
	int (*member)(unsigned int member);
	void (*end)(void);
	int result;		/* of the members' calls */
	void (*pass)(void);
	void (*before)(void);	/* the crowd gathers */
	void (*after)(void);
} steps[] = {
	{ "submitters: shut down", submit_own, shut_down, -ESHUTDOWN },
	{ "submitters: shut down now", submit_own, stop, -ESHUTDOWN },
	{ "submitters: raise the capacity", submit_own, raise_capacity },
	{ "submitters: serve them", submit_own, open_gate },
	{ "submitters: cancel their group", submit_to_group, cancel_group, -ECANCELED },
	{ "submitters: cancel their task", submit_shared, cancel_shared, -ECANCELED },
	{ "submitters: make room for their task in an interrupt", submit_shared, cancel_in_irq,
	  -EALREADY },
	{ "submitters: cancel tasks beside them", submit_own, .pass = cancel_others },
	{ "submitters: cancel groups beside them", submit_own, .pass = cancel_other_groups },

	{ "flushers of the pool: end the flush", flush_pool, open_gate },
	{ "flushers of the pool: end it in an interrupt", flush_pool, cancel_in_irq,
	  .after = replace_plug },
	{ "flushers of the pool: run later tasks beside them", flush_pool, .after = add_worker,
	  .pass = run_later_tasks },
	{ "flushers of the pool: run earlier tasks beside them", flush_pool,
	  .before = queue_passers, .pass = run_earlier_tasks },
	{ "drainers: end the drain", drain_pool, open_gate },

	{ "flushers of a task: end its run", flush_plug, open_gate },
	{ "flushers of a task: cancel it in an interrupt", flush_queued, cancel_in_irq },
	{ "flushers of a task: postpone it in an interrupt", flush_queued, postpone_in_irq },
	{ "flushers of a task: resubmit it in an interrupt", flush_plug, .pass = resubmit_in_irq },
	{ "flushers of a task: run tasks beside them", flush_plug, .after = add_worker,
	  .pass = run_later_tasks },
	{ "flushers of a task each: run their tasks", flush_own, open_gate },
	{ "flushers of a task each: submit and cancel beside them", flush_own,
	  .pass = submit_and_cancel },
	{ "cancellers of a task: end its run", cancel_plug, open_gate, KPOOL_RUNNING },

	{ "group waiters: run the last member", wait_for_group, open_gate },
	{ "group waiters: cancel it in an interrupt", wait_for_group, cancel_in_irq },
	{ "termination waiters: terminate", await_end, terminate },

	{ "caller-runs: end them", run_in_caller, open_gate },
	{ "caller-runs: be refused in an interrupt", run_in_caller, .pass = be_refused_in_irq },
	{ "caller-runs: run tasks beside them", run_in_caller, .after = add_worker,
	  .pass = run_later_tasks },
	{ "caller-runs: read the files", run_in_caller, .pass = read_files },
	{ "caller-runs: report a stall", run_in_caller, .pass = be_stalled },
};

static int fill_pool(void)
{
	struct kpool_config config = {
		KPOOL_PRESET_FIXED(1, 1),
		.reject = KPOOL_REJECT_CALLER_RUNS,
		.priority_queue = true,
		.quiet_rejections = true,
		.stall_timeout_ms = KPOOL_STALL_OFF,
		.on_drop = dropped,
	};
	unsigned int i;

	pool = kpool_create("scale", &config);
	if (IS_ERR(pool))
		return PTR_ERR(pool);
	init_items(crowd_size, nothing);
	for (i = 0; i < NR_PASSERS; i++)
		kpool_task_init(&passers[i], arrive);
	kpool_task_init(&shared, nothing);
	kpool_timer_init(&queued, nothing);
	kpool_group_init(&group, pool);
	plug_pool(pool);
	WARN_ON(kpool_group_submit(&group, &queued.task));
	return 0;
}

static void take_step(const struct step *step)
{
	if (step->before)
		step->before();
	crowd_gather(step->member);
	if (step->after)
		step->after();
	msleep(100);

	/* A step that lasts for seconds would take the fine sensor too long. */
	meter_start_with(step->pass == be_stalled ? METER_COARSE_NS : METER_FINE_NS);
	if (step->end) {
		step->end();
		crowd_await();
	} else {
		step->pass();
	}
	meter_stop(step->name, crowd_size);

	open_gate();
	if (!step->end)
		crowd_await();
	/* Of those who submit one task, the first is accepted. */
	WARN(crowd_count(step->result) != crowd_size - (step->result == -EALREADY),
	     "%s: %u members got %d\n", step->name, crowd_count(step->result), step->result);
}

int scale_sleepers(unsigned int size)
{
	int err = crowd_create(size);
	unsigned int i;

	if (err)
		return err;
	crowd_size = size;
	meter_rest();
	for (i = 0; i < ARRAY_SIZE(steps); i++) {
		err = fill_pool();
		if (err)
			break;
		take_step(&steps[i]);
		kpool_destroy(pool);
		reinit_completion(&gate);
	}
	crowd_destroy();
	return err;
}
