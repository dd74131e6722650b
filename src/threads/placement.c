// SPDX-License-Identifier: GPL-2.0
/*
 * The workers' scheduling class, nice value and CPUs.
 *
 * A thread that moves or demotes itself can end up behind a real-time hog, so
 * it must hold nothing when it does. Setters therefore only record their wish,
 * and the pool's item on the module's workqueue applies it to the workers. That
 * waits for a task that has disabled migration, so pools do not share an item.
 * CPU hotplug goes through the same item, which orders the two with no need
 * for cpus_read_lock(). A worker also corrects itself, after a task or a cpuset
 * has changed it: that is safe beside hotplug, as a running thread is moved by
 * the stopper, which refuses a dying CPU.
 */
#include <linux/cpuhotplug.h>

#include "../core/commit.h"
#include "../core/helpers.h"
#include "../core/hold.h"
#include "cpus.h"
#include "placement.h"

/* Counts the changes to what any thread should have. */
static atomic_t kpool_changes;

static enum cpuhp_state kpool_hotplug_state;

/* There are two at most: a hotplug callback, and a change of the default CPUs. */
struct kpool_chaser {
	struct list_head node;
	struct task_struct *task;
};

/* The pool's CPUs, and of those the shard's if there are any. */
static void kpool_shard_cpus(struct kpool_thread *thread, struct cpumask *cpus)
{
	struct kpool_placement *placement = &thread->pool->placement;
	struct kpool_shard *shard = thread->shard;

	kpool_usable_cpus(cpus, placement->cpus, placement->given);
	if (kpool_is_pinned(thread->pool)) {
		/* A guest goes to its task's CPU. If that is offline, isolation holds again. */
		shard = READ_ONCE(thread->worker.at);
		if (!cpumask_intersects(cpus, shard->cpus))
			kpool_usable_cpus(cpus, placement->cpus, false);
	}
	kpool_narrow(cpus, shard->cpus);
}

static void kpool_note_usable(struct kpool_placement *placement, struct cpumask *scratch)
{
	kpool_usable_cpus(scratch, placement->cpus, placement->given);
	cpumask_copy(placement->usable, scratch);
}

/* Works out the thread's CPUs. Returns true if they were asked for. */
static bool kpool_seat_cpus(struct kpool_thread *thread, struct cpumask *cpus)
{
	struct kpool_seat *seat = &thread->seat;

	if (seat->own)
		kpool_usable_cpus(cpus, seat->own_cpus, true);
	else
		kpool_shard_cpus(thread, cpus);
	return seat->own || thread->pool->placement.given;
}

/* The same, after taking on what the setters have changed. */
static bool kpool_update_seat(struct kpool_thread *thread, struct cpumask *cpus)
{
	struct kpool_placement *placement = &thread->pool->placement;
	struct kpool_seat *seat = &thread->seat;

	lockdep_assert_held(&placement->lock);
	if (seat->nice_version != placement->nice_version)
		WRITE_ONCE(seat->prio, NICE_TO_PRIO(placement->nice));
	if (seat->cpus_version != placement->cpus_version)
		seat->own = false;
	seat->nice_version = placement->nice_version;
	seat->cpus_version = placement->cpus_version;
	return kpool_seat_cpus(thread, cpus);
}

static void kpool_apply_seat(struct kpool_thread *thread, const struct cpumask *cpus)
{
	struct task_struct *task = kpool_task_struct(thread);

	set_user_nice(task, PRIO_TO_NICE(READ_ONCE(thread->seat.prio)));
	/* A stale answer comes from a change whose maker looks again. */
	if (!data_race(cpumask_equal(&task->cpus_mask, cpus)))
		set_cpus_allowed_ptr(task, cpus);
}

static void kpool_save_class(struct kpool_thread *thread)
{
	struct task_struct *task = kpool_task_struct(thread);

	thread->seat.attr = (struct sched_attr){
		.sched_policy	= task->policy,
		.sched_priority	= task->rt_priority,
		.sched_runtime	= task->dl.dl_runtime,
		.sched_deadline	= task->dl.dl_deadline,
		.sched_period	= task->dl.dl_period,
	};
}

