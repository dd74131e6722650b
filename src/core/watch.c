// SPDX-License-Identifier: GPL-2.0
/*
 * A flush waits for every submit up to a stamp. Each submit counts towards the
 * first flush that covers it and no other, so its end costs the same however
 * many there are. A flush is over when its count and all before it are 0.
 */
#include "sleeper.h"
#include "watch.h"

static bool kpool_watch_less(struct rb_node *a, const struct rb_node *b)
{
	return kpool_watch_at(a)->stamp < kpool_watch_at(b)->stamp;
}

static struct kpool_watch *kpool_find_single(struct kpool_shard *shard, u64 stamp)
{
	struct kpool_watch *watch = kpool_watch_from(&shard->watches.singles, stamp);

	return watch && watch->stamp == stamp ? watch : NULL;
}

static struct list_head *kpool_add_watch(struct rb_root *tree, struct kpool_watch *watch, u64 stamp)
{
	watch->stamp = stamp;
	INIT_LIST_HEAD(&watch->sleepers);
	rb_add(&watch->node, tree, kpool_watch_less);
	return &watch->sleepers;
}

static void kpool_end_watch(struct kpool_shard *shard, struct rb_root *tree,
			    struct kpool_watch *watch)
{
	rb_erase(&watch->node, tree);
	RB_CLEAR_NODE(&watch->node);
	kpool_answer_all(shard, &watch->sleepers);
}

/* Watches every submit that is due now. */
void kpool_watch_all(struct kpool_shard *shard, struct kpool_watch *watch)
{
	lockdep_assert_held(&shard->lock);
	RB_CLEAR_NODE(&watch->node);
	if (!kpool_nr_due(shard))
		return;
	watch->remaining = kpool_nr_due(shard) - shard->watches.covered;
	watch->seen = watch->remaining;
	shard->watches.covered += watch->remaining;
	kpool_add_watch(&shard->watches.flushes, watch, shard->times.clock);
}

/* Returns the list to sleep on for one submit. Its sleepers share a watch, which may be another. */
struct list_head *kpool_watch_one(struct kpool_shard *shard, struct kpool_watch *watch, u64 stamp)
{
	struct kpool_watch *first = kpool_find_single(shard, stamp);

	lockdep_assert_held(&shard->lock);
	return first ? &first->sleepers : kpool_add_watch(&shard->watches.singles, watch, stamp);
}

void kpool_notify_single(struct kpool_shard *shard, u64 stamp)
{
	struct kpool_watch *watch = kpool_find_single(shard, stamp);

	lockdep_assert_held(&shard->lock);
	if (watch)
		kpool_end_watch(shard, &shard->watches.singles, watch);
}

/* Answers the flushes that are over. Returns true if there are more. */
bool kpool_end_flushes(struct kpool_shard *shard)
{
	struct rb_root *flushes = &shard->watches.flushes;
	unsigned int budget = KPOOL_BATCH;
	struct kpool_watch *watch;

	lockdep_assert_held(&shard->lock);
	while ((watch = kpool_watch_from(flushes, 0)) && !watch->remaining) {
		if (!budget--)
			return true;
		kpool_end_watch(shard, flushes, watch);
		shard->watches.progress = jiffies;
	}
	return false;
}

/* Jiffies for which the oldest flush has seen none of its submits end, as of the last look. */
unsigned long kpool_flush_kept_waiting(struct kpool_shard *shard)
{
	struct kpool_watches *watches = &shard->watches;
	struct kpool_watch *watch = kpool_watch_from(&watches->flushes, 0);

	lockdep_assert_held(&shard->lock);
	if (!watch)
		return 0;
	if (watch->remaining != watch->seen)
		watches->progress = jiffies;
	watch->seen = watch->remaining;
	return kpool_kept_waiting(&watch->sleepers, watches->progress);
}

/* Jiffies for which somebody has been waiting for this run alone. */
unsigned long kpool_watch_kept_waiting(struct kpool_shard *shard, const struct kpool_run *run)
{
	struct kpool_watch *watch = kpool_find_single(shard, run->stamp);

	lockdep_assert_held(&shard->lock);
	return watch ? kpool_kept_waiting(&watch->sleepers, run->started) : 0;
}
