// SPDX-License-Identifier: GPL-2.0
/* Signals for the threads that wait in a pool, and the waits that they may end. */
#include <linux/sched/signal.h>

#include "lib/compat.h"
#include "torture.h"

#define MOST_DELAY_NS	(500 * NSEC_PER_USEC)

static enum hrtimer_restart signal_send(struct hrtimer *hrtimer)
{
	struct signaller *signaller = container_of(hrtimer, struct signaller, hrtimer);

	send_sig(signaller->signal, signaller->thread, 1);
	return HRTIMER_NORESTART;
}

/* The calling kernel thread gets a fatal or a mild signal: now, or in a moment. */
void signal_begin(struct signaller *signaller, struct rnd_state *dice)
{
	signaller->thread = current;
	signaller->signal = roll(dice, 2) ? SIGKILL : SIGUSR1;
	allow_signal(signaller->signal);

	kpool_hrtimer_setup(&signaller->hrtimer, signal_send, CLOCK_MONOTONIC,
			    HRTIMER_MODE_REL_SOFT);
	if (roll(dice, 4))
		hrtimer_start(&signaller->hrtimer, roll(dice, MOST_DELAY_NS) >> roll(dice, 4),
			      HRTIMER_MODE_REL_SOFT);
	else
		signal_send(&signaller->hrtimer);
}

/* Leaves the thread deaf again, with no signal pending. */
void signal_end(struct rig *rig, struct signaller *signaller)
{
	if (!hrtimer_cancel(&signaller->hrtimer)) {
		hit(rig, PATH_SIGNALLED);
		if (!signal_pending(current))
			fail(rig, CHECK_SIGNAL, "a wait used up the caller's signal");
	}
	disallow_signal(signaller->signal);
}

bool signal_ends(const struct signaller *signaller, unsigned int state)
{
	return state & TASK_INTERRUPTIBLE ||
	       (state & TASK_WAKEKILL && signaller->signal == SIGKILL);
}

unsigned int wait_random_state(struct rnd_state *dice)
{
	static const unsigned int states[] = {
		PLAIN_WAIT, PLAIN_WAIT, TASK_UNINTERRUPTIBLE, TASK_KILLABLE, TASK_INTERRUPTIBLE,
	};
	unsigned int state = states[roll(dice, ARRAY_SIZE(states))];

	/* No thread here is freezable, so this must change nothing. */
	return state != PLAIN_WAIT && !roll(dice, 4) ? state | TASK_FREEZABLE : state;
}

/* For a wait in @state that has just given -EINTR. */
void wait_judge_interrupted(struct rig *rig, unsigned int state)
{
	hit(rig, PATH_INTERRUPTED);
	if (!signal_pending_state(state, current))
		fail(rig, CHECK_SIGNAL, "a wait in state %#x ended for no signal that it asked for",
		     state);
}

int wait_for_group(struct rig *rig, struct kpool_group *group, long timeout, unsigned int state)
{
	unsigned int used = variant_wait_state(state);
	int err = used == PLAIN_WAIT ? kpool_group_wait(group, timeout) :
				       kpool_group_wait_state(group, timeout, used);

	if (err == -EINTR)
		wait_judge_interrupted(rig, state);
	else if (err && (err != -ETIMEDOUT || timeout == MAX_SCHEDULE_TIMEOUT))
		fail(rig, CHECK_RESULT, "kpool_group_wait() gave %d", err);
	variant_after_wait();
	return err;
}

int wait_for_termination(struct rig *rig, long timeout, unsigned int state)
{
	unsigned int used = variant_wait_state(state);
	int err = used == PLAIN_WAIT ? kpool_await_termination(rig->pool, timeout) :
				       kpool_await_termination_state(rig->pool, timeout, used);

	if (err == -EINTR)
		wait_judge_interrupted(rig, state);
	return err;
}
