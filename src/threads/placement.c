// SPDX-License-Identifier: GPL-2.0
/*
 * The workers' scheduling class, nice value and CPUs.
 *
 * A thread that moves or demotes itself can end up behind a real-time hog, so
 * it must hold nothing when it does. Setters therefore only record their wish,
 * and the monitor's thread, which no pool places, applies it to the workers.
 * CPU hotplug goes through the same thread, which orders the two with no need
 * for cpus_read_lock(). A worker also corrects itself, after a task or a cpuset
 * has changed it: that is safe beside hotplug, as a running thread is moved by
 * the stopper, which refuses a dying CPU.
 */
#include <linux/cpuhotplug.h>

#include "../core/commit.h"
#include "../core/helpers.h"
#include "../core/ids.h"
#include "cpus.h"
#include "placement.h"

/* Counts the changes to what any thread should have. */
static atomic_t kpool_changes;

static enum cpuhp_state kpool_hotplug_state;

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

/* Works out the thread's CPUs and nice value. Returns true if those CPUs were asked for. */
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

	if (seat->own)
		kpool_usable_cpus(cpus, seat->own_cpus, true);
	else
		kpool_shard_cpus(thread, cpus);
	return seat->own || placement->given;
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

	/* If the monitor applied a change meanwhile, we may just have undone it. */
	do {
		raw_spin_lock(&placement->lock);
		/* Acquire: pairs with kpool_apply_on_monitor(), for the usable CPUs. */
		changes = atomic_read_acquire(&kpool_changes);
		given = kpool_update_seat(thread, seat->cpus);
		seat->attr.sched_nice = PRIO_TO_NICE(seat->prio);
		raw_spin_unlock(&placement->lock);

		/* Without the flag, a cpuset takes the thread off a CPU that it isolates. */
		if (given != !!(current->flags & PF_NO_SETAFFINITY))
			current->flags ^= PF_NO_SETAFFINITY;
		if (data_race(current->policy != seat->attr.sched_policy ||
			      current->rt_priority != seat->attr.sched_priority))
			sched_setattr_nocheck(current, &seat->attr);
		kpool_apply_seat(thread, seat->cpus);
		WRITE_ONCE(seat->nr_cpus, data_race(current->nr_cpus_allowed));
		seat->first_cpus = data_race(cpumask_bits(&current->cpus_mask)[0]);
	} while (changes != atomic_read(&kpool_changes));
}

/* Afterwards nobody else changes the thread, so whatever does change is the hook's doing. */
static void kpool_begin_setup(struct kpool_thread *thread)
{
	struct kpool_placement *placement = &thread->pool->placement;

	raw_spin_lock(&placement->lock);
	thread->seat.in_setup = true;
	while (thread->seat.moving) {
		raw_spin_unlock(&placement->lock);
		schedule_timeout_idle(1);
		raw_spin_lock(&placement->lock);
	}
	raw_spin_unlock(&placement->lock);
	kpool_place_self(thread);
}

/* Runs the set-up hook. What it does to the thread lasts until a setter says otherwise. */
int kpool_call_setup(struct kpool_thread *thread, void **data)
{
	struct kpool *pool = thread->pool;
	struct kpool_seat *seat = &thread->seat;
	const struct cpumask *cpus = &current->cpus_mask;
	int err;

	kpool_begin_setup(thread);
	err = pool->config.worker_setup(pool, data);

	raw_spin_lock(&pool->placement.lock);
	seat->in_setup = false;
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

static void kpool_place_other(struct kpool_thread *thread)
{
	struct kpool_placement *placement = &thread->pool->placement;
	static struct cpumask cpus;	/* only the monitor comes here */
	bool moving, given = false;

	raw_spin_lock(&placement->lock);
	moving = !thread->seat.in_setup;
	thread->seat.moving = moving;
	if (moving)
		given = kpool_update_seat(thread, &cpus);
	raw_spin_unlock(&placement->lock);
	if (!moving)
		return;

	/* What the thread remembers of its mask is out of date. */
	WRITE_ONCE(thread->seat.nr_cpus, 0);
	kpool_apply_seat(thread, &cpus);
	if (given && !(data_race(kpool_task_struct(thread)->flags) & PF_NO_SETAFFINITY))
		kpool_wake_if_idle(thread);

	raw_spin_lock(&placement->lock);
	thread->seat.moving = false;
	raw_spin_unlock(&placement->lock);
}

/* The threads stay, since a shard is held and it is this thread that would join them. */
static void kpool_place_all(struct kpool *pool)
{
	struct kpool_thread *thread;
	unsigned long id;

	kpool_place_helper(&kpool_monitor);
	xa_for_each(&pool->threads, id, thread) {
		if (READ_ONCE(thread->worker.state) != KPOOL_WORKER_EXITED)
			kpool_place_other(thread);
		cond_resched();
	}
}

static void kpool_place_pool_fn(struct kthread_work *work)
{
	kpool_place_all(container_of(work, struct kpool, placement.work));
}

static void kpool_place_pools_fn(struct kthread_work *work)
{
	u32 done = 0;

	/* A pool's shards mostly come in a row, and a second pass would do no harm. */
	kpool_for_every_shard(shard) {
		if (kpool_first_shard(shard->pool)->id != done)
			kpool_place_all(shard->pool);
		done = kpool_first_shard(shard->pool)->id;
	}
}

static void kpool_apply_on_monitor(struct kthread_work *work)
{
	/* Release: whoever sees the count sees the change. */
	atomic_inc_return_release(&kpool_changes);
	kthread_queue_work(&kpool_monitor, work);
	kthread_flush_work(work);
}

void kpool_change_nice(struct kpool *pool, int nice)
{
	struct kpool_placement *placement = &pool->placement;

	kpool_hold(kpool_first_shard(pool));
	raw_spin_lock(&placement->lock);
	placement->nice = nice;
	placement->nice_version++;
	raw_spin_unlock(&placement->lock);
	kpool_apply_on_monitor(&placement->work);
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
	kpool_apply_on_monitor(&placement->work);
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

	if (!zalloc_cpumask_var(&placement->cpus, GFP_KERNEL))
		return -ENOMEM;
	raw_spin_lock_init(&placement->lock);
	kthread_init_work(&placement->work, kpool_place_pool_fn);
	placement->nice = pool->config.nice;
	placement->nice_version = 1;	/* a new seat has 0 */
	placement->given = mask || kpool_is_pinned(pool);
	kpool_wished_cpus(placement->cpus, &pool->config, mask);
	return 0;
}

void kpool_placement_exit(struct kpool *pool)
{
	free_cpumask_var(pool->placement.cpus);
}

static int kpool_cpu_changed(unsigned int cpu, bool usable)
{
	static DEFINE_KTHREAD_WORK(work, kpool_place_pools_fn);

	kpool_set_usable(cpu, usable);
	kpool_apply_on_monitor(&work);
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
