/* SPDX-License-Identifier: GPL-2.0 */
/* What a task must leave as it found it. */
#ifndef KPOOL_LEAK_H
#define KPOOL_LEAK_H

#include <linux/irqflags.h>
#include <linux/preempt.h>
#include <linux/rcupdate.h>

#include "../core/shard.h"

#define KPOOL_ALLOC_FLAGS (PF_MEMALLOC | PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO | PF_MEMALLOC_PIN)
#define KPOOL_SCOPE_FLAGS (KPOOL_ALLOC_FLAGS | PF_NOFREEZE)

struct kpool_context {
	unsigned int scope;
	int locks;
};

void kpool_report_leaks(struct kpool *pool, kpool_fn_t fn, struct kpool_context *clean);

/*
 * What a task of this pool has in current->flags. A process stays freezable, so
 * that system sleep waits for its whole call while the pools are still open.
 */
static inline unsigned int kpool_task_flags(const struct kpool *pool)
{
	enum kpool_alloc_scope scope = pool->config.alloc_scope;

	return (scope == KPOOL_SCOPE_NOFS ? PF_MEMALLOC_NOFS : 0) |
	       (scope == KPOOL_SCOPE_NOIO ? PF_MEMALLOC_NOIO : 0) |
	       (pool->config.freezable && (current->flags & PF_KTHREAD) ? PF_NOFREEZE : 0);
}

static inline void kpool_save_context(struct kpool_context *context)
{
	context->scope = current->flags & KPOOL_SCOPE_FLAGS;
	context->locks = lockdep_depth(current);
}

static __always_inline bool kpool_has_leaked(const struct kpool_context *clean)
{
	return unlikely((preempt_count() | rcu_preempt_depth() |
			 ((current->flags & KPOOL_SCOPE_FLAGS) ^ clean->scope)) ||
			irqs_disabled() ||
			(IS_ENABLED(CONFIG_LOCKDEP) && lockdep_depth(current) != clean->locks));
}

#endif /* KPOOL_LEAK_H */
