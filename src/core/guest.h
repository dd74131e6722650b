/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A worker's visit to another shard. Tasks never move, so their run records and
 * flushes stay put; the worker goes to them, and no place goes with it.
 */
#ifndef KPOOL_GUEST_H
#define KPOOL_GUEST_H

#include "shard.h"

struct kpool_shard *kpool_leave_home(struct kpool_shard *home, struct kpool_worker *worker);
struct kpool_task *kpool_task_for_guest(struct kpool_shard *host);
void kpool_leave_host(struct kpool_shard *host, struct kpool_worker *worker,
		      struct kpool_shard *home);

static inline bool kpool_is_missed(const struct kpool_shard *home)
{
	/* Without that shard's lock. A stale answer lasts one more task. */
	return data_race(home->load.queued);
}

#endif /* KPOOL_GUEST_H */
