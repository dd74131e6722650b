// SPDX-License-Identifier: GPL-2.0
/* System sleep: user threads are frozen first, and then the kernel threads that ask for it. */
#include "machine.h"

bool pm_freezing, pm_nosig_freezing;

static struct notifier_block *notifier;

int register_pm_notifier(struct notifier_block *block)
{
	notifier = block;
	return 0;
}

int unregister_pm_notifier(struct notifier_block *block)
{
	notifier = NULL;
	return 0;
}

static void notify(unsigned long event)
{
	if (notifier)
		notifier->notifier_call(notifier, event, NULL);
}

static bool is_wanted(const struct task_struct *thread)
{
	if (thread->flags & PF_NOFREEZE)
		return false;
	return pm_nosig_freezing || (pm_freezing && !(thread->flags & PF_KTHREAD));
}

bool freezing(struct task_struct *thread)
{
	sim_step("look for a freeze");
	return is_wanted(thread);
}

bool try_to_freeze(void)
{
	might_sleep();
	if (!freezing(current))
		return false;
	sim_check(!current->locks, "%s freezes with a lock held", current->comm);
	while (is_wanted(current)) {
		current->state_before_freeze = TASK_RUNNING;
		current->__state = TASK_FROZEN;
		current->asleep = true;
		sim_stop_running(false);
	}
	return true;
}

bool set_freezable(void)
{
	current->flags &= ~PF_NOFREEZE;
	return try_to_freeze();
}

bool kthread_freezable_should_stop(bool *was_frozen)
{
	bool frozen = try_to_freeze();

	if (was_frozen)
		*was_frozen = frozen;
	return kthread_should_stop();
}

/* Returns true if the thread is frozen, or need not be. */
static bool freeze_thread(struct task_struct *thread)
{
	if (thread == current || !is_wanted(thread) || thread->__state == TASK_FROZEN)
		return true;
	if (thread->asleep && thread->__state & TASK_FREEZABLE) {
		sim_check(!thread->locks, "%s freezes with a lock held", thread->comm);
		thread->state_before_freeze = thread->__state;
		thread->__state = TASK_FROZEN;
		return true;
	}
	if (thread->flags & PF_KTHREAD)
		sim_wake(thread, TASK_NORMAL);
	else
		sim_signal(thread, false);
	return false;
}

/* Returns false if some thread is not frozen in time. Either way, sim_thaw() follows. */
bool sim_freeze(bool kernel_too, ktime_t patience)
{
	ktime_t end = sim_now + patience, pause = MSEC;
	struct task_struct *thread;

	sim_note("freezes %s threads", kernel_too ? "kernel" : "user");
	if (!kernel_too)
		notify(PM_SUSPEND_PREPARE);
	if (!pm_nosig_freezing)
		sim.freezer_began_at = sim_now;
	pm_freezing = true;
	pm_nosig_freezing = kernel_too;
	for (;;) {
		bool done = true;

		sim.freezer_pass_at = sim_now;
		rcu_read_lock();
		for_each_thread(thread) {
			done &= freeze_thread(thread);
			sim_step("try to freeze a thread");
		}
		rcu_read_unlock();
		done &= !kernel_too || !sim.freezable_items;
		if (done || sim_now > end)
			return done;
		sim_sleep(pause);
		pause = min(2 * pause, SEC / 4);
	}
}

void sim_thaw(void)
{
	struct task_struct *thread;

	sim_note("thaws");
	pm_freezing = false;
	pm_nosig_freezing = false;
	for_each_thread(thread) {
		if (thread->__state != TASK_FROZEN)
			continue;
		if (sim.habits.thaw_wakes || thread->state_before_freeze == TASK_RUNNING)
			sim_wake(thread, TASK_FROZEN);
		else
			thread->__state = thread->state_before_freeze;
	}
	notify(PM_POST_SUSPEND);
}
