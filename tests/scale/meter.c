// SPDX-License-Identifier: GPL-2.0
/* Instructions, kernel memory, and the longest time with interrupts off. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/irq.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/stacktrace.h>
#include <linux/tick.h>
#include <linux/vmstat.h>

#include "lib/compat.h"
#include "meter.h"

/* Finding out who had interrupts off costs too much to do it for less. */
#define NOTABLE_NS	(10 * NSEC_PER_USEC)
#define MOST_SITES	64
#define MOST_FRAMES	16

/* Where interrupts came back on: as a rule an unlock, and then the function that held the lock. */
struct site {
	unsigned long frames[2];
	s64 late_ns;
};

static struct hrtimer sensor;
static u64 sensor_period_ns;
static s64 start_ns, start_bytes;

/* Written in interrupts during a step. The first site has no frames, and takes the rest. */
static struct site sites[MOST_SITES];
static unsigned int nr_sites;
static s64 in_interrupt_ns;

static struct site *interrupted_site(void)
{
	unsigned long frames[MOST_FRAMES], ip = instruction_pointer(get_irq_regs());
	unsigned int count = stack_trace_save(frames, MOST_FRAMES, 0), top = 0, i;

	while (top + 1 < count && frames[top] != ip)
		top++;
	if (top + 1 >= count)
		return &sites[0];
	for (i = 1; i < nr_sites; i++)
		if (!memcmp(sites[i].frames, &frames[top], sizeof(sites[i].frames)))
			return &sites[i];
	if (nr_sites == MOST_SITES)
		return &sites[0];
	sites[nr_sites] = (struct site){ .frames = { frames[top], frames[top + 1] } };
	return &sites[nr_sites++];
}

/* The timer is late by as long as interrupts were off. */
static enum hrtimer_restart sense(struct hrtimer *hrtimer)
{
	s64 late_ns = ktime_sub(ktime_get(), hrtimer_get_expires(hrtimer));
	struct site *site = late_ns < NOTABLE_NS ? &sites[0] : interrupted_site();

	site->late_ns = max(site->late_ns, late_ns);
	hrtimer_set_expires(hrtimer, ktime_add_ns(ktime_get(), sensor_period_ns));
	return HRTIMER_RESTART;
}

/* The clock also advances while the CPU is idle, and no instruction runs then. */
static s64 busy_ns(void)
{
	return ktime_get_ns() - get_cpu_idle_time_us(0, NULL) * NSEC_PER_USEC;
}

static s64 kernel_bytes(void)
{
	return (global_node_page_state_pages(NR_SLAB_RECLAIMABLE_B) +
		global_node_page_state_pages(NR_SLAB_UNRECLAIMABLE_B)) * PAGE_SIZE +
	       global_node_page_state(NR_KERNEL_STACK_KB) * SZ_1K;
}

/* Lets the boot, or what an earlier step freed, get out of the way. Idle time costs nothing. */
void meter_rest(void)
{
	ssleep(5);
	rcu_barrier();
}

void meter_start_with(u64 period_ns)
{
	sites[0].late_ns = 0;
	nr_sites = 1;
	in_interrupt_ns = 0;
	start_bytes = kernel_bytes();
	sensor_period_ns = period_ns;
	kpool_hrtimer_setup(&sensor, sense, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&sensor, period_ns, HRTIMER_MODE_REL_HARD);
	start_ns = busy_ns();
}

/*
 * Ends a step that frees through RCU, or only a long one would pay for that. The
 * sensor stops first, since it would cost more in the wait than a short step does.
 */
void meter_await_frees(void)
{
	hrtimer_cancel(&sensor);
	/* A thread is freed in two stages. */
	rcu_barrier();
	rcu_barrier();
}

void meter_stop(const char *step, unsigned int size)
{
	s64 instructions = busy_ns() - start_ns;
	struct site *site;

	hrtimer_cancel(&sensor);
	pr_info("%s: size=%u instructions=%lld bytes=%lld in_interrupt=%lld period=%llu\n", step,
		size, instructions, kernel_bytes() - start_bytes, in_interrupt_ns,
		sensor_period_ns);
	pr_info("irqs_off=%lld\n", sites[0].late_ns);
	for (site = sites + 1; site < sites + nr_sites; site++)
		pr_info("irqs_off=%lld until %ps in %ps\n", site->late_ns, (void *)site->frames[0],
			(void *)site->frames[1]);
}

static void (*interrupt_call)(void);
static DECLARE_COMPLETION(interrupt_done);

static enum hrtimer_restart time_call(struct hrtimer *hrtimer)
{
	ktime_t start = ktime_get();

	interrupt_call();
	in_interrupt_ns = max(in_interrupt_ns, ktime_sub(ktime_get(), start));
	complete(&interrupt_done);
	return HRTIMER_NORESTART;
}

/* Makes @call in a hard interrupt, where no tick can add to it and its cost is exact. */
void meter_in_interrupt(void (*call)(void))
{
	static struct hrtimer hrtimer;

	interrupt_call = call;
	kpool_hrtimer_setup(&hrtimer, time_call, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	hrtimer_start(&hrtimer, 0, HRTIMER_MODE_REL_HARD);
	wait_for_completion(&interrupt_done);
	hrtimer_cancel(&hrtimer);
}
