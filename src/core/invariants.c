// SPDX-License-Identifier: GPL-2.0
#include "../lib/claim.h"
#include "demand.h"
#include "invariants.h"
#include "line.h"
#include "run.h"
#include "signs.h"
#include "watch.h"

#ifdef KPOOL_TEST_HOOKS

/* Lists are walked only while they are short, or a long queue would take for ever to fill. */
#define KPOOL_WALK_LIMIT	16

struct kpool_census {
	unsigned long in_place[KPOOL_DROPPING + 1];
	unsigned long not_due, reserved;
};

static void kpool_check_task(struct kpool_shard *shard, struct kpool_task *task,
			     unsigned int places, struct kpool_census *census)
{
	struct kpool_run *run = kpool_find_run(shard, task);
	enum kpool_place place = kpool_place_of(task);
	bool follows = run && run->followed;

	WARN_ON_ONCE(!(places & BIT(place)));
	WARN_ON_ONCE(!kpool_waits_in(task, shard->id));
	WARN_ON_ONCE(task->stamp > shard->times.clock);
	WARN_ON_ONCE(place == KPOOL_HELD && !(task->flags & KPOOL_TASK_LINED));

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
	census->reserved += place == KPOOL_DROPPING && kpool_keeps_its_place(task);
}

static void kpool_check_list(struct kpool_shard *shard, struct list_head *list, unsigned int places,
			     struct kpool_census *census)
{
	struct kpool_task *task;

	list_for_each_entry(task, list, node)
		kpool_check_task(shard, task, places, census);
}

/* Every waiting task is where its flags say, and is counted there. */
static void kpool_check_tasks(struct kpool_shard *shard)
{
	struct kpool_tasks *tasks = &shard->tasks;
	struct kpool_census census = {};
	struct kpool_timer *timer;
	unsigned long begun;
	unsigned int level;

	kpool_check_list(shard, &tasks->promised, BIT(KPOOL_PROMISED), &census);
	kpool_check_list(shard, &tasks->held, BIT(KPOOL_HELD) | BIT(KPOOL_BEHIND), &census);
	kpool_check_list(shard, &tasks->parked, BIT(KPOOL_PARKED), &census);
	kpool_check_list(shard, &tasks->dropping, BIT(KPOOL_DROPPING), &census);
	for (level = 0; level <= KPOOL_MAX_PRIORITY; level++)
		kpool_check_list(shard, &tasks->queue.levels[level],
				 BIT(KPOOL_QUEUED) | BIT(KPOOL_BEHIND), &census);
	for (timer = kpool_first_timer(shard); timer;
	     timer = kpool_timer_at(timerqueue_iterate_next(&timer->node)))
		kpool_check_task(shard, &timer->task, BIT(KPOOL_ARMED), &census);

	WARN_ON_ONCE(census.in_place[KPOOL_PROMISED] != shard->load.promised);
	WARN_ON_ONCE(census.in_place[KPOOL_QUEUED] != shard->load.queued);
	WARN_ON_ONCE(census.in_place[KPOOL_BEHIND] + census.in_place[KPOOL_PARKED] !=
		     tasks->nr_parked);
	WARN_ON_ONCE(census.in_place[KPOOL_HELD] + shard->runs.lingering != shard->load.held);
	WARN_ON_ONCE(census.not_due != tasks->nr_timers);
	WARN_ON_ONCE(census.reserved + shard->runs.guests != shard->load.reserved);

	/* The rest of what is in flight is with a worker or a caller. */
	begun = kpool_nr_due(shard) - kpool_nr_waiting(shard) - census.in_place[KPOOL_DROPPING];
	WARN_ON_ONCE(begun < kpool_nr_active(shard) + shard->calls.running);
	WARN_ON_ONCE(begun > kpool_nr_active(shard) + shard->calls.count);
}

