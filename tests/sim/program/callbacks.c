// SPDX-License-Identifier: GPL-2.0
/* The pools' callbacks, and the workers' comings and goings. */
#include "program.h"

#include <trace/events/kpool.h>

static void check_callback_context(bool sleep)
{
	sim_check(!current->raw_locks, "a callback is made with a pool's lock held");
	if (sleep)
		might_sleep();
}

void dawdle(void)
{
	sim_step("work");
	maybe_act();
	if (may_sleep() && sim_one_in(4 * world.style.nap_odds))
		sim_sleep(pick_time());
}

enum kpool_reject on_reject(struct kpool *kpool, struct kpool_task *task, bool sleep)
{
	struct frame frame = { .kind = IN_CALLBACK, .pool = kpool_data(kpool), .atomic = !sleep };

	check_callback_context(sleep);
	enter(&frame);
	dawdle();
	leave(&frame);
	return sim_below(KPOOL_REJECT_DISCARD_OLDEST + 1);
}

static bool only_group_was_full(const struct frame *call, const struct pool *pool)
{
	return call && pool->nr_shards == 1 && pool->full_at < call->began_at &&
	       pool->nr_open + pool->nr_twice <= pool->max.low + pool->capacity.low &&
	       is_steady(call->group, call->began_at) && !call->group->max_running;
}

static void check_drop(const struct ticket *ticket, enum kpool_drop_reason why, bool sleep)
{
	const struct pool *pool = ticket->pool;
	const struct frame *call = me()->top;

	if (why == KPOOL_DROP_SHUTDOWN) {
		sim_check(pool->closing && (ticket->timed || ticket->moved) && sleep,
			  "a drop is put down to a shutdown that does not explain it");
		sim_check(ticket->due_by >= pool->closing_since,
			  "a timer that was due is dropped at shutdown");
		return;
	}
	if (why == KPOOL_DROP_EXPIRED) {
		check_expired(ticket, sleep);
		return;
	}
	sim_check(!ticket->forced, "a forced task is dropped");
	if (why == KPOOL_DROP_EVICTED && only_group_was_full(call, pool))
		sim_check(ticket->group == call->group, "a full group evicts a stranger");
	sim_check(pool->config.on_reject || pool->config.reject == KPOOL_REJECT_DISCARD_OLDEST ||
		  (pool->config.reject == KPOOL_REJECT_DISCARD && why == KPOOL_DROP_DISCARDED),
		  "a task is dropped against the policy");
}

/* The task is ours now, to submit again or to free. */
static void take_over(struct frame *frame)
{
	struct job *job = get_job(frame->job);

	enter(frame);
	if (world.fuel > 0 && sim_one_in(2 * world.style.self_odds)) {
		world.fuel--;
		if (may_sleep() && sim_one_in(2))
			submit_wait(frame->pool, job, NULL);
		else
			submit(frame->pool, job, NULL);
	}
	/* As the guide advises. From a task this could wait in a circle. */
	if (frame->kind == IN_HAND_BACK && !job->is_step && me()->callbacks == 1 &&
	    !me()->impatient && sim_one_in(2))
		cancel_sync(frame->pool, job);
	put_job(job);
	dawdle();
	leave(frame);
	end_outcome(frame->ticket);
}

void on_drop(struct kpool *kpool, struct kpool_task *task, enum kpool_drop_reason why, bool sleep)
{
	struct frame drop = {
		.kind = IN_DROP, .pool = kpool_data(kpool), .job = job_of(task), .atomic = !sleep,
	};

	check_callback_context(sleep);
	sim_check(!sim_preempt_rt || preemptible(), "a drop is made where kfree() is illegal");
	drop.ticket = begin_outcome(drop.pool, drop.job, DROPPED);
	check_drop(drop.ticket, why, sleep);
	take_over(&drop);
	drop.pool->expired += why == KPOOL_DROP_EXPIRED;
}

