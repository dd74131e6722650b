// SPDX-License-Identifier: GPL-2.0
/* The owner's callbacks that fell due where they could not be made, on the module's workqueue. */
#include "../core/dispatch.h"
#include "callback.h"
#include "deferred.h"
#include "steps.h"

static void kpool_deferred_fn(struct work_struct *work)
{
	struct kpool_shard *shard = container_of(work, struct kpool_shard, deferred);
	enum kpool_drop_reason reason;
	struct kpool_task *task;

	kpool_lock(shard);
	for (;;) {
		/* No worker may come by to tell of the room that a group or an expiry has made. */
		kpool_offer_room(shard);
		kpool_adopt_orphans(shard);
		task = list_first_entry_or_null(&shard->tasks.dropping, struct kpool_task, node);
		if (!task)
			break;
		reason = kpool_fate_of(task);
		kpool_withdraw(shard, task);
		kpool_drop(shard, task, reason, reason == KPOOL_DROP_EXPIRED);
		kpool_relax(shard);
	}
	kpool_commit(shard);
}

void kpool_deferred_init(struct kpool_shard *shard)
{
	INIT_WORK(&shard->deferred, kpool_deferred_fn);
}
