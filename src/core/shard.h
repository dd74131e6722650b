/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A shard: the engine of a pool, with one lock. Each of its parts is changed by
 * the one file that its comment names. pool.h has the letters for the locks.
 */
#ifndef KPOOL_SHARD_H
#define KPOOL_SHARD_H

#include <linux/hrtimer.h>
#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/timer.h>

#include "../lib/admission.h"
#include "../lib/queue.h"
#include "../lib/window.h"
#include "pool.h"

/* The most steps of any one kind in a hold of the lock. */
#define KPOOL_BATCH		32
#define KPOOL_RUN_HASH_BITS	8

/* Values of shard->chores. The first is all that most moves in a group's line call for. */
#define KPOOL_FILL_THREADS	0x01
#define KPOOL_ALL_CHORES	0xff

/* How a submit ends. From KPOOL_DROPPED on, the task's function is not called. */
enum kpool_outcome {
	KPOOL_COMPLETED,
	KPOOL_CALLER_RAN,
	KPOOL_DROPPED,
	KPOOL_CANCELLED,
	KPOOL_RETURNED,
	KPOOL_OUTCOMES,
};

/*
 * An outcome in progress. The task may be freed at any time, so everything that
 * the pool needs afterwards is copied here.
 */
struct kpool_run {
	struct hlist_node node;		/* L: in runs.table */
	struct kpool_task *task;	/* L: a key, valid as a pointer only if @followed */
	kpool_fn_t fn;			/* L */
	struct kpool_group *group;	/* L */
	u64 stamp;			/* L */
	unsigned long started;		/* L: jiffies */
	struct task_struct *thread;	/* I */
	enum kpool_outcome outcome;	/* I */
	int error;			/* T */
	u16 birth;			/* L */
	bool followed;			/* L: the task waits for this to end */
	bool stop;			/* L+: a cancel waits for this */
#ifdef CONFIG_LOCKDEP
	struct lockdep_map task_map;	/* T */
#endif
};

enum kpool_worker_state {
	KPOOL_WORKER_PREPARING,	/* in the set-up hook */
	KPOOL_WORKER_AWAKE,
	KPOOL_WORKER_BUSY,
	KPOOL_WORKER_IDLE,
	KPOOL_WORKER_DISMISSED,	/* no longer counted as a thread */
	KPOOL_WORKER_EXITED,	/* waits to be joined */
};

/* A thread, as the pool's bookkeeping sees it. */
struct kpool_worker {
	struct kpool_run run;		/* in use while the worker is busy */
	struct kpool_shard *at;		/* L+: whose lock is L here; its own unless it is away */
	enum kpool_worker_state state;	/* L+ */
	unsigned int generation;	/* L: of its private data */
	struct list_head node;		/* L: on an idle stack, or on crew.exited */
	struct list_head roster_node;	/* its own shard's L: on demand.roster while it counts */
	unsigned long since;		/* L: jiffies when it last idled or prepared */
};

/* Waiting tasks; move.h. All L. */
struct kpool_tasks {
	struct list_head promised;
	struct kpool_queue queue;
	struct list_head held;		/* those that are in their group's line */
	struct list_head *looked_at;	/* line.c: the last of those that may not pass, or @held */
	struct list_head parked;
	struct list_head dropping;
	unsigned long nr_parked;	/* due, and parked or behind their own run */
	unsigned long nr_timers;	/* not due */
	struct timerqueue_head timers;
	struct hrtimer hrtimer;		/* for the first of @timers */
};

/* Submits and their outcomes; run.h. All L. */
struct kpool_runs {
	struct hlist_head *table;	/* struct kpool_run by birth */
	u16 births;			/* the last task->birth given out */
	u64 submitted;
	u64 outcomes[KPOOL_OUTCOMES];
	unsigned int guests;		/* other shards' workers, each with a place reserved */
	unsigned int droppers;		/* workers and guests that are in a drop */
	unsigned long lingering;	/* steps that have run, and await their done call */
	kpool_fn_t step_fn;		/* the function of their tasks */
	u64 expired;
	u64 helped;			/* tasks that guests have taken */
};

/* Those of the pool's callers that came from this shard; caller.c. All L. */
struct kpool_calls {
	unsigned int count;
	unsigned int running;		/* of those, kernel threads in a caller-run */
};

