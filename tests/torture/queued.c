// SPDX-License-Identifier: GPL-2.0
/*
 * The submits that give no errno. Their tasks are never disabled, so each true
 * or false says exactly what the call has added and removed.
 */
#include "torture.h"

void queued_run(struct kpool_task *task)
{
	struct slot *slot = slot_of(task);

	slot_enter(slot);
	slot_leave(slot);
	atomic_dec(&slot->balance);
}

static void queue(struct actor *actor, struct job *job)
{
	struct call call = call_random(actor);
	int cpu = call.names_cpu ? call.cpu : KPOOL_ANY_CPU;
	ktime_t delay = roll(&actor->dice, 2) * roll(&actor->dice, 500) * NSEC_PER_USEC;
	unsigned int pick = roll(&actor->dice, 4);
	struct rig *rig = actor->rig;
	bool added = true;

	if (pick == 0) {
		added = kpool_queue_on(cpu, rig->pool, &job->timer.task);
	} else if (pick == 1) {
		added = kpool_queue_timer_on(cpu, rig->pool, &job->timer, delay);
	} else if (kpool_mod_timer_on(cpu, rig->pool, &job->timer, delay)) {
		ledger_outcome(rig, job, PATH_CANCELLED);
		hit(rig, PATH_MODIFIED);
	}
	if (!added)
		return;
	ledger_accept(job);
	hit(rig, PATH_ACCEPTED);
	hit(rig, PATH_QUEUED);
}

void act_queue(struct actor *actor)
{
	struct job *job = &actor->rig->queued[roll(&actor->dice, NR_QUEUED)].job;

	if (!roll(&actor->dice, 8)) {
		call_cancel(actor->rig, job, false);
		return;
	}
	/* These calls warn after a shutdown, which therefore waits for us. */
	rcu_read_lock();
	if (!READ_ONCE(actor->rig->closing))
		queue(actor, job);
	rcu_read_unlock();
}
