/* SPDX-License-Identifier: GPL-2.0 */
/* The rejection and stall reports, which the monitor's thread writes. */
#ifndef KPOOL_REPORT_H
#define KPOOL_REPORT_H

#include "snapshot.h"

/* The last rejection report. */
struct kpool_report {
	struct rcu_head rcu;
	struct kpool_rejection rejection;
	unsigned int room, nr_workers;
	struct kpool_worker_info workers[];
};

struct kpool_stall {
	unsigned int ms;
	unsigned int sleepers;
	struct kpool_stats stats;
};

void kpool_report_rejection(struct kpool *pool, const struct kpool_rejection *rejection);
void kpool_report_stall(struct kpool *pool, const struct kpool_stall *stall);

#endif /* KPOOL_REPORT_H */
