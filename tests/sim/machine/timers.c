// SPDX-License-Identifier: GPL-2.0
/* Timers, high-resolution timers and interrupt work, all as events. */
#include "machine.h"

/* Left to chance, a timer would hardly ever go off just as it is being stopped. */
static void step_to_stop(struct sim_event *event)
{
	bool near = sim_event_pending(event) && event->when - sim_now < 3 * TICK_NSEC;

	if (near && !sim.paused && sim_one_in(sim.habits.race_odds)) {
		sim_now = max(sim_now, event->when);
		sim_expire_events();
		sim_yield();
	}
	sim_step("stop a timer");
}

static void wait_for_function(struct sim_event *event)
{
	while (sim_event_cpu(event) >= 0) {
		sim_check(sim_event_cpu(event) != current->cpu || preemptible(),
			  "a timer is awaited by what has interrupted it, or by itself");
		cpu_relax();
	}
}

static void begin_function(void)
{
	if (sim_one_in(sim.habits.linger_odds))
		sim_linger();
}

static void fire_timer(struct sim_event *event)
{
	struct timer_list *timer = container_of(event, struct timer_list, event);

	begin_function();
	timer->function(timer);
}

void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *timer),
		 unsigned int flags)
{
	*timer = (struct timer_list){
		.event		= { .level = SIM_SOFT, .fire = fire_timer },
		.function	= function,
	};
}

static int start_timer(struct timer_list *timer, unsigned long expires, bool only_sooner)
{
	bool pending;

	sim_step("start a timer");
	pending = sim_event_pending(&timer->event);
	if (timer->shut_down || (pending && only_sooner && time_after_eq(expires, timer->expires)))
		return pending;
	timer->expires = expires;
	if (time_after(expires, jiffies)) {
		sim_event_start(&timer->event, sim_time_of_jiffy(expires));
	} else {
		sim.overdue_until = sim_time_of_jiffy(jiffies + 1);
		sim_event_start(&timer->event, sim.overdue_until);
	}
	return pending;
}

int mod_timer(struct timer_list *timer, unsigned long expires)
{
	return start_timer(timer, expires, false);
}

int timer_reduce(struct timer_list *timer, unsigned long expires)
{
	return start_timer(timer, expires, true);
}

int timer_delete(struct timer_list *timer)
{
	step_to_stop(&timer->event);
	return sim_event_cancel(&timer->event);
}

int timer_delete_sync(struct timer_list *timer)
{
	sim_check(!in_hardirq(), "a hard interrupt waits for a timer");
	step_to_stop(&timer->event);
	wait_for_function(&timer->event);
	return sim_event_cancel(&timer->event);
}

int timer_shutdown_sync(struct timer_list *timer)
{
	int pending = timer_delete_sync(timer);

	timer->shut_down = true;
	return pending;
}

static void fire_hrtimer(struct sim_event *event)
{
	struct hrtimer *timer = container_of(event, struct hrtimer, event);

	begin_function();
	if (timer->function(timer) == HRTIMER_RESTART && !sim_event_pending(event))
		sim_event_start(event, event->when);
}

void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *timer),
		   clockid_t clock, enum hrtimer_mode mode)
{
	bool hard = !sim_preempt_rt || mode >= HRTIMER_MODE_ABS_HARD;

	*timer = (struct hrtimer){
		.event		= { .level = hard ? SIM_HARD : SIM_SOFT, .fire = fire_hrtimer },
		.function	= function,
	};
}

void hrtimer_start(struct hrtimer *timer, ktime_t time, enum hrtimer_mode mode)
{
	sim_step("start an hrtimer");
	sim_event_start(&timer->event, mode & HRTIMER_MODE_REL ? sim_now + time : time);
}

int hrtimer_try_to_cancel(struct hrtimer *timer)
{
	step_to_stop(&timer->event);
	return sim_event_cpu(&timer->event) >= 0 ? -1 : sim_event_cancel(&timer->event);
}

int hrtimer_cancel(struct hrtimer *timer)
{
	step_to_stop(&timer->event);
	wait_for_function(&timer->event);
	return sim_event_cancel(&timer->event);
}

static void count_rerun(const struct sim_event *event)
{
	struct sim_cpu *cpu = &sim.cpus[current->cpu];
	struct sim_event *pending;
	bool again = false;

	list_for_each_entry(pending, &cpu->pending[SIM_HARD], node)
		again |= pending == event;
	cpu->reruns = again ? cpu->reruns + 1 : 0;
	sim_check(cpu->reruns <= SIM_MAX_RERUNS, "interrupt work keeps its CPU to itself");
}

static void fire_irq_work(struct sim_event *event)
{
	struct irq_work *work = container_of(event, struct irq_work, event);

	begin_function();
	work->function(work);
	count_rerun(event);
	/* As in Linux, the first of two that run at once to end marks the work as done. */
	work->busy = sim_event_pending(event);
}

struct irq_work sim_irq_work(void (*function)(struct irq_work *work), enum sim_level level)
{
	return (struct irq_work){
		.event		= { .level = level, .fire = fire_irq_work },
		.function	= function,
	};
}

bool irq_work_queue(struct irq_work *work)
{
	sim_step("queue interrupt work");
	if (sim_event_pending(&work->event))
		return false;
	work->busy = true;
	sim_event_raise(&work->event, max(current->cpu, 0));
	return true;
}

bool irq_work_is_pending(struct irq_work *work)
{
	return sim_event_pending(&work->event);
}

void irq_work_sync(struct irq_work *work)
{
	might_sleep();
	while (work->busy)
		cpu_relax();
}
