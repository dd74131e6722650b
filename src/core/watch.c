// SPDX-License-Identifier: GPL-2.0
/*
 * A flush waits for every submit up to a stamp. Each submit counts towards the
 * first flush that covers it and no other, so its end costs the same however
 * many there are. A flush is over when its count and all before it are 0.
 */
#include "sleeper.h"
#include "watch.h"

static struct kpool_watch *kpool_watch_at(const struct rb_node *node)
{
	return rb_entry_safe(node, struct kpool_watch, node);
}

static bool kpool_watch_less(struct rb_node *a, const struct rb_node *b)
{
	return kpool_watch_at(a)->stamp < kpool_watch_at(b)->stamp;
}

/* The first watch with this stamp or a later one. */
static struct kpool_watch *kpool_watch_from(struct rb_root *tree, u64 stamp)
{
	struct rb_node *node = tree->rb_node, *found = NULL;

	while (node) {
		if (kpool_watch_at(node)->stamp >= stamp) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return kpool_watch_at(found);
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
	kpool_answer_all(shard, &watch->sleepers);
}

/* Returns the list to sleep on until every submit that is due now is over. */
struct list_head *kpool_watch_all(struct kpool_shard *shard, struct kpool_watch *watch)
{
	lockdep_assert_held(&shard->lock);
	watch->remaining = kpool_nr_due(shard) - shard->watches.covered;
	shard->watches.covered += watch->remaining;
	return kpool_add_watch(&shard->watches.flushes, watch, shard->times.clock);
}

/* The same for one submit. Its sleepers share a watch, so @watch may go unused. */
struct list_head *kpool_watch_one(struct kpool_shard *shard, struct kpool_watch *watch, u64 stamp)
{
	struct kpool_watch *first = kpool_find_single(shard, stamp);

	lockdep_assert_held(&shard->lock);
	return first ? &first->sleepers : kpool_add_watch(&shard->watches.singles, watch, stamp);
}

void __kpool_notify_watches(struct kpool_shard *shard, u64 stamp)
{
	struct kpool_watch *watch = kpool_watch_from(&shard->watches.flushes, stamp);

	lockdep_assert_held(&shard->lock);
	if (watch) {
		shard->watches.covered--;
		if (&watch->node == rb_first(&shard->watches.flushes))
			shard->watches.progress = jiffies;
		if (!--watch->remaining)
			kpool_unsettle(shard);
	}
	watch = kpool_find_single(shard, stamp);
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
	}
	return false;
}

/* Jiffies for which the oldest flush has seen none of its submits end. */
unsigned long kpool_flush_kept_waiting(struct kpool_shard *shard)
{
	struct kpool_watch *watch = kpool_watch_from(&shard->watches.flushes, 0);

	lockdep_assert_held(&shard->lock);
	return watch ? kpool_kept_waiting(&watch->sleepers, shard->watches.progress) : 0;
}

/* Jiffies for which somebody has been waiting for this run alone. */
unsigned long kpool_watch_kept_waiting(struct kpool_shard *shard, const struct kpool_run *run)
{
	struct kpool_watch *watch = kpool_find_single(shard, run->stamp);

	lockdep_assert_held(&shard->lock);
	return watch ? kpool_kept_waiting(&watch->sleepers, run->started) : 0;
}
