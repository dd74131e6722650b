// SPDX-License-Identifier: GPL-2.0
/*
 * The checks for when no thread can run and the clock is about to move on. What
 * is left undone now would be done only by some timer, or never.
 */
#include "program.h"

/* The core goes on with a long job after a pause that is shorter than this. */
#define LONGEST_PAUSE	(100 * USEC)
#define LONGEST_BACKOFF	(SEC + 3 * TICK_NSEC)
#define MONITOR_LAG	(SEC + 3 * TICK_NSEC)
#define DEMAND_LAG	(2 * MSEC)
#define LONGEST_HALT	(300 * SEC)

/* Is some thread held up that would otherwise change things? */
static bool starving(void)
{
	return sim.nr_starved || sim_now < world.polling_until;
}

void check_counters(struct pool *pool, const struct kpool_stats *stats)
{
	const struct kpool_counters *sums = &stats->counters;
	const u64 theirs[] = { sums->completed, sums->caller_ran, sums->dropped, sums->cancelled,
			       sums->returned };

	sim_check(sums->submitted == pool->submitted &&
		  stats->in_flight == pool->nr_open - pool->nr_lingering,
		  "%s counts %llu submits and %lu in flight, and has %llu and %lu", pool->name,
		  sums->submitted, stats->in_flight, pool->submitted,
		  pool->nr_open - pool->nr_lingering);
	sim_check(sums->expired == pool->expired, "%s counts %llu expired tasks, and has had %llu",
		  pool->name, sums->expired, pool->expired);
	for (int outcome = 0; outcome < NR_OUTCOMES; outcome++)
		sim_check(theirs[outcome] == pool->outcomes[outcome],
			  "%s counts %llu of outcome %d, and has had %llu", pool->name,
			  theirs[outcome], outcome, pool->outcomes[outcome]);
}

bool spawns_are_excused(const struct pool *pool, ktime_t until)
{
	return world.stuck_spawns || pool->in_hooks ||
	       (pool->spawn_failed_at && until <= pool->spawn_failed_at + LONGEST_BACKOFF) ||
	       (world.no_memory_at && until <= world.no_memory_at + LONGEST_BACKOFF);
}

static bool is_set_aside(const struct ticket *ticket)
{
	return outcome_under_way(ticket->job, ticket->pool) || spot_of(ticket) == SPOT_HELD ||
	       (ticket->group && ticket->group->cancelling);
}

/* The oldest task that lacks nothing but a thread. */
struct ticket *first_startable(const struct view *view)
{
	const struct pool *pool = view->pool;
	struct ticket *ticket, *timer = NULL;

	if (pool->stopping || view->closed_for_sleep)
		return NULL;
	list_for_each_entry(ticket, &pool->tickets, in_pool) {
		if (ticket->stage != WAITING || ticket->doomed ||
		    (view->shard && ticket->shard != view->shard))
			continue;
		if (is_set_aside(ticket) && pool->config.ordered)
			return NULL;
		if (is_set_aside(ticket) || ticket->due_by > sim_now)
			continue;
		/* A timer has its turn from when it fell due, which may be behind a later task. */
		if (!pool->config.ordered || !ticket->due_by)
			return ticket;
		timer = timer ?: ticket;
	}
	return timer;
}

static bool waits_for_own_pool(const struct actor *worker)
{
	const struct frame *call = worker->top;

	if (!call || !is_asleep(call))
		return false;
	if (call->kind == FLUSH_TASK)
		return call->job->last_pool == worker->worker_of && has_one_pool(call);
	return call->kind == GROUP_WAIT && call->pool == worker->worker_of;
}

bool grows_on_demand(const struct view *view)
{
	unsigned int waiters = 0;
	struct actor *worker;

	if (view->limits.growth != KPOOL_GROW_QUEUE_FIRST)
		return view->limits.growth == KPOOL_GROW_ON_DEMAND;
	list_for_each_entry(worker, &view->pool->workers, node)
		waiters += (!view->shard || worker->home == view->shard) &&
			   waits_for_own_pool(worker);
	return waiters && waiters >= view->workers;
}

/* Has a look had the time to find the task waiting, and every worker asleep? */
static bool shows_demand(const struct view *view, const struct ticket *ticket, ktime_t until)
{
	ktime_t since = max(until - view->quiet, ticket->due_by);
	struct actor *worker;

	list_for_each_entry(worker, &view->pool->workers, node)
		since = max(since, worker->thread->ran_until);
	return until - since > DEMAND_LAG && grows_on_demand(view);
}