static void kpool_check_counts(struct kpool_shard *shard)
{
	const struct kpool_load *load = &shard->load;
	const struct kpool_crew *crew = &shard->crew;

	WARN_ON_ONCE(load->busy + load->promised > load->threads);
	WARN_ON_ONCE(crew->unspawned + crew->spawning + crew->workers > load->threads);
	WARN_ON_ONCE(load->threads > crew->unspawned + crew->spawning + crew->alive);
	WARN_ON_ONCE(shard->idle.count + load->busy > crew->workers);
	WARN_ON_ONCE(crew->workers > crew->alive || crew->workers != crew->created - crew->retired);
	WARN_ON_ONCE(load->away > load->busy);
	WARN_ON_ONCE(shard->renewal.nr_stale > crew->workers);
	WARN_ON_ONCE((shard->idle.count == 0) !=
		     (list_empty(&shard->idle.fresh) && list_empty(&shard->idle.stale)));

	WARN_ON_ONCE(shard->watches.covered > kpool_nr_due(shard));
	WARN_ON_ONCE((shard->room.nr_blocked == 0) != list_empty(&shard->room.blocked));
	WARN_ON_ONCE((shard->room.nr_aside == 0) !=
		     (list_empty(&shard->room.aside) && list_empty(&shard->room.capped)));
	WARN_ON_ONCE((shard->room.nr_blocked + shard->room.nr_aside == 0) !=
		     RB_EMPTY_ROOT(&shard->room.by_task));
	/* Destroy has to wait for them all. */
	WARN_ON_ONCE(shard->pins < shard->calls.count);

	if (shard->life.state == KPOOL_STATE_TERMINATED)
		WARN_ON_ONCE(load->threads || crew->alive || kpool_in_flight(shard));
}

/* Nothing that could be done now has been left undone. */
static void kpool_check_settled(struct kpool_shard *shard)
{
	struct rb_node *flush = rb_first(&shard->watches.flushes);
	const struct kpool_limits *limits = &shard->limits;
	const struct kpool_load *load = &shard->load;

	if (load->queued && !load->paused)
		WARN_ON_ONCE(kpool_has_free_thread(limits, load) ||
			     kpool_should_grow(limits, load));
	WARN_ON_ONCE(!load->queued && !load->paused && kpool_may_pass_line(shard));
	if (shard->room.nr_blocked && !shard->room.lent && !shard->room.stale)
		WARN_ON_ONCE(!kpool_is_open(shard) || !kpool_is_full(limits, load));
	WARN_ON_ONCE(flush && !rb_entry(flush, struct kpool_watch, node)->remaining);
	WARN_ON_ONCE(!list_empty(&shard->sleepers.answered));
}

/* For whatever cannot be done now, somebody is going to come. */
static void kpool_check_liveness(struct kpool_shard *shard)
{
	const struct kpool_crew *crew = &shard->crew;

	if (kpool_can_start(shard) && shard->idle.count)
		WARN_ON_ONCE(!shard->idle.waking || !shard->later.nudge_at);
	WARN_ON_ONCE(!shard->chores && !kpool_is_calm(shard));
	if (shard->later.behind)
		WARN_ON_ONCE(!shard->chores || !shard->later.nudge_at);
	if (crew->unspawned && crew->alive < shard->limits.max_threads && !shard->life.frozen)
		WARN_ON_ONCE(!crew->requested && !crew->backoff);
	if (kpool_has_backlog(shard))
		WARN_ON_ONCE(!shard->later.nudge_at);
	else
		WARN_ON_ONCE(shard->signs.backlogged);
	if (shard->load.queued && kpool_has_demand(shard))
		WARN_ON_ONCE(!shard->demand.watching);
	if (kpool_nr_waiting(shard))
		WARN_ON_ONCE(!shard->vitals.watching);
}

void kpool_check_invariants(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);

	kpool_check_counts(shard);
	if (kpool_in_flight(shard) <= KPOOL_WALK_LIMIT)
		kpool_check_tasks(shard);
	if (!shard->later.behind)
		kpool_check_settled(shard);
	kpool_check_liveness(shard);
}

#endif /* KPOOL_TEST_HOOKS */
