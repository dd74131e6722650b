/* SPDX-License-Identifier: GPL-2.0 */
/*
 * kpool: thread pools with limits that hold and state that can be seen.
 *
 * Every submit that returns 0 has exactly one outcome: the task runs, goes to
 * the drop callback, is removed by a cancel, or is handed back. An error means
 * that the call added no run. docs/guide.md has the rules in full.
 *
 * "Any context" below includes hard interrupts, also on PREEMPT_RT, and
 * excludes NMIs. Such calls neither sleep nor allocate.
 *
 * Timeouts are jiffies: 0 or less does not wait, and MAX_SCHEDULE_TIMEOUT has no
 * limit. Delays are ktime_t. The one in place of the other does not compile.
 * Every -EINVAL comes with a log line that gives the cause.
 */
#ifndef _LINUX_KPOOL_H
#define _LINUX_KPOOL_H

#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/container_of.h>
#include <linux/ktime.h>
#include <linux/limits.h>
#include <linux/llist.h>
#include <linux/lockdep.h>
#include <linux/sched.h>
#include <linux/spinlock_types.h>
#include <linux/timerqueue.h>
#include <linux/types.h>

struct cpumask;
struct device;
struct kpool;
struct kpool_group;
struct kpool_sequence;
struct kpool_shard;
struct kpool_task;

#define KPOOL_MAX_NAME		63
#define KPOOL_MAX_THREADS	8192
#define KPOOL_MAX_CAPACITY	1000000000U
#define KPOOL_MAX_PRIORITY	3
#define KPOOL_MAX_MS		(14U * 24 * 60 * 60 * 1000)	/* any *_ms setting */
#define KPOOL_MAX_POLL_US	1000
#define KPOOL_MAX_DELAY		(366LL * 24 * 60 * 60 * NSEC_PER_SEC)	/* and period */
#define KPOOL_MIN_PERIOD	(10 * NSEC_PER_USEC)
#define KPOOL_MAX_DISABLES	1000	/* of one task, nested */

/* A maximum for a pool that grows on demand, and what a shared pool has. */
#define KPOOL_DEFAULT_THREADS	256

/* For the kpool_queue calls that take a CPU: the caller's own. */
#define KPOOL_ANY_CPU		NR_CPUS

/* Values of queue_capacity: no queue at all, and a queue with no bound. */
#define KPOOL_HANDOFF		(UINT_MAX - 1)
#define KPOOL_UNBOUNDED		UINT_MAX

/* A value of stall_timeout_ms. */
#define KPOOL_STALL_OFF		UINT_MAX

/* Wraps a NUMA node for &kpool_config.node, where 0 has to mean "any". */
#define KPOOL_NODE(nid)		((nid) + 1)

/* Bits in the results of kpool_cancel(), kpool_cancel_sync() and kpool_task_busy(). */
#define KPOOL_REMOVED		BIT(0)
#define KPOOL_PENDING		BIT(0)
#define KPOOL_RUNNING		BIT(1)

/* A result of kpool_reschedule(). */
#define KPOOL_MOVED		1

/**
 * enum kpool_growth - what a pool at its core size does when no thread is free
 * @KPOOL_GROW_EAGER: add threads up to the maximum, then queue
 * @KPOOL_GROW_QUEUE_FIRST: fill the queue, then add threads
 * @KPOOL_GROW_ON_DEMAND: as queue-first, and also add threads while tasks are queued
 *	and the workers leave CPUs unused or make no progress
 */
enum kpool_growth {
	KPOOL_GROW_EAGER,
	KPOOL_GROW_QUEUE_FIRST,
	KPOOL_GROW_ON_DEMAND,
};

/**
 * enum kpool_reject - what a full pool or group does with one more task
 * @KPOOL_REJECT_ABORT: refuse it with -EAGAIN
 * @KPOOL_REJECT_CALLER_RUNS: kpool_submit_wait() runs it; other submits abort
 * @KPOOL_REJECT_DISCARD: accept it and give it to the drop callback
 * @KPOOL_REJECT_DISCARD_OLDEST: drop the oldest of the least urgent tasks in
 *	its place. The newcomer is dropped instead if it is less urgent still,
 *	if the queue is empty, or if the victim was forced or is running. A full
 *	group gives up its own oldest task.
 *
 * A task that is itself in a caller-run or a drop is refused under every policy.
 */
enum kpool_reject {
	KPOOL_REJECT_ABORT,
	KPOOL_REJECT_CALLER_RUNS,
	KPOOL_REJECT_DISCARD,
	KPOOL_REJECT_DISCARD_OLDEST,
};

/**
 * enum kpool_drop_reason - why an accepted task will not run
 * @KPOOL_DROP_DISCARDED: it came to a full pool
 * @KPOOL_DROP_EVICTED: a newer task took its place in the queue
 * @KPOOL_DROP_SHUTDOWN: it is a timer that was not due at shutdown. Such a drop
 *	may always sleep, and never overlaps a run of the task.
 * @KPOOL_DROP_EXPIRED: it waited longer than &kpool_config.max_wait_ms. Such a
 *	drop may always sleep too.
 */
enum kpool_drop_reason {
	KPOOL_DROP_DISCARDED,
	KPOOL_DROP_EVICTED,
	KPOOL_DROP_SHUTDOWN,
	KPOOL_DROP_EXPIRED,
};

/**
 * enum kpool_state - a pool's life, which only moves forward
 * @KPOOL_STATE_RUNNING: it accepts tasks
 * @KPOOL_STATE_SHUTDOWN: it refuses tasks and runs those it has
 * @KPOOL_STATE_STOP: it starts nothing more
 * @KPOOL_STATE_TERMINATED: no task and no worker is left
 */
enum kpool_state {
	KPOOL_STATE_RUNNING,
	KPOOL_STATE_SHUTDOWN,
	KPOOL_STATE_STOP,
	KPOOL_STATE_TERMINATED,
};

/**
 * enum kpool_health - a pool's condition, as its health file shows it
 * @KPOOL_HEALTH_OK: neither of the others
 * @KPOOL_HEALTH_SATURATED: the pool is full, or was within about a second
 * @KPOOL_HEALTH_STALLED: a task or a caller has been kept waiting for the stall
 *	timeout, with no progress
 */
enum kpool_health {
	KPOOL_HEALTH_OK,
	KPOOL_HEALTH_SATURATED,
	KPOOL_HEALTH_STALLED,
};

/**
 * enum kpool_alloc_scope - the allocation scope that tasks run in
 * @KPOOL_SCOPE_NONE: no restriction
 * @KPOOL_SCOPE_NOFS: as under memalloc_nofs_save()
 * @KPOOL_SCOPE_NOIO: as under memalloc_noio_save()
 */
enum kpool_alloc_scope {
	KPOOL_SCOPE_NONE,
	KPOOL_SCOPE_NOFS,
	KPOOL_SCOPE_NOIO,
};

/**
 * enum kpool_sharding - how a pool is divided, so that CPUs share no lock
 * @KPOOL_SHARD_NONE: one queue, in order across all CPUs
 * @KPOOL_SHARD_NODE: a shard for each NUMA node
 * @KPOOL_SHARD_CLUSTER: for each group of up to 8 cores of one package
 * @KPOOL_SHARD_CPU: for each CPU
 * @KPOOL_SHARD_PINNED: as a per-CPU workqueue: a task runs on the CPU that it was
 *	submitted on or for, while that is online, and the limits are for each CPU
 *
 * A submit goes to its CPU's shard, whose workers run on that shard's CPUs. Except
 * when pinned, the limits are the pool's: a full shard passes a submit on, and a
 * backlog gets the others' idle threads. Order and priority hold within a shard.
 */
enum kpool_sharding {
	KPOOL_SHARD_NONE,
	KPOOL_SHARD_NODE,
	KPOOL_SHARD_CLUSTER,
	KPOOL_SHARD_CPU,
	KPOOL_SHARD_PINNED,
};

/**
 * enum kpool_interval - a time that the pool keeps a histogram of
 * @KPOOL_WAIT_TIME: from acceptance, or a timer's deadline, to the start
 * @KPOOL_RUN_TIME: from the start to the end of a run on a worker
 */
enum kpool_interval {
	KPOOL_WAIT_TIME,
	KPOOL_RUN_TIME,
};