static unsigned int threads_owed(const struct view *view, bool on_demand)
{
	const struct kpool_limits *limits = &view->limits;

	if (limits->growth == KPOOL_GROW_EAGER || on_demand ||
	    view->stats.queued > capacity_of(limits->queue_capacity) + view->away)
		return limits->max_threads;
	return max(limits->core_threads, 1);
}

static void check_tasks_start(const struct view *view, ktime_t until)
{
	const struct kpool_stats *stats = &view->stats;
	struct ticket *ticket = first_startable(view);
	const char *name = view->pool->name;

	if (!ticket || view->busy >= view->limits.max_threads ||
	    (is_pinned(view->pool) && stats->active >= view->limits.max_threads))
		return;
	sim_check(!view->idle, "job %u waits in %s beside an idle worker", ticket->job->id, name);
	if (spawns_are_excused(view->pool, until))
		return;
	sim_check(!stats->starting, "job %u waits in %s for a thread that nobody starts",
		  ticket->job->id, name);
	sim_check(stats->threads >= threads_owed(view, shows_demand(view, ticket, until)),
		  "job %u waits in %s, which should grow", ticket->job->id, name);
}

/* Any other sleep of a worker has a timeout, or is a call. */
static bool has_idle_worker(const struct pool *pool)
{
	struct actor *worker;

	list_for_each_entry(worker, &pool->workers, node)
		if (worker->thread->asleep && !worker->top &&
		    !sim_event_pending(&worker->thread->timeout))
			return true;
	return false;
}

/* A wake-up may go to one starved worker after another, but must then go to the next. */
static void check_starved_hold_nobody_up(const struct view *view, ktime_t until)
{
	struct ticket *ticket = first_startable(view);
	struct pool *pool = view->pool;

	if (!ticket || !has_idle_worker(pool) || (is_pinned(pool) && pool->nr_shards > 1) ||
	    (pool->nr_shards > 1 && pool->tuned) || pool->drops_put_off ||
	    view->stats.active >= view->limits.max_threads) {
		pool->held_up = NULL;
		return;
	}
	if (pool->held_up != ticket || pool->quiet_since == NEVER) {
		pool->held_up = ticket;
		pool->held_up_since = sim_now;
	}
	pool->quiet_since = sim_now;
	sim_check(until - pool->held_up_since <=
		  (3 * pool->nr_workers + 2 * pool->nr_shards) * TICK_NSEC,
		  "job %u waits in %s for a starved worker while another is idle", ticket->job->id,
		  pool->name);
}

bool surely_has_room(const struct view *view)
{
	unsigned long open = view->shard ? view->shard->nr_open : view->pool->nr_open;
	unsigned long threads = view->limits.max_threads;

	return open < threads || (view->stats.queue_remaining &&
				  open < threads + capacity_of(view->limits.queue_capacity));
}

/* A group's cancel tells of the room that it has made once it has handed everything back. */
static bool is_handing_back(const struct pool *pool)
{
	struct ticket *ticket;

	list_for_each_entry(ticket, &pool->tickets, in_pool)
		if (ticket->stage == BEGUN && ticket->outcome == CANCELLED)
			return true;
	return false;
}

void check_room_is_told(const struct pool *pool, u64 refused_at)
{
	sim_check(!pool->config.on_room || pool->room_at >= refused_at || is_handing_back(pool),
		  "%s has room after a refusal, and has not said so", pool->name);
}

static void check_room(const struct view *view)
{
	const struct pool *pool = view->pool;

	if (!surely_has_room(view) && !pool->closed)
		return;
	sim_check(!count_plain_waiters(view), "a submitter waits in %s, which is not full",
		  pool->name);
	check_room_is_told(pool, pool->refused_at);
}

static void check_threads_leave(const struct view *view)
{
	const struct kpool_limits *limits = &view->limits;
	const struct kpool_stats *stats = &view->stats;
	const struct pool *pool = view->pool;
	unsigned int kept = pool->config.reclaim_safe || pool->config.worker_setup;
	unsigned int floor = max(limits->core_timeout ? 0 : limits->core_threads, kept);

	sim_check(stats->threads <= max(pool->core.high, 1) ||
		  stats->starting <= stats->promised + shares_limits(pool) + world.stuck_spawns +
				     pool->in_hooks,
		  "%s is starting threads that no task needs", pool->name);
	/* While a promise may need the worker, the pool looks again at each tick. */
	if (!view->idle || view->closed_for_sleep || stats->promised || view->quiet <= TICK_NSEC)
		return;
	sim_check(view->workers <= limits->max_threads, "%s keeps an idle worker above its maximum",
		  pool->name);
	sim_check(view->workers <= floor ||
		  view->quiet <= limits->keep_alive_ms * MSEC + 3 * TICK_NSEC,
		  "%s keeps an idle worker past its keep-alive", pool->name);
}

