/* SPDX-License-Identifier: GPL-2.0 */
/* Measures one step at a time, in a one-CPU guest where a nanosecond is an instruction. */
#ifndef SCALE_METER_H
#define SCALE_METER_H

#include <linux/time64.h>

/* A time with interrupts off is seen as up to one period shorter than it was. */
#define METER_COARSE_NS	(25 * NSEC_PER_USEC)
#define METER_FINE_NS	(5 * NSEC_PER_USEC)

void meter_rest(void);
void meter_start_with(u64 period_ns);
void meter_await_frees(void);
void meter_stop(const char *step, unsigned int size);
void meter_in_interrupt(void (*call)(void));

static inline void meter_start(void)
{
	meter_start_with(METER_COARSE_NS);
}

#endif /* SCALE_METER_H */
