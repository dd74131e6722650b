// SPDX-License-Identifier: GPL-2.0
/* Blames a task for what it leaked, and keeps the next task from inheriting it. */
#include <linux/bottom_half.h>
#include <linux/debug_locks.h>
#include <linux/printk.h>

#include "../lib/names.h"
#include "leak.h"

/* A lock is the one thing that cannot be undone. */
static void kpool_restore_context(struct kpool_context *clean)
{
	if (irqs_disabled())
		local_irq_enable();
	/* Before RCU, because on PREEMPT_RT this holds an RCU section of its own. */
	while (softirq_count())
		local_bh_enable();
	while (rcu_preempt_depth()) {
		__acquire(RCU);
		rcu_read_unlock();
	}
	preempt_count_set(0);
	current->flags = (current->flags & ~KPOOL_SCOPE_FLAGS) | clean->scope;
	clean->locks = lockdep_depth(current);
}

void kpool_report_leaks(struct kpool *pool, kpool_fn_t fn, struct kpool_context *clean)
{
	bool locks = lockdep_depth(current) != clean->locks;
	unsigned int flags = current->flags ^ clean->scope;
	char name[KPOOL_FN_NAME_LEN];

	pr_err_ratelimited("BUG: kpool: %s: %s leaked%s%s%s%s%s%s\n", pool->name,
			   kpool_fn_name(name, fn), locks ? " lock" : "",
			   preempt_count() ? " preempt-count" : "",
			   rcu_preempt_depth() ? " rcu-section" : "",
			   irqs_disabled() ? " irqs-off" : "",
			   flags & KPOOL_ALLOC_FLAGS ? " alloc-scope" : "",
			   flags & PF_NOFREEZE ? " freezable" : "");
	if (locks)
		debug_show_held_locks(current);
	kpool_restore_context(clean);
}
