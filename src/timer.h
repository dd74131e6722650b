/* SPDX-License-Identifier: GPL-2.0 */
/* Delayed and periodic tasks. */
#ifndef KPOOL_TIMER_H
#define KPOOL_TIMER_H

#include "pool.h"

void kpool_timer_start(struct kpool *pool, struct kpool_timer *timer, ktime_t delay);
bool kpool_timer_move(struct kpool *pool, struct kpool_timer *timer, ktime_t delay);
void kpool_timer_expire(struct kpool *pool, struct kpool_timer *timer);
void kpool_timer_abandon(struct kpool *pool, struct kpool_timer *timer);
bool kpool_fire_timers(struct kpool *pool, ktime_t now);
void kpool_timer_hold(struct kpool *pool, struct kpool_timer *timer, struct kpool_run *run);
void kpool_timer_resume(struct kpool *pool, struct kpool_timer *timer);

#endif /* KPOOL_TIMER_H */