static void check_keeps_a_worker(const struct view *view)
{
	const struct pool *pool = view->pool;

	if (pool->created && !pool->closing &&
	    (pool->config.reclaim_safe || pool->config.worker_setup))
		sim_check(view->workers, "%s has lost its last worker", pool->name);
}

static void check_renewal(const struct view *view)
{
	const struct pool *pool = view->pool;
	struct actor *worker;

	if (pool->closing || pool->in_hooks || view->closed_for_sleep)
		return;
	if (view->stats.renewals_pending > view->stats.active)
		sim_check(view->quiet <= (pool->config.renewal_delay_ms ?: 1000) * MSEC +
			  3 * TICK_NSEC, "%s does not renew an idle worker", pool->name);
	if (!view->stats.renewals_pending && pool->renewed_at)
		list_for_each_entry(worker, &pool->workers, node)
			sim_check(worker->data->built_at > pool->renewed_at,
				  "a renewal of %s is over, and a worker has old data", pool->name);
}

static bool keeps_anybody_waiting(const struct view *view, ktime_t since)
{
	struct ticket *ticket = first_startable(view);
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->pool == view->pool && is_asleep(call) && call->kind != CANCEL_SYNC &&
		    call->kind != FLUSH_TASK && call->kind != GROUP_WAIT &&
		    call->kind != GROUP_TUNE &&
		    (call->kind != AWAIT || view->pool->closed))
			return true;
	return ticket && ticket->due_by < since;
}

/* The longest that anybody has waited, or a pool or shard been asked and completed nothing. */
static ktime_t longest_wait(const struct pool *pool)
{
	ktime_t since = pool->asked_since ?: sim_now;
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->pool == pool || call->job)
			since = min(since, call->began);
	for (unsigned int i = 0; i < pool->nr_shards; i++)
		if (pool->shards[i].nr_open)
			since = min(since, pool->shards[i].unserved_since);
	if (pool->nr_open)
		since = min(since, list_first_entry(&pool->tickets, struct ticket, in_pool)->since);
	return max(pool->longest_wait, sim_now - since);
}

static void check_health(const struct view *view)
{
	unsigned int timeout_ms = view->limits.stall_timeout_ms;
	const struct kpool_stats *stats = &view->stats;
	const struct pool *pool = view->pool;

	if (stats->health == KPOOL_HEALTH_STALLED) {
		sim_check(longest_wait(pool) + TICK_NSEC >= pool->least_stall_ms * MSEC,
			  "%s is stalled, and nobody has waited that long", pool->name);
	} else if (!world.freezing && timeout_ms != KPOOL_STALL_OFF &&
		   view->quiet > timeout_ms * MSEC + MONITOR_LAG) {
		sim_check(!keeps_anybody_waiting(view, pool->quiet_since),
			  "%s is stalled and does not say so", pool->name);
	}
	if (view->quiet > MONITOR_LAG && !pool->nr_open && pool->open)
		sim_check(stats->health == KPOOL_HEALTH_OK, "%s is idle and not ok", pool->name);
}

static void check_termination(const struct view *view)
{
	const struct pool *pool = view->pool;

	if (pool->closed && !pool->nr_open && !pool->in_hooks)
		sim_check(view->stats.state == KPOOL_STATE_TERMINATED,
			  "%s has nothing left to do, and does not terminate", pool->name);
}

/* Whatever was uncertain while calls were under way is known now. */
static void take_stock(const struct view *view)
{
	unsigned long capacity = capacity_of(view->limits.queue_capacity);
	struct pool *pool = view->pool;
	struct ticket *ticket;

	if (!pool->tuners) {
		note_if_full(pool);
		pool->max_wait_ms = view->limits.max_wait_ms;
		pool->stock_at = next_moment();
		pool->core = (struct range){ view->limits.core_threads,
					     max(view->limits.core_threads, view->stats.threads) };
		pool->max = (struct range){ view->limits.max_threads,
					    max(view->limits.max_threads, view->stats.threads) };
		pool->capacity = (struct range){ capacity, capacity };
	}
	list_for_each_entry(ticket, &pool->tickets, in_pool) {
		ticket->seen = ticket->seen ?: sim_now;
		if (ticket->repeat && !ticket->moved && ticket->not_before != NEVER &&
		    ticket->due_by == NEVER)
			ticket->due_by = sim_now + ticket->period;
	}
}

