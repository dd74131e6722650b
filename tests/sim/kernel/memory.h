/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation, its scopes, and arrays of ids. */
#ifndef SIM_KERNEL_MEMORY_H
#define SIM_KERNEL_MEMORY_H

typedef unsigned int gfp_t;

#define GFP_NOWAIT	0
#define GFP_ATOMIC	0
#define GFP_KERNEL	1
#define GFP_NOIO	1
#define __GFP_NOWARN	2
#define __GFP_ZERO	4

void *kmalloc(size_t size, gfp_t gfp);
void kfree(const void *object);

#define kzalloc(size, gfp)			kmalloc(size, (gfp) | __GFP_ZERO)
#define kzalloc_node(size, gfp, node)		((void)(node), kzalloc(size, gfp))
#define kcalloc(n, size, gfp)			kzalloc((n) * (size), gfp)
#define kcalloc_node(n, size, gfp, node)	kzalloc_node((n) * (size), gfp, node)
#define struct_size(object, member, n) \
	(sizeof(*(object)) + (n) * sizeof((object)->member[0]))

typedef struct mempool mempool_t;

mempool_t *mempool_create_kmalloc_pool(int reserved, size_t size);
void mempool_destroy(mempool_t *pool);
void *mempool_alloc(mempool_t *pool, gfp_t gfp);
void mempool_free(void *object, mempool_t *pool);

static inline unsigned int sim_scope_save(unsigned int flag)
{
	unsigned int added = flag & ~current->flags;

	current->flags |= flag;
	return added;
}

#define sim_scope_restore(added)	((void)(current->flags &= ~(added)))
#define memalloc_noio_save()		sim_scope_save(PF_MEMALLOC_NOIO)
#define memalloc_nofs_save()		sim_scope_save(PF_MEMALLOC_NOFS)
#define memalloc_noio_restore		sim_scope_restore
#define memalloc_nofs_restore		sim_scope_restore

struct xa_limit {
	u32 min, max;
};

struct xarray {
	unsigned int first_id;
	struct sim_xa_entry *entries;	/* by rising index */
};

#define XA_FLAGS_ALLOC			0
#define XA_FLAGS_ALLOC1			1
#define XA_PRESENT			0
#define XA_LIMIT(low, high)		((struct xa_limit){ low, high })
#define xa_limit_31b			XA_LIMIT(0, INT_MAX)
#define xa_limit_32b			XA_LIMIT(0, UINT_MAX)
#define DEFINE_XARRAY_ALLOC(name)	struct xarray name
#define DEFINE_XARRAY_ALLOC1(name)	struct xarray name = { .first_id = 1 }
#define xa_init_flags(array, flags)	(*(array) = (struct xarray){ .first_id = (flags) })
#define xa_empty(array)			(!(array)->entries)
#define xa_for_each(array, index, entry) \
	for (index = 0; (entry = xa_find(array, &index, ULONG_MAX, XA_PRESENT)); index++)

int xa_alloc(struct xarray *array, u32 *id, void *entry, struct xa_limit limit, gfp_t gfp);
int xa_alloc_cyclic(struct xarray *array, u32 *id, void *entry, struct xa_limit limit, u32 *next,
		    gfp_t gfp);
void *xa_load(struct xarray *array, unsigned long index);
void *xa_store(struct xarray *array, unsigned long index, void *entry, gfp_t gfp);
void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int filter);
void *xa_find_after(struct xarray *array, unsigned long *index, unsigned long last, int filter);
void *xa_erase(struct xarray *array, unsigned long index);
void xa_destroy(struct xarray *array);

#endif /* SIM_KERNEL_MEMORY_H */
