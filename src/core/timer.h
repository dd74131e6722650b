/* SPDX-License-Identifier: GPL-2.0 */
/* Delayed and periodic tasks. */
#ifndef KPOOL_TIMER_H
#define KPOOL_TIMER_H

#include "shard.h"

void kpool_timer_start(struct kpool_shard *shard, struct kpool_timer *timer, ktime_t delay);
bool kpool_timer_move(struct kpool_shard *shard, struct kpool_timer *timer, ktime_t delay);
void kpool_timer_expire(struct kpool_shard *shard, struct kpool_timer *timer);
void kpool_timer_abandon(struct kpool_shard *shard, struct kpool_timer *timer);
bool kpool_fire_timers(struct kpool_shard *shard, ktime_t now);
void kpool_timer_hold(struct kpool_shard *shard, struct kpool_timer *timer, struct kpool_run *run);
void kpool_timer_resume(struct kpool_shard *shard, struct kpool_timer *timer);

#endif /* KPOOL_TIMER_H */
