// SPDX-License-Identifier: GPL-2.0
/* Exact questions for a pool at rest, where no other traffic can answer for it. */
#include <linux/delay.h>
#include <linux/slab.h>

#include "torture.h"

#define NR_LONE_TASKS	4
#define NR_SIGNALS	2
#define SHORT_TIMEOUT	2	/* jiffies; a signal comes well before */

/* Enough to fill any bounded pool, with some to meet signals, one to be refused and one to wait. */
#define NR_PROBES(rig)	((rig)->copies * (MOST_THREADS + MOST_CAPACITY) + NR_SIGNALS + 2)

struct probe_task {
	struct slot slot;
	struct probe *probe;		/* I */
	int cpu;			/* K: that its submit named, or -1 */
};

/* All but the atomics and completions belong to the rig's thread. */
struct probe {
	struct rig *rig;
	struct task_struct *thread;	/* I: the rig's */
	unsigned int epoch;		/* I: of CPU hotplug */
	struct kpool_group group;	/* has the first task of a full pool */
	struct completion gate;		/* holds each task that starts */
	atomic_t started;
	struct work_struct sleeper;
	unsigned int used;
	struct probe_task tasks[];
};

static void probe_run(struct kpool_task *task)
{
	struct probe_task *self = container_of(slot_of(task), struct probe_task, slot);
	struct probe *probe = self->probe;

	hit(probe->rig, PATH_RAN);
	if (current != probe->thread) {
		setters_check(probe->rig, probe->epoch);
		if (self->cpu >= 0)
			setters_check_pinned(probe->rig, probe->epoch, self->cpu);
		atomic_inc(&probe->started);
		wait_for_completion(&probe->gate);
	}
	atomic_dec(&self->slot.balance);
}

static int probe_submit(struct probe *probe, unsigned int index, struct call call)
{
	probe->tasks[index].cpu = call.names_cpu ? call.cpu : -1;
	return call_submit(probe->rig, NULL, &probe->tasks[index].slot.job, &call);
}

static int probe_submit_next(struct probe *probe)
{
	return probe_submit(probe, probe->used++, (struct call){ .way = WAY_PLAIN });
}

static void probe_sleep(struct work_struct *work)
{
	struct probe *probe = container_of(work, struct probe, sleeper);

	probe_submit(probe, NR_PROBES(probe->rig) - 1,
		     (struct call){ .way = WAY_WAIT, .timeout = MAX_SCHEDULE_TIMEOUT });
}

static struct probe *probe_begin(struct rig *rig)
{
	struct probe *probe = kvzalloc(struct_size(probe, tasks, NR_PROBES(rig)), GFP_KERNEL);
	struct probe_task *task;

	if (!probe)
		return NULL;
	probe->rig = rig;
	probe->thread = current;
	probe->epoch = hotplug_epoch();
	kpool_group_init(&probe->group, rig->pool);
	init_completion(&probe->gate);
	INIT_WORK(&probe->sleeper, probe_sleep);
	for (task = probe->tasks; task < probe->tasks + NR_PROBES(rig); task++) {
		task->probe = probe;
		task->slot.job.kind = JOB_PROBE;
		kpool_timer_init(&task->slot.job.timer, probe_run);
	}
	return probe;
}

static bool probe_is_over(struct probe *probe)
{
	unsigned int i;

	for (i = 0; i < NR_PROBES(probe->rig); i++)
		if (atomic_read(&probe->tasks[i].slot.balance))
			return false;
	return true;
}

static void probe_end(struct probe *probe)
{
	struct rig *rig = probe->rig;

	flush_work(&probe->sleeper);
	if (rig->pool && !eventually(probe_is_over(probe)))
		fail(rig, CHECK_PROGRESS, "tasks in a quiet pool did not finish");
	if (rig->pool && kpool_flush(rig->pool))
		fail(rig, CHECK_RESULT, "kpool_flush() failed");
	if (!probe_is_over(probe))
		fail(rig, CHECK_OUTCOME, "a probe did not have one outcome");
	atomic_inc(rig->pulse);
	kvfree(probe);
}

