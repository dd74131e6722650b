// SPDX-License-Identifier: GPL-2.0
/* Sleeping, waking and signals, and the contexts in which a thread must not sleep. */
#include "machine.h"

void preempt_enable(void)
{
	sim_check(current->preempt_count-- > 0, "preemption is enabled twice");
	sim_step("enable preemption");
}

void local_irq_restore(unsigned long flags)
{
	sim_check(flags || !in_hardirq(), "a hard interrupt enables interrupts");
	current->irqs_off = flags;
	sim_step("restore interrupts");
}

void local_bh_disable(void)
{
	current->softirq_depth++;
	current->rcu_depth += sim_preempt_rt;
}

void local_bh_enable(void)
{
	current->rcu_depth -= sim_preempt_rt;
	current->softirq_depth--;
	sim_step("enable soft interrupts");
}

static void check_not_atomic(void)
{
	sim_check(preemptible() && !current->rcu_depth && !softirq_count(),
		  "a call that may sleep is made in atomic context");
}

void might_sleep(void)
{
	check_not_atomic();
	sim_check(task_is_running(current), "a call that may sleep is made on the way to sleep");
}

/* Without a step. */
bool sim_wake(struct task_struct *thread, unsigned int states)
{
	if (thread->__state == TASK_FROZEN && thread->state_before_freeze & states)
		thread->state_before_freeze = TASK_RUNNING;
	if (!(thread->__state & states))
		return false;
	thread->__state = TASK_RUNNING;
	if (!thread->asleep)
		return true;
	sim_check(!sim.resting, "a wake-up was lost: %s sleeps until somebody looks at the pool",
		  thread->comm);
	thread->asleep = false;
	if (!thread->per_cpu && sim_one_in(sim.habits.late_wake_odds))
		sim_starve(thread, sim_time_up_to(100 * TICK_NSEC));
	else
		sim_make_ready(thread);
	return true;
}

int wake_up_process(struct task_struct *thread)
{
	sim_step("wake");
	sim_maybe_starve(sim.habits.late_wake_odds);
	sim_note("wakes %s", thread->comm);
	sim_work += SIM_WORK_OF_WAKE;
	return sim_wake(thread, TASK_NORMAL);
}

static void sleep_now(void)
{
	if (signal_pending_state(current->__state, current))
		__set_current_state(TASK_RUNNING);
	if (task_is_running(current))
		return;
	current->asleep = true;
	sim_stop_running(false);
}

void schedule(void)
{
	check_not_atomic();
	program_sleeps();
	sim_step("schedule");
	sleep_now();
}

static void time_out(struct sim_event *event)
{
	sim_wake(container_of(event, struct task_struct, timeout), TASK_NORMAL);
}

static void start_timeout(ktime_t when)
{
	current->timeout = (struct sim_event){ .level = SIM_AT_ONCE, .fire = time_out };
	sim_event_start(&current->timeout, when);
}

long schedule_timeout(long timeout)
{
	unsigned long end = jiffies + timeout;

	sim_check(timeout >= 0, "a timeout is negative");
	if (timeout == MAX_SCHEDULE_TIMEOUT) {
		schedule();
		return timeout;
	}
	start_timeout(sim_time_of_jiffy(end));
	schedule();
	sim_event_cancel(&current->timeout);
	return max((long)(end - jiffies), 0L);
}

long schedule_timeout_idle(long timeout)
{
	__set_current_state(TASK_IDLE);
	return schedule_timeout(timeout);
}

/* The program's own sleep, which nothing cuts short. */
void sim_sleep_until(ktime_t when)
{
	might_sleep();
	while (sim_now < when) {
		__set_current_state(TASK_IDLE);
		start_timeout(when);
		sleep_now();
		sim_event_cancel(&current->timeout);
	}
}

void sim_sleep(ktime_t time)
{
	sim_sleep_until(sim_now + time);
}

/* Waits for sim_unblock_all(), and leaves the thread's state alone. An atomic thread spins. */
void sim_block(struct sim_lock *lock)
{
	current->blocked_on = lock;
	current->next_waiter = lock->waiters;
	lock->waiters = current;
	sim.nr_blocked++;
	sim_stop_running(!preemptible());
	sim.nr_blocked--;
}

void sim_unblock_all(struct sim_lock *lock)
{
	for (; lock->waiters; lock->waiters = lock->waiters->next_waiter) {
		lock->waiters->blocked_on = NULL;
		sim_make_ready(lock->waiters);
	}
}

void sim_signal(struct task_struct *thread, bool fatal)
{
	sim_note("%s gets a %ssignal", thread->comm, fatal ? "fatal " : "");
	thread->signalled = true;
	thread->killed |= fatal;
	sim_wake(thread, TASK_INTERRUPTIBLE | (fatal ? TASK_WAKEKILL : 0));
}

bool need_resched(void)
{
	current->need_resched |= sim_one_in(sim.habits.resched_odds);
	return current->need_resched;
}

int cond_resched(void)
{
	bool needed = need_resched();

	might_sleep();
	program_yields();
	sim_step("offer the CPU");
	current->need_resched = false;
	if (needed)
		sim_yield();
	return needed;
}

bool single_task_running(void)
{
	return !sim_one_in(16);
}

void cpu_relax(void)
{
	sim_now += USEC;
	sim_step("spin");
	sim_yield();
}
