// SPDX-License-Identifier: GPL-2.0
/*
 * No worker is freezable, so no task is frozen in the middle, and pools can be
 * created and destroyed during resume. One freezable thread stands in for them
 * all: it closes the freezable pools, and freezes once their tasks have ended.
 */
#include <linux/async.h>
#include <linux/completion.h>
#include <linux/freezer.h>
#include <linux/suspend.h>

#include "../core/caller.h"
#include "../core/commit.h"
#include "../core/helpers.h"
#include "../core/hold.h"
#include "../core/life.h"
#include "../core/room.h"
#include "freezer.h"
#include "worker.h"

/* The freezer gives up after 20 seconds by default. */
#define KPOOL_ROUSE_PERIOD	(HZ / 10)
/* A freezer that is not done by then may be waiting for a work item that waits for room. */
#define KPOOL_FREEZER_OVERDUE	HZ
/* It passes over all threads every 8 ms. */
#define KPOOL_FREEZER_PASS	(HZ / 2)

/*
 * The freezer itself freezes or interrupts a process that sleeps in these states.
 * One that it found roused would get its signal instead of being frozen in place.
 */
#define KPOOL_FREEZER_REACHES	(TASK_FREEZABLE | TASK_INTERRUPTIBLE)

static struct task_struct *kpool_freezer;
static struct task_struct *kpool_prober;	/* while it sleeps in the probe; read under RCU */
static bool kpool_sleep_announced;	/* from before processes freeze until after they thaw */
static bool kpool_freezing;		/* written by the freezer's thread alone */
static unsigned long kpool_overdue_at;	/* jiffies; the same */
static bool kpool_overdue;		/* the probe's last finding, cleared as freezing begins */

/* For each shard once kpool_freezing has changed, and for one that was just registered. */
void kpool_follow_freezer(struct kpool_shard *shard)
{
	/* Pairs with kpool_set_freezing(): it sees the new shard, or we see its store. */
	smp_mb();
	kpool_lock(shard);
	kpool_set_frozen(shard, shard->pool->config.freezable && READ_ONCE(kpool_freezing));
	kpool_commit(shard);
}

static void kpool_set_freezing(bool freezing)
{
	WRITE_ONCE(kpool_freezing, freezing);
	/* Pairs with kpool_follow_freezer(). */
	smp_mb();
	kpool_for_every_shard(shard)
		kpool_follow_freezer(shard);
}

static bool kpool_in_caller_run(struct kpool *pool)
{
	kpool_for_each_own_caller(caller, pool)
		if (caller->run.outcome == KPOOL_CALLER_RAN)
			return true;
	return false;
}

static bool kpool_in_freezable_task(void)
{
	struct kpool_thread *thread = kpool_current_thread();
	bool inside = false;

	if (thread && thread->pool->config.freezable)
		return true;
	kpool_for_every_shard(shard)
		inside |= shard->pool->config.freezable && kpool_in_caller_run(shard->pool);
	return inside;
}

/*
 * Would system sleep fail if we went on waiting for room in @state? The room may
 * depend on a frozen pool, even if this is not one. It can drop the lock.
 */
bool kpool_holds_up_freezer(struct kpool_shard *shard, unsigned int state)
	__must_hold(&shard->lock)
{
	bool inside;

	lockdep_assert_held(&shard->lock);
	if (!(current->flags & PF_KTHREAD) && READ_ONCE(kpool_sleep_announced) && freezing(current))
		return !(state & KPOOL_FREEZER_REACHES);
	if (!READ_ONCE(kpool_freezing))
		return false;
	if (freezing(current))
		return !(state & TASK_FREEZABLE);
	if (current->flags & PF_SUSPEND_TASK || current_is_async())
		return true;
	/* We cannot ask if its workqueue is freezable, and to force all would break the bound. */
	if (current->flags & PF_WQ_WORKER && READ_ONCE(kpool_overdue))
		return true;

	kpool_pin(shard);
	kpool_commit(shard);
	inside = kpool_in_freezable_task();
	kpool_lock(shard);
	kpool_unpin(shard);
	return inside;
}

/* Has those who were already waiting for room ask kpool_holds_up_freezer(). */
static void kpool_rouse_waiters(unsigned int spared)
{
	kpool_for_every_shard(shard) {
		struct kpool_blocked_key key = {};

		kpool_lock(shard);
		while (kpool_rouse_blocked(shard, &key, spared))
			kpool_relax(shard);
		kpool_commit(shard);
	}
}

/* Is a task, a worker hook or a deferred callback of a frozen pool still running? */
static bool kpool_any_busy(void)
{
	bool busy = false;

	kpool_for_every_shard(shard) {
		kpool_lock(shard);
		busy |= shard->life.frozen &&
			(shard->load.busy || shard->calls.running || shard->renewal.turn ||
			 shard->crew.alive != shard->crew.workers || work_busy(&shard->deferred));
		kpool_commit(shard);
	}
	return busy;
}