/* One task at a time, about when the shortest keep-alive runs out. */
void probe_lone_tasks(struct rig *rig)
{
	struct probe *probe = probe_begin(rig);
	struct call call = { .way = rig->strict ? WAY_WAIT : WAY_FORCE };
	unsigned int i, us;

	if (!probe)
		return;
	call.timeout = rig->strict ? MAX_SCHEDULE_TIMEOUT : 0;
	complete_all(&probe->gate);
	for (i = 0; i < NR_LONE_TASKS; i++) {
		us = roll(&rig->dice, jiffies_to_usecs(3)) >> roll(&rig->dice, 4);
		usleep_range(us, us + 1);
		if (!rig->strict) {
			call.names_cpu = roll(&rig->dice, 2);
			call.cpu = random_cpu(&rig->dice);
			call.way = call.names_cpu ? WAY_SCHEDULE : WAY_FORCE;
		}
		probe_submit(probe, i, call);
		hit(rig, PATH_LONE_PROBE);
		if (!eventually(probe_is_over(probe))) {
			fail(rig, CHECK_PROGRESS, "a lone task did not start");
			break;
		}
	}
	probe_end(probe);
}

static u64 rejections(struct rig *rig)
{
	struct kpool_stats stats;

	ledger_check_stats(rig, &stats);
	return stats.counters.rejected;
}

static bool has_sleeper(struct rig *rig)
{
	struct kpool_stats stats;

	kpool_get_stats(rig->pool, &stats);
	return stats.blocked_submitters;
}

static unsigned int count_pending(struct probe *probe)
{
	unsigned int count = 0, i;

	for (i = 0; i < probe->used; i++)
		count += variant_pending(&probe->tasks[i].slot.job);
	return count;
}

/* A pinned pool gets @places tasks for each CPU, and any other gets them from wherever. */
static void probe_submit_all(struct probe *probe, unsigned int places)
{
	struct call call = { .way = WAY_PLAIN };
	struct rig *rig = probe->rig;
	unsigned int i;
	int first;

	migrate_disable();
	first = smp_processor_id();
	probe_submit(probe, probe->used++, (struct call){ .group = &probe->group });
	migrate_enable();

	call.names_cpu = roll(&rig->dice, 2) || rig_is_pinned(rig);
	if (rig_is_pinned(rig)) {
		for_each_possible_cpu(call.cpu)
			for (i = call.cpu == first; i < places; i++)
				probe_submit(probe, probe->used++, call);
		return;
	}
	while (probe->used < places) {
		call.cpu = random_cpu(&rig->dice);
		probe_submit(probe, probe->used++, call);
	}
}

/* Returns true if the pool took exactly its threads and capacity, and started every thread. */
static bool probe_fill(struct probe *probe, unsigned int threads, unsigned int capacity)
{
	struct rig *rig = probe->rig;
	u64 rejected = rejections(rig);

	probe_submit_all(probe, threads + capacity);
	threads *= rig->copies;
	capacity *= rig->copies;
	if (!eventually(atomic_read(&probe->started) >= threads)) {
		fail(rig, CHECK_PROGRESS, "%d of %u blocking tasks started",
		     atomic_read(&probe->started), threads);
		return false;
	}
	atomic_inc(rig->pulse);
	if (rejections(rig) != rejected) {
		fail(rig, CHECK_QUEUE_BOUND, "full with fewer than %u + %u tasks", threads,
		     capacity);
		return false;
	}
	if (count_pending(probe) != capacity)
		fail(rig, CHECK_PENDING, "%u of %u queued tasks are pending", count_pending(probe),
		     capacity);
	hit(rig, PATH_FULL_PROBE);
	return true;
}

static int probe_wait(struct probe *probe, long timeout, unsigned int state)
{
	struct call call = { .way = WAY_WAIT, .timeout = timeout, .state = state };
	struct rig *rig = probe->rig;

	switch (roll(&rig->dice, 4)) {
	case 0:
		return wait_for_group(rig, &probe->group, timeout, state);
	case 1:
		return wait_for_termination(rig, timeout, state);
	case 2:
		call.group = &probe->group;
		fallthrough;
	default:
		return probe_submit(probe, probe->used++, call);
	}
}

