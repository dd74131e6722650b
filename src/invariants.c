// SPDX-License-Identifier: GPL-2.0
#include "claim.h"
#include "invariants.h"
#include "move.h"
#include "run.h"
#include "watch.h"

#ifdef KPOOL_TEST_HOOKS

/* Lists are walked only while they are short, or a long queue would take for ever to fill. */
#define KPOOL_WALK_LIMIT	16

struct kpool_census {
	unsigned long in_place[KPOOL_DROPPING + 1];
	unsigned long not_due, reserved;
};

static void kpool_check_task(struct kpool *pool, struct kpool_task *task, unsigned int places,
			     struct kpool_census *census)
{
	struct kpool_run *run = kpool_find_run(pool, task);
	enum kpool_place place = kpool_place_of(task);
	bool follows = run && run->followed;

	WARN_ON_ONCE(!(places & BIT(place)));
	WARN_ON_ONCE(!kpool_waits_in(task, pool->id));
	WARN_ON_ONCE(task->stamp > pool->times.clock);

	/* A task that could start or be dropped is not running. */
	if (place == KPOOL_ARMED)
		WARN_ON_ONCE(follows || kpool_is_due(task));
	else if (place == KPOOL_BEHIND)
		WARN_ON_ONCE(!follows || !kpool_is_due(task));
	else if (place == KPOOL_PARKED)
		WARN_ON_ONCE(run ? !follows : !task->group || !task->group->cancelled);
	else
		WARN_ON_ONCE(run || !kpool_is_due(task));

	if (kpool_is_due(task))
		census->in_place[place]++;
	else
		census->not_due++;
	census->reserved += follows && run->outcome != KPOOL_COMPLETED;
}

static void kpool_check_list(struct kpool *pool, struct list_head *list, unsigned int places,
			     struct kpool_census *census)
{
	struct kpool_task *task;

	list_for_each_entry(task, list, node)
		kpool_check_task(pool, task, places, census);
}

/* Every waiting task is where its flags say, and is counted there. */
static void kpool_check_tasks(struct kpool *pool)
{
	struct kpool_tasks *tasks = &pool->tasks;
	struct kpool_census census = {};
	struct kpool_timer *timer;
	unsigned long begun;
	unsigned int level;

	kpool_check_list(pool, &tasks->promised, BIT(KPOOL_PROMISED), &census);
	kpool_check_list(pool, &tasks->parked, BIT(KPOOL_PARKED), &census);
	kpool_check_list(pool, &tasks->dropping, BIT(KPOOL_DROPPING), &census);
	for (level = 0; level <= KPOOL_MAX_PRIORITY; level++)
		kpool_check_list(pool, &tasks->queue.levels[level],
				 BIT(KPOOL_QUEUED) | BIT(KPOOL_BEHIND), &census);
	for (timer = kpool_first_timer(pool); timer;
	     timer = kpool_timer_at(timerqueue_iterate_next(&timer->node)))
		kpool_check_task(pool, &timer->task, BIT(KPOOL_ARMED), &census);

	WARN_ON_ONCE(census.in_place[KPOOL_PROMISED] != pool->load.promised);
	WARN_ON_ONCE(census.in_place[KPOOL_QUEUED] != pool->load.queued);
	WARN_ON_ONCE(census.in_place[KPOOL_BEHIND] + census.in_place[KPOOL_PARKED] !=
		     tasks->nr_parked);
	WARN_ON_ONCE(census.not_due != tasks->nr_timers);
	WARN_ON_ONCE(census.reserved != pool->load.reserved);

	/* The rest of what is in flight is with a worker or a caller. */
	begun = kpool_nr_due(pool) - kpool_nr_waiting(pool) - census.in_place[KPOOL_DROPPING];
	WARN_ON_ONCE(begun < pool->load.busy + pool->callers.running);
	WARN_ON_ONCE(begun > pool->load.busy + pool->callers.count);
}

static void kpool_check_counts(struct kpool *pool)
{
	const struct kpool_load *load = &pool->load;
	const struct kpool_crew *crew = &pool->crew;

	WARN_ON_ONCE(load->busy + load->promised > load->threads);
	WARN_ON_ONCE(crew->unspawned + crew->spawning + crew->workers > load->threads);
	WARN_ON_ONCE(load->threads > crew->unspawned + crew->spawning + crew->alive);
	WARN_ON_ONCE(pool->idle.count + load->busy > crew->workers);
	WARN_ON_ONCE(crew->workers > crew->alive || crew->workers != crew->created - crew->retired);
	WARN_ON_ONCE(pool->renewal.nr_stale > crew->workers);
	WARN_ON_ONCE((pool->idle.count == 0) !=
		     (list_empty(&pool->idle.fresh) && list_empty(&pool->idle.stale)));

	WARN_ON_ONCE(pool->watches.covered > kpool_nr_due(pool));
	WARN_ON_ONCE((pool->room.nr_blocked == 0) != list_empty(&pool->room.blocked));
	WARN_ON_ONCE((pool->room.nr_blocked == 0) != RB_EMPTY_ROOT(&pool->room.by_task));
	/* Destroy has to wait for them all. */
	WARN_ON_ONCE(pool->pins < pool->sleepers.count || pool->pins < pool->callers.count);

	if (pool->life.state == KPOOL_STATE_TERMINATED)
		WARN_ON_ONCE(load->threads || crew->alive || kpool_in_flight(pool));
}

/* Nothing that could be done now has been left undone. */
static void kpool_check_settled(struct kpool *pool)
{
	struct rb_node *flush = rb_first(&pool->watches.flushes);
	const struct kpool_limits *limits = &pool->limits;
	const struct kpool_load *load = &pool->load;

	if (load->queued && !load->paused)
		WARN_ON_ONCE(kpool_has_free_thread(limits, load) || kpool_should_grow(limits, load));
	if (pool->room.nr_blocked)
		WARN_ON_ONCE(!kpool_is_open(pool) || !kpool_is_full(limits, load));
	WARN_ON_ONCE(flush && !rb_entry(flush, struct kpool_watch, node)->remaining);
	WARN_ON_ONCE(!list_empty(&pool->sleepers.answered));
}

/* For whatever cannot be done now, somebody is going to come. */
static void kpool_check_liveness(struct kpool *pool)
{
	const struct kpool_crew *crew = &pool->crew;

	if (kpool_can_start(pool) && pool->idle.count)
		WARN_ON_ONCE(!pool->idle.waking || !pool->later.nudge_at);
	if (pool->later.behind)
		WARN_ON_ONCE(!pool->chores || !pool->later.nudge_at);
	if (crew->unspawned && crew->alive < pool->limits.max_threads && !pool->life.frozen)
		WARN_ON_ONCE(!crew->requested && !crew->backoff);
	if (kpool_nr_waiting(pool))
		WARN_ON_ONCE(!pool->vitals.watching);
}

void kpool_check_invariants(struct kpool *pool)
{
	lockdep_assert_held(&pool->lock);

	kpool_check_counts(pool);
	if (kpool_in_flight(pool) <= KPOOL_WALK_LIMIT)
		kpool_check_tasks(pool);
	if (!pool->later.behind)
		kpool_check_settled(pool);
	kpool_check_liveness(pool);
}

#endif /* KPOOL_TEST_HOOKS */
