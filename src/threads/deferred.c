// SPDX-License-Identifier: GPL-2.0
/* The owner's callbacks that fell due where they could not be made, on the module's workqueue. */
#include "../core/dispatch.h"
#include "callback.h"
#include "deferred.h"
#include "steps.h"

static void kpool_drop_first(struct kpool_shard *shard)
	__must_hold(&shard->lock)
{
	struct kpool_task *task = list_first_entry(&shard->tasks.dropping, struct kpool_task, node);
	enum kpool_drop_reason reason = kpool_fate_of(task);

	kpool_withdraw(shard, task);
	kpool_drop(shard, task, reason, reason == KPOOL_DROP_EXPIRED);
	kpool_relax(shard);
}

static void kpool_deferred_fn(struct work_struct *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, deferred);

	kpool_lock(shard);
	for (;;) {
		/* No worker may come by to tell of the room that a group or an expiry has made. */
		kpool_offer_room(shard);
		if (list_empty(&shard->tasks.dropping) && list_empty(&shard->orphans))
			break;
		/* In turns, as there may be no end to either. */
		if (!list_empty(&shard->tasks.dropping))
			kpool_drop_first(shard);
		if (!list_empty(&shard->orphans))
			kpool_adopt_orphan(shard);
	}
	kpool_commit(shard);
}

void kpool_deferred_init(struct kpool_shard *shard)
{
	INIT_WORK(&shard->deferred, kpool_deferred_fn);
}
