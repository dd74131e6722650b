// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "../core/commit.h"
#include "../core/crew.h"
#include "../core/helpers.h"
#include "cpus.h"
#include "placement.h"
#include "registry.h"
#include "spawn.h"
#include "test_hooks.h"
#include "worker.h"

/* Until a thread has been joined, it may still be in this module's text. */
static void kpool_join(struct kpool_thread *thread)
{
	struct task_struct *task = kpool_task_struct(thread);

	xa_erase(&thread->pool->threads, thread->id);
	kthread_stop(task);
	put_task_struct(task);
	kpool_seat_exit(&thread->seat);
	kfree_rcu(thread, rcu);
}

/* The pool may be destroyed meanwhile, so this uses only what kpool_put_memory() frees. */
static int kpool_make_thread(struct kpool_shard *shard, struct kpool_thread **made)
{
	struct kpool *pool = shard->pool;
	int node = shard->node;
	struct kpool_thread *thread;
	struct task_struct *task;
	int err;

	err = kpool_call_spawn_hook(pool);
	if (err)
		return err;

	thread = kzalloc_node(sizeof(*thread), GFP_KERNEL | __GFP_NOWARN, node);
	if (!thread)
		return -ENOMEM;
	thread->pool = pool;
	thread->shard = shard;
	thread->worker.at = shard;
	err = kpool_seat_init(&thread->seat) ?:
	      xa_alloc(&pool->threads, &thread->id, NULL, xa_limit_31b, GFP_KERNEL | __GFP_NOWARN);
	if (err)
		goto free_thread;

	task = kthread_create_on_node(kpool_worker_main, thread, node, "%s/%u", pool->name,
				      thread->id);
	if (IS_ERR(task)) {
		err = PTR_ERR(task);
		goto free_id;
	}
	/* The reference lets us join the thread after it has exited. */
	thread->worker.run.thread = get_task_struct(task);
	*made = thread;
	return 0;

free_id:
	xa_erase(&pool->threads, thread->id);
free_thread:
	kpool_seat_exit(&thread->seat);
	kfree(thread);
	return err;
}

static void kpool_fill_slot(struct kpool_shard *shard)
{
	struct kpool_thread *thread = NULL;
	int err = kpool_make_thread(shard, &thread);
	bool start;

	kpool_lock(shard);
	start = kpool_spawn_end(shard, err ? NULL : &thread->worker, err);
	kpool_commit(shard);

	if (start) {
		kpool_place_new(thread);
		/* Into the entry that is reserved, so it allocates nothing. */
		xa_store(&shard->pool->threads, thread->id, thread, GFP_NOWAIT);
		wake_up_process(kpool_task_struct(thread));
	} else if (!err) {
		/* Stopped before its first run, it skips its function. */
		kpool_join(thread);
	}
}

static void kpool_spawn_fn(struct kthread_work *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, crew.spawn);
	bool wanted;

	kpool_place_helper(&kpool_spawner);
	kpool_lock(shard);
	wanted = kpool_spawn_begin(shard);
	kpool_commit(shard);
	if (wanted)
		kpool_fill_slot(shard);

	kpool_lock(shard);
	kpool_spawn_done(shard);
	kpool_commit(shard);
	kpool_put_memory(shard->pool);
}

/* Joins the workers that have exited. Without @wait, only those that are dead already. */
static void kpool_join_exited(struct kpool_shard *shard, bool wait)
{
	struct kpool_thread *thread, *next;

	kpool_lock(shard);
	kpool_take_exited(shard, &shard->dying);
	kpool_commit(shard);

	list_for_each_entry_safe(thread, next, &shard->dying, worker.node) {
		/* It only ever becomes true, and the join itself orders the rest. */
		if (wait || data_race(kpool_task_struct(thread)->exit_state)) {
			list_del(&thread->worker.node);
			kpool_join(thread);
		}
		cond_resched();
	}
}

/* The monitor serves every pool, and a real-time hog can keep a thread from dying. */
static void kpool_join_fn(struct kthread_work *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, crew.join.work);

	kpool_join_exited(shard, false);
	if (!list_empty(&shard->dying))
		kthread_queue_delayed_work(&kpool_monitor, &shard->crew.join, 1);
}

/* The shard has terminated, and nobody is left in it. */
void kpool_join_all(struct kpool_shard *shard)
{
	kthread_cancel_delayed_work_sync(&shard->crew.join);
	kpool_join_exited(shard, true);
}

void kpool_spawn_init(struct kpool_shard *shard)
{
	INIT_LIST_HEAD(&shard->dying);
	kthread_init_work(&shard->crew.spawn, kpool_spawn_fn);
	kthread_init_delayed_work(&shard->crew.join, kpool_join_fn);
}