/* On the spawner, before the thread first runs, so that it starts where it belongs. */
void kpool_place_new(struct kpool_thread *thread)
{
	struct kpool_placement *placement = &thread->pool->placement;
	struct task_struct *task = kpool_task_struct(thread);

	/*
	 * The one way to set PF_NO_SETAFFINITY on another thread. With it, newer
	 * kernels do not take the thread's mask into their own care as it starts.
	 */
	kthread_bind(task, raw_smp_processor_id());
	if (thread->pool->config.sched_fifo)
		sched_set_fifo(task);
	kpool_save_class(thread);

	raw_spin_lock(&placement->lock);
	/* The pool's work does not hear of cpusets, or of a change during the pool's creation. */
	kpool_note_usable(placement, thread->seat.cpus);
	kpool_update_seat(thread, thread->seat.cpus);
	raw_spin_unlock(&placement->lock);
	kpool_apply_seat(thread, thread->seat.cpus);
}

void kpool_place_self(struct kpool_thread *thread)
{
	struct kpool_placement *placement = &thread->pool->placement;
	struct kpool_seat *seat = &thread->seat;
	int changes;
	bool given;

	/* If the pool's work applied a change meanwhile, we may just have undone it. */
	do {
		raw_spin_lock(&placement->lock);
		/* Acquire: pairs with kpool_count_change(), for the usable CPUs. */
		changes = atomic_read_acquire(&kpool_changes);
		given = kpool_update_seat(thread, seat->cpus);
		seat->attr.sched_nice = PRIO_TO_NICE(seat->prio);
		raw_spin_unlock(&placement->lock);

		/* Without the flag, a cpuset takes the thread off a CPU that it isolates. */
		if (given != !!(current->flags & PF_NO_SETAFFINITY))
			current->flags ^= PF_NO_SETAFFINITY;
		/* Whoever changes these meanwhile is caught after the next task. */
		if (data_race(current->policy != seat->attr.sched_policy ||
			      current->rt_priority != seat->attr.sched_priority))
			sched_setattr_nocheck(current, &seat->attr);
		kpool_apply_seat(thread, seat->cpus);
		/* A torn pair only fails the next check, which leads back here. */
		WRITE_ONCE(seat->nr_cpus, data_race(current->nr_cpus_allowed));
		/* As above. */
		seat->first_cpus = data_race(cpumask_bits(&current->cpus_mask)[0]);
	} while (changes != atomic_read(&kpool_changes));
}

/* Notices what a cpuset has done too, and takes no lock unless something has changed. */
void kpool_review_seat(struct kpool_thread *thread)
{
	struct kpool_seat *seat = &thread->seat;
	/* A setter that tears this goes on to place the thread itself. */
	bool given = data_race(kpool_seat_cpus(thread, seat->cpus));

	if (kpool_off_seat(thread) || given != !!(current->flags & PF_NO_SETAFFINITY) ||
	    /* A stale answer lasts until the next tick. */
	    !data_race(cpumask_equal(&current->cpus_mask, seat->cpus)))
		kpool_place_self(thread);
}

static void kpool_wait_until_moved(struct kpool_placement *placement)
	__must_hold(&placement->lock)
{
	while (placement->moving == current) {
		raw_spin_unlock(&placement->lock);
		schedule_timeout_idle(1);
		raw_spin_lock(&placement->lock);
	}
}

/* A pinned worker has changed shard. The pool's work may be giving it the last one's CPU. */
void kpool_change_seat(struct kpool_thread *thread)
{
	struct kpool_placement *placement = &thread->pool->placement;

	raw_spin_lock(&placement->lock);
	kpool_wait_until_moved(placement);
	raw_spin_unlock(&placement->lock);
	kpool_place_self(thread);
}

/* Afterwards the pool's work does not touch the current thread. */
void kpool_leave_seat(struct kpool_thread *thread)
{
	struct kpool_placement *placement = &thread->pool->placement;

	raw_spin_lock(&placement->lock);
	thread->seat.left_alone = true;
	kpool_wait_until_moved(placement);
	raw_spin_unlock(&placement->lock);
}

/* Runs the set-up hook. What it does to the thread lasts until a setter says otherwise. */
int kpool_call_setup(struct kpool_thread *thread, void **data)
{
	struct kpool *pool = thread->pool;
	struct kpool_seat *seat = &thread->seat;
	const struct cpumask *cpus = &current->cpus_mask;
	int err;

	/* So that whatever changes the thread is the hook's doing. */
	kpool_leave_seat(thread);
	kpool_place_self(thread);
	err = pool->config.worker_setup(pool, data);

	raw_spin_lock(&pool->placement.lock);
	seat->left_alone = false;
	if (!err) {
		kpool_save_class(thread);
		WRITE_ONCE(seat->prio, NICE_TO_PRIO(task_nice(current)));
		if (!cpumask_equal(cpus, seat->cpus) && !kpool_is_kernels_choice(cpus)) {
			cpumask_copy(seat->own_cpus, cpus);
			seat->own = true;
		}
	}
	raw_spin_unlock(&pool->placement.lock);
	kpool_place_self(thread);
	return err;
}