/* Threads asleep in the pool; sleeper.c. All L. */
struct kpool_sleepers {
	unsigned int count;
	struct list_head answered;	/* they only have to be woken */
};

/* What flushes and cancels wait for; watch.c. All L. */
struct kpool_watches {
	struct rb_root flushes;		/* struct kpool_watch, on all submits up to a stamp */
	struct rb_root singles;		/* struct kpool_watch, on the submit with a stamp */
	unsigned long covered;		/* the sum of @flushes' counts */
	unsigned long progress;		/* jiffies when the first of those last fell */
};

/* Who waits for room; room.c and aside.c. All L. */
struct kpool_room {
	unsigned int nr_blocked;	/* on @blocked */
	unsigned int nr_aside;		/* on @aside and @capped */
	bool armed;			/* a refusal may await the room callback */
	bool elsewhere;			/* and another shard has the room for it */
	bool cramped;			/* a submit that no free thread helps has found no room */
	bool lent;			/* the courier is trying the oldest in other shards */
	bool bounced;			/* and has been wanted for that again meanwhile */
	bool stale;			/* only the courier can submit the oldest's task */
	u32 easings;			/* the board's count before the last of @capped was tried */
	struct list_head blocked;	/* struct kpool_blocked, oldest first */
	struct list_head aside;		/* the same, whom their own group keeps out */
	struct list_head capped;	/* the same, whom no free thread helps */
	struct rb_root by_task;		/* all of those */
	unsigned long progress;		/* jiffies when the oldest was last answered */
};

/* Idle workers; idle.c. All L. */
struct kpool_idle {
	unsigned int count;
	unsigned int wakeups;		/* so far */
	struct kpool_worker *waking;	/* has the wake-up in flight */
	struct kpool_worker *poller;	/* spins, and needs no waking */
	struct list_head fresh, stale;	/* newest first; by the age of their data */
};

/* Threads: load.threads = @unspawned + @spawning + those in set-up + @workers; crew.c. All L. */
struct kpool_crew {
	unsigned int unspawned;		/* slots that await the spawner */
	unsigned int workers;		/* ready, and not dismissed */
	unsigned int alive;		/* from their start to the end of tear-down */
	bool on_loan;			/* a slot is for another shard's backlog */
	bool spawning;			/* the spawner is filling a slot */
	bool requested;			/* @spawn is queued or running */
	bool retrying;			/* a failed slot was kept for a promise */
	int error;			/* the latest failure */
	unsigned long backoff;		/* jiffies; 0 after a success */
	unsigned long failed_at;	/* jiffies */
	u64 created, retired, failed;
	struct list_head exited;
	struct kthread_work spawn;	/* S */
	struct kthread_delayed_work join;	/* S */
};

/* Whether the workers are using their CPUs; demand.c. All L. */
struct kpool_demand {
	struct list_head roster;	/* the workers, those last seen runnable first */
	unsigned int waiters;		/* of those, the ones that wait for this pool's tasks */
	unsigned int still;		/* looks since @progress changed */
	u64 progress;
	bool unmet;			/* L+: the last look wanted more than the shard's share */
	bool watching;			/* @timer is armed */
	struct hrtimer timer;		/* S: for the next look */
};

/* When to look for tasks that have waited too long; shed.c. All L. */
struct kpool_shedding {
	unsigned long looked_at;	/* jiffies */
	unsigned long pause;		/* from then until the next can have expired */
	bool watching;			/* the shard will be settled by then */
};

/* Rebuilding the workers' private data; renewal.c. All L. */
struct kpool_renewal {
	unsigned int generation;
	unsigned int nr_stale;		/* workers of an older generation */
	struct kpool_worker *turn;	/* is renewing, or was woken to */
	u64 done, failed;
};

struct kpool_sampler {
	unsigned long tick;		/* jiffies at the last pick */
	unsigned int picks;		/* in that tick */
	unsigned int gap;		/* tasks until the next */
};

struct kpool_timing {
	u64 recorded;			/* tasks in @histogram */
	u64 typical_ns;			/* the last that stands for those skipped since */
	struct kpool_histogram histogram;
};

/* The clock and the histograms; sample.c. All L. */
struct kpool_times {
	u64 clock;			/* ns; never goes back */
	struct kpool_sampler accepts, starts;
	u64 wait_from;			/* a tick before the typical wait, modulo 2^64 */
	u32 random;
	struct kpool_window *windows;	/* on @timings; in here they would double the slab */
	struct kpool_timing timings[KPOOL_RUN_TIME + 1];
};

