// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler tells a workqueue when a worker blocks, but not a module. So while
 * tasks are queued, a timer looks at the workers to see how many are runnable.
 */
#include "demand.h"

#define KPOOL_LOOK_PERIOD_NS	NSEC_PER_MSEC
/* Tasks may be spinning for each other, and a workqueue waits as long for a CPU hog. */
#define KPOOL_STILL_LOOKS	10

void kpool_enrol(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	list_add(&worker->roster_node, &shard->demand.roster);
}

void kpool_strike_off(struct kpool_shard *shard, struct kpool_worker *worker)
{
	lockdep_assert_held(&shard->lock);
	list_del(&worker->roster_node);
}

/* One of the shard's workers begins or ends a wait for tasks of its own pool. */
void kpool_count_waiter(struct kpool_shard *shard, int change)
{
	lockdep_assert_held(&shard->lock);
	shard->demand.waiters += change;
	kpool_reset_level(shard);
	kpool_unsettle(shard);
}

void kpool_watch_demand(struct kpool_shard *shard)
{
	lockdep_assert_held(&shard->lock);
	if (shard->demand.watching || !kpool_has_demand(shard))
		return;
	if (!shard->load.queued) {
		/* The next task that is queued has to come here again. */
		shard->vitals.level = min(shard->vitals.level, 1UL);
		return;
	}
	shard->demand.watching = true;
	hrtimer_start(&shard->demand.timer, KPOOL_LOOK_PERIOD_NS, HRTIMER_MODE_REL_HARD);
}

static unsigned int kpool_nr_cpus(const struct kpool_shard *shard)
{
	/* A setter may be changing the pool's mask, and the next look sees the result. */
	unsigned int count = data_race(cpumask_weight_and(shard->cpus,
							  shard->pool->placement.usable));

	return max(count, 1U);
}

/* Of a batch of the workers. Sleepers go to the back, so that later looks find the others. */
static unsigned int kpool_nr_runnable(struct kpool_shard *shard)
{
	unsigned int budget = min_t(unsigned int, shard->crew.workers, KPOOL_BATCH), count = 0;
	struct list_head *roster = &shard->demand.roster;
	struct kpool_worker *worker, *next;

	list_for_each_entry_safe(worker, next, roster, roster_node) {
		if (!budget--)
			break;
		if (task_is_running(worker->run.thread))
			count++;
		else
			list_move_tail(&worker->roster_node, roster);
	}
	return count;
}

static unsigned int kpool_threads_wanted(struct kpool_shard *shard)
{
	unsigned int cpus = kpool_nr_cpus(shard), runnable = kpool_nr_runnable(shard);
	unsigned int threads = shard->load.threads;

	/* A full batch says nothing of the CPUs beyond it. */
	if (runnable == KPOOL_BATCH)
		runnable = threads;
	if (2 * runnable <= cpus)
		return threads;
	return runnable < cpus || shard->demand.still >= KPOOL_STILL_LOOKS;
}

/* One look. Returns how many threads to add. */
unsigned int kpool_gauge_demand(struct kpool_shard *shard)
{
	u64 progress = shard->runs.outcomes[KPOOL_COMPLETED] + shard->crew.created;
	const struct kpool_load *load = &shard->load;
	struct kpool_demand *demand = &shard->demand;
	unsigned int wanted = 0, room;

	lockdep_assert_held(&shard->lock);
	demand->watching = false;
	demand->still = load->queued && progress == demand->progress ? demand->still + 1 : 0;
	demand->progress = progress;
	kpool_reset_level(shard);
	kpool_unsettle(shard);

	/* While a thread has yet to take the task that it was promised, more would not help. */
	if (load->queued && !load->promised && kpool_has_demand(shard))
		wanted = min_t(unsigned long, kpool_threads_wanted(shard), load->queued);
	room = shard->limits.max_threads - min(shard->limits.max_threads, load->threads);
	WRITE_ONCE(demand->unmet, wanted && !room);
	return min(wanted, room);
}

/* May @shard start a thread for the backlog of @host? */
bool kpool_may_lend_on_demand(const struct kpool_shard *shard, const struct kpool_shard *host)
{
	lockdep_assert_held(&shard->lock);
	return READ_ONCE(host->demand.unmet) ||
	       (kpool_grows_on_demand(shard) &&
		shard->load.threads - shard->demand.waiters < kpool_nr_cpus(shard));
}
