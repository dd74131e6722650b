// SPDX-License-Identifier: GPL-2.0
/* What shards owe each other. */
#include "program.h"

/* A task waits a tick, its shard looks every two, and helpers call each other. */
#define HELP_LAG	(5 * TICK_NSEC)

bool is_pinned(const struct pool *pool)
{
	return pool->config.sharding == KPOOL_SHARD_PINNED;
}

bool shares_limits(const struct pool *pool)
{
	return pool->nr_shards > 1 && !is_pinned(pool);
}

static void check_shares(const struct view *whole, const struct view *parts)
{
	const struct pool *pool = whole->pool;
	unsigned long capacity = capacity_of(whole->limits.queue_capacity);
	unsigned long cores = 0, threads = 0, places = 0;

	for (unsigned int i = 0; i < pool->nr_shards; i++) {
		cores += parts[i].limits.core_threads;
		threads += parts[i].limits.max_threads;
		places += parts[i].limits.queue_capacity;
	}
	sim_check(cores == whole->limits.core_threads * pool->scale &&
		  threads == whole->limits.max_threads * pool->scale &&
		  (places == capacity * pool->scale || capacity == KPOOL_UNBOUNDED),
		  "the shares of %s do not add up to its limits", pool->name);
}

/* A pinned shard is helped only for reclaim's sake, when it has no worker. */
static bool is_owed_help(const struct view *part)
{
	const struct pool *pool = part->pool;

	return !is_pinned(pool) || (pool->config.reclaim_safe && part->workers == part->away &&
				    part->stats.active < part->limits.max_threads);
}

/* A pinned shard does only if another's worker is running its tasks. */
static bool owes_a_thread(const struct view *part)
{
	if (is_pinned(part->pool))
		return part->stats.active && !part->workers;
	return part->limits.growth == KPOOL_GROW_EAGER;
}

static void check_help(const struct view *whole, const struct view *parts, ktime_t until)
{
	const struct pool *pool = whole->pool;
	const struct view *end = parts + pool->nr_shards, *part;
	struct ticket *ticket = NULL;

	for (part = parts; part < end && !ticket; part++)
		if (part->shard->nr_open && is_owed_help(part))
			ticket = first_startable(part);
	if (!ticket || whole->quiet <= HELP_LAG || until - ticket->due_by <= HELP_LAG)
		return;

	for (part = parts; part < end; part++) {
		if (part->busy >= part->limits.max_threads || part->shard == ticket->shard)
			continue;
		sim_check(!part->idle, "job %u waits in %s beside another shard's idle worker",
			  ticket->job->id, pool->name);
		sim_check(!owes_a_thread(part) || spawns_are_excused(pool, until - HELP_LAG),
			  "job %u waits in %s, and another shard should grow", ticket->job->id,
			  pool->name);
	}
}

/* A task in a caller-run or a drop needs room where that is, and others may wait behind it. */
static bool waits_for_one_shard(const struct pool *pool)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->kind == SUBMIT_WAIT && call->pool == pool && is_asleep(call) &&
		    outcome_under_way(call->job, pool))
			return true;
	return false;
}

static void check_room_anywhere(const struct view *whole, const struct view *parts)
{
	struct pool *pool = whole->pool;

	for (unsigned int i = 0; i < pool->nr_shards; i++) {
		if (!surely_has_room(&parts[i]) && !pool->closed)
			continue;
		sim_check(!parts[i].stats.blocked_submitters,
			  "a submitter waits in a shard of %s that is not full", pool->name);
		sim_check(!whole->stats.blocked_submitters || is_pinned(pool) ||
			  waits_for_one_shard(pool),
			  "a submitter waits in %s beside a shard with room", pool->name);
		check_room_is_told(pool, is_pinned(pool) ? parts[i].shard->refused_at :
				   max(pool->refused_at, parts[i].shard->refused_at));
	}
}

void check_across_shards(const struct view *whole, const struct view *parts, ktime_t until)
{
	if (!whole->pool->tuners)
		check_shares(whole, parts);
	check_help(whole, parts, until);
	check_room_anywhere(whole, parts);
}

/* Each shard that could have taken the task must have been full at some time during the call. */
void check_shards_were_full(const struct frame *call, const struct offer *offer)
{
	struct shard *shard, *refuser = offer->refuser;
	struct pool *pool = offer->pool;
	bool tied = outcome_under_way(offer->job, pool) || offer->job->closed_at > call->began_at;

	if (is_pinned(pool) || tied)
		refuser->refused_at = max(refuser->refused_at, call->began_at);
	else
		pool->refused_at = max(pool->refused_at, call->began_at);
	if (pool->tuners || pool->tuned_at > call->began_at)
		return;

	for (shard = pool->shards; shard < pool->shards + pool->nr_shards; shard++) {
		note_if_shard_full(shard);
		if (shard == refuser || !(is_pinned(pool) || tied))
			sim_check(shard->full_at > call->began_at,
				  "%s refuses job %u though shard %ld is not full", pool->name,
				  offer->job->id, shard - pool->shards);
	}
}

/* Keeps its worker until the gate opens, and does nothing else. */
void wait_at_gate(struct gate *gate)
{
	gate->arrived++;
	for (ktime_t pause = MSEC; !gate->open; pause = min(2 * pause, SEC))
		sim_sleep(pause);
}

static void await_arrivals(const struct gate *gate, unsigned int count)
{
	for (ktime_t pause = MSEC; gate->arrived < count; pause = min(2 * pause, SEC))
		sim_sleep(pause);
}

static void fill(struct pool *pool, struct gate *gate)
{
	unsigned int threads = pool->config.max_threads;
	unsigned long places = threads + capacity_of(pool->config.queue_capacity);
	int cpu = sim_cpu_of(pool->cpus.value);

	for (unsigned long count = 0; count <= places; count++) {
		struct job *job = new_job(LEAF);

		job->gate = gate;
		submit_on(cpu, pool, job);
		sim_check(pool->nr_open == min(count + 1, places),
			  "%s has %lu places, and takes %lu of %lu blocked tasks from one CPU",
			  pool->name, places, pool->nr_open, count + 1);
		if (count < threads && pool->config.growth == KPOOL_GROW_EAGER && sim_one_in(4))
			await_arrivals(gate, count + 1);
		else if (sim_one_in(8))
			sim_sleep(sim_time_up_to(4 * TICK_NSEC));
	}
	await_arrivals(gate, threads);
	sim_sleep(2 * HELP_LAG);
	sim_check(gate->arrived == threads, "%s starts %u blocked tasks, and its maximum is %u",
		  pool->name, gate->arrived, threads);
}

/* Nobody else may use the pool or change it. */
static void make_private(struct kpool_config *config)
{
	config->queue_capacity = sim_pick(KPOOL_HANDOFF, 1, 3, 7, 20);
	config->fixed_limits = true;
	config->freezable = false;
	config->reject = KPOOL_REJECT_ABORT;
	config->on_reject = NULL;
	config->on_room = NULL;
}

/* A pool takes exactly max + capacity blocked tasks from one CPU, and max of them start. */
void op_fill(void)
{
	struct gate *gate;
	struct pool *pool;

	if (me()->callbacks || me()->impatient || world.nr_pools >= MAX_POOLS / 2)
		return;
	pool = create_pool(0, make_private);
	if (!pool)
		return;
	gate = sim_alloc(sizeof(*gate));
	fill(pool, gate);
	gate->open = true;
	destroy_pool(pool);
}
