/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A random program that uses kpool, and its ledger of what it is owed.
 *
 * Threads switch only at steps, so the ledger needs no lock. It orders what it
 * sees by "moments", which count its own entries. Only shards.c reads private fields.
 */
#ifndef SIM_PROGRAM_H
#define SIM_PROGRAM_H

#include <linux/kpool.h>

#include "machine.h"

#define NR_PLACES	3	/* pools at one time */
#define MAX_POOLS	40	/* in one run */
#define MAX_SHARED	24	/* jobs that anybody may pick */
#define NR_GROUPS	2	/* of each pool, likewise */
#define NR_CELLS	4096
#define CELL_SIZE	256
#define SETUP_NICE	5

/* A task waits a tick, its shard looks every two, and helpers call each other. */
#define HELP_LAG	(5 * TICK_NSEC)

/*
 * Waits without a limit go one way only, so that no program deadlocks by its
 * own fault: a waiter runs in place 0, and waits for the other places.
 */
enum role {
	LEAF,
	INNER_LEAF,	/* never in place 0 */
	WAITER,
};

/* One life of a task, from kpool_timer_init() on. The record outlasts the task. */
struct job {
	struct kpool_timer *timer;	/* NULL once it is freed or is another job's */
	unsigned int id;
	enum role role;
	int priority;			/* -1 once it has been changed */
	ktime_t nap;			/* how long each run sleeps */
	void (*script)(struct job *job);	/* what its run does, in place of random calls */
	void (*done_script)(struct job *job);	/* the same for a step's done function */
	struct gate *gate;		/* where its run waits */
	struct window *window;		/* that it belongs to */
	bool is_step;
	struct ticket *undone;		/* its run has begun, and its done function has not */
	bool shared;			/* if not, it is freed as soon as that is allowed */
	unsigned int users;		/* calls and outcomes that keep it alive */
	unsigned int runs, nr_offers;	/* so far */
	struct list_head tickets;	/* those that are not closed */
	struct list_head offers;	/* those that may sleep */
	struct ticket *waiting;
	struct pool *last_pool;
	unsigned int cancellers, movers;	/* a disable is a cancel that lasts */
	unsigned int disables;		/* that are surely in force */
	bool uprooted;			/* by kpool_mod_timer(), which has yet to arm it */
	u64 waiting_since;		/* with no break but those; 0 if it is not waiting */
	u64 accepted_at, left_at, closed_at, cancelled_at, moved_at;
};

struct gate {
	unsigned int arrived;
	bool open;
	ktime_t leave_at;		/* so that all leave together */
};

/* Tasks that a producer waits for. */
struct window {
	struct task_struct *producer;
	unsigned int left;
};

enum stage {
	WAITING,
	TAKEN,		/* it is no longer pending, or its next period is */
	BEGUN,		/* its function or callback has been called */
	ENDED,		/* and has returned */
	CLOSED,		/* and the pool has counted it */
};

enum outcome {
	COMPLETED,
	CALLER_RAN,
	DROPPED,
	CANCELLED,
	RETURNED,
	NR_OUTCOMES,
};

/* Where a waiting task is. */
enum spot {
	SPOT_HELD,
	SPOT_QUEUED,
	SPOT_PROMISED,
	SPOT_BEHIND,
	SPOT_EXPIRED,	/* and has room in its group until its drop begins */
	SPOT_OTHER,
	NR_SPOTS,
};

/* One accepted submit. */
struct ticket {
	struct list_head in_pool, in_job, in_sequence;
	struct job *job;
	struct pool *pool;
	struct group *group;
	struct shard *shard;
	enum stage stage;
	enum outcome outcome;
	struct actor *taker;
	struct ticket *next_period, *outer_step;
	u64 offered_at, accepted_at, taken_at;
	ktime_t since, seen;		/* its acceptance, and the first rest after that */
	ktime_t not_before, due_by;	/* when it falls due is known only this well */
	ktime_t period;
	int error;
	bool fixed_rate, timed, moved, forced;
	bool repeat;			/* a period other than the first */
	bool resubmit;			/* its job had not finished in this pool */
	bool in_freeze;			/* it may have been forced in for system sleep */
	bool doomed;			/* it only waits for a thread to drop it */
	bool ran, in_done, released;	/* of a step: it has run, is being done, has no place */
	bool by_policy;			/* it was accepted after a refusal */
	bool done_early;		/* its done function was called before any freezing */
	bool counted;			/* by the pool, which for a step may come before those */
	bool in_chain;			/* kpool_drain_and_destroy() must let it submit */
	bool placed;			/* it surely counts against the bound */
	bool beside;			/* it was taken during another outcome of its job */
	const char *must_not_run;
};

