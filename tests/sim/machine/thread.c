// SPDX-License-Identifier: GPL-2.0
/* A thread's life from creation to the freeing of its task_struct, and its placement. */
#include "machine.h"

static pid_t last_pid;

struct task_struct *sim_thread_from(unsigned int slot)
{
	while (slot < sim.nr_slots && !sim.threads[slot])
		slot++;
	return slot < sim.nr_slots ? sim.threads[slot] : NULL;
}

static void thread_entry(void)
{
	struct task_struct *self = current;

	sim_stack_entered();
	self->started = true;
	self->result = self->should_stop ? -EINTR : self->function(self->data);
	might_sleep();
	sim_check(!self->locks, "%s exits with a lock held", self->comm);
	sim_step("exit");

	self->exit_state = true;
	sim.last_exit = sim.step;
	sim.nr_unjoined += self->of_module && !self->should_stop;
	sim_unblock_all(&self->exit);
	/* Nothing else runs before the switch, so the stack and the struct last until then. */
	sim.threads[self->slot] = NULL;
	put_task_struct(self);
	sim_stop_running(false);
}

/* A kernel thread that has yet to be woken. This cannot fail, and takes no step. */
struct task_struct *sim_thread(int (*function)(void *data), void *data, const char *name)
{
	struct task_struct *thread = sim_alloc(sizeof(*thread));
	unsigned int slot = 0;

	/* A thread that is exiting may start a CPU's handler, and is still on its own stack. */
	while (slot < SIM_MAX_THREADS && (sim.threads[slot] ||
					  (current->exit_state && slot == current->slot)))
		slot++;
	sim_check(slot < SIM_MAX_THREADS, "there are too many threads");
	*thread = (struct task_struct){
		.flags		= PF_KTHREAD | PF_NOFREEZE,
		.__state	= TASK_UNINTERRUPTIBLE,
		.pid		= ++last_pid,
		.static_prio	= NICE_TO_PRIO(0),
		.real_parent	= &sim_host,
		.cpus_ptr	= &thread->cpus_mask,
		.slot		= slot,
		.cpu		= -1,
		.rank		= sim_below(INT_MAX),
		.asleep		= true,
		.function	= function,
		.data		= data,
		.references	= 1,
	};
	sim_set_cpus(thread, sim_possible.bits);
	strscpy(thread->comm, name, sizeof(thread->comm));
	sim.threads[slot] = thread;
	sim.nr_slots = max(sim.nr_slots, slot + 1);
	sim_stack_prepare(thread, thread_entry);
	return thread;
}

struct task_struct *kthread_create_on_node(int (*function)(void *data), void *data, int node,
					   const char *format, ...)
{
	char name[sizeof(current->comm)];
	struct task_struct *thread;
	va_list arguments;
	int err;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);

	might_sleep();
	sim_step("create a thread");
	err = program_spawns(name);
	if (err)
		return ERR_PTR(err);
	thread = sim_thread(function, data, name);
	thread->of_module = true;
	sim.nr_blocks++;
	return thread;
}

struct task_struct *sim_wake_new(struct task_struct *thread)
{
	if (!IS_ERR(thread))
		wake_up_process(thread);
	return thread;
}

struct task_struct *get_task_struct(struct task_struct *thread)
{
	sim_check(thread->references++, "%s is referred to after its end", thread->comm);
	return thread;
}

static void free_thread(struct rcu_head *head)
{
	struct task_struct *thread = container_of(head, struct task_struct, rcu);

	sim.nr_blocks -= thread->of_module;
	sim_free(thread);
}

void put_task_struct(struct task_struct *thread)
{
	sim_check(thread->references > !thread->exit_state, "%s is put too often", thread->comm);
	if (!--thread->references)
		call_rcu(&thread->rcu, free_thread);
}

int kthread_stop(struct task_struct *thread)
{
	int result;

	might_sleep();
	sim_step("stop a thread");
	get_task_struct(thread);
	sim.nr_unjoined -= thread->exit_state && !thread->should_stop;
	thread->should_stop = true;
	thread->signalled = true;
	wake_up_process(thread);
	while (!thread->exit_state)
		sim_block(&thread->exit);
	result = thread->result;
	put_task_struct(thread);
	return result;
}

void sim_set_cpus(struct task_struct *thread, u64 cpus)
{
	thread->cpus_mask.bits = cpus;
	thread->nr_cpus_allowed = cpumask_weight(&thread->cpus_mask);
}

void kthread_bind(struct task_struct *thread, unsigned int cpu)
{
	might_sleep();
	sim_check(!thread->started, "%s is bound after it has started", thread->comm);
	sim_set_cpus(thread, BIT_ULL(cpu));
	thread->flags |= PF_NO_SETAFFINITY;
}

/* So that what the caller knows of another thread is out of date more often. */
static void dally_over(const struct task_struct *thread)
{
	if (thread == current || sim.paused || !thread->started ||
	    !sim_one_in(sim.habits.linger_odds))
		return;
	if (sim_one_in(2))
		sim_linger();
	else
		sim_starve(current, MSEC + sim_below(MSEC));
}

int set_cpus_allowed_ptr(struct task_struct *thread, const struct cpumask *mask)
{
	might_sleep();
	sim_step("set CPUs");
	dally_over(thread);
	sim_note("%s may run on %#llx", thread->comm, mask->bits);
	/* Linux lets a kernel thread onto a CPU that is going down, and then cannot move it off. */
	sim_check(thread == current || !thread->started || !(mask->bits & sim.emptied),
		  "%s may be put on a CPU that is going offline", thread->comm);
	if (!cpumask_intersects(mask, &sim_online))
		return -EINVAL;
	sim_set_cpus(thread, mask->bits);
	if (thread->cpu >= 0 && !cpumask_test_cpu(thread->cpu, mask) && sim_preemptible(thread)) {
		sim_leave_cpu(thread);
		if (thread == current)
			sim_yield();
	}
	sim_step("migrate");
	return 0;
}

void set_user_nice(struct task_struct *thread, long nice)
{
	sim_step("set nice");
	dally_over(thread);
	if (nice >= MIN_NICE && nice <= MAX_NICE)
		thread->static_prio = NICE_TO_PRIO(nice);
}

int sched_setattr_nocheck(struct task_struct *thread, const struct sched_attr *attr)
{
	bool real_time = attr->sched_policy == SCHED_FIFO || attr->sched_policy == SCHED_RR;

	might_sleep();
	sim_step("set class");
	if (real_time != !!attr->sched_priority)
		return -EINVAL;
	thread->policy = attr->sched_policy;
	thread->rt_priority = attr->sched_priority;
	if (!real_time)
		thread->static_prio = NICE_TO_PRIO(attr->sched_nice);
	return 0;
}

void sched_set_fifo(struct task_struct *thread)
{
	struct sched_attr attr = { .sched_policy = SCHED_FIFO, .sched_priority = MAX_RT_PRIO / 2 };

	sched_setattr_nocheck(thread, &attr);
}

void sched_set_normal(struct task_struct *thread, int nice)
{
	sched_setattr_nocheck(thread, &(struct sched_attr){ .sched_nice = nice });
}