/* A look would tell such a submitter that its task is elsewhere, which nobody has to. */
static bool has_pointless_submitter(const struct pool *pool)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->kind == SUBMIT_WAIT && call->pool == pool &&
		    ((call->job->waiting && call->job->waiting->shard != call->offers->slept_in) ||
		     call->job->cancellers || may_be_passed_over(call)))
			return true;
	return false;
}

static void count_workers(struct view *view)
{
	view->workers = view->stats.threads - view->stats.starting;
	view->idle = view->workers - min(view->workers, view->busy + view->pool->in_hooks);
}

static void note_room(struct view *whole, const struct view *part)
{
	/* The waiters of a shard that has no share go elsewhere, unless the first is tied to it. */
	if (!part->limits.max_threads) {
		whole->all_have_room &= !count_plain_waiters(part) ||
					!waits_for_one_shard(part->pool);
		return;
	}
	whole->all_have_room &= surely_has_room(part) && !count_plain_waiters(part);
	whole->all_can_queue &= part->stats.queue_remaining > part->away;
}

static void check_shards(struct view *whole, ktime_t until)
{
	static struct view parts[SIM_MAX_CPUS];
	struct pool *pool = whole->pool;

	for (unsigned int i = 0; i < pool->nr_shards; i++) {
		parts[i] = *whole;
		view_shard(&parts[i], &pool->shards[i]);
		count_workers(&parts[i]);
		if (pool->shards[i].nr_open)
			check_tasks_start(&parts[i], until);
		check_threads_leave(&parts[i]);
		note_room(whole, &parts[i]);
	}
	check_across_shards(whole, parts, until);
}

static void check_pool(struct pool *pool, ktime_t until)
{
	struct view view = { .pool = pool, .all_have_room = true, .all_can_queue = true };

	for (unsigned int i = 0; i < pool->nr_shards; i++)
		note_doomed(&pool->shards[i]);
	kpool_get_stats(pool->kpool, &view.stats);
	kpool_get_limits(pool->kpool, &view.limits);
	pool->last_stats = view.stats;
	view.closed_for_sleep = pool->config.freezable && world.freezing;
	if (starving()) {
		check_starved_hold_nobody_up(&view, until);
		return;
	}

	if (pool->quiet_since == NEVER || pool->held_up || world.was_starved || world.freezing)
		pool->quiet_since = sim_now;
	pool->held_up = NULL;
	view.quiet = until - pool->quiet_since;
	view.busy = view.stats.active;
	count_workers(&view);
	check_counters(pool, &view.stats);
	if (pool->nr_shards > 1) {
		check_shards(&view, until);
	} else {
		check_tasks_start(&view, until);
		check_room(&view);
		check_threads_leave(&view);
		note_room(&view, &view);
	}
	check_clients(&view);
	check_stale_tasks_go(&view);
	check_keeps_a_worker(&view);
	check_renewal(&view);
	check_health(&view);
	check_termination(&view);
	take_stock(&view);
}

/* A backlog keeps a timer going, so a hang would take long to reach the machine's limits. */
static void check_progress(void)
{
	static ktime_t since;
	static u64 moment;

	if (moment != world.moment || world.freezing || world.calm)
		since = sim_now;
	moment = world.moment;
	sim_check(sim_now - since < LONGEST_HALT, "nothing happens any more");
}

void program_at_rest(ktime_t until)
{
	until = min(until, sim_now + 3600 * SEC);
	if (until - sim_now < LONGEST_PAUSE || sim_now < sim.overdue_until)
		return;
	sim_note("at rest for %lld us", (until - sim_now) / USEC);
	check_progress();
	if (world.thawed && sim_now >= world.freezer_polls_until && !starving()) {
		world.freezing = false;
		world.thawed = false;
		world.was_starved = true;
	}
	if (sim.no_memory_at > world.no_memory_at || (starving() && world.no_memory_at))
		world.no_memory_at = sim_now;

	for (unsigned int i = 0; i < world.nr_pools; i++) {
		struct pool *pool = world.pools[i];

		if (pool->spawn_failed)
			pool->spawn_failed_at = sim_now;
		pool->spawn_failed &= !!starving();
		/* The workqueue that makes those drops can be starved too. */
		pool->drops_put_off &= !!starving();
		if (pool->visible && has_pointless_submitter(pool))
			pool->quiet_since = NEVER;
		else if (pool->visible)
			check_pool(pool, until);
	}
	if (!starving())
		check_sleepers(until);
	world.was_starved = starving();
}