void give_back(struct kpool_task *task, void *arg)
{
	struct frame *call = arg;
	struct frame frame = { .kind = IN_HAND_BACK, .pool = call->pool, .job = job_of(task) };

	check_callback_context(true);
	frame.ticket = begin_outcome(frame.pool, frame.job, call->group ? CANCELLED : RETURNED);
	sim_check(!call->group || frame.ticket->group == call->group,
		  "a group's cancel removes a stranger");
	call->removed++;
	take_over(&frame);
}

void on_room(struct kpool *kpool)
{
	struct pool *pool = kpool_data(kpool);
	struct frame frame = { .kind = IN_CALLBACK, .pool = pool, .atomic = true };
	struct frame *call = me()->top;

	check_callback_context(false);
	sim_check(!call || (call->kind != SUBMIT && call->kind != SUBMIT_WAIT) || call->moves,
		  "a submit calls the room callback");
	sim_check(++pool->rooms <= pool->refusals, "the room callback is called with no refusal");
	pool->room_at = next_moment();
	enter(&frame);
	dawdle();
	leave(&frame);
}

void program_kpool_reject(const char *name, const void *task, kpool_fn_t fn, const char *policy)
{
	struct pool *pool = pool_named(name);
	struct frame *call = me()->top;

	pool->refusals++;
	for (unsigned int i = 0; i < call->nr_offers; i++)
		if ((const void *)call->offers[i].job->timer == task)
			call->offers[i].refuser = locked_shard();
	pool->drops_put_off |= sim_preempt_rt && me()->top->atomic && strstarts(policy, "discard");
}

static void take_time_in_hook(struct pool *pool)
{
	might_sleep();
	pool->in_hooks++;
	pool->quiet_since = NEVER;
	sim_step("work");
	if (sim_one_in(world.style.nap_odds))
		sim_sleep(pick_time());
	pool->in_hooks--;
	pool->quiet_since = NEVER;
}

int worker_setup(struct kpool *kpool, void **data)
{
	struct pool *pool = kpool_data(kpool);
	u64 began_at = next_moment();

	if (pool->setup_places) {
		set_user_nice(current, SETUP_NICE);
		set_cpus_allowed_ptr(current, &(struct cpumask){ BIT(0) });
	}
	take_time_in_hook(pool);
	if (!world.calm && sim_one_in(world.style.fail_odds)) {
		pool->spawn_failed = true;
		return -ENOKEY;
	}
	me()->data = sim_alloc(sizeof(*me()->data));
	me()->data->built_at = began_at;
	me()->data->ready_at = next_moment();
	me()->data->thread = current;
	*data = me()->data;
	pool->nr_data++;
	return 0;
}

void worker_teardown(struct kpool *kpool, void *arg)
{
	struct pool *pool = kpool_data(kpool);
	struct worker_data *data = arg;

	sim_check(data && data->thread == current, "data is torn down twice, or by another worker");
	data->thread = NULL;
	take_time_in_hook(pool);
	pool->nr_data--;
}

void program_kpool_worker_start(const char *name, int id)
{
	struct pool *pool = pool_named(name);

	sim_check(!pool->gone, "a worker starts in a pool that is destroyed");
	me()->worker_of = pool;
	me()->home = own_shard();
	list_add(&me()->node, &pool->workers);
	pool->quiet_since = NEVER;
	sim_check(++pool->nr_workers <= pool->most_threads * pool->scale,
		  "%s has more workers than its maximum", name);
}

void program_kpool_worker_exit(const char *name, int id)
{
	list_del(&me()->node);
	me()->worker_of->nr_workers--;
	me()->worker_of->quiet_since = NEVER;
}

void program_logged(const char *line)
{
	if (!strstr(line, "BUG"))
		return;
	sim_check(me()->leaks, "%s", line);
	me()->leaks = false;
}

bool program_expects(const char *warning)
{
	struct actor *actor = me();

	if (strstr(warning, "reclaim waits"))
		return actor->worker_of && actor->worker_of->config.reclaim_safe;
	if (strstr(warning, "queued after shutdown")) {
		check_shut_down(actor->top->pool);
		return true;
	}
	return strstr(warning, "cannot be destroyed") && inside(actor->top->pool);
}
