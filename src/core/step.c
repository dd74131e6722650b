// SPDX-License-Identifier: GPL-2.0
#include "helpers.h"
#include "move.h"
#include "step.h"

void kpool_add_step(struct kpool_group *group, struct kpool_step *step)
{
	struct kpool_sequence *sequence = container_of(group, struct kpool_sequence, group);

	lockdep_assert_held(&group->lock);
	WRITE_ONCE(step->sequence, sequence);
	step->shard = NULL;
	list_add_tail(&step->node, &sequence->steps);
}

/* Takes the first step out if it lingers. For whoever makes the done calls, and stops at NULL. */
struct kpool_step *kpool_next_step(struct kpool_sequence *sequence)
{
	struct kpool_step *step = list_first_entry_or_null(&sequence->steps, struct kpool_step,
							   node);

	sequence->completing = step && step->shard;
	if (!sequence->completing)
		return NULL;
	sequence->group.nr_finished--;
	list_del(&step->node);
	return step;
}

/* Leaves the done calls that are due to the module's workqueue, as the caller cannot make them. */
static void kpool_orphan(struct kpool_shard *shard, struct kpool_sequence *sequence)
{
	struct kpool_step *step = sequence->completing ? NULL : kpool_next_step(sequence);

	lockdep_assert_held(&shard->lock);
	if (!step)
		return;
	list_add_tail(&step->node, &shard->orphans);
	kpool_defer(shard);
}

/* The step will not run, and those behind it may have been waiting only for it. */
void kpool_skip_step(struct kpool_shard *shard, struct kpool_step *step)
{
	struct kpool_sequence *sequence = step->sequence;

	lockdep_assert_held(&sequence->group.lock);
	list_del(&step->node);
	WRITE_ONCE(step->sequence, NULL);
	kpool_orphan(shard, sequence);
}

/* Returns true if a step that has just run is next. The caller then makes the done calls. */
bool kpool_take_own_turn(struct kpool_step *step)
{
	struct kpool_sequence *sequence = step->sequence;

	if (sequence->completing || !list_is_first(&step->node, &sequence->steps))
		return false;
	sequence->completing = true;
	list_del(&step->node);
	return true;
}

void kpool_linger(struct kpool_shard *shard, struct kpool_step *step, u64 stamp)
{
	struct kpool_group *group = &step->sequence->group;

	lockdep_assert_held(&shard->lock);
	lockdep_assert_held(&group->lock);
	step->shard = shard;
	step->stamp = stamp;
	group->members++;
	if (!group->nr_finished++)
		group->progress = jiffies;
	shard->runs.lingering++;
	shard->runs.step_fn = step->task.fn;
	kpool_count_held(shard, 1);
	/* That may have taken the queue past its bound. */
	shard->chores |= KPOOL_FILL_THREADS;
}
