// SPDX-License-Identifier: GPL-2.0
/* Prints the ledger after a failure. */
#include <stdio.h>

#include "program.h"

#define MAX_TICKETS	8
#define MAX_SHARDS	8

static void describe_ticket(const struct ticket *ticket)
{
	static const char *const stages[] = { "waiting", "taken", "begun", "ended" };

	printf("    job %u of shard %ld is %s%s%s%s%s%s%s", ticket->job->id,
	       ticket->shard - ticket->pool->shards, stages[ticket->stage],
	       ticket->timed ? ", a timer" : "", ticket->period ? ", periodic" : "",
	       ticket->moved ? ", moved" : "", ticket->forced ? ", forced" : "",
	       ticket->resubmit ? ", a resubmit" : "", ticket->job->is_step ? ", a step" : "");
	if (ticket->stage == WAITING && spot_of(ticket) == SPOT_HELD)
		printf(", held");
	if (ticket->group)
		printf(", in group %p with limits %u and %u", ticket->group,
		       ticket->group->max_running, ticket->group->max_waiting);
	printf("\n");
}

static void describe_pool(const struct pool *pool)
{
	const struct kpool_stats *stats = &pool->last_stats;
	unsigned int room = MAX_TICKETS;
	struct ticket *ticket;

	printf("  %s%s%s%s%s%s: core %lu-%lu, max %lu-%lu, capacity %lu-%lu, %lu in flight\n",
	       pool->name, pool->config.ordered ? ", ordered" : "",
	       pool->config.priority_queue ? ", by priority" : "",
	       pool->ever_frugal ? ", not eager" : "",
	       pool->config.freezable ? ", freezable" : "",
	       pool->stopping ? ", stopped" : pool->closing ? ", shut down" : "", pool->core.low,
	       pool->core.high, pool->max.low, pool->max.high, pool->capacity.low,
	       pool->capacity.high, pool->nr_open);
	printf("    sharding %d, with %u shards; max_wait_ms %u%s\n", pool->config.sharding,
	       pool->nr_shards, pool->max_wait_ms, pool->config.fair ? "; fair" : "");
	printf("    last seen: threads %u, starting %u, active %u, promised %lu, queued %lu\n",
	       stats->threads, stats->starting, stats->active, stats->promised, stats->queued);
	for (unsigned int i = 0; pool->visible && i < min(pool->nr_shards, MAX_SHARDS); i++)
		describe_shard(&pool->shards[i]);
	list_for_each_entry(ticket, &pool->tickets, in_pool)
		if (room && room--)
			describe_ticket(ticket);
}

void describe_pools(void)
{
	for (unsigned int i = 0; i < world.nr_pools; i++)
		if (!world.pools[i]->gone)
			describe_pool(world.pools[i]);
}
