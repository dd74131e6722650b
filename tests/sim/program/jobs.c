// SPDX-License-Identifier: GPL-2.0
/* The tasks' memory. A task is freed at the first moment that allows it, and reused at once. */
#include <sanitizer/asan_interface.h>

#include "program.h"

static struct job *tenants[NR_CELLS];
static unsigned short vacant[NR_CELLS];
static unsigned int nr_vacant, nr_used;

static unsigned int cell_of(const void *address)
{
	return ((uintptr_t)address - SIM_CELLS) / CELL_SIZE;
}

struct job *job_of(const struct kpool_task *task)
{
	return tenants[cell_of(task)];
}

static struct job *move_in(unsigned int cell, enum role role)
{
	struct job *job = sim_alloc(sizeof(*job));

	job->timer = (void *)(SIM_CELLS + cell * CELL_SIZE);
	job->id = ++world.nr_jobs;
	job->role = role;
	job->priority = sim_one_in(2) ? 0 : sim_below(KPOOL_MAX_PRIORITY + 1);
	INIT_LIST_HEAD(&job->tickets);
	INIT_LIST_HEAD(&job->offers);
	tenants[cell] = job;

	__asan_unpoison_memory_region(job->timer, sizeof(*job->timer));
	memset(job->timer, 0x5a, sizeof(*job->timer));
	kpool_timer_init(job->timer, task_function);
	sim_check(!quietly(kpool_task_set_priority(&job->timer->task, job->priority)),
		  "a priority is refused");
	return job;
}

struct job *new_job(enum role role)
{
	sim_check(nr_vacant || nr_used < NR_CELLS, "the program has too many tasks");
	return move_in(nr_vacant ? vacant[--nr_vacant] : nr_used++, role);
}

struct job *new_job_for(const struct pool *pool)
{
	return new_job(pool->place || !sim_one_in(4) ? LEAF : WAITER);
}

/* Is it certain that no pool and no caller will touch the task? */
static bool is_loose(const struct job *job)
{
	struct ticket *ticket;

	if (job->users || !job->timer)
		return false;
	list_for_each_entry(ticket, &job->tickets, in_job)
		if (ticket->stage < BEGUN)
			return false;
	return true;
}

struct job *get_job(struct job *job)
{
	job->users++;
	return job;
}

void put_job(struct job *job)
{
	job->users--;
	if (job->shared || !is_loose(job))
		return;
	tenants[cell_of(job->timer)] = NULL;
	vacant[nr_vacant++] = cell_of(job->timer);
	__asan_poison_memory_region(job->timer, CELL_SIZE);
	job->timer = NULL;
}

/* Makes a new task at the same address if that is allowed. Our use passes to the result. */
struct job *reinit_job(struct job *job)
{
	struct job *heir;

	job->users--;
	if (!is_loose(job))
		return get_job(job);
	heir = move_in(cell_of(job->timer), job->role);
	job->timer = NULL;
	heir->shared = job->shared;
	for (unsigned int i = 0; i < MAX_SHARED; i++)
		if (world.shared[i] == job)
			world.shared[i] = heir;
	return get_job(heir);
}

void free_cells(void)
{
	__asan_unpoison_memory_region((void *)SIM_CELLS, nr_used * CELL_SIZE);
}

bool fits(const struct job *job, const struct pool *pool)
{
	return job->role == LEAF || (job->role == WAITER) == !pool->place;
}

struct job *pick_shared_job(void)
{
	struct job **slot = &world.shared[sim_below(world.style.nr_shared)];

	if (me()->job)
		return me()->job;
	if (!*slot) {
		*slot = new_job(sim_pick(LEAF, LEAF, LEAF, INNER_LEAF, WAITER));
		(*slot)->shared = true;
	}
	return *slot;
}

struct job *pick_job_for(const struct pool *pool)
{
	struct job *job = sim_one_in(world.style.fresh_odds) ? NULL : pick_shared_job();

	return job && fits(job, pool) ? job : new_job_for(pool);
}

void op_replace_job(void)
{
	struct job **slot = &world.shared[sim_below(world.style.nr_shared)];
	struct job *job = *slot;

	if (!job)
		return;
	get_job(job);
	if (sim_one_in(2)) {
		job = reinit_job(job);
	} else {
		*slot = NULL;
		job->shared = false;
	}
	put_job(job);
}

void op_set_priority(void)
{
	struct job *job = get_job(pick_shared_job());
	unsigned int priority = sim_below(KPOOL_MAX_PRIORITY + 2);
	int err;

	job->priority = -1;
	err = kpool_task_set_priority(&job->timer->task, priority);
	sim_check(err == (priority > KPOOL_MAX_PRIORITY ? -EINVAL : 0),
		  "kpool_task_set_priority() gives %d", err);
	put_job(job);
}
