/* SPDX-License-Identifier: GPL-2.0 */
/* Idle workers: which to wake, and which to dismiss. */
#ifndef KPOOL_IDLE_H
#define KPOOL_IDLE_H

#include "shard.h"

void kpool_enter_idle(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_left_idle(struct kpool_shard *shard, struct kpool_worker *worker);
void kpool_set_poller(struct kpool_shard *shard, struct kpool_worker *worker);
struct task_struct *kpool_send_wakeup(struct kpool_shard *shard);
void kpool_wake_newest(struct kpool_shard *shard);
void kpool_forget_wakeup(struct kpool_shard *shard);
void kpool_idle_turn_stale(struct kpool_shard *shard);
struct kpool_worker *kpool_wake_stale(struct kpool_shard *shard);
bool kpool_trim(struct kpool_shard *shard);

#endif /* KPOOL_IDLE_H */
