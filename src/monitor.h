/* SPDX-License-Identifier: GPL-2.0 */
/* The monitor's work for a pool. Neither call is under the pool's lock. */
#ifndef KPOOL_MONITOR_H
#define KPOOL_MONITOR_H

#include "pool.h"

void kpool_monitor_init(struct kpool *pool);
void kpool_monitor_stop(struct kpool *pool);

#endif /* KPOOL_MONITOR_H */
