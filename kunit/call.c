// SPDX-License-Identifier: GPL-2.0
/* Calls that are made away from the case's thread: on other threads, or in an interrupt. */
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "steps.h"

struct call {
	struct list_head node;		/* on the fixture's list */
	struct task_struct *thread;
	struct completion *start;	/* to wait for first, if any */
	op_t op;
	struct job *job;
	atomic_t entered, returned;
	long result;			/* valid once @returned is set */
	struct completion done;
};

static int call_main(void *arg)
{
	struct call *call = arg;

	allow_signal(SIGKILL);
	allow_signal(SIGUSR1);
	if (call->start)
		wait_for_completion(call->start);
	count_up(&call->entered);
	call->result = call->op(call->job);
	count_up(&call->returned);
	complete(&call->done);
	return 0;
}

static struct call *call_create(struct fixture *f, op_t op, unsigned int job,
				struct completion *start)
{
	struct call *call = kzalloc(sizeof(*call), GFP_KERNEL | __GFP_NOFAIL);
	struct task_struct *thread;

	*call = (struct call){ .start = start, .op = op, .job = &f->jobs[job] };
	init_completion(&call->done);
	thread = kthread_create(call_main, call, "kpool_call");
	KUNIT_ASSERT_NOT_ERR_OR_NULL(f->test, thread);
	if (start)
		kthread_bind(thread, cpumask_local_spread(job, NUMA_NO_NODE));
	call->thread = get_task_struct(thread);
	list_add_tail(&call->node, &f->calls);
	wake_up_process(thread);
	return call;
}

struct call *call_start(struct fixture *f, op_t op, unsigned int job)
{
	return call_create(f, op, job, NULL);
}
EXPORT_SYMBOL_GPL(call_start);

bool call_has_returned(struct call *call)
{
	return count_of(&call->returned);
}
EXPORT_SYMBOL_GPL(call_has_returned);

/* Waits until the call either sleeps or returns, and says which. */
bool call_is_asleep(struct call *call)
{
	AWAIT(call->job->f, count_of(&call->entered) && is_asleep(call->thread));
	/* The thread set @returned before it exited, so read them in the other order. */
	smp_rmb();
	return !call_has_returned(call);
}
EXPORT_SYMBOL_GPL(call_is_asleep);

/* Starts a call that has to sleep, and returns once it does. */
struct call *call_asleep(struct fixture *f, op_t op, unsigned int job)
{
	struct call *call = call_start(f, op, job);

	KUNIT_ASSERT_TRUE_MSG(f->test, call_is_asleep(call), "%ps gave %ld without waiting", op,
			      call->result);
	return call;
}
EXPORT_SYMBOL_GPL(call_asleep);

/* SIGKILL is fatal to a call, and SIGUSR1 is not. */
void call_signal(struct call *call, int signal)
{
	send_sig(signal, call->thread, 1);
}
EXPORT_SYMBOL_GPL(call_signal);

unsigned int call_state(struct call *call)
{
	return READ_ONCE(call->thread->__state);
}
EXPORT_SYMBOL_GPL(call_state);

/* A long race is not a stuck one, so the time limit is on each of the call's sleeps. */
long call_finish(struct call *call)
{
	unsigned long since = jiffies, seen = 0;
	char what[64];

	snprintf(what, sizeof(what), "the end of %ps", call->op);
	while (!call_has_returned(call)) {
		/* The scheduler counts under its own lock. */
		unsigned long sleeps = data_race(call->thread->nvcsw);

		if (sleeps != seen)
			since = jiffies;
		seen = sleeps;
		fixture_keep_waiting(call->job->f, since, what, __LINE__);
	}
	return call->result;
}
EXPORT_SYMBOL_GPL(call_finish);

/* Starts @op on jobs 0 to NR_RACERS - 1 at once, each on its own CPU if there are enough. */
void race_start(struct fixture *f, op_t op)
{
	unsigned int i;

	for (i = 0; i < NR_RACERS; i++)
		f->racers[i] = call_create(f, op, i, &f->starting_gun);
	complete_all(&f->starting_gun);
}
EXPORT_SYMBOL_GPL(race_start);

/* The sum of the racers' results. */
long race_finish(struct fixture *f)
{
	unsigned int i;
	long sum = 0;

	for (i = 0; i < NR_RACERS; i++)
		sum += call_finish(f->racers[i]);
	reinit_completion(&f->starting_gun);
	return sum;
}
EXPORT_SYMBOL_GPL(race_finish);

/* Returns false if a call is stuck. */
bool calls_join(struct fixture *f)
{
	struct call *call, *next;

	list_for_each_entry_safe(call, next, &f->calls, node) {
		if (!wait_for_completion_timeout(&call->done, fixture_patience())) {
			KUNIT_FAIL(f->test, "%ps never returned", call->op);
			return false;
		}
		kthread_stop(call->thread);
		put_task_struct(call->thread);
		list_del(&call->node);
		kfree(call);
	}
	return true;
}

struct interrupt {
	struct irq_work work;
	op_t op;
	struct job *job;
	long result;
	bool was_hard;
	struct completion done;
};

static void interrupt_fn(struct irq_work *work)
{
	struct interrupt *irq = container_of(work, struct interrupt, work);

	irq->was_hard = in_hardirq();
	irq->result = irq->op(irq->job);
	complete(&irq->done);
}

long call_in_hardirq(struct fixture *f, op_t op, unsigned int job)
{
	struct interrupt irq = {
		.work = IRQ_WORK_INIT_HARD(interrupt_fn),
		.op = op,
		.job = &f->jobs[job],
	};

	init_completion(&irq.done);
	irq_work_queue(&irq.work);
	wait_for_completion(&irq.done);
	irq_work_sync(&irq.work);
	KUNIT_EXPECT_TRUE(f->test, irq.was_hard);
	return irq.result;
}
EXPORT_SYMBOL_GPL(call_in_hardirq);