/* Until it is done, the freezer wakes every thread that is freezable and not frozen. */
static bool kpool_freezer_is_at_work(void)
{
	bool woken;

	current->flags &= ~PF_NOFREEZE;
	WRITE_ONCE(kpool_prober, current);
	/* The barrier pairs with kpool_stop_probe(): we see the thaw, or it sees us. */
	set_current_state(TASK_IDLE);
	woken = freezing(current) && schedule_timeout(KPOOL_FREEZER_PASS) && freezing(current);
	__set_current_state(TASK_RUNNING);
	WRITE_ONCE(kpool_prober, NULL);
	current->flags |= PF_NOFREEZE;
	return woken;
}

static struct delayed_work kpool_probe;

static void kpool_probe_fn(struct work_struct *work)
{
	WRITE_ONCE(kpool_overdue, false);
	/* We may have slept into the next attempt, which is not overdue yet. */
	if (kpool_freezer_is_at_work() && !time_before(jiffies, READ_ONCE(kpool_overdue_at))) {
		WRITE_ONCE(kpool_overdue, true);
		kpool_rouse_waiters(0);
	}
	/* The probe itself keeps the freezer at work, so leave it time to finish. */
	if (READ_ONCE(kpool_freezing))
		queue_delayed_work(kpool_wq, &kpool_probe, KPOOL_FREEZER_OVERDUE);
}

/* After the thaw, so that an unload does not wait out its sleep. */
static void kpool_stop_probe(void)
{
	struct task_struct *prober;

	cancel_delayed_work(&kpool_probe);
	/* Pairs with kpool_freezer_is_at_work(). */
	smp_mb();
	rcu_read_lock();
	prober = READ_ONCE(kpool_prober);
	if (prober)
		wake_up_process(prober);
	rcu_read_unlock();
}

static void kpool_freeze(void)
{
	bool wanted;

	WRITE_ONCE(kpool_overdue_at, jiffies + KPOOL_FREEZER_OVERDUE);
	WRITE_ONCE(kpool_overdue, false);
	kpool_set_freezing(true);
	mod_delayed_work(kpool_wq, &kpool_probe, KPOOL_FREEZER_OVERDUE);
	kpool_rouse_waiters(0);
	/* The freezer polls too, and tells nobody when it gives up. */
	while ((wanted = freezing(current)) && kpool_any_busy())
		schedule_timeout_idle(1);
	/*
	 * The freezer passes over a kernel thread in a caller-run. Let a pass that may
	 * have done so end, so that the one which finds us frozen has seen that thread.
	 */
	synchronize_rcu();
	/* If it gave up, tasks may still be running, and its next attempt may have begun. */
	if (wanted)
		try_to_freeze();
	kpool_set_freezing(false);
	kpool_stop_probe();
}

static int kpool_pm_notify(struct notifier_block *block, unsigned long event, void *unused)
{
	WRITE_ONCE(kpool_sleep_announced, event == PM_SUSPEND_PREPARE ||
		   event == PM_HIBERNATION_PREPARE || event == PM_RESTORE_PREPARE);
	wake_up_process(kpool_freezer);
	return NOTIFY_DONE;
}

static struct notifier_block kpool_pm_notifier = { .notifier_call = kpool_pm_notify };

/* Completes @ready once the freezer cannot pass it over. */
int kpool_freezer_main(void *ready)
{
	/* Not set_freezable(), which would freeze us with the pools open. */
	current->flags &= ~PF_NOFREEZE;
	kpool_freezer = current;
	INIT_DELAYED_WORK(&kpool_probe, kpool_probe_fn);
	register_pm_notifier(&kpool_pm_notifier);
	complete(ready);

	while (!kthread_should_stop()) {
		/* The barrier pairs with the wake-ups of freezer, notifier and kthread_stop(). */
		set_current_state(TASK_IDLE);
		if (!kthread_should_stop() && !freezing(current))
			schedule_timeout(READ_ONCE(kpool_sleep_announced) ? KPOOL_ROUSE_PERIOD :
					 MAX_SCHEDULE_TIMEOUT);
		__set_current_state(TASK_RUNNING);

		/* Nothing tells us, or an uninterruptible waiter, when processes are to freeze. */
		if (READ_ONCE(kpool_sleep_announced))
			kpool_rouse_waiters(KPOOL_FREEZER_REACHES);
		if (freezing(current))
			kpool_freeze();
	}
	unregister_pm_notifier(&kpool_pm_notifier);
	cancel_delayed_work_sync(&kpool_probe);
	return 0;
}
