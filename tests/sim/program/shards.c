// SPDX-License-Identifier: GPL-2.0
/*
 * Which shard is which. The API does not say, so this file reads their locks,
 * their shares and their figures from the structs of src/.
 */
#include <stdio.h>

#include "program.h"

#include "move.h"
#include "room.h"
#include "snapshot.h"
#include "worker.h"

void find_shards(struct pool *pool)
{
	pool->nr_shards = pool->kpool->nr_shards;
	pool->shards = sim_alloc(pool->nr_shards * sizeof(*pool->shards));
	kpool_for_each_shard(kshard, pool->kpool) {
		struct shard *shard = &pool->shards[kshard->index];

		shard->pool = pool;
		shard->kshard = kshard;
		shard->cpus = kshard->cpus->bits;
		kshard->lock.lock.shard = shard;
	}
	if (is_pinned(pool))
		pool->scale = pool->nr_shards;
	else
		sim_check(pool->nr_shards <= pool->config.max_threads, "%s has too many shards",
			  pool->name);
}

/* The one whose lock we hold, or were the last to. */
struct shard *locked_shard(void)
{
	return current->outer_lock->shard;
}

struct shard *own_shard(void)
{
	return kpool_current_thread()->shard->lock.lock.shard;
}

static unsigned long share_of_places(const struct shard *shard)
{
	const struct kpool_limits *limits = &shard->kshard->limits;

	return (unsigned long)limits->max_threads + limits->queue_capacity;
}

/* Room that is there while submitters wait is theirs, though the courier may be slow with it. */
bool may_be_full(const struct shard *shard)
{
	return shard->nr_open + shard->nr_twice >= share_of_places(shard) ||
	       shard->kshard->room.nr_blocked;
}

/* Threads above a lowered maximum keep their tasks. */
unsigned long most_places(const struct shard *shard)
{
	const struct kpool_shard *kshard = shard->kshard;

	return share_of_places(shard) +
	       max((int)(kpool_nr_active(kshard) + kshard->load.promised -
			 kshard->limits.max_threads), 0) * shard->pool->tuned;
}

bool __real_kpool_admit_blocked(struct kpool_shard *kshard);

/* The linker sends the core's call here, so the ledger knows for whom a task is accepted. */
bool __wrap_kpool_admit_blocked(struct kpool_shard *kshard)
{
	bool more;

	current->admitting = true;
	more = __real_kpool_admit_blocked(kshard);
	current->admitting = false;
	return more;
}

enum spot spot_of(const struct ticket *ticket)
{
	switch (kpool_place_of(&ticket->job->timer->task)) {
	case KPOOL_HELD:
		return SPOT_HELD;
	case KPOOL_QUEUED:
		return SPOT_QUEUED;
	case KPOOL_PROMISED:
		return SPOT_PROMISED;
	case KPOOL_BEHIND:
		return SPOT_BEHIND;
	case KPOOL_DROPPING:
		if (ticket->job->timer->task.flags & KPOOL_TASK_LINED)
			return SPOT_EXPIRED;
		fallthrough;
	default:
		return SPOT_OTHER;
	}
}

/* No tracepoint tells of a drop that is put off, and from then on the task has no place. */
void note_doomed(const struct shard *shard)
{
	struct kpool_task *task;

	list_for_each_entry_reverse(task, &shard->kshard->tasks.dropping, node) {
		struct ticket *ticket = job_of(task)->waiting;

		if (ticket->doomed)
			break;
		ticket->doomed = true;
		unplace(ticket);
	}
}

bool is_doomed(const struct ticket *ticket)
{
	note_doomed(ticket->shard);
	return ticket->doomed;
}

bool is_oldest_waiter(const struct frame *call)
{
	struct list_head *blocked = &call->offers->slept_in->kshard->room.blocked;

	return !list_empty(blocked) &&
	       list_first_entry(blocked, struct kpool_sleeper, node)->thread == call->actor->thread;
}

/* After two calls that overlapped. */
void read_group_limits(struct group *group)
{
	group->max_running = group->kgroup->max_running;
	group->max_waiting = group->kgroup->max_waiting;
}

/* Does the task wait in some shard? */
bool is_claimed(const struct job *job)
{
	return job->timer->task.claim & __KPOOL_PENDING;
}

bool is_moving(const struct job *job)
{
	return job->timer->task.claim & KPOOL_CLAIM_MOVING;
}

void view_shard(struct view *view, struct shard *shard)
{
	struct kpool_shard *kshard = shard->kshard;
	struct kpool_shard_info info;

	kpool_describe_shard(kshard, &info);
	view->shard = shard;
	view->stats = info.stats;
	view->limits = kshard->limits;
	view->busy = kshard->load.busy;
	view->away = kshard->load.away;
	view->helped = info.helped;
}

void describe_shard(const struct shard *shard)
{
	const struct kpool_shard *kshard = shard->kshard;
	const struct kpool_load *load = &kshard->load;

	printf("    shard %u: max %u, capacity %d; threads %u, busy %u, away %u, promised %u, ",
	       kshard->index, kshard->limits.max_threads, kshard->limits.queue_capacity,
	       load->threads, load->busy, load->away, load->promised);
	printf("queued %lu, held %lu, reserved %u, blocked %u, aside %u\n", load->queued,
	       load->held, load->reserved, kshard->room.nr_blocked, kshard->room.nr_aside);
}
