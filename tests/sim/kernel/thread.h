/* SPDX-License-Identifier: GPL-2.0 */
/* Threads: their contexts, sleep, signals, placement and the freezer. */
#ifndef SIM_KERNEL_THREAD_H
#define SIM_KERNEL_THREAD_H

#define TASK_RUNNING		0
#define TASK_INTERRUPTIBLE	1
#define TASK_UNINTERRUPTIBLE	2
#define TASK_WAKEKILL		4
#define TASK_NOLOAD		8
#define TASK_FREEZABLE		16
#define TASK_FROZEN		32
#define TASK_NORMAL		(TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE)
#define TASK_KILLABLE		(TASK_UNINTERRUPTIBLE | TASK_WAKEKILL)
#define TASK_IDLE		(TASK_UNINTERRUPTIBLE | TASK_NOLOAD)

#define PF_KTHREAD		0x001
#define PF_NOFREEZE		0x002
#define PF_NO_SETAFFINITY	0x004
#define PF_WQ_WORKER		0x008
#define PF_MEMALLOC		0x010
#define PF_MEMALLOC_NOFS	0x020
#define PF_MEMALLOC_NOIO	0x040
#define PF_MEMALLOC_PIN		0x080
#define PF_EXITING		0x100
#define PF_SUSPEND_TASK		0x200

#define MAX_SCHEDULE_TIMEOUT	LONG_MAX
#define MIN_NICE		(-20)
#define MAX_NICE		19
#define MAX_RT_PRIO		100
#define NICE_TO_PRIO(nice)	((nice) + 120)
#define PRIO_TO_NICE(prio)	((prio) - 120)
#define TASK_COMM_LEN		16
#define SCHED_NORMAL		0
#define SCHED_FIFO		1
#define SCHED_RR		2
#define SCHED_BATCH		3

struct rcu_head {
	struct list_head node;
	void (*function)(struct rcu_head *head);
	void *object;
};

/* A lock of any kind, or anything else that threads line up for. */
struct sim_lock {
	struct task_struct *owner, *waiters;
	const char *class;		/* of a raw lock, the line that initialised it */
	unsigned long acquisitions;	/* while they are counted */
	struct shard *shard;		/* the program's record of the shard that it locks */
};

struct task_struct {
	/* What src/ may read */
	unsigned int flags, __state, policy, rt_priority;
	int static_prio, nr_cpus_allowed, exit_state;
	struct {
		u64 dl_runtime, dl_deadline, dl_period;
	} dl;
	struct task_struct *real_parent;
	pid_t pid;
	struct cpumask cpus_mask;
	const struct cpumask *cpus_ptr;
	char comm[32];

	/* The context */
	int preempt_count, rcu_depth, softirq_depth, locks, raw_locks;
	bool irqs_off, in_hardirq, in_softirq;
	struct sim_lock *outer_lock;	/* the outermost raw lock that it holds, or last held */

	/* The scheduler's */
	void *stack_pointer;
	int slot, cpu, ready_index;
	s64 rank;
	bool asleep, starved, per_cpu, need_resched, signalled, killed;
	unsigned int state_before_freeze;
	ktime_t ran_until;
	struct sim_lock *blocked_on;
	struct task_struct *next_waiter;
	struct sim_event timeout, relief;

	/* Its life */
	int (*function)(void *data);
	void *data;
	int references, result;
	bool of_module, started, should_stop;
	struct sim_lock exit;
	struct rcu_head rcu;

	/* The program's record of the thread, and of an interrupt on top of it */
	struct actor *actor;
	bool admitting;		/* it is answering those who wait for room */
};

extern struct task_struct *current;

struct task_struct *sim_thread_from(unsigned int slot);

/* A walk that takes steps must be an RCU reader. */
#define for_each_thread(thread) \
	for (thread = sim_thread_from(0); thread; thread = sim_thread_from(thread->slot + 1))

#define preempt_count()		(current->preempt_count + current->in_hardirq +	\
				 (sim_preempt_rt ? 0 : current->softirq_depth))
#define preempt_count_set(n)	((void)(current->preempt_count = (n)))
#define preemptible()		(!preempt_count() && !irqs_disabled())
#define irqs_disabled()		(current->irqs_off)
#define softirq_count()		(current->softirq_depth)
#define in_hardirq()		(current->in_hardirq)
#define in_serving_softirq()	(current->in_softirq)
#define in_task()		(!in_hardirq() && !in_serving_softirq())
#define preempt_disable()	((void)current->preempt_count++)
#define local_irq_disable()	((void)(current->irqs_off = true))
#define local_irq_enable()	local_irq_restore(false)
#define local_irq_save(flags)	((flags) = current->irqs_off, local_irq_disable())

void preempt_enable(void);
void local_irq_restore(unsigned long flags);
void local_bh_disable(void);
void local_bh_enable(void);

#define __set_current_state(state)	((void)(current->__state = (state)))
#define set_current_state(state)	(sim_step("set state"), __set_current_state(state))
#define task_is_running(thread)		((thread)->__state == TASK_RUNNING)
#define task_pid_nr(thread)		((thread)->pid)
#define task_nice(thread)		((thread)->static_prio - NICE_TO_PRIO(0))
#define raw_smp_processor_id()		(current->cpu)
#define DEFINE_PER_CPU(type, name)	type name[SIM_MAX_CPUS]
#define this_cpu_ptr(copies)		(&(*(copies))[current->cpu])
#define sched_show_task(thread)		sim_printk("the stack of %s\n", (thread)->comm)
#define cond_resched_tasks_rcu_qs	cond_resched