/* A submit that has yet to return. */
struct offer {
	struct list_head node;
	struct job *job;
	struct pool *pool;
	struct group *group;
	struct shard *slept_in, *refuser;
	int cpu;			/* that it is made on or for, or -1 if that is unsure */
	bool names_cpu;
	bool forced, timed, fixed_rate, holds_job;
	ktime_t delay, period;
	ktime_t since;
	u64 began_at;
	struct ticket *earlier;		/* what was waiting when it began */
	struct ticket *ticket;
};

struct group {
	struct kpool_group *kgroup;
	struct pool *pool;
	struct list_head node;
	struct list_head steps;		/* of a sequence, the tickets that are owed a turn */
	bool is_sequence, in_done;
	bool limited;			/* its limits have been set */
	bool had_line;			/* it had a line before that, which need not keep order */
	unsigned int max_running, max_waiting, least_limit, tuners;
	unsigned int nr_open, nr_waiters;
	unsigned int tuning_holds;	/* of shards' locks, by kpool_group_set_limits() */
	u64 tuned_at, full_at, waiter_left_at, refused_at;
	bool cancelling, cancelled;
	bool lost_one;			/* a member did not run */
	u64 errors;			/* bit N: a member reported -N */
};

/* What a setting may have been since it was last known. */
struct range {
	unsigned long low, high;
};

/* A setting that workers take on. It is unknown once two setters have overlapped. */
struct setting {
	s64 value;
	unsigned int setters;
	bool known, overlap;
	u64 changed_at;			/* when the last setter returned */
	u64 set_after;			/* when the last that succeeded began */
};

struct shard {
	struct pool *pool;
	struct kpool_shard *kshard;
	u64 cpus;
	unsigned long nr_open, nr_placed, nr_twice;
	ktime_t locked_at;
	ktime_t unserved_since;		/* it has had tasks, and completed none */
	bool was_full;			/* in the present hold of its lock */
	u64 full_at;
	u64 refused_at;			/* of a task that no other shard could have taken */
};

struct pool {
	struct kpool *kpool;
	struct kpool_config config;
	struct device device;
	char name[8];
	unsigned int place;
	struct group *groups[NR_GROUPS];
	struct list_head all_groups;
	struct shard *shards;
	unsigned int nr_shards;
	unsigned int scale;		/* how many times over it has its limits */
	bool tuned;
	u64 tuned_at, stock_at;		/* when a setter last returned; when it was last at rest */
	u64 strays;			/* submits that locked more than one shard */

	bool created, open;		/* calls from outside may begin while it is open */
	bool visible, gone;		/* it has its files; its destroy has returned */
	bool closing, closed;		/* a shutdown has begun, and has returned */
	bool stopping, stopped;		/* the same for kpool_shutdown_now() */
	bool draining;			/* the only shutdown is one that waits for chains */
	ktime_t closing_since;
	void *files;
	unsigned int readers;		/* of its files */
	struct sim_lock no_readers;

	struct list_head tickets;	/* those that are not closed, oldest first */
	unsigned long nr_open, nr_placed, nr_waiters, nr_lingering, nr_twice;
	u64 submitted, outcomes[NR_OUTCOMES], expired;
	unsigned int deferrers;		/* callbacks that are on the module's workqueue */
	u64 full_at, empty_at;		/* the last moments when it may have been so */
	bool drops_put_off;		/* and may be still; such a task looks like any other */
	u64 refusals, rooms, refused_at, room_at;

	struct list_head workers;
	unsigned int nr_workers, nr_data, in_hooks, tuners, most_threads;
	u64 renewed_at;
	struct range core, max, capacity;
	unsigned int least_stall_ms, least_wait_ms;
	unsigned int max_wait_ms;	/* as of @stock_at */
	bool ever_frugal;		/* its growth has been other than eager */
	bool slow_spawns;
	bool setup_places;		/* its set-up hook sets SETUP_NICE, and CPU 0 */
	struct setting nice, cpus;

	bool spawn_failed;		/* since the last rest */
	ktime_t spawn_failed_at;
	struct kpool_stats last_stats;
	ktime_t longest_wait;
	ktime_t asked_since;		/* it has been given tasks, and completed none */
	ktime_t quiet_since;		/* NEVER if something has happened since the last rest */
	struct ticket *held_up;		/* by a starved thread, since: */
	ktime_t held_up_since;
};