/* Only the thread itself can change its flags, so an idle one is woken to. */
static void kpool_wake_if_idle(struct kpool_thread *thread)
{
	kpool_lock(thread->shard);
	if (READ_ONCE(thread->worker.state) == KPOOL_WORKER_IDLE)
		wake_up_process(kpool_task_struct(thread));
	kpool_commit(thread->shard);
}

/* Called under RCU, which it leaves for a while: a thread that is being moved cannot exit. */
static void kpool_place_other(struct kpool_thread *thread)
	__must_hold(RCU)
{
	struct kpool_placement *placement = &thread->pool->placement;
	struct task_struct *task = kpool_task_struct(thread);
	bool given;

	raw_spin_lock(&placement->lock);
	if (thread->seat.left_alone) {
		raw_spin_unlock(&placement->lock);
		return;
	}
	placement->moving = task;
	placement->mover = current;
	given = kpool_update_seat(thread, placement->target);
	raw_spin_unlock(&placement->lock);
	rcu_read_unlock();

	/* What the thread remembers of its mask is out of date. */
	WRITE_ONCE(thread->seat.nr_cpus, 0);
	kpool_apply_seat(thread, placement->target);
	/* A stale answer costs one needless wake-up. */
	if (given && !(data_race(task->flags) & PF_NO_SETAFFINITY))
		kpool_wake_if_idle(thread);

	raw_spin_lock(&placement->lock);
	placement->moving = NULL;
	raw_spin_unlock(&placement->lock);
	cond_resched();
	rcu_read_lock();
}

static void kpool_place_pool_fn(struct work_struct *work)
{
	struct kpool *pool = container_of(work, struct kpool, placement.work);
	/* Acquire: pairs with kpool_count_change(). */
	int changes = atomic_read_acquire(&kpool_changes);
	struct kpool_chaser *chaser;
	struct kpool_thread *thread;
	unsigned long id;

	rcu_read_lock();
	xa_for_each(&pool->threads, id, thread)
		kpool_place_other(thread);
	rcu_read_unlock();

	raw_spin_lock(&pool->placement.lock);
	kpool_note_usable(&pool->placement, pool->placement.target);
	pool->placement.applied = changes;
	list_for_each_entry(chaser, &pool->placement.chasers, node)
		wake_up_process(chaser->task);
	raw_spin_unlock(&pool->placement.lock);
}

static int kpool_count_change(void)
{
	/* Release: whoever sees the count sees the change. */
	return atomic_inc_return_release(&kpool_changes);
}

static void kpool_apply_change(struct kpool_placement *placement)
{
	kpool_count_change();
	queue_work(kpool_wq, &placement->work);
	flush_work(&placement->work);
}

void kpool_change_nice(struct kpool *pool, int nice)
{
	struct kpool_placement *placement = &pool->placement;

	kpool_hold(kpool_first_shard(pool));
	raw_spin_lock(&placement->lock);
	placement->nice = nice;
	placement->nice_version++;
	raw_spin_unlock(&placement->lock);
	kpool_apply_change(placement);
	kpool_let_go(kpool_first_shard(pool));
}

void kpool_change_cpus(struct kpool *pool, const struct cpumask *mask)
{
	struct kpool_placement *placement = &pool->placement;

	kpool_hold(kpool_first_shard(pool));
	raw_spin_lock(&placement->lock);
	cpumask_and(placement->cpus, mask, cpu_possible_mask);
	placement->given = true;
	placement->cpus_version++;
	raw_spin_unlock(&placement->lock);
	kpool_apply_change(placement);
	kpool_let_go(kpool_first_shard(pool));
}

int kpool_get_nice(struct kpool *pool)
{
	int nice;

	raw_spin_lock(&pool->placement.lock);
	nice = pool->placement.nice;
	raw_spin_unlock(&pool->placement.lock);
	return nice;
}

void kpool_get_cpumask(struct kpool *pool, struct cpumask *mask)
{
	struct kpool_placement *placement = &pool->placement;

	raw_spin_lock(&placement->lock);
	if (placement->given)
		cpumask_copy(mask, placement->cpus);
	else
		kpool_default_cpus(mask, placement->cpus);
	raw_spin_unlock(&placement->lock);
}

