// SPDX-License-Identifier: GPL-2.0
/* Pools of every kind, from creation to destroy. */
#include "program.h"

/* One that we may call: any that is open, and the one whose task or callback we are. */
struct pool *pick_pool(void)
{
	struct actor *actor = me();
	struct pool *pool = actor->pool ?: world.places[sim_below(world.style.nr_places)];

	if (actor->top && actor->top->kind >= IN_RUN && sim_one_in(2))
		return actor->top->pool;
	return pool && pool->open ? pool : NULL;
}

static void choose_callbacks(struct kpool_config *config)
{
	config->on_drop = sim_one_in(4) ? NULL : on_drop;
	config->reject = sim_below(config->on_drop ? 4 : 2);
	if (config->ordered && config->reject == KPOOL_REJECT_CALLER_RUNS)
		config->reject = KPOOL_REJECT_ABORT;
	config->on_reject = sim_one_in(4) ? on_reject : NULL;
	config->on_room = sim_one_in(2) ? on_room : NULL;
	if (sim_one_in(3)) {
		config->worker_setup = worker_setup;
		config->worker_teardown = worker_teardown;
	}
	config->before_task = sim_one_in(5) ? before_task : NULL;
	config->after_task = sim_one_in(5) ? after_task : NULL;
}

static void choose_config(struct kpool_config *config)
{
	struct kpool_limits limits;

	config->ordered = sim_one_in(8);
	if (!config->ordered && !sim_one_in(world.style.plain_odds))
		config->sharding = sim_pick(KPOOL_SHARD_NODE, KPOOL_SHARD_CLUSTER, KPOOL_SHARD_CPU,
					    KPOOL_SHARD_CPU, KPOOL_SHARD_PINNED);
	choose_callbacks(config);
	limits = pick_limits(config);
	config->max_wait_ms = limits.max_wait_ms;
	config->core_threads = limits.core_threads;
	config->max_threads = limits.max_threads;
	config->queue_capacity = limits.queue_capacity;
	config->keep_alive_ms = limits.keep_alive_ms;
	config->stall_timeout_ms = limits.stall_timeout_ms;
	config->growth = limits.growth;
	config->core_timeout = limits.core_timeout;

	config->lazy_start = sim_one_in(2);
	config->fair = !config->ordered && sim_one_in(world.style.fair_odds);
	config->priority_queue = !config->ordered && !config->fair && sim_one_in(4);
	config->reclaim_safe = sim_one_in(6);
	config->freezable = sim_one_in(3);
	config->fixed_limits = sim_one_in(8);
	config->quiet_rejections = sim_one_in(2);
	config->sched_fifo = sim_one_in(8);
	config->nice = config->sched_fifo ? 0 : sim_pick(0, 0, -5, 10);
	config->alloc_scope = sim_below(3);
	config->idle_poll_us = sim_pick(0, 0, 0, 0, 3, 20);
	config->report_interval_ms = sim_pick(0, 1, 100);
	config->renewal_delay_ms = sim_pick(0, 1, 20);
}

static struct pool *new_pool(unsigned int place, struct cpumask *cpus,
			     void (*adjust)(struct kpool_config *config))
{
	struct pool *pool = sim_alloc(sizeof(*pool));
	struct kpool_config *config = &pool->config;
	unsigned long capacity;

	snprintf(pool->name, sizeof(pool->name), "p%u", world.nr_pools);
	world.pools[world.nr_pools++] = pool;
	pool->place = place;
	INIT_LIST_HEAD(&pool->tickets);
	INIT_LIST_HEAD(&pool->workers);
	INIT_LIST_HEAD(&pool->all_groups);
	choose_config(config);
	cpus->bits = (sim_random() & sim_possible.bits) | 1;
	config->cpumask = sim_one_in(4) ? cpus : NULL;
	/* Each of its CPUs may have all of its threads, and the machine has only so many. */
	if (is_pinned(pool) && nr_cpu_ids > 4) {
		cpus->bits &= 0xf | BIT_ULL(nr_cpu_ids - 1);
		config->cpumask = cpus;
	}
	if (adjust)
		adjust(config);
	config->data = pool;
	pool->scale = 1;

	capacity = capacity_of(config->queue_capacity);
	pool->core = (struct range){ config->core_threads, config->core_threads };
	pool->max = (struct range){ config->max_threads, config->max_threads };
	pool->capacity = (struct range){ capacity, capacity };
	pool->most_threads = config->max_threads;
	pool->least_stall_ms = config->stall_timeout_ms;
	pool->least_wait_ms = config->max_wait_ms ?: KPOOL_MAX_MS;
	pool->setup_places = config->worker_setup && sim_one_in(3);
	pool->ever_frugal = config->growth != KPOOL_GROW_EAGER;
	pool->nice = (struct setting){ .value = config->nice, .known = true };
	pool->cpus = (struct setting){ .value = config->cpumask ? config->cpumask->bits : 0,
				       .changed_at = next_moment(), .known = true };
	if (is_pinned(pool) && !config->cpumask)
		pool->cpus.value = sim_possible.bits;
	return pool;
}

