// SPDX-License-Identifier: GPL-2.0
/*
 * Events wait on the clock, then on a CPU, and then run there as interrupts, on
 * top of whichever thread has that CPU.
 */
#include "machine.h"

/* An event whose function is running. The event itself may be gone. */
struct firing {
	struct list_head node;
	const struct sim_event *event;
	int cpu;
};

static LIST_HEAD(clock);
static LIST_HEAD(firings);

void sim_events_init(void)
{
	sim.next_event = NEVER;
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++)
		for (int level = 0; level < SIM_AT_ONCE; level++)
			INIT_LIST_HEAD(&sim.cpus[cpu].pending[level]);
}

ktime_t sim_time_of_jiffy(unsigned long jiffy)
{
	return clamp((long)(jiffy - SIM_FIRST_JIFFY), 0L, LONG_MAX / TICK_NSEC) * TICK_NSEC;
}

static struct sim_event *first_event(struct list_head *list)
{
	return list_first_entry_or_null(list, struct sim_event, node);
}

static void update_next_event(void)
{
	sim.next_event = list_empty(&clock) ? NEVER : first_event(&clock)->when;
}

bool sim_event_cancel(struct sim_event *event)
{
	if (!sim_event_pending(event))
		return false;
	list_del(&event->node);
	event->node.next = NULL;
	update_next_event();
	return true;
}

void sim_event_start(struct sim_event *event, ktime_t when)
{
	struct sim_event *later;

	sim_check(!sim.resting || sim_event_pending(event),
		  "a timer is not started until somebody looks at the pool");
	sim_event_cancel(event);
	event->when = when;
	list_for_each_entry(later, &clock, node)
		if (later->when > when)
			break;
	list_add_tail(&event->node, &later->node);
	update_next_event();
}

/* When the next timer goes off that is more than a sleeper's timeout. */
ktime_t sim_next_interrupt(void)
{
	struct sim_event *event;

	list_for_each_entry(event, &clock, node)
		if (event->level != SIM_AT_ONCE)
			return event->when;
	return NEVER;
}

/* The CPU on which the event's function is running, or -1. */
int sim_event_cpu(const struct sim_event *event)
{
	struct firing *firing;

	list_for_each_entry(firing, &firings, node)
		if (firing->event == event)
			return firing->cpu;
	return -1;
}

void sim_check_no_events_in(const void *object, size_t size)
{
	struct sim_event *event;
	struct firing *firing;

	list_for_each_entry(event, &clock, node)
		sim_check((uintptr_t)event - (uintptr_t)object >= size,
			  "memory is freed with a timer pending in it");
	list_for_each_entry(firing, &firings, node)
		sim_check((uintptr_t)firing->event - (uintptr_t)object >= size,
			  "memory is freed while a timer in it is running");
}

static void fire(struct sim_event *event, enum sim_level level)
{
	struct firing firing = { .event = event, .cpu = current->cpu };
	struct task_struct *self = current;
	struct actor *interrupted = self->actor;
	struct sim_lock *outer_lock = self->outer_lock;
	int preempt_count = self->preempt_count, raw_locks = self->raw_locks;

	sim_event_cancel(event);
	list_add(&firing.node, &firings);
	self->actor = NULL;
	self->raw_locks = 0;
	if (level == SIM_HARD) {
		self->in_hardirq = true;
		self->irqs_off = true;
	} else if (level == SIM_SOFT) {
		self->in_softirq = true;
		local_bh_disable();
	}

	sim_note("an interrupt begins");
	event->fire(event);
	sim_note("the interrupt ends");
	sim_check(self->preempt_count == preempt_count && self->irqs_off == (level == SIM_HARD),
		  "an interrupt leaves its context changed");

	if (level == SIM_HARD) {
		self->in_hardirq = false;
		self->irqs_off = false;
	} else if (level == SIM_SOFT) {
		self->in_softirq = false;
		self->softirq_depth--;
		self->rcu_depth -= sim_preempt_rt;
	}
	self->actor = interrupted;
	self->raw_locks = raw_locks;
	self->outer_lock = outer_lock;
	list_del(&firing.node);
}

static bool is_threaded(enum sim_level level)
{
	return level == SIM_THREAD || (level == SIM_SOFT && sim_preempt_rt);
}

/* Interrupts are on. */
void sim_take_interrupts(void)
{
	struct list_head *pending = sim.cpus[current->cpu].pending;

	for (;;) {
		bool soft = !sim_preempt_rt && !list_empty(&pending[SIM_SOFT]);

		if (!list_empty(&pending[SIM_HARD])) {
			fire(first_event(&pending[SIM_HARD]), SIM_HARD);
		} else if (soft && !softirq_count()) {
			fire(first_event(&pending[SIM_SOFT]), SIM_SOFT);
		} else {
			if (!soft)
				sim.interrupted &= ~BIT_ULL(current->cpu);
			return;
		}
	}
}

/* The handler of SIM_HARD is the CPU's idle thread, which is only there to be interrupted. */
static int handler_main(void *data)
{
	enum sim_level level = (uintptr_t)data;
	struct list_head *pending = &sim.cpus[current->cpu].pending[level];

	for (;;) {
		sim_take_interrupts();
		if (level != SIM_HARD && !list_empty(pending)) {
			fire(first_event(pending), level);
			continue;
		}
		__set_current_state(TASK_IDLE);
		current->asleep = true;
		sim_stop_running(false);
	}
	return 0;
}

void sim_wake_handler(unsigned int cpu, enum sim_level level)
{
	static const char *const names[] = { "idle", "ktimers", "irq_work" };
	struct task_struct **handler = &sim.cpus[cpu].handlers[level];

	if (!*handler) {
		*handler = sim_thread(handler_main, (void *)(uintptr_t)level, names[level]);
		(*handler)->cpus_mask.bits = BIT_ULL(cpu);
		(*handler)->per_cpu = true;
	}
	sim_wake(*handler, TASK_NORMAL);
}

void sim_event_raise(struct sim_event *event, unsigned int cpu)
{
	list_add_tail(&event->node, &sim.cpus[cpu].pending[event->level]);
	if (is_threaded(event->level)) {
		sim_wake_handler(cpu, event->level);
		return;
	}
	sim.interrupted |= BIT_ULL(cpu);
	if (!sim.cpus[cpu].thread)
		sim_wake_handler(cpu, SIM_HARD);
}

/* A CPU that has a thread on it is the more interesting one to interrupt. */
static unsigned int choose_cpu(void)
{
	if (current->cpu >= 0 && cpumask_test_cpu(current->cpu, &sim_active) && sim_one_in(2))
		return current->cpu;
	/* Only a few of the others, since each needs an idle thread. */
	return sim_cpu_of(sim_active.bits & 0xf);
}

void sim_expire_events(void)
{
	while (sim.next_event <= sim_now) {
		struct sim_event *event = first_event(&clock);
		int cpu = sim_event_cpu(event);

		sim_event_cancel(event);
		if (event->level == SIM_AT_ONCE)
			event->fire(event);
		else	/* a timer never runs beside itself */
			sim_event_raise(event, cpu >= 0 ? cpu : choose_cpu());
	}
}
