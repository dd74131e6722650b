// SPDX-License-Identifier: GPL-2.0
/* Recording outcomes, and auditing a rig's ledger against itself and the pool's counters. */
#include "torture.h"

/* A slot's submit has returned 0. */
void ledger_accept(struct job *job)
{
	if (job->kind == JOB_TENANT)
		tenant_note(job, TENANT_ACCEPTED);
	atomic_inc(&container_of(job, struct slot, job)->balance);
}

/* Every outcome but a run. */
void ledger_outcome(struct rig *rig, struct job *job, enum torture_path outcome)
{
	/* Elsewhere kfree() is as legal in a hard interrupt, but lockdep may judge it as on RT. */
	bool may_free = outcome == PATH_TIMER_DROPPED ||
			((outcome == PATH_DISCARDED || outcome == PATH_EVICTED) &&
			 (IS_ENABLED(CONFIG_PREEMPT_RT) || !in_hardirq()));

	hit(rig, outcome);
	if (job->kind == JOB_ROAMER)
		hit(rig, PATH_ROAMER_ENDED);
	if (job->kind == JOB_TENANT)
		tenant_note(job, TENANT_OTHER_OUTCOME);
	if (job->kind == JOB_TICKET)
		ticket_close(job->ticket, outcome, may_free);
	else
		atomic_dec(&container_of(job, struct slot, job)->balance);
}

/* What holds in every snapshot, however busy the pool. */
void ledger_check_stats(struct rig *rig, struct kpool_stats *stats)
{
	const struct kpool_counters *counters = &stats->counters;
	unsigned int capacity = rig->config.queue_capacity;

	kpool_get_stats(rig->pool, stats);
	if (counters->submitted != counters->completed + counters->caller_ran + counters->dropped +
				   counters->cancelled + counters->returned + stats->in_flight)
		fail(rig, CHECK_COUNTERS, "the outcomes do not add up to the submits");
	if (counters->threads_created - counters->threads_retired !=
	    stats->threads - stats->starting || stats->renewals_pending > stats->threads)
		fail(rig, CHECK_COUNTERS, "the counts of threads disagree");
	if (max3(stats->threads, stats->largest, stats->active) > rig->thread_bound)
		fail(rig, CHECK_THREAD_BOUND, "%u threads, and at most %u so far", stats->threads,
		     stats->largest);
	if (rig->strict &&
	    stats->queued > (capacity == KPOOL_HANDOFF ? 0 : capacity) * (u64)rig->copies &&
	    !may_hold_forced_waiter(rig))
		fail(rig, CHECK_QUEUE_BOUND, "%lu tasks are queued", stats->queued);
}

static void compare(struct rig *rig, const char *what, u64 pool_count, u64 ledger_count)
{
	if (pool_count != ledger_count)
		fail(rig, CHECK_COUNTERS, "%s is %llu, and %llu in the ledger", what, pool_count,
		     ledger_count);
}

/* For a pool with nothing in flight and nobody calling it. */
void ledger_check_counters(struct rig *rig)
{
	struct kpool_stats stats;

	ledger_check_stats(rig, &stats);
	compare(rig, "in_flight", stats.in_flight, 0);
	compare(rig, "blocked_submitters", stats.blocked_submitters, 0);
	compare(rig, "submitted", stats.counters.submitted,
		hits(rig, PATH_ACCEPTED) + hits(rig, PATH_PERIOD));
	/* Whoever cancels a roamer cannot tell from which pool. Its slot has that in balance. */
	compare(rig, "cancelled", stats.counters.cancelled, hits(rig, PATH_CANCELLED) +
		hits(rig, PATH_ROAMER_CAME) - hits(rig, PATH_ROAMER_ENDED));
	compare(rig, "returned", stats.counters.returned, hits(rig, PATH_RETURNED));
	compare(rig, "dropped", stats.counters.dropped, hits(rig, PATH_DISCARDED) +
		hits(rig, PATH_EVICTED) + hits(rig, PATH_TIMER_DROPPED));
	if (rig->config.after_task)
		compare(rig, "completed", stats.counters.completed, hits(rig, PATH_AFTER_TASK));
}

static unsigned int slot_open(struct slot *slot, unsigned int *surplus)
{
	int balance = atomic_read(&slot->balance);

	*surplus += max(-balance, 0);
	return max(balance, 0);
}

