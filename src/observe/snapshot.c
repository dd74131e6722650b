// SPDX-License-Identifier: GPL-2.0
/* Reads a pool in holds of the lock that do not grow with it. */
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "../core/caller.h"
#include "../core/commit.h"
#include "../core/health.h"
#include "../core/run.h"
#include "../core/sample.h"
#include "../core/stats.h"
#include "../threads/thread.h"
#include "snapshot.h"

static unsigned int kpool_ms_since(unsigned long then)
{
	return min_t(u64, jiffies64_to_msecs(jiffies - then), UINT_MAX);
}

/* Returns the worker's thread with a reference, or NULL if it has exited and may be gone. */
static struct task_struct *kpool_describe_worker(const struct kpool_thread *thread,
						 struct kpool_worker_info *info)
{
	const struct kpool_worker *worker = &thread->worker;
	bool busy = worker->state == KPOOL_WORKER_BUSY;

	if (worker->state == KPOOL_WORKER_EXITED)
		return NULL;
	*info = (struct kpool_worker_info){
		.id		= thread->id,
		.pid		= task_pid_nr(kpool_task_struct(thread)),
		.age_ms		= kpool_ms_since(busy ? worker->run.started : worker->since),
		.fn		= busy ? worker->run.fn : NULL,
		.preparing	= worker->state == KPOOL_WORKER_PREPARING ||
				  worker->state == KPOOL_WORKER_DISMISSED,
	};
	return get_task_struct(kpool_task_struct(thread));
}

void kpool_visit_workers(struct kpool *pool, kpool_visit_t visit, void *arg)
{
	struct kpool_worker_info info;
	struct kpool_thread *thread;
	struct task_struct *task;
	struct kpool_shard *at;
	unsigned long id;
	bool moved;

	rcu_read_lock();
	xa_for_each(&pool->threads, id, thread) {
		do {
			at = READ_ONCE(thread->worker.at);
			kpool_lock(at);
			moved = READ_ONCE(thread->worker.at) != at;
			task = moved ? NULL : kpool_describe_worker(thread, &info);
			kpool_commit(at);
		} while (moved);
		rcu_read_unlock();
		if (task) {
			visit(&info, task, arg);
			put_task_struct(task);
		}
		cond_resched();
		rcu_read_lock();
	}
	rcu_read_unlock();
}

/* The greatest of a measure over the outcomes in progress. */
static unsigned long kpool_worst_run(struct kpool_shard *shard,
				     unsigned long (*measure)(struct kpool_shard *shard,
							      const struct kpool_run *run))
{
	unsigned long worst = 0;
	struct kpool_run *run;
	unsigned int i;

	kpool_lock(shard);
	for (i = 0; i < BIT(KPOOL_RUN_HASH_BITS); i++) {
		if (hlist_empty(&shard->runs.table[i]))
			continue;
		hlist_for_each_entry(run, &shard->runs.table[i], node)
			worst = max(worst, measure(shard, run));
		kpool_relax(shard);
	}
	kpool_commit(shard);
	return worst;
}

static unsigned long kpool_run_ms(struct kpool_shard *shard, const struct kpool_run *run)
{
	return kpool_gives_up(run) ? 0 : kpool_ms_since(run->started);
}

unsigned int kpool_oldest_run_ms(struct kpool *pool)
{
	unsigned long oldest = 0;

	kpool_for_each_shard(shard, pool)
		oldest = max(oldest, kpool_worst_run(shard, kpool_run_ms));
	return oldest;
}

unsigned long kpool_longest_holdup(struct kpool_shard *shard)
{
	return kpool_worst_run(shard, kpool_holdup_by);
}

/* The threads that are in a callback or a caller-run, each with its innermost. */
void kpool_visit_callers(struct kpool *pool, kpool_visit_t visit, void *arg)
{
	struct task_struct *task = NULL;
	struct kpool_worker_info info;
	struct kpool_caller *caller;

	raw_spin_lock_irq(&pool->lock);
	while ((caller = kpool_caller_after(pool, task))) {
		task = get_task_struct(caller->run.thread);
		info = (struct kpool_worker_info){
			.id	= -1,
			.pid	= task_pid_nr(task),
			.age_ms	= kpool_ms_since(caller->run.started),
			.fn	= caller->run.outcome == KPOOL_CALLER_RAN ? caller->run.fn : NULL,
		};
		raw_spin_unlock_irq(&pool->lock);
		visit(&info, task, arg);
		put_task_struct(task);
		cond_resched();
		raw_spin_lock_irq(&pool->lock);
	}
	raw_spin_unlock_irq(&pool->lock);
}

void kpool_describe_shard(struct kpool_shard *shard, struct kpool_shard_info *info)
{
	kpool_lock(shard);
	kpool_load_stats(shard, &info->stats);
	info->passed = shard->signs.passed;
	info->helped = shard->runs.helped;
	kpool_commit(shard);
}

