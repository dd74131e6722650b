// SPDX-License-Identifier: GPL-2.0
/*
 * The scheduler. At any step it may let any other ready thread go on, as far as
 * CPU masks and atomic sections allow. That covers every real scheduler.
 */
#include "machine.h"

#define MAX_STEPS	100000000
#define MAX_TIME	(4 * 3600 * SEC)

/* Stands for what is outside the machine, and for kthreadd. The checks at rest run on it. */
struct task_struct sim_host = { .comm = "host", .cpu = -1 };
struct task_struct *current = &sim_host;
ktime_t sim_now;

static struct task_struct *ready[SIM_MAX_THREADS];
static unsigned int nr_ready;
static u64 busy_cpus;
static int steps_left;
static s64 lowest_rank;
static bool halted;

bool sim_preemptible(const struct task_struct *thread)
{
	return !thread->preempt_count && !thread->irqs_off && !thread->in_hardirq &&
	       (sim_preempt_rt || !thread->softirq_depth);
}

void sim_make_ready(struct task_struct *thread)
{
	thread->ready_index = nr_ready;
	ready[nr_ready++] = thread;
	/* A new rank now and then, or the same threads would always lose. */
	if (sim.habits.by_rank && sim_one_in(4))
		thread->rank = sim_below(INT_MAX);
}

static void make_unready(struct task_struct *thread)
{
	ready[thread->ready_index] = ready[--nr_ready];
	ready[thread->ready_index]->ready_index = thread->ready_index;
}

void sim_leave_cpu(struct task_struct *thread)
{
	int cpu = thread->cpu;

	if (cpu < 0)
		return;
	thread->cpu = -1;
	sim.cpus[cpu].thread = NULL;
	busy_cpus &= ~BIT_ULL(cpu);
	if (sim.interrupted & BIT_ULL(cpu))
		sim_wake_handler(cpu, SIM_HARD);
}

/* Gives @thread a CPU. If none can be had, it returns the thread that is in the way. */
static struct task_struct *place(struct task_struct *thread)
{
	u64 allowed = thread->cpus_mask.bits & (thread->per_cpu ? U64_MAX : sim_active.bits);
	struct task_struct *other;
	unsigned int cpu;

	if (thread->cpu >= 0)
		return thread;
	/* As in Linux, a thread whose CPUs have all gone loses its mask for good. */
	if (!allowed) {
		sim_set_cpus(thread, sim_possible.bits);
		allowed = sim_active.bits;
	}
	cpu = sim_cpu_of(allowed & ~busy_cpus ?: allowed);
	other = sim.cpus[cpu].thread;
	if (other && !sim_preemptible(other)) {
		for (int links = 0; other->blocked_on; links++) {
			sim_check(links < SIM_MAX_CPUS, "CPUs spin on each other's locks");
			other = other->blocked_on->owner;
		}
		return other;
	}
	if (other)
		other->cpu = -1;
	thread->cpu = cpu;
	sim.cpus[cpu].thread = thread;
	busy_cpus |= BIT_ULL(cpu);
	return thread;
}

static struct task_struct *choose(void)
{
	struct task_struct *best, *chosen;

	if (!nr_ready || halted)
		return &sim_host;
	if (!sim.habits.by_rank)
		return place(ready[sim_below(nr_ready)]);
	best = ready[0];
	for (unsigned int i = 1; i < nr_ready; i++)
		if (ready[i]->rank > best->rank)
			best = ready[i];
	chosen = place(best);
	/* The thread in its way may be spinning until a third has run. */
	if (chosen != best)
		best->rank = --lowest_rank;
	return chosen;
}

/* The current thread is no longer ready. This returns when it is again, and is chosen. */
void sim_stop_running(bool keep_cpu)
{
	sim_check(!sim.paused, "a call that must not wait has to");
	current->ran_until = sim_now;
	make_unready(current);
	if (!keep_cpu)
		sim_leave_cpu(current);
	sim_stack_switch(choose());
}

static void relieve(struct sim_event *event)
{
	struct task_struct *thread = container_of(event, struct task_struct, relief);

	thread->starved = false;
	sim.nr_starved--;
	sim_make_ready(thread);
}

/* Keeps a thread that could run off every CPU, as a real-time hog would. */
void sim_starve(struct task_struct *thread, ktime_t time)
{
	sim_note("%s is starved for %lld us", thread->comm, time / USEC);
	thread->starved = true;
	sim.nr_starved++;
	thread->relief = (struct sim_event){ .level = SIM_AT_ONCE, .fire = relieve };
	sim_event_start(&thread->relief, sim_now + time);
	if (thread == current)
		sim_stop_running(false);
}

void sim_maybe_starve(unsigned int odds)
{
	/* Linux boosts a thread that holds up RCU or a spinlock. */
	if (!sim.paused && sim_one_in(odds) && sim_preemptible(current) && !current->rcu_depth &&
	    !current->per_cpu)
		sim_starve(current, sim_time_up_to(50 * TICK_NSEC));
}

/* Unlike starving, this can happen in an atomic section too, as it does to a virtual CPU. */
void sim_linger(void)
{
	u64 end = sim.step + sim_below(1000), seen;

	do {
		seen = sim.step;
		sim_yield();
	} while (nr_ready > 1 && sim.step < end && (sim.step != seen || !sim_one_in(8)));
}

static void make_trouble(void)
{
	struct task_struct *thread;

	if (sim_one_in(sim.habits.leap_odds))
		sim_now += sim_time_up_to(3 * TICK_NSEC);
	if (sim_one_in(sim.habits.stray_wake_odds)) {
		thread = sim.threads[sim_below(sim.nr_slots)];
		if (thread && thread->started)
			sim_wake(thread, TASK_NORMAL);
	}
	if (sim_one_in(sim.habits.stumble_odds))
		sim_linger();
	sim_maybe_starve(sim.habits.starve_odds);
}

/* Lets the others go first. */
void sim_yield(void)
{
	sim_check(sim.step < MAX_STEPS, "the run does not end: threads keep each other busy");
	current->rank = --lowest_rank;
	steps_left = 1 + sim_below(2 * sim.habits.run_length - 1);
	sim_stack_switch(choose());
}

void sim_step(const char *what)
{
	if (sim.paused)
		return;
	sim.step++;
	sim_now += sim.habits.step_ns;
	if (sim_tracing())
		sim_print_step(what);

	if (--steps_left <= 0) {
		make_trouble();
		sim_yield();
	} else if (sim.habits.by_rank && ready[nr_ready - 1]->rank > current->rank) {
		/* The last in the array is the one that was woken last. */
		sim_stack_switch(place(ready[nr_ready - 1]));
	}
	if (sim_now >= sim.next_event)
		sim_expire_events();
	/* A thread that has taken its own CPU offline has none until the next choice. */
	if (current->cpu >= 0 && sim.interrupted & BIT_ULL(current->cpu) && !current->irqs_off)
		sim_take_interrupts();
}

/* The host's loop: whenever no thread can run, check the pools and move on to the next event. */
void sim_schedule_all(void)
{
	for (;;) {
		sim_stack_switch(choose());
		if (halted)
			return;
		if (sim.next_event > sim_now) {
			sim.paused++;
			sim.resting = true;
			program_at_rest(sim.next_event);
			sim.resting = false;
			sim.paused--;
			sim_check(sim.next_event < MAX_TIME, "the run does not end: threads wait");
			sim_now = sim.next_event;
		}
		sim_expire_events();
	}
}

void sim_halt(void)
{
	halted = true;
	sim_stop_running(false);
}