struct kpool_rejection {
	u64 when;			/* 64-bit jiffies; 0 if there was none */
	struct kpool_limits limits;	/* the pool's */
	struct kpool_stats stats;	/* the shard's */
};

/* What the monitor goes by; health.c. All L. */
struct kpool_vitals {
	unsigned long level;		/* a queue this long needs a closer look */
	bool watching;			/* @timer is armed, or @tick queued or running */
	bool stopped;			/* @timer is not to be armed again */
	bool filled;			/* the pool was full since the last tick */
	bool was_waiting;		/* somebody waited at the last tick */
	bool report_due;		/* @rejection is not reported yet */
	enum kpool_health health;
	u64 progress;			/* as of the last tick */
	u64 refused_at;			/* the progress at the last rejection */
	unsigned long stuck_since;	/* jiffies */
	u64 next_drop;			/* the stamp of the first dropping task at the last tick */
	unsigned long next_drop_since;	/* jiffies */
	u64 excused_until;		/* 64-bit jiffies when the pool was last seen frozen */
	u64 rejected, stalls;
	struct kpool_rejection rejection;
	struct hrtimer timer;		/* S: queues @tick */
	struct kthread_work tick;	/* S */
	struct kthread_work alert;	/* S */
};

/* What the shard has put on the pool's board; signs.c. All L. */
struct kpool_signs {
	bool full, needy, backlogged, drained;
	unsigned int asking;		/* atomic: the courier has yet to send a helper */
	unsigned int last_host;		/* the shard that a worker from here last went to */
	unsigned long ask_at;		/* a queue this long is worth another CPU's time */
	u64 last_run_ns;		/* of the last run that was timed */
	u64 passed;			/* locks taken for submits that were made elsewhere */
};

/* From creation to destruction; life.c. */
struct kpool_life {
	enum kpool_state state;		/* L+ */
	enum kpool_state closed_as;	/* L+: the same, short of terminated */
	bool creating;			/* L */
	bool frozen;			/* L */
	struct list_head awaiting;	/* L: sleepers waiting for termination */
	struct list_head owner;		/* L: the sleeper in create or destroy */
};

/* What a change leaves to be done later; commit.c. All L. */
struct kpool_later {
	bool behind;			/* settling ran out of its batch */
	bool courier;			/* so did the courier */
	bool nudge_is_watch;		/* it gives the wake-up in flight its full time */
	unsigned int wakeups;		/* idle.wakeups when @nudge was set */
	u64 nudge_at;			/* 0 unless @nudge is set */
	struct hrtimer nudge;		/* settles soon, whatever hogs the CPU */
	struct timer_list timer;	/* settles at a time in jiffies */
};

struct kpool_shard {
	/* What every task touches comes first. */
	raw_spinlock_t lock;
	u32 id;				/* I: what its tasks remember; not 0 */
	unsigned long irq_flags;	/* L: the lock holder's */
	struct kpool *pool;		/* I */
	union {
		struct {
			u8 chores;	/* L: what has to be settled at the next commit */
			bool has_policy;	/* L: life.c; it is fair, or its tasks expire */
		};
		u16 unusual;		/* either, in one test */
	};
	unsigned int pins;		/* L: calls that have dropped the lock */
	struct kpool_load load;		/* L: each count with the part that it counts */
	struct kpool_limits limits;	/* L: life.c; its share, with hand-off as 0 */
	struct kpool_idle idle;
	struct kpool_runs runs;
	struct kpool_watches watches;
	struct kpool_room room;
	struct kpool_life life;
	struct kpool_tasks tasks;
	struct kpool_calls calls;
	struct kpool_signs signs;
	struct kpool_sleepers sleepers;
	struct kpool_crew crew;
	struct kpool_demand demand;
	struct kpool_shedding shedding;
	struct kpool_renewal renewal;
	struct kpool_later later;
	struct kpool_vitals vitals;
	u64 missed_periods;		/* L: timer.c */
	unsigned int index;		/* I: in pool->shards */
	int node;			/* I: for its memory and threads */
	cpumask_var_t cpus;		/* I: whose submits it takes while it has a share */
	struct kpool_group *ungrouped;	/* I: in a fair pool, that of the tasks with none */
	struct list_head orphans;	/* L: steps whose done call is due, and no worker's */
	struct work_struct deferred;	/* S: empties that and tasks.dropping */
	struct list_head dying;		/* M: exited workers that are not dead yet */
	struct rcu_head rcu;		/* S */
	struct kpool_times times;
};