void might_sleep(void);
void schedule(void);
long schedule_timeout(long timeout);
long schedule_timeout_idle(long timeout);
int wake_up_process(struct task_struct *thread);
bool need_resched(void);
int cond_resched(void);
bool single_task_running(void);
void cpu_relax(void);

#define signal_pending(thread)		((thread)->signalled)
#define fatal_signal_pending(thread)	((thread)->killed)
#define set_thread_flag(flag)		((void)(current->flag = true))
#define TIF_SIGPENDING			signalled

static inline bool signal_pending_state(unsigned int state, struct task_struct *thread)
{
	return (state & TASK_INTERRUPTIBLE && thread->signalled) ||
	       (state & TASK_WAKEKILL && thread->killed);
}

struct sched_attr {
	u32 size, sched_policy, sched_priority;
	s32 sched_nice;
	u64 sched_runtime, sched_deadline, sched_period;
};

void set_user_nice(struct task_struct *thread, long nice);
void sched_set_fifo(struct task_struct *thread);
void sched_set_normal(struct task_struct *thread, int nice);
int sched_setattr_nocheck(struct task_struct *thread, const struct sched_attr *attr);
int set_cpus_allowed_ptr(struct task_struct *thread, const struct cpumask *mask);

extern bool pm_freezing, pm_nosig_freezing;

enum { PM_HIBERNATION_PREPARE, PM_SUSPEND_PREPARE, PM_POST_SUSPEND, PM_RESTORE_PREPARE };

#define NOTIFY_DONE		0

struct notifier_block {
	int (*notifier_call)(struct notifier_block *block, unsigned long event, void *data);
};

int register_pm_notifier(struct notifier_block *block);
int unregister_pm_notifier(struct notifier_block *block);
bool freezing(struct task_struct *thread);
bool try_to_freeze(void);
bool set_freezable(void);
bool kthread_freezable_should_stop(bool *was_frozen);

__printf(4, 5)
struct task_struct *kthread_create_on_node(int (*function)(void *data), void *data, int node,
					   const char *format, ...);
struct task_struct *sim_wake_new(struct task_struct *thread);
void kthread_bind(struct task_struct *thread, unsigned int cpu);
int kthread_stop(struct task_struct *thread);
struct task_struct *get_task_struct(struct task_struct *thread);
void put_task_struct(struct task_struct *thread);

#define kthread_create(function, data, ...) \
	kthread_create_on_node(function, data, NUMA_NO_NODE, __VA_ARGS__)
#define kthread_run(...)	sim_wake_new(kthread_create(__VA_ARGS__))
#define kthread_should_stop()	READ_ONCE(current->should_stop)
#define kthread_func(thread)	((thread)->flags & PF_KTHREAD ? (void *)(thread)->function : NULL)
#define kthread_data(thread)	((thread)->data)

struct kthread_work {
	struct list_head node;
	void (*function)(struct kthread_work *work);
	struct kthread_worker *worker;
	unsigned long starts;	/* and removals */
	int cancellers;
};

struct kthread_delayed_work {
	struct kthread_work work;
	struct sim_event delay;
};

struct kthread_worker {
	struct list_head works;
	struct task_struct *task;
	struct kthread_work *running;
	unsigned long runs;
	struct sim_lock progress;
};

#define DEFINE_KTHREAD_WORK(name, fn) \
	struct kthread_work name = { .node = { &name.node, &name.node }, .function = (fn) }

void kthread_init_worker(struct kthread_worker *worker);
int kthread_worker_fn(void *worker);
void kthread_init_work(struct kthread_work *work, void (*function)(struct kthread_work *work));
void kthread_init_delayed_work(struct kthread_delayed_work *work,
			       void (*function)(struct kthread_work *work));
bool kthread_queue_work(struct kthread_worker *worker, struct kthread_work *work);
bool kthread_queue_delayed_work(struct kthread_worker *worker, struct kthread_delayed_work *work,
				unsigned long delay);
bool kthread_mod_delayed_work(struct kthread_worker *worker, struct kthread_delayed_work *work,
			      unsigned long delay);
void kthread_flush_work(struct kthread_work *work);
void kthread_flush_worker(struct kthread_worker *worker);
bool kthread_cancel_work_sync(struct kthread_work *work);
bool kthread_cancel_delayed_work_sync(struct kthread_delayed_work *work);

/* A workqueue is one such thread for delayed work, and one for each other item in flight. */
#define workqueue_struct		kthread_worker
#define work_struct			kthread_work
#define delayed_work			kthread_delayed_work
#define INIT_DELAYED_WORK		kthread_init_delayed_work
#define queue_delayed_work		kthread_queue_delayed_work
#define mod_delayed_work		kthread_mod_delayed_work
#define cancel_delayed_work_sync	kthread_cancel_delayed_work_sync
#define INIT_WORK			kthread_init_work
#define flush_work			kthread_flush_work
#define cancel_work_sync		kthread_cancel_work_sync
#define alloc_workqueue(name, ...)	sim_workqueue(name)

struct workqueue_struct *sim_workqueue(const char *name);
bool queue_work(struct workqueue_struct *queue, struct work_struct *work);
unsigned int work_busy(struct work_struct *work);
void destroy_workqueue(struct workqueue_struct *queue);
bool cancel_delayed_work(struct delayed_work *work);

#define current_is_async()		false

#endif /* SIM_KERNEL_THREAD_H */