enum kind {
	/* Calls into kpool. From SUBMIT_WAIT on they may sleep there. */
	HOLD,		/* any other call, or several */
	SUBMIT,
	CANCEL,
	GROUP_CANCEL,
	SHUTDOWN,
	SUBMIT_WAIT,
	CANCEL_SYNC,
	FLUSH_TASK,
	FLUSH,
	DRAIN,
	GROUP_WAIT,
	GROUP_CANCEL_SYNC,
	GROUP_TUNE,
	AWAIT,
	CREATE,
	DESTROY,
	/* Calls out of it */
	IN_RUN,
	IN_DROP,
	IN_HAND_BACK,
	IN_CALLBACK,
};

/* A call that is under way, on the stack of whoever makes it. */
struct frame {
	enum kind kind;
	struct pool *pool;
	struct job *job;
	struct group *group;
	long timeout;
	unsigned int state;
	struct offer *offers;
	unsigned int nr_offers;
	struct ticket *ticket;		/* whose outcome it is, or that it awaits */
	bool atomic;			/* it must not sleep */
	bool silent;			/* a cancel with no callback for what it removes */
	bool moves;			/* a submit that is a reschedule, or if silent a move */

	struct list_head node;
	struct frame *outer;
	struct actor *actor;
	struct shard *last_shard;	/* the last that it has locked */
	bool strayed;			/* it has locked more than one */
	u64 began_at, slept_at;
	ktime_t began, slept;
	unsigned long first_jiffy, removed;
};

/* A thread, or an interrupt. */
struct actor {
	struct task_struct *thread;
	struct frame *top;
	unsigned int callbacks;		/* among its frames */
	struct pool *starting;		/* whose task it is about to call */
	bool impatient;			/* it waits for nothing without a limit */
	bool will_starve;		/* when it next offers its CPU */

	/* What it picks in place of a random one */
	struct pool *pool;
	struct job *job;
	struct group *group;

	struct ticket *ended;		/* the pool has yet to count it */
	struct ticket *finished;	/* a step that has lingered, and is done */
	struct ticket *step;		/* the innermost that it is running */
	const char *objection;		/* to an acceptance, unless the policy takes a task now */

	/* If it is a worker */
	struct pool *worker_of;
	struct shard *home;
	struct list_head node;
	struct worker_data *data;
	struct ticket *hooked;
	bool leaks;
};

struct worker_data {
	struct task_struct *thread;
	u64 built_at, ready_at;		/* the start and the end of its set-up */
};

/* A pool at rest, or one of its shards. */
struct view {
	struct pool *pool;
	struct shard *shard;
	struct kpool_stats stats;
	struct kpool_limits limits;
	unsigned int workers, idle;
	unsigned int busy, away;	/* of its own workers */
	u64 helped;
	ktime_t quiet;			/* for how long nothing will have happened in it */
	bool closed_for_sleep;
	bool all_have_room, all_can_queue;	/* of its shards, surely */
};

/* What kind of program a seed stands for. Odds are as in struct sim_habits. */
struct style {
	unsigned int nr_places, nr_shared;
	unsigned int plain_odds;	/* a pool has no sharding */
	unsigned int fair_odds, expiry_odds;	/* of pools */
	unsigned int limit_odds, sequence_odds;	/* of groups */
	unsigned int fresh_odds;	/* a submit is of a new job */
	unsigned int nap_odds;		/* a run sleeps */
	unsigned int act_odds;		/* a run or callback makes calls */
	unsigned int self_odds;		/* a run does something to its own task */
	unsigned int spoil_odds;	/* a run changes its worker's context */
	unsigned int pause_odds;	/* a thread sleeps between two calls */
	unsigned int fail_odds, stick_odds;	/* of spawns */
	ktime_t longest;		/* of naps, delays and timeouts */
};

struct world {
	struct style style;
	u64 moment;
	long fuel;			/* calls that are left to make */
	unsigned int nr_actors;		/* threads and interrupts that have yet to end */
	struct pool *places[NR_PLACES], *pools[MAX_POOLS];
	unsigned int nr_pools, nr_jobs, nr_started, in_crowds;
	bool load_failed, unloading;
	struct job *shared[MAX_SHARED];
	struct list_head calls;
	u64 nr_tickets, nr_sharded, nr_runs;
	unsigned int stuck_spawns, destroys_put_off;
	ktime_t no_memory_at;		/* the first rest after an allocation failed */
	ktime_t polling_until;		/* a worker waits a tick for the monitor */
	bool was_starved;		/* at the last rest */
	struct setting online, default_cpus;
	bool freezing, frozen, thawed;
	ktime_t freezing_since, freezer_polls_until;
	ktime_t unsettled_since;	/* when @freezing last turned true */
	ktime_t freezer_done_at;	/* NEVER while it is at work */
	bool calm;			/* spawns no longer fail */
};