static void check_gone(struct pool *pool)
{
	struct frame *call;

	pool->gone = true;
	sim_check(!pool->nr_open, "%s is gone, and job %u has had no outcome", pool->name,
		  list_first_entry(&pool->tickets, struct ticket, in_pool)->job->id);
	sim_check(!pool->nr_workers && !pool->nr_data && !pool->in_hooks,
		  "%s is gone, and a worker or its data is not", pool->name);
	sim_check(!pool->visible, "%s is gone, and its files are not", pool->name);
	list_for_each_entry(call, &world.calls, node)
		sim_check(call->pool != pool || !is_asleep(call) ||
			  call->actor->thread->__state == TASK_FROZEN,
			  "%s is gone, and a call is asleep in it", pool->name);
}

/* Returns NULL if trouble has kept it from being created. It is not open yet. */
struct pool *create_pool(unsigned int place, void (*adjust)(struct kpool_config *config))
{
	struct frame call = { .kind = CREATE };
	struct kpool_config *config;
	struct kpool *kpool;
	struct cpumask cpus;
	struct pool *pool;

	if (world.nr_pools == MAX_POOLS)
		return NULL;
	pool = new_pool(place, &cpus, adjust);
	config = &pool->config;
	sim_note("%s has core %u, max %u, capacity %d, growth %d, policy %d%s%s", pool->name,
		 config->core_threads, config->max_threads, config->queue_capacity, config->growth,
		 config->reject, config->ordered ? ", order" : "",
		 config->freezable ? ", and freezes" : "");
	call.pool = pool;
	enter(&call);
	kpool = sim_one_in(4) ? devm_kpool_create(&pool->device, pool->name, config) :
				kpool_create(pool->name, config);
	leave(&call);

	if (IS_ERR(kpool)) {
		sim_check(sim.no_memory_at >= call.began || pool->spawn_failed ||
			  pool->spawn_failed_at, "kpool_create() gives %ld", PTR_ERR(kpool));
		check_gone(pool);
		return NULL;
	}
	sim_check(pool->kpool == kpool && !strcmp(kpool_name(kpool), pool->name),
		  "a new pool has no files, or another name");
	pool->created = true;
	return pool;
}

static void begin_shutdown(struct pool *pool)
{
	if (!pool->closing)
		pool->closing_since = sim_now;
	pool->closing = true;
	pool->draining = false;
}

static void begin_drain(struct pool *pool)
{
	bool first = !pool->closing;
	struct ticket *ticket;

	begin_shutdown(pool);
	pool->draining = first;
	list_for_each_entry(ticket, &pool->tickets, in_pool)
		ticket->in_chain = !ticket->timed && !ticket->moved;
}

/* Destroy waits for calls that are asleep in the pool or in its callbacks, and for no other. */
static bool destroy_would_wait_for(const struct frame *call)
{
	bool names_task = call->kind == CANCEL_SYNC || call->kind == FLUSH_TASK;

	for (struct frame *frame = call->actor->top; frame; frame = frame->outer)
		if (frame->kind >= IN_RUN && frame->pool == call->pool &&
		    (frame->began_at < call->began_at ||
		     (frame->outer == call && call->kind != HOLD && !names_task &&
		      call->kind != CANCEL && !(call->moves && call->silent))))
			return true;
	return is_asleep(call) && (!names_task || has_one_pool(call));
}

static bool may_destroy(const struct pool *pool)
{
	struct frame *call;

	list_for_each_entry(call, &world.calls, node)
		if (call->pool == pool && !destroy_would_wait_for(call))
			return false;
	return true;
}

void destroy_pool(struct pool *pool)
{
	struct frame call = { .kind = DESTROY, .pool = pool };
	bool drains = !pool->device.release && sim_one_in(2);

	pool->open = false;
	for (ktime_t pause = USEC; !may_destroy(pool); pause = min(2 * pause, SEC)) {
		world.destroys_put_off++;
		sim_sleep(pause);
		world.destroys_put_off--;
		try_to_freeze();
	}
	(drains ? begin_drain : begin_shutdown)(pool);
	enter(&call);
	if (pool->device.release)
		pool->device.release(pool->device.data);
	else
		(drains ? kpool_drain_and_destroy : kpool_destroy)(pool->kpool);
	leave(&call);
	check_gone(pool);
}

