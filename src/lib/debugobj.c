// SPDX-License-Identifier: GPL-2.0
/*
 * Debug objects, which report the init or free of a waiting task. A task is
 * tracked only while it waits, so one on the stack needs no calls of its own.
 */
#include <linux/debugobjects.h>
#include <linux/export.h>
#include <linux/sched/task_stack.h>

#include "debugobj.h"

#ifdef CONFIG_DEBUG_OBJECTS

static void *kpool_debug_hint(void *task)
{
	return ((struct kpool_task *)task)->fn;
}

static bool (*kpool_debug_cancel)(struct kpool_task *task);	/* set at load */

void kpool_debug_set_cancel(bool (*cancel)(struct kpool_task *task))
{
	kpool_debug_cancel = cancel;
}

/* Saves the queue that the task is about to corrupt. */
static bool kpool_debug_fixup(void *task, enum debug_obj_state state)
{
	return state == ODEBUG_STATE_ACTIVE && kpool_debug_cancel(task);
}

static const struct debug_obj_descr kpool_debug_descr = {
	.name		= "kpool_task",
	.debug_hint	= kpool_debug_hint,
	.fixup_init	= kpool_debug_fixup,
	.fixup_free	= kpool_debug_fixup,
};

static void kpool_debug_track(struct kpool_task *task)
{
	if (object_is_on_stack(task))
		debug_object_init_on_stack(task, &kpool_debug_descr);
	else
		debug_object_init(task, &kpool_debug_descr);
}

void __kpool_debug_init(struct kpool_task *task)
{
	kpool_debug_track(task);
	debug_object_free(task, &kpool_debug_descr);
}
EXPORT_SYMBOL_GPL(__kpool_debug_init);

void kpool_debug_claim(struct kpool_task *task)
{
	kpool_debug_track(task);
	debug_object_activate(task, &kpool_debug_descr);
}

void kpool_debug_release(struct kpool_task *task)
{
	debug_object_deactivate(task, &kpool_debug_descr);
	debug_object_free(task, &kpool_debug_descr);
}

#endif /* CONFIG_DEBUG_OBJECTS */
