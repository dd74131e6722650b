/* SPDX-License-Identifier: GPL-2.0 */
/* The submits that others build on. */
#ifndef KPOOL_SUBMIT_H
#define KPOOL_SUBMIT_H

#include "../core/dispatch.h"

/* When a timer is to run. */
struct kpool_when {
	ktime_t delay, period;
	bool fixed_rate;
	bool may_move;		/* if it is waiting already */
};

int kpool_force(struct kpool_shard *home, struct kpool_task *task);
int kpool_arm(struct kpool_bid *bid, const struct kpool_when *when);

#endif /* KPOOL_SUBMIT_H */