typedef void (*kpool_fn_t)(struct kpool_task *task);

/* Receives a task that will not run. Process context, no pool lock held. */
typedef void (*kpool_give_back_t)(struct kpool_task *task, void *arg);

/**
 * struct kpool_config - how to build a pool
 * @core_threads: threads that stay when idle; kpool_create() starts them
 * @max_threads: 1 to %KPOOL_MAX_THREADS, and at least @core_threads
 * @queue_capacity: 1 to %KPOOL_MAX_CAPACITY, %KPOOL_HANDOFF or %KPOOL_UNBOUNDED
 * @keep_alive_ms: how long a thread above the core stays idle (default 60 s)
 * @max_wait_ms: a task that has waited longer goes to @on_drop, unless it was
 *	forced (default: none does)
 * @growth: the growth order (default eager)
 * @reject: the rejection policy (default abort); discarding needs @on_drop
 * @sharding: how the pool is divided (default not at all)
 * @lazy_start: start core threads only as tasks arrive
 * @core_timeout: apply @keep_alive_ms to core threads too
 * @priority_queue: serve the highest priority first, not the oldest task
 * @fair: groups take turns in the queue, and tasks with no group count as one
 *	more; excludes @priority_queue
 * @ordered: run tasks one by one in submission order; needs @max_threads 1,
 *	and excludes @priority_queue, @fair, @sharding and caller-runs
 * @reclaim_safe: always keep a worker, so tasks finish with no allocation
 * @freezable: system sleep waits for running tasks, and none starts until the thaw
 * @fixed_limits: make the limits read-only in sysfs, as %KPOOL_UNBOUNDED always is
 * @quiet_rejections: rejections are routine, so do not log them
 * @quiet_reclaim: do not warn when a task of this reclaim-safe pool waits for a
 *	pool that is not
 * @sched_fifo: run workers in the SCHED_FIFO class; excludes @nice
 * @nice: the workers' nice value
 * @cpumask: where workers run; copied (default: the CPUs that are not isolated)
 * @node: KPOOL_NODE() of the node for the pool's memory and default CPUs
 * @alloc_scope: the allocation scope of tasks, wherever they run, and of hooks
 * @idle_poll_us: how long one idle worker spins before it sleeps (default 0)
 * @stall_timeout_ms: see &enum kpool_health (default 30 s), or %KPOOL_STALL_OFF
 * @report_interval_ms: least time between rejection reports (default 60 s)
 * @renewal_delay_ms: least time between two workers' renewals (default 1 s)
 * @data: the owner's pointer, for kpool_data()
 * @on_reject: picks the policy for a task that found the pool full, in place of
 *	@reject. A policy that this pool cannot apply acts as abort.
 * @on_drop: takes over an accepted task that will not run, and may free it. On
 *	PREEMPT_RT, where the submitter could not call kfree(), a thread makes the
 *	call a moment later.
 * @on_room: fires once after a refusal, when a submit could next succeed or at
 *	shutdown, perhaps before the refused submit returns. It runs in the
 *	context of whoever made the room and must not sleep. No submit calls it,
 *	so it may take a lock that is held around submits, but not around cancels.
 * @worker_setup: builds a worker's private data, on that worker; returns 0 or
 *	a negative errno. A pool with this hook always keeps one worker.
 * @worker_teardown: frees what @worker_setup built, on the same worker
 * @before_task: runs on the worker before each task
 * @after_task: runs on the worker after each task, with the task's function and
 *	what it gave kpool_report_error(). The task itself may be gone.
 *
 * Only @max_threads and @queue_capacity are required. No callback runs with a
 * pool lock held. @on_reject and @on_drop run in a submitter's context, under
 * its locks, and may sleep only if their last argument says so.
 */
struct kpool_config {
	unsigned int core_threads;
	unsigned int max_threads;
	unsigned int queue_capacity;
	unsigned int keep_alive_ms;
	unsigned int max_wait_ms;
	enum kpool_growth growth;
	enum kpool_reject reject;
	enum kpool_sharding sharding;

	bool lazy_start;
	bool core_timeout;
	bool priority_queue;
	bool fair;
	bool ordered;
	bool reclaim_safe;
	bool freezable;
	bool fixed_limits;
	bool quiet_rejections;
	bool quiet_reclaim;

	bool sched_fifo;
	int nice;
	const struct cpumask *cpumask;
	int node;
	enum kpool_alloc_scope alloc_scope;
	unsigned int idle_poll_us;

	unsigned int stall_timeout_ms;
	unsigned int report_interval_ms;
	unsigned int renewal_delay_ms;

	void *data;
	enum kpool_reject (*on_reject)(struct kpool *pool, struct kpool_task *task, bool may_sleep);
	void (*on_drop)(struct kpool *pool, struct kpool_task *task,
			enum kpool_drop_reason reason, bool may_sleep);
	void (*on_room)(struct kpool *pool);
	int (*worker_setup)(struct kpool *pool, void **worker_data);
	void (*worker_teardown)(struct kpool *pool, void *worker_data);
	void (*before_task)(struct kpool *pool, struct kpool_task *task);
	void (*after_task)(struct kpool *pool, kpool_fn_t fn, int error);
};

/*
 * Presets. @threads is evaluated twice. Each is the start of an initialiser, so
 * more fields can follow:
 *
 *	struct kpool_config config = { KPOOL_PRESET_FIXED(4, 100), .nice = 5 };
 */
#define KPOOL_PRESET_FIXED(threads, capacity) \
	.core_threads = (threads), .max_threads = (threads), .queue_capacity = (capacity)
#define KPOOL_PRESET_CACHED(max) \
	.max_threads = (max), .queue_capacity = KPOOL_HANDOFF
#define KPOOL_PRESET_ON_DEMAND(max, capacity) \
	.max_threads = (max) ?: KPOOL_DEFAULT_THREADS, .queue_capacity = (capacity), \
	.growth = KPOOL_GROW_ON_DEMAND
#define KPOOL_PRESET_SINGLE(capacity) \
	KPOOL_PRESET_FIXED(1, capacity), .ordered = true
#define KPOOL_PRESET_SCHEDULED(threads, drop) \
	KPOOL_PRESET_FIXED(threads, KPOOL_UNBOUNDED), .on_drop = (drop)
#define KPOOL_PRESET_SINGLE_SCHEDULED(drop) \
	KPOOL_PRESET_SINGLE(KPOOL_UNBOUNDED), .on_drop = (drop)

/**
 * struct kpool_limits - the settings that can change while a pool runs
 * @core_threads: as in &struct kpool_config
 * @max_threads: as in &struct kpool_config
 * @queue_capacity: as in &struct kpool_config
 * @keep_alive_ms: as in &struct kpool_config, where 0 is the default
 * @stall_timeout_ms: as in &struct kpool_config, where 0 is the default
 * @max_wait_ms: as in &struct kpool_config, where 0 is off
 * @growth: as in &struct kpool_config
 * @core_timeout: as in &struct kpool_config
 */
struct kpool_limits {
	unsigned int core_threads;
	unsigned int max_threads;
	unsigned int queue_capacity;
	unsigned int keep_alive_ms;
	unsigned int stall_timeout_ms;
	unsigned int max_wait_ms;
	enum kpool_growth growth;
	bool core_timeout;
	/* private: what kpool_get_limits() saw, to tell which fields the caller changed */
	struct {
		u32 pool;
		u32 version;
		unsigned int values[8];
	} seen;
};

/**
 * struct kpool_counters - totals since the pool was created
 * @submitted: accepted submits; each period of a periodic task counts as one
 * @completed: runs that ended on a worker
 * @caller_ran: runs that ended in kpool_submit_wait()
 * @dropped: tasks given to the drop callback
 * @cancelled: tasks removed by a cancel
 * @returned: tasks handed back by kpool_shutdown_now()
 * @rejected: submits that found the pool or their group full, whatever the policy did
 * @expired: of @dropped, those that had waited too long
 * @missed_periods: periods that fixed-rate tasks skipped
 * @threads_created: workers that started
 * @threads_retired: workers that left
 * @threads_failed: failed attempts to create or set up a worker
 * @renewals: workers that rebuilt their private data
 * @renewals_failed: attempts at that which failed
 * @stalls: times that the pool stalled
 *
 * @submitted is always the sum of the next five and &kpool_stats.in_flight.
 */
