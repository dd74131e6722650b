// SPDX-License-Identifier: GPL-2.0
/* Tasks that submit the next one, which a drain has to wait for and a flush does not. */
#include <linux/delay.h>

#include "torture.h"

#define MOST_LINKS	6

static void link_run(struct kpool_task *task)
{
	struct slot *slot = slot_of(task);
	struct chain *chain = container_of(slot, struct link, slot)->chain;
	struct call call = { .way = WAY_PLAIN, .inside = true };

	slot_enter(slot);
	usleep_range(20, 100);
	/* The next may be this one again. A refusal or a drop ends the chain. */
	if (atomic_dec_return_relaxed(&chain->to_go) > 0 &&
	    !call_submit(slot->rig, NULL, &chain->links[roll_anywhere(NR_LINKS)].slot.job, &call))
		hit(slot->rig, PATH_CHAINED);
	slot_leave(slot);
	atomic_dec(&slot->balance);
}

static bool chain_is_over(struct chain *chain)
{
	unsigned int i;

	for (i = 0; i < NR_LINKS; i++)
		if (atomic_read(&chain->links[i].slot.balance))
			return false;
	return true;
}

/* The other actors can keep this waiting until the burst ends. */
void act_drain(struct actor *actor)
{
	struct call call = { .way = WAY_WAIT, .timeout = MAX_SCHEDULE_TIMEOUT };
	struct chain *chain = &actor->chain;
	struct rig *rig = actor->rig;
	int err;

	atomic_set(&chain->to_go, 1 + roll(&actor->dice, MOST_LINKS));
	call_submit(rig, actor, &chain->links[0].slot.job, &call);
	err = variant_drain(rig);
	if (err)
		fail(rig, CHECK_RESULT, "kpool_drain() gave %d", err);
	if (!chain_is_over(chain) || tickets_are_due(actor))
		fail(rig, CHECK_DRAIN, "kpool_drain() returned before a task or a chain's end");
	hit(rig, PATH_DRAIN);
}

void chain_init(struct actor *actor)
{
	struct link *link;

	for (link = actor->chain.links; link < actor->chain.links + NR_LINKS; link++) {
		link->chain = &actor->chain;
		link->slot = (struct slot){ .job.kind = JOB_LINK, .rig = actor->rig };
		kpool_timer_init(&link->slot.job.timer, link_run);
	}
}