/* The pool stays full and blocked, so only the signal or the timeout can end the wait. */
static void probe_signal(struct probe *probe)
{
	struct rig *rig = probe->rig;
	unsigned int state = wait_random_state(&rig->dice);
	unsigned long start = jiffies;
	int err;

	signal_begin(&rig->signaller, &rig->dice);
	if (signal_ends(&rig->signaller, state)) {
		err = probe_wait(probe, usecs_to_jiffies(patience_us()), state);
		if (err != -EINTR)
			fail(rig, CHECK_SIGNAL, "a wait in state %#x slept through signal %d",
			     state, rig->signaller.signal);
	} else {
		err = probe_wait(probe, SHORT_TIMEOUT, state);
		if (time_before(jiffies, start + SHORT_TIMEOUT))
			fail(rig, CHECK_SIGNAL, "signal %d cut a wait in state %#x short, with %d",
			     rig->signaller.signal, state, err);
	}
	signal_end(rig, &rig->signaller);
	atomic_inc(rig->pulse);
	hit(rig, PATH_SIGNAL_PROBE);
}

/* By a cancel, a larger queue or the end of the tasks. A pinned pool needs it on every CPU. */
static void probe_make_room(struct probe *probe, struct kpool_limits *limits)
{
	unsigned int how = roll(&probe->rig->dice, 3), i;
	struct rig *rig = probe->rig;
	bool made = false;

	for (i = 0; how == 0 && i < probe->used && (!made || rig_is_pinned(rig)); i++)
		made |= call_cancel(rig, &probe->tasks[i].slot.job, false) & KPOOL_REMOVED;
	if (made)
		return;
	if (how == 1 && !rig->strict && limits->queue_capacity != MOST_CAPACITY) {
		limits->queue_capacity = MOST_CAPACITY;
		if (kpool_set_limits(rig->pool, limits))
			fail(rig, CHECK_RESULT, "good limits were refused");
		return;
	}
	complete_all(&probe->gate);
}

static void probe_refusal(struct probe *probe, struct kpool_limits *limits)
{
	struct rig *rig = probe->rig;
	unsigned int threads = rig->copies * limits->max_threads;
	int rooms = atomic_read(&rig->rooms);
	u64 rejected = rejections(rig);
	int err = probe_submit_next(probe);

	if (rejections(rig) != rejected + 1)
		fail(rig, CHECK_QUEUE_BOUND, "a full pool took one more task");
	if (atomic_read(&probe->started) > threads)
		fail(rig, CHECK_THREAD_BOUND, "more than %u tasks started", threads);
	if (err != -EAGAIN || !rig->config.on_room)
		return;

	probe_make_room(probe, limits);
	if (!eventually(atomic_read(&rig->rooms) != rooms))
		fail(rig, CHECK_ROOM, "room was made, and the callback did not come");
}

static void probe_sleeper(struct probe *probe, struct kpool_limits *limits, bool destroy)
{
	struct rig *rig = probe->rig;

	queue_work(actor_queue, &probe->sleeper);
	if (!eventually(has_sleeper(rig) || may_hold_forced_waiter(rig))) {
		fail(rig, CHECK_QUEUE_BOUND, "a submitter did not wait at a full pool");
	} else if (destroy && has_sleeper(rig)) {
		WRITE_ONCE(rig->closing, true);
		complete_all(&probe->gate);
		kpool_destroy(rig->pool);
		flush_work(&probe->sleeper);
		rig->pool = NULL;
		hit(rig, PATH_DESTROY_SLEEPER);
	} else {
		probe_make_room(probe, limits);
		flush_work(&probe->sleeper);
	}
}

/* Fills the pool with tasks that block. With @destroy it may end it, and clear rig->pool. */
void probe_full_pool(struct rig *rig, bool destroy)
{
	struct kpool_limits limits;
	struct probe *probe;
	unsigned int capacity, i;

	/* The limits must stay put, and a worker at the gate could not freeze. */
	kpool_get_limits(rig->pool, &limits);
	capacity = limits.queue_capacity == KPOOL_HANDOFF ? 0 : limits.queue_capacity;
	if (!rig->config.fixed_limits || rig->config.freezable || capacity > MOST_CAPACITY)
		return;
	probe = probe_begin(rig);
	if (!probe)
		return;

	if (probe_fill(probe, limits.max_threads, capacity)) {
		for (i = 0; i < NR_SIGNALS; i++)
			probe_signal(probe);
		if (destroy || !roll(&rig->dice, 3))
			probe_sleeper(probe, &limits, destroy);
		else
			probe_refusal(probe, &limits);
	}
	complete_all(&probe->gate);
	probe_end(probe);
}