struct kpool_counters {
	u64 submitted;
	u64 completed;
	u64 caller_ran;
	u64 dropped;
	u64 cancelled;
	u64 returned;
	u64 rejected;
	u64 expired;
	u64 missed_periods;
	u64 threads_created;
	u64 threads_retired;
	u64 threads_failed;
	u64 renewals;
	u64 renewals_failed;
	u64 stalls;
};

/**
 * struct kpool_stats - a pool at one instant, or the sum of its shards, each at one
 * @state: where the pool is in its life
 * @health: its condition
 * @threads: workers, with those that are still starting
 * @starting: of @threads, those that cannot take a task yet
 * @active: workers inside a task
 * @largest: the highest @threads so far
 * @renewals_pending: workers whose data predates kpool_renew_workers()
 * @promised: tasks about to start, or waiting until their own run ends or a
 *	cancel of their group reaches them
 * @queued: tasks in the queue, with those that their group or sequence holds back
 * @queue_remaining: room in the queue; ULONG_MAX if it is unbounded
 * @timers: timers that are not due
 * @in_flight: accepted submits whose outcome is not complete
 * @blocked_submitters: callers waiting for room in kpool_submit_wait()
 * @oldest_wait_ns: how long the oldest promised or queued task has waited
 * @counters: the totals
 */
struct kpool_stats {
	enum kpool_state state;
	enum kpool_health health;
	unsigned int threads;
	unsigned int starting;
	unsigned int active;
	unsigned int largest;
	unsigned int renewals_pending;
	unsigned int blocked_submitters;
	unsigned long promised;
	unsigned long queued;
	unsigned long queue_remaining;
	unsigned long timers;
	unsigned long in_flight;
	u64 oldest_wait_ns;
	struct kpool_counters counters;
};

/**
 * struct kpool_task - one piece of work, to embed in the owner's object
 * @fn: what to run. The pool does not touch the task once it has called this.
 */
struct kpool_task {
	kpool_fn_t fn;
	/* private: all but claim, birth and priority are under the claiming pool's lock */
	struct list_head node;
	struct list_head group_node;
	struct kpool_group *group;
	u64 stamp;		/* the pool's clock when it became due */
	u32 claim;		/* atomic: its last pool, and whether it waits there */
	u16 birth;		/* tells it from an earlier task at this address */
	u8 priority;
	u8 flags;
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;
#endif
};

/**
 * struct kpool_timer - a task that can be delayed or repeated
 * @task: what the function receives, and what cancel and flush take
 */
struct kpool_timer {
	struct kpool_task task;
	/* private: under the claiming pool's lock */
	struct timerqueue_node node;
	ktime_t period;
	unsigned long missed;
	bool fixed_rate;
};

/**
 * struct kpool_group - tasks of one pool that are awaited and cancelled together
 * @pool: the pool that they run in
 * @label: the owner's number for it, such as a port or an inode, which debugfs shows
 */
struct kpool_group {
	struct kpool *pool;
	unsigned long label;
	/* private: under its own lock, but for the sleepers, who are under the first shard's */
	raw_spinlock_t lock;
	struct list_head waiting;	/* members that have not begun, but for those below */
	struct list_head queued;	/* have left the line, and have no thread yet */
	struct list_head line;		/* await their turn or the limit */
	struct list_head blocked;
	struct list_head sleepers;
	struct llist_node errand;
	struct list_head listed;	/* under the pool's lock */
	struct kpool_shard *home;	/* where its line began */
	kpool_fn_t step_fn;		/* in a sequence, what tells its steps */
	unsigned long members;
	unsigned long nr_pending;	/* on the three lists */
	unsigned long nr_queued, nr_held, nr_finished, nr_expired;
	unsigned long active;		/* past the line, or running */
	unsigned int max_running, max_waiting;
	unsigned long progress;	/* jiffies when one last left, or the wait began */
	int error;
	bool cancelled;
	bool awaited;
	bool has_line;			/* it has had limits, or the pool is fair */
	bool tuning;			/* kpool_group_set_limits() is at work */
	bool posted;			/* @errand is with the courier */
	bool is_listed;
	u8 refused;			/* why, if that awaits the room callback */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map lockdep_map;
#endif
};

/**
 * struct kpool_step - a task of a sequence
 * @task: what the drop callback and a hand-back receive
 */
struct kpool_step {
	struct kpool_task task;
	/* private: under the lock of the sequence's group */
	void (*fn)(struct kpool_step *step);
	void (*done)(struct kpool_step *step);
	struct kpool_sequence *sequence;
	struct list_head node;		/* in the sequence, or among a shard's orphans */
	struct kpool_shard *shard;	/* once it has finished out of turn, where it did */
	u64 stamp;			/* under that shard's lock: 0 unless it lingers there */
};

/**
 * struct kpool_sequence - tasks that run in parallel and complete in submission order
 * @group: its steps, for limits, waits and cancels. A step is a member until its
 *	done function has returned.
 */
struct kpool_sequence {
	struct kpool_group group;
	/* private: under the group's lock */
	struct list_head steps;
	struct kpool_step *doing;	/* the completer's: the step whose done call it is in */
	bool completing;
};

/* Pools */

/**
 * kpool_create() - create a pool and start its core threads
 * @name: unique; up to %KPOOL_MAX_NAME letters, digits and "_-.:@,+!#", starting
 *	with a letter, a digit, "_" or ":"
 * @config: copied
 *
 * Context: Process context. Sleeps and allocates with GFP_KERNEL.
 * Return: the pool, or ERR_PTR() of -EINVAL (one log line names the field),
 * -EEXIST, -ENOMEM, or the error that kept a first worker from starting.
 */
struct kpool *__must_check kpool_create(const char *name, const struct kpool_config *config);

/**
 * kpool_alloc() - create a pool whose name is formatted, and may repeat
 * @config: copied
 * @fmt: a printf format for the name
 * @...: its arguments
 *
 * The name is made fit for kpool_create(): it is cut short, "/" becomes "!", any
 * other character that cannot stand there "_", and if it is taken it gets "#2",
 * "#3" and so on. kpool_name() has the result.
 *
 * Context: Process context. Sleeps and allocates with GFP_KERNEL.
 * Return: the pool, or NULL after a log line with the cause.
 */
__printf(2, 3)
struct kpool *__must_check kpool_alloc(const struct kpool_config *config, const char *fmt, ...);

/**
 * devm_kpool_create() - create a pool that is destroyed when a device unbinds
 * @dev: the owning device
 * @name: as for kpool_create()
 * @config: as for kpool_create()
 *
 * Context: Process context. Sleeps and allocates with GFP_KERNEL.
 * Return: as kpool_create().
 */
struct kpool *__must_check devm_kpool_create(struct device *dev, const char *name,
					     const struct kpool_config *config);

/**
 * kpool_destroy() - shut a pool down, run what is queued and join every thread
 * @pool: the pool; NULL and error pointers are ignored
 *
 * Also waits for calls that are asleep in the pool or in its callbacks; the
 * owner must prevent new ones. Afterwards the owner may unload. From the pool's
 * own task or callback it warns and leaves the pool as it is.
 *
 * A wait with TASK_FREEZABLE, or for termination, gets its result but may return
 * later. It no longer touches its task or group.
 *
 * Submits get -ESHUTDOWN meanwhile, which ends a task that resubmits itself. To
 * let chains of tasks finish, call kpool_drain_and_destroy().
 *
 * Context: Process context. Sleeps.
 */
void kpool_destroy(struct kpool *pool);

/**
 * kpool_shutdown() - refuse new tasks and let the accepted ones run
 * @pool: the pool
 *
 * Timers that are not due go to the drop callback: here, or on a worker after
 * the run if the timer's function is running. In a pool without that callback
 * they run now, one last time.
 *
 * Context: Process context. May sleep, but waits for no task. May call the room
 * callback.
 */
void kpool_shutdown(struct kpool *pool);

