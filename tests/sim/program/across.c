// SPDX-License-Identifier: GPL-2.0
/* What shards owe each other. */
#include "program.h"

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

/* A pinned shard is helped only for reclaim's sake, if it has no worker or one is away. */
static bool is_owed_help(const struct view *part)
{
	const struct pool *pool = part->pool;

	return !is_pinned(pool) ||
	       (pool->config.reclaim_safe && part->stats.active < part->limits.max_threads &&
		(part->workers == part->away || part->busy >= part->limits.max_threads));
}

/* A pinned shard does only if another's worker is running its tasks. */
static bool owes_a_thread(const struct view *part, const struct view *host)
{
	if (is_pinned(part->pool))
		return part->stats.active > part->busy - part->away;
	return part->limits.growth == KPOOL_GROW_EAGER || grows_on_demand(host);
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
		sim_check(!owes_a_thread(part, &parts[ticket->shard - pool->shards]) ||
			  spawns_are_excused(pool, until - HELP_LAG),
			  "job %u waits in %s, and another shard should grow", ticket->job->id,
			  pool->name);
	}
}

/* A task in a caller-run or a drop needs room where that is, and others may wait behind it. */
bool waits_for_one_shard(const struct pool *pool)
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
		sim_check(!count_plain_waiters(&parts[i]),
			  "a submitter waits in a shard of %s that is not full", pool->name);
		sim_check(!count_plain_waiters(whole) || is_pinned(pool) ||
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
