// SPDX-License-Identifier: GPL-2.0
/* More threads asleep in one pool than one hold of its lock may wake. */
#include "program.h"

struct crowd {
	struct actor focus;	/* what its members pick */
	void (*operation)(void);
	unsigned int size;
};

static int crowd_member(void *data)
{
	struct crowd *crowd = data;

	me()->pool = crowd->focus.pool;
	me()->job = crowd->focus.job;
	me()->group = crowd->focus.group;
	crowd->operation();
	if (!--crowd->size && crowd->focus.job)
		put_job(crowd->focus.job);
	world.in_crowds--;
	world.nr_actors--;
	return 0;
}

/* Keeps the pool full for a while. */
static void block_pool(struct crowd *crowd, bool with_one_job)
{
	struct frame hold = { .kind = HOLD, .pool = crowd->focus.pool };

	enter(&hold);
	for (unsigned int i = min(hold.pool->max.high + hold.pool->capacity.high, 30); i; i--) {
		struct job *job = new_job(LEAF);

		job->nap = 20 * MSEC;
		if (with_one_job && !crowd->focus.job)
			crowd->focus.job = get_job(job);
		submit(hold.pool, job, crowd->focus.group);
	}
	leave(&hold);
}

/* Submits while the crowd is being dealt with, batch by batch. */
static int newcomer(void *pool)
{
	me()->pool = pool;
	for (int count = 0; count < 20; count++)
		op_submit();
	world.nr_actors--;
	return 0;
}

void op_crowd(void)
{
	static void (*const waits[])(void) = {
		op_submit_wait, op_submit_wait, op_group_submit_wait, op_flush, op_drain,
		op_flush_task, op_cancel_sync, op_group_wait, op_await,
	};
	static void (*const sequels[])(void) = {
		op_set_limits, op_set_limits, op_set_limits, op_resize, op_shutdown,
		op_group_cancel, op_cancel_sync, op_freeze,
	};
	struct pool *pool = pick_pool();
	struct actor *actor = me();
	struct crowd *crowd;

	if (!pool || actor->callbacks || actor->impatient || world.in_crowds > 100)
		return;
	crowd = sim_alloc(sizeof(*crowd));
	crowd->operation = waits[sim_below(ARRAY_SIZE(waits))];
	crowd->size = sim_pick(35, 40, 70, 100, 400, 400);
	world.in_crowds += crowd->size;
	crowd->focus.pool = pool;
	crowd->focus.group = pick_group(pool);
	block_pool(crowd, crowd->operation == op_flush_task || crowd->operation == op_cancel_sync ||
		   sim_one_in(3));

	actor->pool = pool;
	actor->group = crowd->focus.group;
	actor->job = crowd->focus.job ? get_job(crowd->focus.job) : NULL;
	for (unsigned int i = crowd->size; i; i--)
		start_actor(crowd_member, crowd);
	sim_sleep(sim_time_up_to(10 * MSEC) + 5 * MSEC);
	start_actor(newcomer, pool);
	sequels[sim_below(ARRAY_SIZE(sequels))]();
	if (actor->job)
		put_job(actor->job);
	actor->pool = NULL;
	actor->group = NULL;
	actor->job = NULL;
}