/**
 * kpool_shutdown_now() - refuse new tasks and hand back those not started
 * @pool: the pool
 * @give_back: gets each task in the order it would have run, then those that
 *	wait for their own run to end, and timers last
 * @arg: for @give_back
 *
 * Running tasks go on, and kpool_should_stop() turns true. A task that is
 * periodic, or was submitted again while running, is handed back even though
 * that run may not have ended. To free such a task, @give_back first calls
 * kpool_cancel_sync() on it, which waits for the run. That run must then not be
 * waiting for a task that has yet to be handed back.
 *
 * Context: Process context. May sleep, but waits for no task. May call the room
 * callback.
 * Return: how many tasks were handed back, or -EINVAL without @give_back.
 */
long __must_check kpool_shutdown_now(struct kpool *pool, kpool_give_back_t give_back, void *arg);

/**
 * kpool_await_termination_state() - kpool_await_termination() in a given state
 * @pool: the pool
 * @timeout: in jiffies
 * @state: as for kpool_submit_wait_state()
 *
 * Context: Process context. Sleeps.
 * Return: as kpool_await_termination(), -EINTR, or -EINVAL for a bad @state.
 */
int __must_check kpool_await_termination_state(struct kpool *pool, long timeout,
					       unsigned int state);

/**
 * kpool_await_termination() - wait until a shut-down pool has no task or worker
 * @pool: the pool
 * @timeout: in jiffies
 *
 * Context: Process context. Sleeps, and no signal ends the wait.
 * Return: 0, -ETIMEDOUT, or -EDEADLK from the pool's own task or callback.
 */
static inline int __must_check kpool_await_termination(struct kpool *pool, long timeout)
{
	return kpool_await_termination_state(pool, timeout, TASK_UNINTERRUPTIBLE);
}

/**
 * kpool_name() - get a pool's name
 * @pool: the pool
 *
 * Context: Any context.
 * Return: the name, valid until the pool is destroyed.
 */
const char *kpool_name(const struct kpool *pool);

/**
 * kpool_data() - get the owner's pointer
 * @pool: the pool
 *
 * Context: Any context.
 * Return: &kpool_config.data.
 */
void *kpool_data(const struct kpool *pool);

/*
 * Shared pools, for occasional work. They are unbounded, grow on demand and have
 * no thread while nobody uses them. A shutdown, and any setter, is refused.
 */
extern struct kpool *kpool_system;		/* pinned */
extern struct kpool *kpool_system_highpri;	/* pinned, at nice -20 */
extern struct kpool *kpool_system_freezable;	/* pinned and freezable */
extern struct kpool *kpool_system_unbound;

/* Tuning and statistics */

/**
 * kpool_get_limits() - read a pool's limits
 * @pool: the pool
 * @limits: filled in
 *
 * Context: Any context.
 */
void kpool_get_limits(struct kpool *pool, struct kpool_limits *limits);

/**
 * kpool_set_limits() - change all of a pool's limits at once
 * @pool: the pool
 * @limits: the new limits, usually from kpool_get_limits() with changes
 *
 * A field that is still as kpool_get_limits() gave it does not undo a write to
 * sysfs that came in between.
 *
 * Threads are added for queued tasks as the new limits allow. Above a lowered
 * maximum, idle threads leave now and busy ones after their task. No task is
 * lost, even if the queue is now over its capacity.
 *
 * Context: Process context. May sleep. May call the room callback.
 * Return: 0, or -EINVAL with nothing changed.
 */
int __must_check kpool_set_limits(struct kpool *pool, const struct kpool_limits *limits);

/**
 * kpool_resize() - change the core and maximum sizes together
 * @pool: the pool
 * @core_threads: the new core size
 * @max_threads: the new maximum
 *
 * Context: Process context. May sleep. May call the room callback.
 * Return: as kpool_set_limits().
 */
int __must_check kpool_resize(struct kpool *pool, unsigned int core_threads,
			      unsigned int max_threads);

/**
 * kpool_prestart() - start the core threads that are missing, without waiting
 * @pool: the pool
 *
 * Context: Any context.
 * Return: how many threads were added.
 */
unsigned int kpool_prestart(struct kpool *pool);

/**
 * kpool_set_nice() - change the nice value of present and future workers
 * @pool: the pool
 * @nice: -20 to 19
 *
 * Context: Process context. May sleep.
 * Return: 0, or -EINVAL if @nice is out of range or the pool is SCHED_FIFO.
 */
int __must_check kpool_set_nice(struct kpool *pool, int nice);

/**
 * kpool_set_cpumask() - change where present and future workers run
 * @pool: the pool
 * @mask: copied
 *
 * If all of @mask later goes offline, workers use the CPUs that are not
 * isolated until some of it returns.
 *
 * Context: Process context, with or without cpus_read_lock(). May sleep.
 * Return: 0, or -EINVAL if @mask has no online CPU or the pool is pinned.
 */
int __must_check kpool_set_cpumask(struct kpool *pool, const struct cpumask *mask);

/**
 * kpool_renew_workers() - have every worker rebuild its private data
 * @pool: the pool
 *
 * Between tasks, at most one worker in each &kpool_config.renewal_delay_ms
 * calls the set-up hook and then tears its old data down. If set-up fails, it
 * keeps the old data and tries again in a later turn. The renewal is over when
 * &kpool_stats.renewals_pending and &kpool_stats.starting are 0.
 *
 * Context: Any context.
 * Return: 0, -EINVAL if the pool has no set-up hook, or -ESHUTDOWN.
 */
int __must_check kpool_renew_workers(struct kpool *pool);

/**
 * kpool_get_stats() - take a consistent snapshot of a pool
 * @pool: the pool
 * @stats: filled in
 *
 * Context: Any context.
 */
void kpool_get_stats(struct kpool *pool, struct kpool_stats *stats);

/**
 * kpool_percentile() - estimate a percentile of the recent wait or run times
 * @pool: the pool
 * @interval: which time
 * @percent: 1 to 100
 *
 * It covers about the last minute: a wait counts for 40 to 80 seconds from the
 * task's start, and a run for as long from its end.
 *
 * Context: Any context.
 * Return: nanoseconds; 0 if that time has no task or an argument is out of range.
 */
u64 kpool_percentile(struct kpool *pool, enum kpool_interval interval, unsigned int percent);

/* Tasks */

#ifdef CONFIG_DEBUG_OBJECTS
void __kpool_debug_init(struct kpool_task *task);
#else
static inline void __kpool_debug_init(struct kpool_task *task) { }
#endif

static inline void __kpool_task_init(struct kpool_task *task, kpool_fn_t fn, const char *name,
				     struct lock_class_key *key)
{
	__kpool_debug_init(task);
	*task = (struct kpool_task){ .fn = fn };
	lockdep_init_map(&task->lockdep_map, name, key, 0);
}

/**
 * kpool_task_init() - make a new task
 * @task: the &struct kpool_task, which must not be waiting in a pool
 * @func: the function to run
 *
 * Once is enough, however often the task is submitted. The task is new even if
 * an earlier one at this address is still running. A macro, so that each place
 * that calls it has a lockdep class of its own.
 *
 * Context: Any context.
 */
#define kpool_task_init(task, func)						\
	do {									\
		static struct lock_class_key __key;				\
										\
		__kpool_task_init(task, func, "(kpool_task)" #func, &__key);	\
	} while (0)

#ifdef CONFIG_LOCKDEP
#define __KPOOL_TASK_MAP(name, func) \
	.lockdep_map = STATIC_LOCKDEP_MAP_INIT("(kpool_task)" #func, &(name)),
#else
#define __KPOOL_TASK_MAP(...)
#endif

/* For tasks and timers in static memory. @name is the object, such as "state.task". */
#define KPOOL_TASK_INIT(name, func)	{ .fn = (func), __KPOOL_TASK_MAP(name, func) }
#define KPOOL_TIMER_INIT(name, func)	{ .task = KPOOL_TASK_INIT(name, func) }
#define DEFINE_KPOOL_TASK(name, func)	struct kpool_task name = KPOOL_TASK_INIT(name, func)
#define DEFINE_KPOOL_TIMER(name, func)	struct kpool_timer name = KPOOL_TIMER_INIT(name, func)

int __must_check __devm_kpool_autocancel(struct device *dev, struct kpool_task *task);

/**
 * devm_kpool_task_autocancel() - kpool_task_init(), and cancel when a device unbinds
 * @dev: the owning device
 * @task: the &struct kpool_task, which must last until then
 * @func: the function to run
 *
 * The cancel is kpool_task_cancel_sync().
 *
 * Context: Process context. Allocates with GFP_KERNEL.
 * Return: 0, or -ENOMEM.
 */
#define devm_kpool_task_autocancel(dev, task, func) ({	\
	struct kpool_task *__task = (task);		\
							\
	kpool_task_init(__task, func);			\
	__devm_kpool_autocancel(dev, __task);		\
})

