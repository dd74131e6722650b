/* SPDX-License-Identifier: GPL-2.0 */
/* The virtual clock, and what it sets off: timers and interrupt work. */
#ifndef SIM_KERNEL_CLOCK_H
#define SIM_KERNEL_CLOCK_H

typedef s64 ktime_t;
typedef int clockid_t;

#define HZ		250
#define MSEC_PER_SEC	1000L
#define NSEC_PER_USEC	1000L
#define NSEC_PER_MSEC	1000000L
#define NSEC_PER_SEC	1000000000L
#define TICK_NSEC	(NSEC_PER_SEC / HZ)
#define KTIME_MAX	S64_MAX
#define CLOCK_MONOTONIC	1

extern ktime_t sim_now;

/* It passes 2^32 soon after boot, which shows up a copy that is too narrow. */
#define SIM_FIRST_JIFFY		((1UL << 32) - 2 * HZ)
#define jiffies			(SIM_FIRST_JIFFY + (unsigned long)sim_now / TICK_NSEC)
#define get_jiffies_64()	((u64)jiffies)

#define time_after(a, b)	((long)((b) - (a)) < 0)
#define time_after_eq(a, b)	((long)((b) - (a)) <= 0)
#define time_before(a, b)	time_after(b, a)
#define time_before_eq(a, b)	time_after_eq(b, a)
#define jiffies_to_msecs(ticks)	((unsigned int)((ticks) * (MSEC_PER_SEC / HZ)))
#define jiffies64_to_msecs(ticks) ((u64)(ticks) * (MSEC_PER_SEC / HZ))
#define jiffies_to_nsecs(ticks)	((u64)(ticks) * TICK_NSEC)
#define nsecs_to_jiffies(ns)	((unsigned long)((u64)(ns) / TICK_NSEC))

static inline unsigned long msecs_to_jiffies(unsigned int ms)
{
	return ms > INT_MAX ? LONG_MAX / 2 - 1 : DIV_ROUND_UP(ms, MSEC_PER_SEC / HZ);
}

#define ktime_get()			(sim_step("clock"), sim_now)
#define ktime_get_ns()			((u64)ktime_get())
#define ktime_get_mono_fast_ns()	ktime_get_ns()
#define local_clock()			ktime_get_ns()
#define ktime_add(a, b)			((ktime_t)((a) + (b)))
#define ktime_add_safe(a, b)		((ktime_t)min((u64)(a) + (b), (u64)KTIME_MAX))
#define ktime_add_ns			ktime_add
#define ktime_sub(a, b)			((ktime_t)((a) - (b)))
#define ktime_after(a, b)		((ktime_t)(a) > (ktime_t)(b))
#define ktime_before(a, b)		ktime_after(b, a)
#define ktime_to_ns(time)		((s64)(time))
#define ns_to_ktime(ns)			((ktime_t)(ns))
#define ms_to_ktime(ms)			((ktime_t)(ms) * NSEC_PER_MSEC)

/* Where an event's function runs. */
enum sim_level {
	SIM_HARD,	/* a hard interrupt */
	SIM_SOFT,	/* a soft interrupt, which on PREEMPT_RT is a thread */
	SIM_THREAD,	/* a thread of that CPU */
	SIM_AT_ONCE,	/* outside any CPU, with no step */
};

struct sim_event {
	struct list_head node;	/* on the clock or on a CPU; next is NULL if on neither */
	ktime_t when;
	enum sim_level level;
	void (*fire)(struct sim_event *event);
};

#define sim_event_pending(event)	(!!(event)->node.next)

#define TIMER_DEFERRABLE	1
#define TIMER_IRQSAFE		2

struct timer_list {
	struct sim_event event;
	unsigned long expires;
	void (*function)(struct timer_list *timer);
	bool shut_down;
};

#define timer_pending(timer)	(sim_step("load"), sim_event_pending(&(timer)->event))

void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *timer),
		 unsigned int flags);
int mod_timer(struct timer_list *timer, unsigned long expires);
int timer_reduce(struct timer_list *timer, unsigned long expires);
int timer_delete(struct timer_list *timer);
int timer_delete_sync(struct timer_list *timer);
int timer_shutdown_sync(struct timer_list *timer);

enum hrtimer_restart {
	HRTIMER_NORESTART,
	HRTIMER_RESTART,
};

enum hrtimer_mode {
	HRTIMER_MODE_ABS,
	HRTIMER_MODE_REL,
	HRTIMER_MODE_ABS_HARD,
	HRTIMER_MODE_REL_HARD,
};

struct hrtimer {
	struct sim_event event;
	enum hrtimer_restart (*function)(struct hrtimer *timer);
};

#define hrtimer_is_queued(timer)	timer_pending(timer)
#define hrtimer_get_expires(timer)	((timer)->event.when)

void hrtimer_setup(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *timer),
		   clockid_t clock, enum hrtimer_mode mode);
void hrtimer_start(struct hrtimer *timer, ktime_t time, enum hrtimer_mode mode);
int hrtimer_try_to_cancel(struct hrtimer *timer);
int hrtimer_cancel(struct hrtimer *timer);

struct irq_work {
	struct sim_event event;
	void (*function)(struct irq_work *work);
	bool busy;
};

#define IRQ_WORK_INIT_HARD(function)	sim_irq_work(function, SIM_HARD)

struct irq_work sim_irq_work(void (*function)(struct irq_work *work), enum sim_level level);
bool irq_work_queue(struct irq_work *work);
bool irq_work_is_pending(struct irq_work *work);
void irq_work_sync(struct irq_work *work);

#endif /* SIM_KERNEL_CLOCK_H */