extern struct world world;

#define next_moment()	(++world.moment)

/* For the ledger's own looks at a task or pool, which take no step. */
#define quietly(expression) ({				\
	sim.paused++;					\
	__auto_type quiet_result = (expression);	\
	sim.paused--;					\
	quiet_result;					\
})

/* frames.c */
struct actor *me(void);
void enter(struct frame *frame);
void leave(struct frame *frame);
struct frame *inside(const struct pool *pool);
struct frame *own_outcome(const struct job *job);
bool is_asleep(const struct frame *call);
bool may_sleep(void);
bool may_wait_for(const struct pool *pool);
void choose_wait(struct frame *call, bool may_be_endless);
bool check_wait_error(const struct frame *call, int err);

/* ledger.c */
struct pool *pool_named(const char *name);
struct ticket *begin_outcome(struct pool *pool, struct job *job, enum outcome outcome);
void end_outcome(struct ticket *ticket);
void count_twice(struct ticket *ticket, int change);
void end_step(struct ticket *ticket);
bool is_plain(const struct ticket *ticket);
void unplace(struct ticket *ticket);
void note_if_full(struct pool *pool);
void note_if_shard_full(struct shard *shard);
struct ticket *outcome_under_way(const struct job *job, const struct pool *pool);
bool is_in_chain(const struct pool *pool);
void begin_move(struct job *job);
void end_move(struct job *job);

/* jobs.c */
struct job *job_of(const struct kpool_task *task);
struct job *new_job(enum role role);
struct job *new_job_for(const struct pool *pool);
struct job *pick_shared_job(void);
struct job *pick_job_for(const struct pool *pool);
struct job *reinit_job(struct job *job);
bool fits(const struct job *job, const struct pool *pool);
struct job *get_job(struct job *job);
void put_job(struct job *job);
void free_cells(void);
void op_replace_job(void);
void op_set_priority(void);

/* run.c */
u64 cpus_of(const struct pool *pool);
void task_function(struct kpool_task *task);
void before_task(struct kpool *kpool, struct kpool_task *task);
void after_task(struct kpool *kpool, kpool_fn_t fn, int error);

/* callbacks.c */
void dawdle(void);
enum kpool_reject on_reject(struct kpool *kpool, struct kpool_task *task, bool sleep);
void on_drop(struct kpool *kpool, struct kpool_task *task, enum kpool_drop_reason why, bool sleep);
void on_room(struct kpool *kpool);
void give_back(struct kpool_task *task, void *call);
int worker_setup(struct kpool *kpool, void **data);
void worker_teardown(struct kpool *kpool, void *data);

/* submit.c */
void begin_offer(struct offer *offer);
void end_offer(struct frame *call, struct offer *offer, int result);
void submit(struct pool *pool, struct job *job, struct group *group);
void submit_on(int cpu, struct pool *pool, struct job *job);
int pick_cpu(const struct pool *pool);
void submit_wait(struct pool *pool, struct job *job, struct group *group);
bool was_pending(const struct frame *call, const struct job *job);
bool was_barred(const struct frame *call, const struct job *job);
bool has_kept_waiting(const struct frame *call, const struct job *job);
void check_shut_down(const struct pool *pool);
void op_submit(void);
void op_submit_on(void);
void op_submit_force(void);
void op_submit_wait(void);
void op_submit_batch(void);

/* schedule.c */
void schedule_once(struct pool *pool, struct job *job, struct group *group, ktime_t delay);
ktime_t pick_delay(void);
void op_schedule(void);
void op_schedule_on(void);
void op_schedule_periodic(void);
void op_reschedule(void);
void op_timer_remaining(void);
void op_timer_storm(void);

/* queue.c */
void op_queue(void);
void op_queue_timer(void);
void op_mod_timer(void);

/* cancel.c */
void cancel(struct pool *named, struct job *job);
void cancel_sync(struct pool *named, struct job *job);
bool has_one_pool(const struct frame *call);
void op_cancel(void);
void op_cancel_sync(void);
void op_disable(void);
void op_task_busy(void);
void flush_task_alone(struct job *job);
void op_flush_task(void);
void op_flush(void);
void op_drain(void);