/* In task->claim */
#define __KPOOL_PENDING	1U
#define __KPOOL_MOVING	2U

/**
 * kpool_task_pending() - ask whether a task is waiting in some pool
 * @task: the task, or a timer's
 *
 * A task waits from its acceptance until its outcome begins. A periodic task
 * waits until it ends.
 *
 * Context: Any context.
 * Return: the answer at one instant. After false, the task may still be running.
 */
static inline bool kpool_task_pending(const struct kpool_task *task)
{
	/* Acquire: after false, the pool's last access to the task is over. */
	return smp_load_acquire(&task->claim) & (__KPOOL_PENDING | __KPOOL_MOVING);
}

/**
 * kpool_task_busy() - ask whether a task is waiting or running
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * Context: Any context.
 * Return: %KPOOL_PENDING and %KPOOL_RUNNING, as of one instant in its last pool.
 */
unsigned int kpool_task_busy(struct kpool_task *task);

/**
 * kpool_task_set_priority() - set the priority of a task's later submits
 * @task: the task
 * @priority: 0, the default, to %KPOOL_MAX_PRIORITY, the most urgent
 *
 * Only pools with &kpool_config.priority_queue look at it.
 *
 * Context: Any context.
 * Return: 0, or -EINVAL.
 */
int __must_check kpool_task_set_priority(struct kpool_task *task, unsigned int priority);

/**
 * kpool_submit() - submit a task without sleeping
 * @pool: the pool
 * @task: the task. If it is running, it runs once more afterwards.
 *
 * The run that follows sees the caller's earlier writes, also after -EALREADY.
 * A task that is running on one of the pool's workers never finds the pool full.
 *
 * Context: Any context. May call the rejection and drop callbacks.
 * Return:
 * * 0 - accepted; a discarding policy may have dropped it already
 * * -EAGAIN - the pool is full
 * * -EALREADY - the task is already waiting in this pool
 * * -EBUSY - the task is waiting in another pool, or kpool_mod_timer() is moving it
 * * -ECANCELED - the task is disabled, or kpool_cancel_sync() is at work on it
 * * -ESHUTDOWN - the pool is shut down
 * * -EINVAL - the task has no function
 */
