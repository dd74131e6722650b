// SPDX-License-Identifier: GPL-2.0
/* The timer calls. */
#include "program.h"

ktime_t pick_delay(void)
{
	return sim_one_in(6) ? sim_pick(0, 0, -5) : pick_time();
}

static int call_schedule(const struct offer *offer, bool moves)
{
	struct kpool_timer *timer = offer->job->timer;
	struct kpool *kpool = offer->pool->kpool;

	if (moves)
		return kpool_reschedule(kpool, timer, offer->delay);
	if (offer->group)
		return kpool_group_schedule(offer->group->kgroup, timer, offer->delay);
	if (offer->names_cpu)
		return kpool_schedule_on(offer->cpu, kpool, timer, offer->delay);
	if (!offer->period)
		return kpool_schedule(kpool, timer, offer->delay);
	if (offer->fixed_rate)
		return kpool_schedule_at_fixed_rate(kpool, timer, offer->delay, offer->period);
	return kpool_schedule_with_fixed_delay(kpool, timer, offer->delay, offer->period);
}

static void schedule_offer(struct offer offer, bool moves)
{
	struct job *job = offer.job;
	struct frame call = {
		.kind = SUBMIT, .pool = offer.pool, .job = job, .group = offer.group,
		.offers = &offer, .nr_offers = 1, .moves = moves,
	};
	bool alone = !job->movers;
	struct ticket *ticket;
	u64 moved_at;
	int result;

	offer.timed = true;
	offer.forced = true;
	enter(&call);
	begin_offer(&offer);
	if (moves)
		begin_move(job);
	moved_at = job->moved_at;
	result = call_schedule(&offer, moves);

	/* If nobody else has had a hand in it, we know when it is due. */
	ticket = result == KPOOL_MOVED ? offer.earlier : offer.ticket;
	if (ticket && ticket == job->waiting && alone && job->moved_at == moved_at) {
		ticket->not_before = offer.delay > 0 ? offer.since + offer.delay : 0;
		ticket->due_by = sim_now + max(offer.delay, 0);
	}
	if (moves)
		end_move(job);
	end_offer(&call, &offer, result);
	leave(&call);
}

void schedule_once(struct pool *pool, struct job *job, struct group *group, ktime_t delay)
{
	schedule_offer((struct offer){ .pool = pool, .job = job, .group = group, .delay = delay },
		       false);
}

void op_schedule(void)
{
	struct pool *pool = pick_pool();

	if (pool)
		schedule_once(pool, pick_job_for(pool), NULL, pick_delay());
}

void op_schedule_on(void)
{
	struct offer offer = { .pool = pick_pool(), .delay = pick_delay(), .names_cpu = true };

	if (!offer.pool)
		return;
	offer.job = pick_job_for(offer.pool);
	offer.cpu = pick_cpu(offer.pool);
	schedule_offer(offer, false);
}

void op_schedule_periodic(void)
{
	struct offer offer = { .pool = pick_pool(), .delay = pick_delay() };

	if (!offer.pool)
		return;
	offer.job = pick_job_for(offer.pool);
	offer.period = max(pick_time(), KPOOL_MIN_PERIOD);
	offer.fixed_rate = sim_one_in(2);
	schedule_offer(offer, false);
}

void op_reschedule(void)
{
	struct offer offer = { .pool = pick_pool(), .delay = pick_delay() };

	offer.job = pick_shared_job();
	if (offer.pool && fits(offer.job, offer.pool))
		schedule_offer(offer, true);
}

void op_timer_remaining(void)
{
	struct frame call = { .kind = HOLD, .job = get_job(pick_shared_job()) };
	struct ticket *ticket = call.job->waiting;
	bool alone = !call.job->movers;
	ktime_t remaining;

	call.pool = sim_one_in(2) ? NULL : pick_pool();
	enter(&call);
	remaining = kpool_timer_remaining(call.pool ? call.pool->kpool : NULL, call.job->timer);
	sim_check(remaining >= 0, "the time that remains is negative");
	if (ticket && ticket == call.job->waiting && alone && call.job->moved_at < call.began_at) {
		sim_check(remaining <= max(ticket->due_by - call.began, 0),
			  "too much time remains");
		sim_check(ticket->period || ticket->pool->closing ||
			  remaining >= ticket->not_before - sim_now, "too little time remains");
	}
	leave(&call);
	put_job(call.job);
}

/* More timers fall due at once than one hold of the lock may deal with. */
void op_timer_storm(void)
{
	struct frame hold = { .kind = HOLD, .pool = pick_pool() };
	ktime_t deadline = sim_now + pick_time();

	if (!hold.pool)
		return;
	enter(&hold);
	for (int count = sim_pick(40, 70, 400); count && world.fuel-- > 0; count--)
		schedule_once(hold.pool, new_job(LEAF), NULL, deadline - sim_now);
	leave(&hold);
}