/* groups.c */
struct group *pick_group(struct pool *pool);
struct group *new_group(struct pool *pool);
struct group *new_sequence(struct pool *pool);
int group_wait(struct group *group, bool may_be_endless);
void op_group_submit(void);
void op_group_submit_wait(void);
void op_group_wait(void);
void op_group_cancel(void);
void op_scatter(void);

/* clients.c */
bool is_steady(const struct group *group, u64 moment);
void limit_group(struct group *group, unsigned int running, unsigned int waiting);
void set_group_limits(struct group *group);
bool overfills_group(const struct ticket *ticket);
bool passes_own_group(const struct ticket *ticket);
void check_run_in_group(const struct ticket *ticket);
void note_if_group_full(struct group *group);
bool group_may_have_refused(const struct frame *call, struct group *group);
unsigned int count_plain_waiters(const struct view *view);
bool may_be_passed_over(const struct frame *call);
void check_clients(const struct view *whole);
void op_group_set_limits(void);

/* expiry.c */
void check_expired(const struct ticket *ticket, bool sleep);
bool is_too_late(const struct ticket *ticket);
void check_stale_tasks_go(const struct view *view);

/* sequences.c */
struct job *new_step(void);
void begin_step(struct ticket *ticket);
void add_step(struct group *group);
void check_sequence(const struct group *group);

/* pools.c */
struct pool *pick_pool(void);
struct pool *create_pool(unsigned int place, void (*adjust)(struct kpool_config *config));
void destroy_pool(struct pool *pool);
void op_replace_pool(void);
void op_shutdown(void);
void op_await(void);
void op_misuse(void);

/* tuning.c */
struct kpool_limits pick_limits(const struct kpool_config *config);
unsigned long capacity_of(unsigned int queue_capacity);
void begin_tuning(struct pool *pool, const struct kpool_limits *limits);
void end_tuning(struct pool *pool);
void begin_setting(struct setting *setting);
void end_setting(struct setting *setting, const struct frame *success, s64 value);
void op_set_limits(void);
void op_resize(void);
void op_prestart(void);
void op_renew(void);
void op_set_nice(void);
void op_set_cpumask(void);
void op_get_stats(void);

/* files.c */
u64 histogram_total(struct pool *pool, enum kpool_interval interval);
void op_read_files(void);
void op_write_file(void);
void op_write_default_cpus(void);

/* trouble.c */
int trouble_at_load(void);
void op_interrupt(void);
void op_signal(void);
void op_hotplug(void);
void op_migrate(void);
void op_freeze(void);
bool may_be_forced_in(const struct offer *offer);

/* describe.c */
void describe_pools(void);

/* rest.c and sleepers.c */
void check_counters(struct pool *pool, const struct kpool_stats *stats);
void check_sleepers(ktime_t until);
bool grows_on_demand(const struct view *view);
bool spawns_are_excused(const struct pool *pool, ktime_t until);
struct ticket *first_startable(const struct view *view);
bool surely_has_room(const struct view *view);
void check_room_is_told(const struct pool *pool, u64 refused_at);

/* shards.c */
void find_shards(struct pool *pool);
struct shard *locked_shard(void);
struct shard *own_shard(void);
bool may_be_full(const struct shard *shard);
unsigned long most_places(const struct shard *shard);
enum spot spot_of(const struct ticket *ticket);
void note_doomed(const struct shard *shard);
bool is_doomed(const struct ticket *ticket);
bool is_oldest_waiter(const struct frame *call);
void read_group_limits(struct group *group);
bool is_claimed(const struct job *job);
bool is_moving(const struct job *job);
void view_shard(struct view *view, struct shard *shard);
void describe_shard(const struct shard *shard);

/* across.c */
bool is_pinned(const struct pool *pool);
bool shares_limits(const struct pool *pool);
bool waits_for_one_shard(const struct pool *pool);
void check_across_shards(const struct view *whole, const struct view *parts, ktime_t until);
void check_shards_were_full(const struct frame *call, const struct offer *offer);

/* private.c */
void op_fill(void);
void op_burst(void);
void op_nest(void);
void op_ebb(void);
void op_rescue(void);
void op_turns(void);
void op_overflow(void);
void op_knock(void);
void op_flood(void);
void op_pile_up(void);
void op_gap(void);
void op_hold_up_sleep(void);

/* scaling.c */
void count_scaling(void);
void leave_window(struct window *window);

/* crowd.c */
void op_crowd(void);

/* script.c */
void start_actor(int (*function)(void *data), void *data);
void act(void);
void maybe_act(void);
ktime_t pick_time(void);

#endif /* SIM_PROGRAM_H */