int __must_check kpool_submit(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_submit_on() - kpool_submit() as if from a given CPU
 * @cpu: the CPU, which may be offline; in a pinned pool, one of its mask
 * @pool: the pool
 * @task: the task. If it is running in the pool, it stays on that shard.
 *
 * Context: Any context. May call the rejection and drop callbacks.
 * Return: as kpool_submit(), with -EINVAL also for a bad @cpu.
 */
int __must_check kpool_submit_on(int cpu, struct kpool *pool, struct kpool_task *task);

/**
 * kpool_submit_force() - submit a task past the queue's capacity
 * @pool: the pool
 * @task: the task, which will not be evicted
 *
 * Context: Any context.
 * Return: as kpool_submit(), but never -EAGAIN.
 */
int __must_check kpool_submit_force(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_submit_wait_state() - kpool_submit_wait() in a given state
 * @pool: the pool
 * @task: the task
 * @timeout: in jiffies
 * @state: TASK_UNINTERRUPTIBLE, TASK_KILLABLE or TASK_INTERRUPTIBLE. Add
 *	TASK_FREEZABLE if the caller holds no lock and may be frozen meanwhile.
 *
 * Context: Process context. May sleep.
 * Return: as kpool_submit_wait(), with -EINTR for a signal that @state lets in,
 * and -EINVAL also for a bad @state.
 */
int __must_check kpool_submit_wait_state(struct kpool *pool, struct kpool_task *task, long timeout,
					 unsigned int state);

/**
 * kpool_submit_wait() - submit a task, and wait for room if the pool is full
 * @pool: the pool
 * @task: the task
 * @timeout: in jiffies
 *
 * Waiters are admitted oldest first. When the time is up the rejection policy
 * applies, and this is the only call in which caller-runs runs the task. The
 * pool's own tasks and callbacks do not wait. A waiter that is holding up system
 * sleep is admitted by force. While the pool is frozen, caller-runs acts as abort.
 *
 * Context: Process context. May sleep, and no signal ends the wait.
 * Return: as kpool_submit(), with -ETIMEDOUT for -EAGAIN after a wait.
 */
static inline int __must_check kpool_submit_wait(struct kpool *pool, struct kpool_task *task,
						 long timeout)
{
	return kpool_submit_wait_state(pool, task, timeout, TASK_UNINTERRUPTIBLE);
}

/**
 * kpool_submit_batch() - submit many tasks for the price of few
 * @pool: the pool
 * @tasks: the tasks, which are admitted in order
 * @count: how many there are
 * @results: gets what kpool_submit() would have returned for each
 *
 * Both arrays must outlive the call, so they cannot be freed by the tasks.
 *
 * Context: Any context. May call the rejection and drop callbacks.
 * Return: how many were accepted.
 */
unsigned int __must_check kpool_submit_batch(struct kpool *pool, struct kpool_task *const *tasks,
					     unsigned int count, int *results);

/**
 * kpool_cancel() - remove a task that has not started
 * @pool: a pool to look in, beside the one that last accepted the task; or NULL
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * The last pool may have been destroyed. A run in a still earlier pool is seen
 * only if @pool names it. A periodic task ends, and the result has
 * %KPOOL_REMOVED for its next run.
 *
 * Context: Any context. May call the room callback.
 * Return: %KPOOL_REMOVED if a run was removed, and %KPOOL_RUNNING if one (or a
 * drop) is in progress; 0 if the task is idle.
 */
unsigned int kpool_cancel(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_cancel_sync() - remove a task and wait for a run in progress to end
 * @pool: as for kpool_cancel()
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * Meanwhile submits of @task to any pool get -ECANCELED, and kpool_should_stop()
 * is true for it. From the task itself this acts as kpool_cancel(). From the
 * task's drop or hand-back it waits only for a run on another thread.
 *
 * Context: Process context. Sleeps. May call the room callback.
 * Return: what kpool_cancel() found before the wait.
 */
unsigned int kpool_cancel_sync(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_task_cancel() - kpool_cancel() with the result of cancel_work()
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * Context: Any context. May call the room callback.
 * Return: true if a run was removed, so that what it owned is the caller's.
 */
static inline bool kpool_task_cancel(struct kpool_task *task)
{
	return kpool_cancel(NULL, task) & KPOOL_REMOVED;
}

/**
 * kpool_task_cancel_sync() - kpool_cancel_sync() with the result of cancel_work_sync()
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * Context: Process context. Sleeps. May call the room callback.
 * Return: true if a run was removed, so that what it owned is the caller's.
 */
static inline bool kpool_task_cancel_sync(struct kpool_task *task)
{
	return kpool_cancel_sync(NULL, task) & KPOOL_REMOVED;
}

/**
 * kpool_task_disable() - cancel a task, and refuse its submits until it is enabled
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * Disables nest, up to %KPOOL_MAX_DISABLES deep; one more warns and does nothing.
 * kpool_task_init() ends them all.
 *
 * Context: Any context. May call the room callback.
 * Return: as kpool_task_cancel().
 */
bool kpool_task_disable(struct kpool_task *task);

/**
 * kpool_task_disable_sync() - kpool_task_disable(), and wait for a run in progress to end
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * Context: Process context. Sleeps. May call the room callback.
 * Return: as kpool_task_cancel().
 */
static inline bool kpool_task_disable_sync(struct kpool_task *task)
{
	bool removed = kpool_task_disable(task);

	return kpool_task_cancel_sync(task) || removed;
}

/**
 * kpool_task_enable() - undo one kpool_task_disable()
 * @task: the task, or a timer's; warns if it is not disabled
 *
 * Context: Any context.
 * Return: true if the task can be submitted again.
 */
bool kpool_task_enable(struct kpool_task *task);

/**
 * kpool_task_flush() - wait for a task that is due or running, as flush_work() does
 * @task: the task, or a timer's; the caller keeps it alive across the call
 *
 * A timer that is not due is left alone. Where kpool_flush_task() would give
 * -EDEADLK, this warns.
 *
 * Context: Process context. Sleeps.
 * Return: true if there was something to wait for.
 */
bool kpool_task_flush(struct kpool_task *task);

/**
 * kpool_flush_task() - wait for the outcome of a task's submits so far
 * @pool: as for kpool_cancel()
 * @task: the task; the caller keeps it alive across the call
 *
 * A pending timer becomes due now. Of a periodic task, one run is awaited.
 *
 * Context: Process context. Sleeps.
 * Return: 0, or -EDEADLK from the task itself, from its drop or hand-back, or
 * from the only worker that could start it.
 */
int __must_check kpool_flush_task(struct kpool *pool, struct kpool_task *task);

/**
 * kpool_flush() - wait for the outcome of every submit so far
 * @pool: the pool
 *
 * Later submits, and timers that are not due, are not awaited.
 *
 * Context: Process context. Sleeps.
 * Return: 0, or -EDEADLK and a log line from the pool's own task or callback.
 */
int kpool_flush(struct kpool *pool);

/**
 * kpool_drain() - wait until a pool has nothing to do
 * @pool: the pool, which stays usable
 *
 * Unlike kpool_flush(), this also waits for tasks that are submitted meanwhile,
 * so chains of tasks finish. Timers that are not due are not awaited.
 *
 * Context: Process context. Sleeps.
 * Return: as kpool_flush().
 */
int kpool_drain(struct kpool *pool);

/**
 * kpool_drain_and_destroy() - let chains of tasks finish, then kpool_destroy()
 * @pool: as for kpool_destroy()
 *
 * Context: Process context. Sleeps.
 */
void kpool_drain_and_destroy(struct kpool *pool);

/* Calls for a running task */

/**
 * kpool_current_task() - get the task that the calling worker is running
 *
 * Context: Any context.
 * Return: the task, which may have freed itself; NULL in an interrupt and on any
 * thread that is no worker. A caller-run does not change it.
 */
struct kpool_task *kpool_current_task(void);

/**
 * kpool_should_stop() - ask whether the running task should end early
 * @pool: the pool that runs it
 *
 * Context: A task's function. Does not sleep.
 * Return: true after kpool_shutdown_now(), while kpool_cancel_sync() waits for
 * this task, or once its group is cancelled.
 */
bool kpool_should_stop(struct kpool *pool);

/**
 * kpool_report_error() - record that the running task failed
 * @pool: the pool that runs it
 * @error: a negative errno; a run keeps its first, and 0 changes nothing
 *
 * The task's group gets it at once, and the after-task hook when the run ends.
 * The task may have freed itself already.
 *
 * Context: A task's function; warns elsewhere. Does not sleep.
 */
void kpool_report_error(struct kpool *pool, int error);

/**
 * kpool_worker_data() - get the calling worker's private data
 * @pool: the pool that runs the caller
 *
 * Context: A task's function or a task hook. Does not sleep.
 * Return: what the set-up hook built; NULL if the caller is not one of @pool's
 * workers, and in every caller-run.
 */
void *kpool_worker_data(struct kpool *pool);

/* Timers */

static inline void __kpool_timer_init(struct kpool_timer *timer, kpool_fn_t fn, const char *name,
				      struct lock_class_key *key)
{
	__kpool_task_init(&timer->task, fn, name, key);
	timer->missed = 0;
}

/**
 * kpool_timer_init() - make a new timer
 * @timer: the &struct kpool_timer, which must not be waiting in a pool
 * @func: the function to run, which receives &kpool_timer.task
 *
 * Context: Any context.
 */
#define kpool_timer_init(timer, func)						\
	do {									\
		static struct lock_class_key __key;				\
										\
		__kpool_timer_init(timer, func, "(kpool_timer)" #func, &__key);	\
	} while (0)

/**
 * devm_kpool_timer_autocancel() - devm_kpool_task_autocancel() for a timer
 * @dev: the owning device
 * @timer: the &struct kpool_timer, which must last until the device unbinds
 * @func: the function to run
 *
 * Context: Process context. Allocates with GFP_KERNEL.
 * Return: 0, or -ENOMEM.
 */
#define devm_kpool_timer_autocancel(dev, timer, func) ({	\
	struct kpool_timer *__timer = (timer);			\
								\
	kpool_timer_init(__timer, func);			\
	__devm_kpool_autocancel(dev, &__timer->task);		\
})

/**
 * to_kpool_timer() - get the timer that a task belongs to
 * @task: what the timer's function receives
 *
 * Context: Any context.
 * Return: the timer.
 */
static inline struct kpool_timer *to_kpool_timer(struct kpool_task *task)
{
	return container_of(task, struct kpool_timer, task);
}

/**
 * kpool_schedule() - run a task once, after a delay
 * @pool: the pool
 * @timer: the timer
 * @delay: up to %KPOOL_MAX_DELAY, on CLOCK_MONOTONIC; see ms_to_ktime(). With 0
 *	or less the timer is due now.
 *
 * When due, it is submitted by force. It runs early only for kpool_flush_task(),
 * or at the shutdown of a pool that has no drop callback.
 *
 * Context: Any context.
 * Return: as kpool_submit_force(), with -EINVAL also for too long a @delay.
 */
int __must_check kpool_schedule(struct kpool *pool, struct kpool_timer *timer, ktime_t delay);

/**
 * kpool_schedule_on() - kpool_schedule() as if from a given CPU
 * @cpu: as for kpool_submit_on()
 * @pool: the pool
 * @timer: the timer
 * @delay: as for kpool_schedule()
 *
 * Context: Any context.
 * Return: as kpool_schedule(), with -EINVAL also for a bad @cpu.
 */
int __must_check kpool_schedule_on(int cpu, struct kpool *pool, struct kpool_timer *timer,
				   ktime_t delay);

/**
 * kpool_reschedule() - schedule a timer, or move it if it has not started
 * @pool: the pool
 * @timer: the timer, which keeps its period and its group if it is moved
 * @delay: from now, as for kpool_schedule()
 *
 * A flush does not wait for a timer that has been moved into the future.
 *
 * Context: Any context. May call the room callback.
 * Return: %KPOOL_MOVED in place of -EALREADY; otherwise as kpool_schedule().
 */
int __must_check kpool_reschedule(struct kpool *pool, struct kpool_timer *timer, ktime_t delay);

/**
 * kpool_schedule_at_fixed_rate() - run a task at even intervals
 * @pool: the pool
 * @timer: the timer
 * @delay: until the first run, as for kpool_schedule()
 * @period: %KPOOL_MIN_PERIOD to %KPOOL_MAX_DELAY
 *
 * Periods that begin before the previous run has ended are skipped and counted.
 * The task repeats until it is cancelled, dropped at shutdown or handed back,
 * and it counts as waiting until then. It may free itself only after its own
 * kpool_cancel() has returned %KPOOL_REMOVED.
 *
 * Context: Any context.
 * Return: as kpool_schedule().
 */
int __must_check kpool_schedule_at_fixed_rate(struct kpool *pool, struct kpool_timer *timer,
					      ktime_t delay, ktime_t period);

/**
 * kpool_schedule_with_fixed_delay() - run a task with even pauses between runs
 * @pool: the pool
 * @timer: the timer, which repeats as for kpool_schedule_at_fixed_rate()
 * @delay: until the first run, as for kpool_schedule()
 * @pause: from the end of one run to the next; limited as a period is
 *
 * Context: Any context.
 * Return: as kpool_schedule().
 */
int __must_check kpool_schedule_with_fixed_delay(struct kpool *pool, struct kpool_timer *timer,
						 ktime_t delay, ktime_t pause);

/**
 * kpool_timer_flush() - make a waiting timer due now, and then kpool_task_flush()
 * @timer: the timer; the caller keeps it alive across the call
 *
 * Context: Process context. Sleeps.
 * Return: as kpool_task_flush().
 */
bool kpool_timer_flush(struct kpool_timer *timer);

/**
 * kpool_timer_remaining() - get the time until a timer is due
 * @pool: not needed, since a timer knows where it waits; may be NULL
 * @timer: the timer; the caller keeps it alive across the call
 *
 * Context: Any context.
 * Return: the time, or 0 if the timer is due, idle, or periodic and running.
 */
ktime_t kpool_timer_remaining(struct kpool *pool, struct kpool_timer *timer);

/**
 * kpool_timer_missed() - count the periods that a fixed-rate timer has skipped
 * @timer: the timer
 *
 * Context: Any context.
 * Return: the count since kpool_timer_init().
 */
static inline unsigned long kpool_timer_missed(const struct kpool_timer *timer)
{
	return READ_ONCE(timer->missed);
}

/* Submits that cannot fail */

/**
 * kpool_queue_on() - kpool_queue() as if from a given CPU
 * @cpu: as for kpool_submit_on(), or %KPOOL_ANY_CPU. A bad one is logged, and
 *	acts as that.
 * @pool: the pool
 * @task: the task
 *
 * Context: Any context.
 * Return: as kpool_queue().
 */
bool kpool_queue_on(int cpu, struct kpool *pool, struct kpool_task *task);

/**
 * kpool_queue() - submit a task by force, for a caller with no error path
 * @pool: the pool; warns if it is shut down
 * @task: the task. If it is running, it runs once more afterwards.
 *
 * Context: Any context.
 * Return: true if this call added a run; false if the task is waiting already,
 * in whichever pool, or is disabled or being cancelled.
 */
static inline bool kpool_queue(struct kpool *pool, struct kpool_task *task)
{
	return kpool_queue_on(KPOOL_ANY_CPU, pool, task);
}

/**
 * kpool_queue_node() - kpool_queue() as if from a CPU of a NUMA node
 * @node: the node. With %NUMA_NO_NODE, or one with no CPU online, any CPU.
 * @pool: the pool
 * @task: the task
 *
 * Context: Any context.
 * Return: as kpool_queue().
 */
bool kpool_queue_node(int node, struct kpool *pool, struct kpool_task *task);

/**
 * kpool_queue_timer_on() - kpool_queue_timer() as if from a given CPU
 * @cpu: as for kpool_queue_on()
 * @pool: the pool
 * @timer: the timer
 * @delay: as for kpool_queue_timer()
 *
 * Context: Any context.
 * Return: as kpool_queue().
 */
bool kpool_queue_timer_on(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay);

/**
 * kpool_queue_timer() - kpool_queue() after a delay
 * @pool: the pool
 * @timer: the timer
 * @delay: as for kpool_schedule(), but of any length; see kpool_from_jiffies()
 *
 * Context: Any context.
 * Return: as kpool_queue().
 */
#define kpool_queue_timer(pool, timer, delay) \
	kpool_queue_timer_on(KPOOL_ANY_CPU, pool, timer, delay)

/**
 * kpool_mod_timer_on() - kpool_mod_timer() as if from a given CPU
 * @cpu: as for kpool_queue_on()
 * @pool: the pool
 * @timer: the timer
 * @delay: as for kpool_queue_timer()
 *
 * Context: Any context. May call the room callback.
 * Return: as kpool_mod_timer().
 */
bool kpool_mod_timer_on(int cpu, struct kpool *pool, struct kpool_timer *timer, ktime_t delay);

/**
 * kpool_mod_timer() - kpool_queue_timer(), which also moves a timer that is waiting
 * @pool: the pool, to which the timer moves if it waits in another
 * @timer: the timer
 * @delay: from now, as for kpool_queue_timer()
 *
 * The earlier submit counts as cancelled, so the timer loses its turn, its group
 * and its period; kpool_reschedule() keeps them.
 *
 * Context: Any context. May call the room callback.
 * Return: true if the timer was waiting. If it is disabled or being cancelled,
 * false with nothing done.
 */
#define kpool_mod_timer(pool, timer, delay) \
	kpool_mod_timer_on(KPOOL_ANY_CPU, pool, timer, delay)

/* Groups */

void __kpool_group_init(struct kpool_group *group, struct kpool *pool, const char *name,
			struct lock_class_key *key);

/**
 * kpool_group_init() - make an empty group with no limits, or clear one for reuse
 * @group: the &struct kpool_group, which may be freed whenever a wait has found
 *	it empty and nothing more is submitted
 * @pool: the pool that its tasks run in
 *
 * Context: Any context.
 */
#define kpool_group_init(group, pool)							\
	do {										\
		static struct lock_class_key __key;					\
											\
		__kpool_group_init(group, pool, "(kpool_group)" #group, &__key);	\
	} while (0)

/**
 * kpool_group_set_limits() - limit how much of its pool a group can take
 * @group: the group, which may be in use
 * @max_running: up to %KPOOL_MAX_THREADS, or 0 for no limit. At that many, its
 *	other tasks wait in the pool's queue without holding up anybody else's.
 *	With 1 they run one by one in submission order, which excludes caller-runs.
 * @max_waiting: up to %KPOOL_MAX_CAPACITY, or 0 for no limit. With that many
 *	waiting for a thread, or for their drop once expired, the group is full,
 *	and a submit gets what a full pool gives.
 *
 * No task is lost or interrupted if the group is now over a limit.
 *
 * Context: Process context. May sleep. May call the room callback.
 * Return: 0, or -EINVAL with nothing changed.
 */
int __must_check kpool_group_set_limits(struct kpool_group *group, unsigned int max_running,
					unsigned int max_waiting);

/**
 * kpool_group_submit() - kpool_submit() as a member of a group
 * @group: the group, which this one submit joins if it is accepted
 * @task: the task
 *
 * Context: Any context. May call the rejection and drop callbacks.
 * Return: as kpool_submit(), with -ECANCELED also for a cancelled group.
 */
int __must_check kpool_group_submit(struct kpool_group *group, struct kpool_task *task);

/**
 * kpool_group_submit_wait_state() - kpool_submit_wait_state() as a member of a group
 * @group: the group
 * @task: the task
 * @timeout: in jiffies
 * @state: as for kpool_submit_wait_state()
 *
 * Context: Process context. May sleep.
 * Return: as kpool_submit_wait_state(), with -ECANCELED also for a cancelled group.
 */
int __must_check kpool_group_submit_wait_state(struct kpool_group *group, struct kpool_task *task,
					       long timeout, unsigned int state);

/**
 * kpool_group_submit_wait() - kpool_submit_wait() as a member of a group
 * @group: the group
 * @task: the task
 * @timeout: in jiffies
 *
 * Context: Process context. May sleep, and no signal ends the wait.
 * Return: as kpool_submit_wait(), with -ECANCELED also for a cancelled group.
 */
static inline int __must_check kpool_group_submit_wait(struct kpool_group *group,
						       struct kpool_task *task, long timeout)
{
	return kpool_group_submit_wait_state(group, task, timeout, TASK_UNINTERRUPTIBLE);
}

/**
 * kpool_group_schedule() - kpool_schedule() as a member of a group
 * @group: the group. There is no periodic form, as that would never leave.
 * @timer: the timer
 * @delay: as for kpool_schedule()
 *
 * Context: Any context.
 * Return: as kpool_schedule(), with -ECANCELED also for a cancelled group.
 */
int __must_check kpool_group_schedule(struct kpool_group *group, struct kpool_timer *timer,
				      ktime_t delay);

/**
 * kpool_group_wait_state() - kpool_group_wait() in a given state
 * @group: the group
 * @timeout: in jiffies
 * @state: as for kpool_submit_wait_state()
 *
 * Context: Process context. Sleeps.
 * Return: as kpool_group_wait(), -EINTR, or -EINVAL for a bad @state.
 */
int __must_check kpool_group_wait_state(struct kpool_group *group, long timeout,
					unsigned int state);

/**
 * kpool_group_wait() - wait until every member has had its outcome
 * @group: the group
 * @timeout: in jiffies
 *
 * Context: Process context. Sleeps, and no signal ends the wait.
 * Return: 0 if the group is empty (see kpool_group_error() for how it went),
 * -ETIMEDOUT, or -EDEADLK from one of its members or from the only worker that
 * could start one.
 */
static inline int __must_check kpool_group_wait(struct kpool_group *group, long timeout)
{
	return kpool_group_wait_state(group, timeout, TASK_UNINTERRUPTIBLE);
}

/**
 * kpool_group_error() - get a group's first error
 * @group: the group
 *
 * Context: Any context.
 * Return: 0, the first error that a member reported, or -ECANCELED if before
 * that one was dropped, cancelled or handed back.
 */
int __must_check kpool_group_error(struct kpool_group *group);

/**
 * kpool_group_cancel() - remove the members that have not started
 * @group: the group, which refuses submits until it is initialised again
 * @give_back: gets each removed task, as for kpool_shutdown_now(); may be NULL
 * @arg: for @give_back
 *
 * No member starts once this has begun, and kpool_should_stop() turns true for
 * those that are running.
 *
 * Context: Process context. May sleep, but waits for no task. May call the room
 * callback.
 * Return: how many tasks were removed.
 */
unsigned long kpool_group_cancel(struct kpool_group *group, kpool_give_back_t give_back, void *arg);

/**
 * kpool_group_cancel_sync() - cancel a group and wait until it is empty
 * @group: the group, which may be freed afterwards if no call is still using it
 * @give_back: as for kpool_group_cancel()
 * @arg: for @give_back
 *
 * No signal ends this wait. From a member it acts as kpool_group_cancel().
 *
 * Context: Process context. Sleeps. May call the room callback.
 * Return: how many tasks were removed.
 */
unsigned long kpool_group_cancel_sync(struct kpool_group *group, kpool_give_back_t give_back,
				      void *arg);

/* Sequences */

void __kpool_step_run(struct kpool_task *task);

static inline void __kpool_sequence_init(struct kpool_sequence *sequence, struct kpool *pool,
					 const char *name, struct lock_class_key *key)
{
	__kpool_group_init(&sequence->group, pool, name, key);
	sequence->group.step_fn = __kpool_step_run;
	INIT_LIST_HEAD(&sequence->steps);
	sequence->doing = NULL;
	sequence->completing = false;
}

/**
 * kpool_sequence_init() - make an empty sequence
 * @sequence: the &struct kpool_sequence, which may be freed when its group may
 * @pool: the pool that its steps run in
 *
 * Context: Any context.
 */
#define kpool_sequence_init(sequence, pool)						\
	do {										\
		static struct lock_class_key __key;					\
											\
		__kpool_sequence_init(sequence, pool, "(kpool_sequence)" #sequence, &__key); \
	} while (0)

/**
 * kpool_step_init() - make a new step
 * @step: the &struct kpool_step, which must not be in a sequence
 * @func: runs beside the sequence's other steps, and must not free the step
 * @done_func: follows it, once every earlier step is done, dropped or removed.
 *	Process context, and never beside another of the sequence's. It may free
 *	the step or submit it again. It cannot count on a worker's data.
 *
 * A step that is dropped, removed by a cancel or handed back gets neither call.
 * One that has started always gets both, and counts as running until the second
 * has returned. A cancel or flush of it waits for that, and so for the earlier
 * steps; from the sequence's own functions, as from the task itself, it does not.
 *
 * Context: Any context.
 */
#define kpool_step_init(step, func, done_func)					\
	do {									\
		static struct lock_class_key __key;				\
		struct kpool_step *__step = (step);				\
										\
		__kpool_task_init(&__step->task, __kpool_step_run, "(kpool_step)" #func, &__key); \
		__step->fn = (func);						\
		__step->done = (done_func);					\
		__step->sequence = NULL;					\
		__step->shard = NULL;						\
		__step->stamp = 0;						\
	} while (0)

/**
 * kpool_sequence_submit() - kpool_submit() as the next step of a sequence
 * @sequence: the sequence
 * @step: the step. Between its two functions it counts as queued, in the pool
 *	and in the sequence's group, so their limits bound the results that pile up.
 *
 * For a wait, pass &kpool_sequence.group and &kpool_step.task to
 * kpool_group_submit_wait() or its _state form. Caller-runs acts as abort.
 *
 * Context: Any context. May call the rejection and drop callbacks.
 * Return: as kpool_group_submit(), with -EBUSY also for a step that is not done.
 */
static inline int __must_check kpool_sequence_submit(struct kpool_sequence *sequence,
						     struct kpool_step *step)
{
	return kpool_group_submit(&sequence->group, &step->task);
}

/**
 * to_kpool_step() - get the step that a task belongs to
 * @task: what the drop callback or a hand-back receives
 *
 * Context: Any context.
 * Return: the step.
 */
static inline struct kpool_step *to_kpool_step(struct kpool_task *task)
{
	return container_of(task, struct kpool_step, task);
}

/* Units */

/**
 * kpool_from_jiffies() - convert a delay in jiffies, of any length
 * @delay: one that is negative as a long, such as a deadline that has passed, is 0
 *
 * Context: Any context.
 * Return: the delay as kpool's calls take it.
 */
static inline ktime_t kpool_from_jiffies(unsigned long delay)
{
	return clamp_t(s64, (long)delay, 0, KTIME_MAX / TICK_NSEC) * TICK_NSEC;
}

/* Jiffies are int, as HZ is, or unsigned long. NSEC_PER_MSEC and its like are long. */
#define __kpool_ktime(time) ({									\
	static_assert(__same_type((time) + 0, long) || __same_type((time) + 0, s64) ||		\
		      __same_type((time) + 0, u64) ||						\
		      __builtin_choose_expr(__is_constexpr(time), (time) == 0, 0),		\
		      "kpool: delays and periods are ktime_t, not jiffies: see ms_to_ktime()");	\
	(time);											\
})

#define __kpool_jiffies(timeout) ({								\
	static_assert(!__same_type(timeout, ktime_t),						\
		      "kpool: timeouts are jiffies, not ktime_t: see msecs_to_jiffies()");	\
	(timeout);										\
})

#define kpool_schedule(pool, timer, delay) \
	kpool_schedule(pool, timer, __kpool_ktime(delay))
#define kpool_schedule_on(cpu, pool, timer, delay) \
	kpool_schedule_on(cpu, pool, timer, __kpool_ktime(delay))
#define kpool_reschedule(pool, timer, delay) \
	kpool_reschedule(pool, timer, __kpool_ktime(delay))
#define kpool_schedule_at_fixed_rate(pool, timer, delay, period) \
	kpool_schedule_at_fixed_rate(pool, timer, __kpool_ktime(delay), __kpool_ktime(period))
#define kpool_schedule_with_fixed_delay(pool, timer, delay, pause) \
	kpool_schedule_with_fixed_delay(pool, timer, __kpool_ktime(delay), __kpool_ktime(pause))
#define kpool_queue_timer_on(cpu, pool, timer, delay) \
	kpool_queue_timer_on(cpu, pool, timer, __kpool_ktime(delay))
#define kpool_mod_timer_on(cpu, pool, timer, delay) \
	kpool_mod_timer_on(cpu, pool, timer, __kpool_ktime(delay))
#define kpool_group_schedule(group, timer, delay) \
	kpool_group_schedule(group, timer, __kpool_ktime(delay))

#define kpool_submit_wait(pool, task, timeout) \
	kpool_submit_wait(pool, task, __kpool_jiffies(timeout))
#define kpool_submit_wait_state(pool, task, timeout, state) \
	kpool_submit_wait_state(pool, task, __kpool_jiffies(timeout), state)
#define kpool_group_submit_wait(group, task, timeout) \
	kpool_group_submit_wait(group, task, __kpool_jiffies(timeout))
#define kpool_group_submit_wait_state(group, task, timeout, state) \
	kpool_group_submit_wait_state(group, task, __kpool_jiffies(timeout), state)
#define kpool_group_wait(group, timeout) \
	kpool_group_wait(group, __kpool_jiffies(timeout))
#define kpool_group_wait_state(group, timeout, state) \
	kpool_group_wait_state(group, __kpool_jiffies(timeout), state)
#define kpool_await_termination(pool, timeout) \
	kpool_await_termination(pool, __kpool_jiffies(timeout))
#define kpool_await_termination_state(pool, timeout, state) \
	kpool_await_termination_state(pool, __kpool_jiffies(timeout), state)

#endif /* _LINUX_KPOOL_H */