/* The pool's lock keeps the group there. It nests inside the group's, so the counts are racy. */
static struct kpool_group_info kpool_describe_group(const struct kpool_group *group)
{
	/* The home is set before a second task makes the group appear in the list. */
	struct kpool_shard *home = READ_ONCE(group->home);

	/* Each count is right for some moment. */
	return data_race(((struct kpool_group_info){
		.address	= group,
		.ungrouped	= home && home->ungrouped == group,
		.label		= group->label,
		.waiting	= group->nr_pending,
		.running	= max_t(long, group->active - group->nr_queued, 0),
		.max_running	= group->max_running,
		.max_waiting	= group->max_waiting,
	}));
}

/* Keeps @infos in order of tasks waiting. Returns how many of its @room are in use now. */
static unsigned int kpool_rank_group(struct kpool_group_info *infos, unsigned int count,
				     unsigned int room, const struct kpool_group_info *info)
{
	unsigned int at = count;

	for (; at && infos[at - 1].waiting < info->waiting; at--)
		if (at < room)
			infos[at] = infos[at - 1];
	if (at < room)
		infos[at] = *info;
	return min(count + 1, room);
}

/* Describes the @room groups with most tasks waiting. Returns how many, or -ENOMEM. */
int kpool_copy_fullest_groups(struct kpool *pool, struct kpool_group_info *infos, unsigned int room,
			      unsigned long *total)
{
	/* Marks our place while the lock is dropped. To another reader it has no task waiting. */
	struct kpool_group *cursor = kzalloc(sizeof(*cursor), GFP_KERNEL);
	struct kpool_group_info info;
	unsigned int count = 0;

	if (!cursor)
		return -ENOMEM;
	*total = 0;
	raw_spin_lock_irq(&pool->lock);
	/* Groups join at the head, so the walk ends however many come. */
	list_add(&cursor->listed, &pool->groups);
	while (!list_is_last(&cursor->listed, &pool->groups)) {
		info = kpool_describe_group(list_next_entry(cursor, listed));
		list_move(&cursor->listed, cursor->listed.next);
		raw_spin_unlock_irq(&pool->lock);
		if (info.waiting) {
			count = kpool_rank_group(infos, count, room, &info);
			++*total;
		}
		cond_resched();
		raw_spin_lock_irq(&pool->lock);
	}
	list_del(&cursor->listed);
	raw_spin_unlock_irq(&pool->lock);
	kfree(cursor);
	return count;
}

struct kpool_task_copy {
	struct kpool_task_info *next, *end;
	u64 now;
};

/* Returns false once there is no room. */
static bool kpool_copy_task(struct kpool_task_copy *copy, struct kpool_task *task)
{
	struct kpool_task_info *info = copy->next;

	if (info == copy->end)
		return false;
	*info = (struct kpool_task_info){
		.place		= kpool_place_of(task),
		.due		= kpool_is_due(task),
		.priority	= READ_ONCE(task->priority),
		.fn		= task->fn,
	};
	if (info->due || info->place == KPOOL_ARMED)
		info->age_ns = copy->now - kpool_due_since(task);
	copy->next++;
	return true;
}

static void kpool_copy_list(struct kpool_task_copy *copy, struct list_head *list)
{
	struct kpool_task *task;

	list_for_each_entry(task, list, node)
		if (!kpool_copy_task(copy, task))
			break;
}

/* Returns how many tasks wait in the shard, whether or not there was room for them. */
static unsigned long kpool_copy_shard(struct kpool_task_copy *copy, struct kpool_shard *shard)
{
	struct kpool_tasks *tasks = &shard->tasks;
	struct kpool_timer *timer;
	unsigned long total;
	int level;

	kpool_lock(shard);
	total = kpool_nr_waiting(shard) - shard->runs.lingering + tasks->nr_timers;
	copy->now = kpool_read_clock(shard);
	kpool_copy_list(copy, &tasks->parked);
	kpool_copy_list(copy, &tasks->promised);
	for (level = KPOOL_MAX_PRIORITY; level >= 0; level--)
		kpool_copy_list(copy, &tasks->queue.levels[level]);
	kpool_copy_list(copy, &tasks->held);

	timer = kpool_first_timer(shard);
	while (timer && kpool_copy_task(copy, &timer->task))
		timer = kpool_timer_at(timerqueue_iterate_next(&timer->node));
	kpool_commit(shard);
	return total;
}

/* Describes the first @room waiting tasks, each shard's in starting order. Returns how many. */
unsigned int kpool_copy_waiting(struct kpool *pool, struct kpool_task_info *infos,
				unsigned int room, unsigned long *total)
{
	struct kpool_task_copy copy = { .next = infos, .end = infos + room };

	*total = 0;
	kpool_for_each_shard(shard, pool) {
		*total += kpool_copy_shard(&copy, shard);
	}
	return copy.next - infos;
}