void op_replace_pool(void)
{
	unsigned int place = sim_below(world.style.nr_places);
	struct pool *old = world.places[place], *pool;

	if (me()->callbacks || me()->impatient)
		return;
	/* Destroy first or last, so that ids are reused or pools overlap. */
	if (old && world.nr_pools < MAX_POOLS && sim_one_in(2)) {
		world.places[place] = NULL;
		destroy_pool(old);
	}
	pool = create_pool(place, NULL);
	if (!pool)
		return;
	pool->open = true;
	swap(pool, world.places[place]);
	if (pool)
		destroy_pool(pool);
}

static void shutdown_now(struct frame *call)
{
	struct pool *pool = call->pool;
	struct ticket *ticket;
	long count;

	pool->stopping = true;
	count = kpool_shutdown_now(pool->kpool, give_back, call);
	pool->stopped = true;
	sim_check(count == call->removed, "kpool_shutdown_now() gives %ld, and handed back %lu",
		  count, call->removed);
	list_for_each_entry(ticket, &pool->tickets, in_pool)
		sim_check(ticket->stage != WAITING || pool->drops_put_off ||
			  is_doomed(ticket),
			  "job %u is not handed back", ticket->job->id);
}

void op_shutdown(void)
{
	struct frame call = { .kind = SHUTDOWN, .pool = pick_pool() };

	/* Only if there will be another, or the rest of the run would be dull. */
	if (!call.pool || world.nr_pools == MAX_POOLS)
		return;
	begin_shutdown(call.pool);
	enter(&call);
	if (sim_one_in(2))
		shutdown_now(&call);
	else
		kpool_shutdown(call.pool->kpool);
	call.pool->closed = true;
	leave(&call);
}

void op_await(void)
{
	struct frame call = { .kind = AWAIT, .pool = pick_pool() };
	struct pool *pool = call.pool;
	int err;

	if (!pool)
		return;
	choose_wait(&call, inside(pool) || (pool->closed && may_wait_for(pool)));
	enter(&call);
	err = call.state == TASK_UNINTERRUPTIBLE ?
	      kpool_await_termination(pool->kpool, call.timeout) :
	      kpool_await_termination_state(pool->kpool, call.timeout, call.state);
	if (inside(pool))
		sim_check(err == -EDEADLK, "a task awaits its own pool's end, and gets %d", err);
	else if (err)
		sim_check(check_wait_error(&call, err), "kpool_await_termination() gives %d", err);
	else
		sim_check(pool->closing && !pool->nr_open && !pool->nr_workers && !pool->nr_data,
			  "%s has terminated with a task or a worker", pool->name);
	leave(&call);
}

static int pick_bad_cpu(const struct pool *pool)
{
	u64 outside = is_pinned(pool) ? sim_possible.bits & ~pool->cpus.value : 0;

	if (outside && sim_one_in(2))
		return sim_cpu_of(outside);
	return sim_one_in(2) ? -1 : nr_cpu_ids;
}

/* Each of these must be refused, and change nothing. */
void op_misuse(void)
{
	struct frame call = { .kind = HOLD, .pool = pick_pool() };
	struct kpool_config config = { KPOOL_PRESET_CACHED(1) };
	struct kpool_timer timer = {};
	struct kpool *kpool;
	long err;

	if (!call.pool)
		return;
	kpool = call.pool->kpool;
	enter(&call);
	sim_check(kpool_submit(kpool, &timer.task) == -EINVAL &&
		  kpool_schedule(kpool, &timer, KPOOL_MAX_DELAY + 1) == -EINVAL &&
		  kpool_resize(kpool, 2, 1) == -EINVAL &&
		  kpool_await_termination_state(kpool, 1, TASK_RUNNING) == -EINVAL &&
		  kpool_shutdown_now(kpool, NULL, NULL) == -EINVAL, "bad input is not refused");
	kpool_timer_init(&timer, task_function);
	sim_check(kpool_submit_on(pick_bad_cpu(call.pool), kpool, &timer.task) == -EINVAL &&
		  kpool_schedule_on(pick_bad_cpu(call.pool), kpool, &timer, 0) == -EINVAL,
		  "a bad CPU is not refused");
	if (inside(call.pool)) {
		kpool_destroy(kpool);
	} else if (!me()->callbacks) {
		err = PTR_ERR(kpool_create(call.pool->name, &config));
		sim_check(err == -EEXIST || (err == -ENOMEM && sim.no_memory_at >= call.began),
			  "a name that is taken gives %ld", err);
	}
	leave(&call);
}
