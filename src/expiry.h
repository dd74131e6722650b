/* SPDX-License-Identifier: GPL-2.0 */
/* What makes timers fire: the hrtimer, and callers that cannot wait for it. */
#ifndef KPOOL_EXPIRY_H
#define KPOOL_EXPIRY_H

#include "pool.h"

void kpool_expiry_init(struct kpool *pool);
void kpool_catch_up(struct kpool *pool) __must_hold(&pool->lock);

#endif /* KPOOL_EXPIRY_H */