static inline bool kpool_is_open(const struct kpool_shard *shard)
{
	return shard->life.state == KPOOL_STATE_RUNNING;
}

/* Tasks that are due and wait for a worker. */
static inline unsigned long kpool_nr_waiting(const struct kpool_shard *shard)
{
	return shard->load.queued + shard->load.held + shard->load.promised +
	       shard->tasks.nr_parked;
}

static inline unsigned long kpool_in_flight(const struct kpool_shard *shard)
{
	u64 count = shard->runs.submitted + shard->runs.lingering;
	unsigned int outcome;

	for (outcome = 0; outcome < KPOOL_OUTCOMES; outcome++)
		count -= shard->runs.outcomes[outcome];
	return count;
}

/* What a flush that began now would wait for. */
static inline unsigned long kpool_nr_due(const struct kpool_shard *shard)
{
	return kpool_in_flight(shard) - shard->tasks.nr_timers;
}

/* Workers, of this shard or another, that are inside one of its tasks or drops. */
static inline unsigned int kpool_nr_active(const struct kpool_shard *shard)
{
	return shard->load.busy - shard->load.away + shard->runs.guests;
}

/* Such a shard cannot count on being able to start a worker later. */
static inline bool kpool_keeps_a_worker(const struct kpool_shard *shard)
{
	const struct kpool_config *config = &shard->pool->config;

	return config->worker_setup || (config->reclaim_safe && !shard->index);
}

/* Then a free thread does not mean a free place. */
static inline bool kpool_is_overheld(const struct kpool_shard *shard)
{
	return shard->load.held > shard->limits.queue_capacity;
}

/* What a shard with no chores is known to be, so that each task need not ask again. */
static inline bool kpool_is_calm(const struct kpool_shard *shard)
{
	return kpool_is_open(shard) && !shard->life.frozen && !shard->room.nr_blocked &&
	       !shard->room.armed && !shard->room.cramped && list_empty(&shard->room.capped) &&
	       !shard->renewal.nr_stale && !shard->load.reserved && !kpool_is_overheld(shard) &&
	       !(shard->pool->config.ordered && shard->tasks.nr_parked) &&
	       shard->load.threads <= shard->limits.max_threads;
}

static inline bool kpool_is_halted(const struct kpool_shard *shard)
{
	return shard->life.state >= KPOOL_STATE_STOP || shard->life.frozen;
}

/* A guest counts against the limit of a pinned shard, which is for its CPU. */
static inline bool kpool_is_crowded(const struct kpool_shard *shard)
{
	return shard->runs.guests && !shard->pool->shared &&
	       kpool_nr_active(shard) >= shard->limits.max_threads;
}

/*
 * The only help that a pinned shard takes, and that a worker leaves its own tasks
 * for: it has no worker at home, or one that is away keeps it from adding another.
 */
static inline bool kpool_is_stranded(const struct kpool_shard *shard)
{
	return shard->crew.workers == shard->load.away ||
	       (shard->load.away && !shard->pool->shared &&
		shard->load.busy >= shard->limits.max_threads &&
		kpool_nr_active(shard) < shard->limits.max_threads);
}

static inline bool kpool_is_running_tasks(const struct kpool_shard *shard)
{
	return !kpool_is_halted(shard) && !kpool_is_crowded(shard);
}

static __always_inline bool kpool_can_start(const struct kpool_shard *shard)
{
	return shard->load.promised && (likely(!shard->chores) || kpool_is_running_tasks(shard));
}

/* Has the shard settled when the lock is next dropped. */
static inline void kpool_unsettle(struct kpool_shard *shard)
{
	shard->chores = KPOOL_ALL_CHORES;
}

/* Has the next task that begins to wait take a closer look, since what it goes by has changed. */
static inline void kpool_reset_level(struct kpool_shard *shard)
{
	shard->vitals.level = 0;
}

/* kpool_unsettle() for a time in jiffies. */
static inline void kpool_settle_at(struct kpool_shard *shard, unsigned long when)
{
	timer_reduce(&shard->later.timer, when);
}

#endif /* KPOOL_SHARD_H */