/* How many submits await an outcome. Any with too many outcomes go into @surplus. */
static unsigned int count_open(struct rig *rig, unsigned int *surplus)
{
	unsigned int open = 0, i;
	struct actor *actor;

	*surplus = 0;
	for (i = 0; i < NR_STEADY; i++)
		open += slot_open(&rig->steady[i], surplus);
	for (i = 0; i < NR_CHURNED; i++)
		open += slot_open(&rig->churned[i], surplus);
	for (i = 0; i < NR_QUEUED; i++)
		open += slot_open(&rig->queued[i], surplus);
	for (i = 0; i < NR_TENANTS; i++)
		open += slot_open(&rig->tenants[i].slot, surplus);
	for (actor = rig->actors; actor < rig->actors + NR_ACTORS; actor++) {
		open += slot_open(&actor->clock, surplus);
		for (i = 0; i < NR_LINKS; i++)
			open += slot_open(&actor->chain.links[i].slot, surplus);
		for (i = 0; i < NR_TICKETS; i++)
			open += ticket_is_open(&actor->tickets[i]);
	}
	return open;
}

static bool check_outcomes(struct rig *rig)
{
	unsigned int surplus, open = count_open(rig, &surplus);

	if (open || surplus)
		fail(rig, CHECK_OUTCOME, "%u submits had no outcome, and %u had a second", open,
		     surplus);
	return !open && !surplus;
}

static bool rooms_are_paid(struct rig *rig)
{
	unsigned int id;

	for (id = 0; id < NR_ACTORS; id++)
		if (atomic_read(&rig->rooms) < rig->actors[id].rooms_owed)
			return false;
	return true;
}

/* An outcome that is known to be wrong is not worth the wait for the others. */
static bool is_drained(struct rig *rig)
{
	unsigned int surplus;

	return !atomic_read_acquire(&rig->nested) &&
	       (!count_open(rig, &surplus) || has_failed(CHECK_OUTCOME));
}

/*
 * The quiet point after a burst. With no traffic left to hide a lost wake-up,
 * the pool has to finish its tasks and call for room by itself. Returns true if
 * it is at rest.
 */
bool ledger_settle(struct rig *rig)
{
	struct kpool_stats stats;
	unsigned int id, i;

	for (id = 0; id < NR_ACTORS; id++)
		clock_stop(&rig->actors[id], false);

	if (!eventually(is_drained(rig))) {
		kpool_get_stats(rig->pool, &stats);
		if (stats.in_flight) {
			fail(rig, CHECK_PROGRESS,
			     "stuck: promised=%lu queued=%lu timers=%lu threads=%u starting=%u active=%u",
			     stats.promised, stats.queued, stats.timers, stats.threads,
			     stats.starting, stats.active);
			return false;
		}
	}
	atomic_inc(rig->pulse);
	if (!eventually(rooms_are_paid(rig)))
		fail(rig, CHECK_ROOM, "no room callback followed the last refusal");

	if (kpool_flush(rig->pool))
		fail(rig, CHECK_RESULT, "kpool_flush() failed");
	atomic_inc(rig->pulse);
	if (!check_outcomes(rig))
		return false;
	ledger_check_counters(rig);
	for (id = 0; id < NR_ACTORS; id++)
		for (i = 0; i < NR_STEADY; i++)
			slot_check_seen(&rig->steady[i], &rig->actors[id]);
	atomic64_set(&rig->quiet_at, ktime_get());
	hit(rig, PATH_QUIET);
	return true;
}

/* The pool is gone. */
void ledger_close(struct rig *rig)
{
	unsigned int id, i;

	check_outcomes(rig);
	if (!rooms_are_paid(rig) ||
	    hits(rig, PATH_ROOM) > hits(rig, PATH_FULL) + hits(rig, PATH_TIMED_OUT))
		fail(rig, CHECK_ROOM, "the room callbacks do not match the refusals");
	compare(rig, "tear-downs", hits(rig, PATH_TORN_DOWN), hits(rig, PATH_SET_UP));
	compare(rig, "after-task hooks", hits(rig, PATH_AFTER_TASK), hits(rig, PATH_BEFORE_TASK));

	for (id = 0; id < NR_ACTORS; id++)
		for (i = 0; i < NR_TICKETS; i++)
			ticket_release(&rig->actors[id].tickets[i]);
}
