/* SPDX-License-Identifier: GPL-2.0 */
/* The monitor's work for a pool. Neither call is under the pool's lock. */
#ifndef KPOOL_MONITOR_H
#define KPOOL_MONITOR_H

#include "../core/shard.h"

void kpool_monitor_init(struct kpool_shard *shard);
void kpool_monitor_stop(struct kpool_shard *shard);

#endif /* KPOOL_MONITOR_H */
