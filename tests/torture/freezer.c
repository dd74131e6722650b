// SPDX-License-Identifier: GPL-2.0
/*
 * Actors are work items, so one that waits for room is admitted by force once
 * freezing has taken a second. Nothing else lets a strict pool pass its bound.
 */
#include <linux/suspend.h>

#include "torture.h"

#define OVERDUE_NS	(NSEC_PER_SEC - TICK_NSEC)

static atomic64_t overdue_from = ATOMIC64_INIT(KTIME_MAX);	/* of the present attempt */
static atomic64_t overdue_until;				/* of the last that was so long */

static int note_sleep(struct notifier_block *block, unsigned long event, void *unused)
{
	ktime_t now = ktime_get();

	if (event == PM_SUSPEND_PREPARE) {
		atomic64_set(&overdue_from, now + OVERDUE_NS);
	} else if (event == PM_POST_SUSPEND) {
		/* kpool learns of the thaw only when its own thread has run. */
		if (now >= atomic64_read(&overdue_from))
			atomic64_set(&overdue_until, now + NSEC_PER_SEC);
		/* Release: pairs with may_hold_forced_waiter(). */
		atomic64_set_release(&overdue_from, KTIME_MAX);
	}
	return NOTIFY_DONE;
}

static struct notifier_block sleep_notifier = { .notifier_call = note_sleep };

/* For a check that is about to fail. No such task outlasts a quiet point. Any context. */
bool may_hold_forced_waiter(struct rig *rig)
{
	/* Acquire: pairs with note_sleep(). */
	return ktime_get() >= atomic64_read_acquire(&overdue_from) ||
	       atomic64_read(&overdue_until) > atomic64_read(&rig->quiet_at);
}

void freezer_watch_init(void)
{
	register_pm_notifier(&sleep_notifier);
}

void freezer_watch_exit(void)
{
	unregister_pm_notifier(&sleep_notifier);
}
