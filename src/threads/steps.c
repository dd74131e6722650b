// SPDX-License-Identifier: GPL-2.0
#include "../core/caller.h"
#include "../core/line.h"
#include "../core/outcome.h"
#include "../core/step.h"
#include "../core/watch.h"
#include "callback.h"
#include "leak.h"
#include "steps.h"

/* Gives a run a new stamp, so that flushes so far no longer wait for it. Returns the old one. */
static u64 kpool_restamp(struct kpool_shard *shard, struct kpool_run *run)
{
	u64 stamp = run->stamp;

	lockdep_assert_held(&shard->lock);
	run->stamp = ++shard->times.clock;
	return stamp;
}

static struct kpool_step *kpool_take_next_step(struct kpool_sequence *sequence)
{
	struct kpool_step *step;

	raw_spin_lock_irq(&sequence->group.lock);
	step = kpool_next_step(sequence);
	raw_spin_unlock_irq(&sequence->group.lock);
	return step;
}

static void kpool_call_done(struct kpool_step *step)
{
	void (*done)(struct kpool_step *step) = step->done;
	struct kpool_sequence *sequence = step->sequence;

	WRITE_ONCE(sequence->doing, step);
	/* Release: from here on it can be submitted again, and we have read all we need of it. */
	smp_store_release(&step->sequence, NULL);
	done(step);
	WRITE_ONCE(sequence->doing, NULL);
}

/* For a record that no longer stands for its step, which the done function may have submitted. */
static void kpool_let_step_go_on(struct kpool_shard *shard, struct kpool_run *run)
{
	lockdep_assert_held(&shard->lock);
	if (!run->followed)
		return;
	kpool_resume_follower(shard, run);
	kpool_note_waiting(shard);
	kpool_unsettle(shard);
}

/* For a step that has lingered. Returns the next, without which the sequence may be gone. */
static struct kpool_step *kpool_complete_step(struct kpool_sequence *sequence,
					      struct kpool_step *step)
{
	struct kpool_shard *shard = step->shard;
	/* The step may be freed from here on, so cancels and resubmits go by a record. */
	struct kpool_run run = {
		.task = &step->task, .fn = step->task.fn, .group = &sequence->group,
		.started = jiffies, .thread = current, .outcome = KPOOL_COMPLETED,
		.birth = step->task.birth,
	};

	kpool_lock(shard);
	swap(run.stamp, step->stamp);
	kpool_add_run(shard, &run);
	kpool_commit(shard);

	kpool_call_done(step);
	step = kpool_take_next_step(sequence);

	kpool_lock(shard);
	__hlist_del(&run.node);
	shard->runs.lingering--;
	kpool_count_held(shard, -1);
	kpool_end_member(shard, &sequence->group, false);
	kpool_notify_watches(shard, run.stamp);
	kpool_let_step_go_on(shard, &run);
	kpool_offer_room(shard);
	kpool_commit(shard);
	cond_resched_tasks_rcu_qs();
	return step;
}

/* The first function of @step has returned, on a worker. The step may be gone afterwards. */
void kpool_finish_step(struct kpool_shard *shard, struct kpool_run *run, struct kpool_step *step)
{
	struct kpool_sequence *sequence = step->sequence;
	struct kpool_step *next = NULL;
	u16 birth = run->birth;
	bool own_turn;

	kpool_lock(shard);
	raw_spin_lock(&sequence->group.lock);
	own_turn = kpool_take_own_turn(step);
	if (!own_turn) {
		kpool_linger(shard, step, kpool_restamp(shard, run));
		kpool_note_waiting(shard);
	}
	raw_spin_unlock(&sequence->group.lock);
	kpool_commit(shard);

	if (own_turn) {
		kpool_call_done(step);
		next = kpool_take_next_step(sequence);
	}
	while (next) {
		/* Later steps can keep us here for ever, and must hold up nothing of this one. */
		kpool_lock(shard);
		/* In the wrong bucket, no search finds it. */
		run->birth = ~birth;
		kpool_let_step_go_on(shard, run);
		kpool_notify_watches(shard, kpool_restamp(shard, run));
		kpool_commit(shard);
		next = kpool_complete_step(sequence, next);
	}
}

/* On the module's workqueue. One done call at a time, since a sequence may never run out. */
void kpool_adopt_orphan(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct kpool_step *step = list_first_entry(&shard->orphans, struct kpool_step, node);
	unsigned int added = kpool_task_flags(shard->pool) & ~current->flags;
	struct kpool_sequence *sequence = step->sequence;
	/* With the group, a wait for it from a done function is known for a wait for itself. */
	struct kpool_caller caller = { .run.group = &sequence->group };

	list_del(&step->node);
	kpool_caller_enter(shard, &caller, NULL);
	current->flags |= added;
	step = kpool_complete_step(sequence, step);
	current->flags &= ~added;
	kpool_caller_leave(shard, &caller);
	if (step)
		list_add_tail(&step->node, &shard->orphans);
}
