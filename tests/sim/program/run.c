// SPDX-License-Identifier: GPL-2.0
/* What a task does when it runs, and the context that it must find. */
#include "program.h"

#include <trace/events/kpool.h>

#define MAX_PERIODS	12
#define SCOPES		(PF_MEMALLOC_NOFS | PF_MEMALLOC_NOIO)

void program_kpool_task_start(const char *name, const void *task, kpool_fn_t fn)
{
	me()->starting = pool_named(name);
}

static bool is_settled(const struct setting *setting, const struct ticket *ticket)
{
	return setting->known && !setting->setters && setting->changed_at < ticket->taken_at;
}

/* What the set-up hook did to the worker lasts until a setter says otherwise. */
static bool overrides_setup(const struct setting *setting, const struct pool *pool)
{
	return !pool->setup_places || setting->set_after > me()->data->ready_at;
}

static void check_nice(const struct pool *pool)
{
	int nice = overrides_setup(&pool->nice, pool) ? pool->nice.value : SETUP_NICE;

	if (overrides_setup(&pool->nice, pool) || pool->nice.changed_at < me()->data->built_at)
		sim_check(task_nice(current) == nice, "a task starts with nice %d and not %d",
			  task_nice(current), nice);
}

/* Where its workers are to run now, between them. */
u64 cpus_of(const struct pool *pool)
{
	u64 unisolated = sim_housekeeping.bits & sim_online.bits;

	return pool->cpus.value & sim_online.bits ?:
	       world.default_cpus.value & unisolated ?: unisolated;
}

static void check_cpus(const struct ticket *ticket)
{
	const struct pool *pool = ticket->pool;
	u64 online = sim_online.bits, wanted = cpus_of(pool);

	if (!is_settled(&pool->cpus, ticket) || !is_settled(&world.online, ticket) ||
	    !is_settled(&world.default_cpus, ticket))
		return;
	/* Workers stay on their shard's CPUs, but a pinned task has its own whoever runs it. */
	if (!is_pinned(pool))
		wanted = wanted & own_shard()->cpus ?: wanted;
	else if (pool->cpus.value & online & ticket->shard->cpus)
		wanted &= ticket->shard->cpus;
	else
		return;
	if (overrides_setup(&pool->cpus, pool))
		sim_check((current->cpus_mask.bits & online) == wanted,
			  "a task has the CPUs %#llx and not %#llx",
			  current->cpus_mask.bits, wanted);
}

static void check_context(const struct ticket *ticket)
{
	static const unsigned int scopes[] = { 0, PF_MEMALLOC_NOFS, PF_MEMALLOC_NOIO };
	const struct pool *pool = ticket->pool;
	unsigned int scope = scopes[pool->config.alloc_scope];
	void *data = quietly(kpool_worker_data(pool->kpool));

	might_sleep();
	if (ticket->outcome == CALLER_RAN) {
		sim_check((current->flags & scope) == scope, "a caller-run lacks the pool's scope");
		sim_check(!data, "a caller-run gets a worker's data");
		return;
	}
	sim_check((current->flags & SCOPES) == scope, "a task starts in the wrong scope");
	sim_check(data == me()->data, "a task gets the wrong data");
	sim_check(current->flags & PF_NOFREEZE, "a task could be frozen in the middle");
	sim_check(current->policy == (pool->config.sched_fifo ? SCHED_FIFO : SCHED_NORMAL),
		  "a task starts in the wrong class");
	if (!pool->config.sched_fifo && is_settled(&pool->nice, ticket))
		check_nice(pool);
	check_cpus(ticket);
}

static bool is_awaited_by_cancel(const struct ticket *ticket)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->kind == CANCEL_SYNC && call->job == ticket->job && is_asleep(call) &&
		    has_one_pool(call) && ticket->job->last_pool == ticket->pool)
			return true;
	return false;
}

static void ask_whether_to_stop(const struct ticket *ticket)
{
	const struct group *group = ticket->group;
	const struct pool *pool = ticket->pool;
	const struct job *job = ticket->job;
	bool must = pool->stopped || (group && group->cancelled) || is_awaited_by_cancel(ticket);

	if (kpool_should_stop(pool->kpool))
		sim_check(pool->stopping || (group && group->cancelling) || job->cancellers ||
			  job->cancelled_at > ticket->taken_at,
			  "a task is told to stop for nothing");
	else
		sim_check(!must, "job %u is not told to stop", job->id);
}

