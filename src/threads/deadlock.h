/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What lockdep is told, so that it reports a deadlock that has yet to happen.
 *
 * A run holds its pool, its task and its group like read locks, and a wait for
 * one of them takes and drops it like a write lock. Callbacks work the same way
 * round: they hold a map that every call which might make them takes and drops.
 */
#ifndef KPOOL_DEADLOCK_H
#define KPOOL_DEADLOCK_H

#include "../core/shard.h"

#ifdef CONFIG_LOCKDEP

void kpool_dep_wait(struct lockdep_map *map);
void kpool_dep_init(struct kpool *pool);
void kpool_dep_exit(struct kpool *pool);
void kpool_dep_run_begin(struct kpool *pool, struct kpool_run *run);
void kpool_dep_run_end(struct kpool *pool, struct kpool_run *run);
void kpool_dep_may_call(struct kpool *pool, enum kpool_callback_kind kind);
void kpool_dep_callback_begin(struct kpool *pool, enum kpool_callback_kind kind);
void kpool_dep_callback_end(struct kpool *pool, enum kpool_callback_kind kind);

#else

#define kpool_dep_wait(...) do { } while (0)
static inline void kpool_dep_init(struct kpool *pool) { }
static inline void kpool_dep_exit(struct kpool *pool) { }
static inline void kpool_dep_run_begin(struct kpool *pool, struct kpool_run *run) { }
static inline void kpool_dep_run_end(struct kpool *pool, struct kpool_run *run) { }
static inline void kpool_dep_may_call(struct kpool *pool, enum kpool_callback_kind kind) { }
static inline void kpool_dep_callback_begin(struct kpool *pool, enum kpool_callback_kind kind) { }
static inline void kpool_dep_callback_end(struct kpool *pool, enum kpool_callback_kind kind) { }

#endif /* CONFIG_LOCKDEP */

#endif /* KPOOL_DEADLOCK_H */
