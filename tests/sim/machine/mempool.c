// SPDX-License-Identifier: GPL-2.0
/* A mempool with a reserve of one. */
#include "machine.h"

struct mempool {
	void *reserve;
	size_t size;
};

mempool_t *mempool_create_kmalloc_pool(int reserved, size_t size)
{
	mempool_t *pool = kzalloc(sizeof(*pool), GFP_KERNEL);

	sim_check(reserved == 1, "a mempool is to reserve %d", reserved);
	if (!pool)
		return NULL;
	pool->size = size;
	pool->reserve = kmalloc(size, GFP_KERNEL);
	if (pool->reserve)
		return pool;
	kfree(pool);
	return NULL;
}

void mempool_destroy(mempool_t *pool)
{
	if (!pool)
		return;
	sim_check(pool->reserve, "a mempool is destroyed while its reserve is in use");
	kfree(pool->reserve);
	kfree(pool);
}

void *mempool_alloc(mempool_t *pool, gfp_t gfp)
{
	void *object;

	while (!(object = kmalloc(pool->size, gfp) ?: xchg(&pool->reserve, NULL)))
		sim_sleep(TICK_NSEC);
	return object;
}

void mempool_free(void *object, mempool_t *pool)
{
	if (cmpxchg(&pool->reserve, NULL, object))
		kfree(object);
}