static void report_error(struct ticket *ticket)
{
	int error = -(int)sim_below(20);

	if (!ticket->error && error) {
		ticket->error = error;
		if (ticket->group)
			ticket->group->errors |= BIT_ULL(-error);
	}
	kpool_report_error(ticket->pool->kpool, error);
}

/* The next task must not notice any of this. */
static void spoil_worker(void)
{
	struct cpumask cpus = { sim_random() | 1 };

	switch (sim_below(4)) {
	case 0:
		set_user_nice(current, sim_pick(-20, 3, 19));
		break;
	case 1:
		sched_set_fifo(current);
		break;
	case 2:
		sched_set_normal(current, 0);
		break;
	default:
		cpumask_and(&cpus, &cpus, cpu_possible_mask);
		set_cpus_allowed_ptr(current, &cpus);
	}
}

static void leak(void)
{
	me()->leaks = true;
	switch (sim_below(6)) {
	case 0:
		preempt_disable();
		break;
	case 1:
		rcu_read_lock();
		break;
	case 2:
		local_irq_disable();
		break;
	case 3:
		local_bh_disable();
		break;
	case 4:
		current->flags &= ~PF_NOFREEZE;
		break;
	default:
		current->flags ^= PF_MEMALLOC_NOFS;
	}
}

/* Returns the job that the task's memory now belongs to. */
static struct job *act_on_self(struct pool *pool, struct job *job)
{
	struct actor *actor = me();
	struct job *focus = actor->job;

	world.fuel--;
	switch (sim_below(8)) {
	case 0:
		job = reinit_job(job);
		fallthrough;
	case 1 ... 3:
		submit(pool, job, NULL);
		break;
	case 4:
		schedule_once(pool, job, NULL, pick_delay());
		break;
	default:
		actor->job = job;
		act();
		actor->job = focus;
	}
	return job;
}

void task_function(struct kpool_task *task)
{
	struct actor *actor = me();
	struct job *job = get_job(job_of(task));
	struct frame run = { .kind = IN_RUN, .pool = actor->starting, .job = job };
	bool on_worker = !actor->top, scripted = job->script, is_step = job->is_step;
	ktime_t nap = job->nap ?: sim_one_in(world.style.nap_odds) ? pick_time() : 0;

	sim_check(on_worker ? actor->worker_of == run.pool : actor->top->kind == SUBMIT_WAIT,
		  "a task runs in a thread that has no business with it");
	run.ticket = begin_outcome(run.pool, job, on_worker ? COMPLETED : CALLER_RAN);
	enter(&run);
	world.nr_runs++;
	check_context(run.ticket);

	if (is_step)
		begin_step(run.ticket);
	if (scripted)
		job->script(job);
	if (job->window)
		leave_window(job->window);
	if (run.ticket->period && (++job->runs % MAX_PERIODS == 0 || world.fuel <= 0))
		cancel(run.pool, job);
	while (world.fuel > 0 && !scripted && !is_step && sim_one_in(world.style.self_odds))
		job = act_on_self(run.pool, job);
	put_job(job);

	sim_step("work");
	if (!scripted)
		maybe_act();
	if (nap && !scripted)
		sim_sleep(nap);
	if (sim_one_in(nap ? 2 : 16))
		ask_whether_to_stop(run.ticket);
	while (sim_one_in(16))
		report_error(run.ticket);
	if (on_worker && is_pinned(run.pool))
		check_cpus(run.ticket);
	if (on_worker && sim_one_in(world.style.spoil_odds))
		spoil_worker();
	leave(&run);
	run.ticket->ran = is_step;
	if (is_step) {
		count_twice(run.ticket, 1);
		return;
	}

	if (on_worker && run.pool->config.after_task) {
		actor->hooked = run.ticket;
		return;
	}
	end_outcome(run.ticket);
	if (on_worker && sim_one_in(4 * world.style.spoil_odds))
		leak();
}

void before_task(struct kpool *kpool, struct kpool_task *task)
{
	sim_check(me()->worker_of == kpool_data(kpool) && !me()->hooked && job_of(task),
		  "the before-task hook is called out of place");
	might_sleep();
	sim_step("work");
}

void after_task(struct kpool *kpool, kpool_fn_t fn, int error)
{
	struct ticket *ticket = me()->hooked;

	sim_check(ticket && fn == (ticket->ran ? __kpool_step_run : task_function),
		  "the after-task hook is called out of place");
	sim_check(error == ticket->error, "the after-task hook gets %d and not %d", error,
		  ticket->error);
	me()->hooked = NULL;
	end_outcome(ticket);
}
