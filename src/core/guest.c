// SPDX-License-Identifier: GPL-2.0
#include "dispatch.h"
#include "guest.h"
#include "signs.h"

/* Hosts take turns, so that one endless backlog does not get all the help. */
static struct kpool_shard *kpool_find_host(struct kpool_shard *home, bool only_stranded)
{
	struct kpool *pool = home->pool;
	struct kpool_shard *host;
	unsigned int i;

	for (i = 1; i <= pool->nr_shards; i++) {
		unsigned int index = (home->signs.last_host + i) % pool->nr_shards;

		if (index == home->index || !test_bit(index, pool->board.backlogged))
			continue;
		host = pool->shards[index];
		/* Racy: a guest who finds nothing to do goes home again. */
		if (only_stranded && !data_race(kpool_is_stranded(host)))
			continue;
		home->signs.last_host = index;
		return host;
	}
	return NULL;
}

/*
 * Returns the shard that a free worker is to help, or NULL. One that has work at
 * home goes only to one that is stranded, which reclaim may depend on.
 */
struct kpool_shard *kpool_leave_home(struct kpool_shard *home, struct kpool_worker *worker)
{
	struct kpool_load *load = &home->load;
	struct kpool_shard *host;

	lockdep_assert_held(&home->lock);
	if (!kpool_any_backlog(home->pool) || kpool_is_halted(home) ||
	    load->busy >= home->limits.max_threads)
		return NULL;
	host = kpool_find_host(home, load->promised);
	if (!host)
		return NULL;

	if (load->busy + load->promised == load->threads)
		kpool_move_any(home,
			       list_last_entry(&home->tasks.promised, struct kpool_task, node),
			       KPOOL_QUEUED);
	kpool_count_away(home, 1);
	WRITE_ONCE(worker->at, host);
	return host;
}

/* Returns a promised task, which the guest must take in this hold; or NULL. */
struct kpool_task *kpool_task_for_guest(struct kpool_shard *host)
{
	unsigned int budget = KPOOL_BATCH;

	lockdep_assert_held(&host->lock);
	if (!host->signs.backlogged || !kpool_has_backlog(host))
		return NULL;
	/* The guest is the thread that it is promised. */
	while (!host->load.promised && budget--)
		kpool_promote(host);
	return list_first_entry_or_null(&host->tasks.promised, struct kpool_task, node);
}

void kpool_leave_host(struct kpool_shard *host, struct kpool_worker *worker,
		      struct kpool_shard *home)
{
	lockdep_assert_held(&host->lock);
	WRITE_ONCE(worker->at, home);
}
