// SPDX-License-Identifier: GPL-2.0
/* The lockdep annotations that deadlock.h describes. */
#include "deadlock.h"

#ifdef CONFIG_LOCKDEP

static const char *const kpool_callback_names[] = {
	[KPOOL_CALLBACK_ATOMIC]		= "(kpool_callback)",
	[KPOOL_CALLBACK_SLEEPING]	= "(kpool_sleeping_callback)",
	[KPOOL_CALLBACK_ROOM]		= "(kpool_room_callback)",
};

/* Each pool has classes of its own, since a task of one may well flush another. */
void kpool_dep_init(struct kpool *pool)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pool->keys); i++)
		lockdep_register_key(&pool->keys[i]);

	/*
	 * One pool's callbacks can run with interrupts on and in interrupts. The
	 * type marks the map as a mere annotation, which keeps it in the search
	 * for cycles and out of the search for interrupt inversions.
	 */
	for (i = 0; i < KPOOL_CALLBACK_KINDS; i++)
		lockdep_init_map_type(&pool->callback_maps[i], kpool_callback_names[i],
				      &pool->keys[i], 0, LD_WAIT_INV, LD_WAIT_INV,
				      LD_LOCK_WAIT_OVERRIDE);
	lockdep_init_map(&pool->run_map, "(kpool)", &pool->keys[i], 0);
}

void kpool_dep_exit(struct kpool *pool)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(pool->keys); i++)
		lockdep_unregister_key(&pool->keys[i]);
}

/* Not for a wait for oneself, which returns at once and so depends on nothing. */
void kpool_dep_wait(struct lockdep_map *map)
{
	lock_map_acquire(map);
	lock_map_release(map);
}

/* As a trylock, or a lock that the task takes is linked to the innermost map alone. */
static void kpool_dep_hold(struct lockdep_map *map)
{
	lock_acquire_shared_recursive(map, 0, 1, NULL, _RET_IP_);
}

void kpool_dep_run_begin(struct kpool *pool, struct kpool_run *run)
{
	kpool_dep_hold(&pool->run_map);
	if (run->group)
		kpool_dep_hold(&run->group->lockdep_map);
	kpool_dep_hold(&run->task_map);
}

void kpool_dep_run_end(struct kpool *pool, struct kpool_run *run)
{
	lock_map_release(&run->task_map);
	if (run->group)
		lock_map_release(&run->group->lockdep_map);
	lock_map_release(&pool->run_map);
}

/* Shared, since the map is taken in every context; not recursive, or no cycle counts. */
void kpool_dep_may_call(struct kpool *pool, enum kpool_callback_kind kind)
{
	struct lockdep_map *map = &pool->callback_maps[kind];

	if (kind == KPOOL_CALLBACK_ROOM ? !pool->config.on_room :
	    !pool->config.on_reject && pool->config.reject == KPOOL_REJECT_ABORT)
		return;
	if (lock_is_held(map))
		return;
	/* A submit from any callback makes none. Both other kinds hold the sleeping map. */
	if (kind != KPOOL_CALLBACK_ROOM &&
	    (lock_is_held(&pool->callback_maps[KPOOL_CALLBACK_ROOM]) ||
	     lock_is_held(&pool->callback_maps[KPOOL_CALLBACK_SLEEPING])))
		return;
	lock_acquire_shared(map, 0, 0, NULL, _RET_IP_);
	lock_release(map, _RET_IP_);
}

/* As a trylock, so that an interrupt may make the same callback meanwhile. */
void kpool_dep_callback_begin(struct kpool *pool, enum kpool_callback_kind kind)
{
	/* A lock that a callback takes when it must not sleep, it takes when it may. */
	if (kind == KPOOL_CALLBACK_ATOMIC)
		kpool_dep_callback_begin(pool, KPOOL_CALLBACK_SLEEPING);
	lock_acquire_shared(&pool->callback_maps[kind], 0, 1, NULL, _RET_IP_);
}

void kpool_dep_callback_end(struct kpool *pool, enum kpool_callback_kind kind)
{
	lock_release(&pool->callback_maps[kind], _RET_IP_);
	if (kind == KPOOL_CALLBACK_ATOMIC)
		kpool_dep_callback_end(pool, KPOOL_CALLBACK_SLEEPING);
}

#endif /* CONFIG_LOCKDEP */
