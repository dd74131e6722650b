// SPDX-License-Identifier: GPL-2.0
/* A thread that runs queued and delayed work. What Linux does under its lock is one step here. */
#include "machine.h"

#define MAX_KWORKERS	200

void kthread_init_worker(struct kthread_worker *worker)
{
	*worker = (struct kthread_worker){ .works = LIST_HEAD_INIT(worker->works) };
}

void kthread_init_work(struct kthread_work *work, void (*function)(struct kthread_work *work))
{
	*work = (struct kthread_work){ .node = LIST_HEAD_INIT(work->node), .function = function };
}

int kthread_worker_fn(void *data)
{
	struct kthread_worker *worker = data;

	worker->task = current;
	while (!kthread_should_stop()) {
		if (list_empty(&worker->works)) {
			__set_current_state(TASK_INTERRUPTIBLE);
			schedule();
			continue;
		}
		worker->running = list_first_entry(&worker->works, struct kthread_work, node);
		list_del_init(&worker->running->node);
		worker->running->starts++;
		worker->running->function(worker->running);
		sim_step("end a work");
		worker->running = NULL;
		worker->runs++;
		sim_unblock_all(&worker->progress);
	}
	worker->task = NULL;
	return 0;
}

static bool enqueue(struct kthread_worker *worker, struct kthread_work *work)
{
	if (!list_empty(&work->node) || work->cancellers)
		return false;
	work->worker = worker;
	list_add_tail(&work->node, &worker->works);
	if (worker->task && !worker->running)
		sim_wake(worker->task, TASK_NORMAL);
	return true;
}

bool kthread_queue_work(struct kthread_worker *worker, struct kthread_work *work)
{
	sim_step("queue a work");
	return enqueue(worker, work);
}

static void delay_is_over(struct sim_event *event)
{
	struct kthread_delayed_work *work = container_of(event, struct kthread_delayed_work, delay);

	enqueue(work->work.worker, &work->work);
}

void kthread_init_delayed_work(struct kthread_delayed_work *work,
			       void (*function)(struct kthread_work *work))
{
	kthread_init_work(&work->work, function);
	work->delay = (struct sim_event){ .level = SIM_SOFT, .fire = delay_is_over };
}

static bool enqueue_later(struct kthread_worker *worker, struct kthread_delayed_work *work,
			  unsigned long delay)
{
	if (sim_event_pending(&work->delay) || !list_empty(&work->work.node) ||
	    work->work.cancellers)
		return false;
	if (!delay)
		return enqueue(worker, &work->work);
	work->work.worker = worker;
	sim_event_start(&work->delay, sim_time_of_jiffy(jiffies + delay));
	return true;
}

bool kthread_queue_delayed_work(struct kthread_worker *worker, struct kthread_delayed_work *work,
				unsigned long delay)
{
	sim_step("queue a work");
	return enqueue_later(worker, work, delay);
}

static bool dequeue(struct kthread_work *work)
{
	bool queued = !list_empty(&work->node);

	list_del_init(&work->node);
	if (queued) {
		work->starts++;
		sim_unblock_all(&work->worker->progress);
	}
	return queued;
}

bool cancel_delayed_work(struct kthread_delayed_work *work)
{
	sim_step("remove a work");
	return sim_event_cancel(&work->delay) || dequeue(&work->work);
}

bool kthread_mod_delayed_work(struct kthread_worker *worker, struct kthread_delayed_work *work,
			      unsigned long delay)
{
	bool pending = cancel_delayed_work(work);

	enqueue_later(worker, work, delay);
	return pending;
}

static void wait_for_progress(struct kthread_worker *worker)
{
	sim_check(worker->task != current, "a work is awaited on its own thread");
	sim_block(&worker->progress);
}

static void wait_for_run(struct kthread_work *work)
{
	struct kthread_worker *worker = work->worker;

	if (worker && worker->running == work)
		for (unsigned long runs = worker->runs; worker->runs == runs;)
			wait_for_progress(worker);
}

void kthread_flush_work(struct kthread_work *work)
{
	might_sleep();
	sim_step("flush a work");
	if (!list_empty(&work->node))
		for (unsigned long starts = work->starts; work->starts == starts;)
			wait_for_progress(work->worker);
	wait_for_run(work);
}

static void do_nothing(struct kthread_work *work)
{
}

void kthread_flush_worker(struct kthread_worker *worker)
{
	struct kthread_work last;

	kthread_init_work(&last, do_nothing);
	kthread_queue_work(worker, &last);
	kthread_flush_work(&last);
}

static bool cancel(struct kthread_work *work, struct sim_event *delay)
{
	bool pending;

	might_sleep();
	sim_step("remove a work");
	pending = (delay && sim_event_cancel(delay)) || dequeue(work);
	work->cancellers++;
	wait_for_run(work);
	work->cancellers--;
	return pending;
}

bool kthread_cancel_work_sync(struct kthread_work *work)
{
	return cancel(work, NULL);
}

bool kthread_cancel_delayed_work_sync(struct kthread_delayed_work *work)
{
	return cancel(&work->work, &work->delay);
}

static void start_kworker(struct kthread_worker *worker)
{
	kthread_init_worker(worker);
	worker->task = sim_thread(kthread_worker_fn, worker, "kworker");
	worker->task->flags |= PF_WQ_WORKER;
	sim_wake(worker->task, TASK_NORMAL);
}

struct workqueue_struct *sim_workqueue(const char *name)
{
	struct kthread_worker *workers = sim_alloc(MAX_KWORKERS * sizeof(*workers));

	start_kworker(workers);
	return workers;
}

unsigned int work_busy(struct work_struct *work)
{
	return work->worker && (work->worker->running == work || !list_empty(&work->node));
}

bool queue_work(struct workqueue_struct *queue, struct work_struct *work)
{
	struct kthread_worker *worker = queue + 1;

	sim_step("queue a work");
	if (work_busy(work))
		return enqueue(work->worker, work);
	while (worker->task && (worker->running || !list_empty(&worker->works)))
		sim_check(++worker < queue + MAX_KWORKERS - 1, "too many work items are in flight");
	if (!worker->task)
		start_kworker(worker);
	return enqueue(worker, work);
}

void destroy_workqueue(struct workqueue_struct *queue)
{
	for (struct kthread_worker *worker = queue; worker->task; worker++) {
		kthread_flush_worker(worker);
		kthread_stop(worker->task);
	}
	sim_free(queue);
}