int kpool_seat_init(struct kpool_seat *seat)
{
	return zalloc_cpumask_var(&seat->cpus, GFP_KERNEL | __GFP_NOWARN) &&
	       zalloc_cpumask_var(&seat->own_cpus, GFP_KERNEL | __GFP_NOWARN) ? 0 : -ENOMEM;
}

void kpool_seat_exit(struct kpool_seat *seat)
{
	free_cpumask_var(seat->cpus);
	free_cpumask_var(seat->own_cpus);
}

int kpool_placement_init(struct kpool *pool, const struct cpumask *mask)
{
	struct kpool_placement *placement = &pool->placement;

	raw_spin_lock_init(&placement->lock);
	INIT_LIST_HEAD(&placement->chasers);
	INIT_WORK(&placement->work, kpool_place_pool_fn);
	if (!zalloc_cpumask_var(&placement->cpus, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&placement->usable, GFP_KERNEL) ||
	    !zalloc_cpumask_var(&placement->target, GFP_KERNEL))
		return -ENOMEM;
	placement->applied = atomic_read(&kpool_changes);
	placement->nice = pool->config.nice;
	placement->nice_version = 1;	/* a new seat has 0 */
	placement->given = mask || kpool_is_pinned(pool);
	kpool_wished_cpus(placement->cpus, &pool->config, mask);
	kpool_note_usable(placement, placement->target);
	return 0;
}

void kpool_placement_exit(struct kpool *pool)
{
	/* Hotplug may have left it queued. */
	cancel_work_sync(&pool->placement.work);
	free_cpumask_var(pool->placement.cpus);
	free_cpumask_var(pool->placement.usable);
	free_cpumask_var(pool->placement.target);
}

/*
 * Has the work set a mask, and must now wait for the task to allow the move? It sleeps
 * for nothing else meanwhile. The task's mask is no guide, as taskset can narrow it.
 */
static bool kpool_is_held_up(struct kpool_placement *placement)
{
#ifdef CONFIG_SMP
	struct task_struct *task = placement->moving;

	/* The scheduler's locks cover these, and the caller asks again. */
	return task && data_race(task->migration_disabled && task->migration_pending &&
				 !task_is_running(placement->mover));
#else
	return false;
#endif
}

/*
 * Waits until the pool's work has applied @change, or is held up. That is harmless:
 * the stopper makes that move and refuses a dying CPU, and later masks are new.
 */
static void kpool_chase(struct kpool_placement *placement, unsigned int change)
{
	struct kpool_chaser chaser = { .task = current };

	raw_spin_lock(&placement->lock);
	list_add(&chaser.node, &placement->chasers);
	while ((int)(change - placement->applied) > 0) {
		queue_work(kpool_wq, &placement->work);
		if (kpool_is_held_up(placement))
			break;
		__set_current_state(TASK_IDLE);
		raw_spin_unlock(&placement->lock);
		/* Nothing tells us when the work is held up. */
		schedule_timeout(1);
		raw_spin_lock(&placement->lock);
	}
	list_del(&chaser.node);
	raw_spin_unlock(&placement->lock);
}

static void kpool_place_all(void)
{
	int change = kpool_count_change();

	kpool_for_every_shard(shard)
		kpool_chase(&shard->pool->placement, change);
}

/* One caller at a time. Like hotplug, it does not wait for a task that cannot be moved. */
void kpool_change_default_cpus(const struct cpumask *list)
{
	struct kpool_shard *any;

	kpool_set_default_list(list);
	kpool_place_all();
	any = kpool_hold_next(NULL);
	if (!any)
		return;
	kpool_send_helpers();
	kpool_let_go(any);
}

static int kpool_cpu_changed(unsigned int cpu, bool usable)
{
	kpool_set_usable(cpu, usable);
	kpool_place_all();
	return 0;
}

static int kpool_cpu_online(unsigned int cpu)
{
	return kpool_cpu_changed(cpu, true);
}

/* The scheduler empties the CPU only after this. */
static int kpool_cpu_offline(unsigned int cpu)
{
	return kpool_cpu_changed(cpu, false);
}

int kpool_placement_module_init(void)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "kpool:online", kpool_cpu_online,
				      kpool_cpu_offline);

	if (state < 0)
		return state;
	kpool_hotplug_state = state;
	return 0;
}

void kpool_placement_module_exit(void)
{
	cpuhp_remove_state_nocalls(kpool_hotplug_state);
}
