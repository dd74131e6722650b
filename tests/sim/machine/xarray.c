// SPDX-License-Identifier: GPL-2.0
/* An xarray as a sorted list. An entry of NULL reserves its index. */
#include "machine.h"

struct sim_xa_entry {
	struct sim_xa_entry *next;
	unsigned long index;
	void *value;
};

/* The link to the first entry at or after @index. */
static struct sim_xa_entry **seek(struct xarray *array, unsigned long index)
{
	struct sim_xa_entry **link = &array->entries;

	while (*link && (*link)->index < index)
		link = &(*link)->next;
	return link;
}

static struct sim_xa_entry *entry_at(struct xarray *array, unsigned long index)
{
	struct sim_xa_entry *entry = *seek(array, index);

	return entry && entry->index == index ? entry : NULL;
}

/* A change takes the array's spinlock. */
static void begin_change(void)
{
	sim_check(!current->raw_locks && in_task(), "an xarray is changed in atomic context");
	sim_step("change an xarray");
}

static int insert(struct xarray *array, u32 *id, void *value, u32 first, u32 last, gfp_t gfp)
{
	struct sim_xa_entry *entry = kmalloc(sizeof(*entry), gfp), **link;
	unsigned long index = max(first, array->first_id);

	if (!entry)
		return -ENOMEM;
	begin_change();
	for (link = seek(array, index); *link && (*link)->index == index; link = &(*link)->next)
		index++;
	sim_check(index <= last, "an xarray is full");
	*entry = (struct sim_xa_entry){ .next = *link, .index = index, .value = value };
	*link = entry;
	*id = index;
	return 0;
}

int xa_alloc(struct xarray *array, u32 *id, void *entry, struct xa_limit limit, gfp_t gfp)
{
	return insert(array, id, entry, limit.min, limit.max, gfp);
}

int xa_alloc_cyclic(struct xarray *array, u32 *id, void *entry, struct xa_limit limit, u32 *next,
		    gfp_t gfp)
{
	bool wrapped = sim.habits.reuse_ids;
	int err = insert(array, id, entry, max(limit.min, wrapped ? 0 : *next), limit.max, gfp);

	if (err)
		return err;
	*next = *id + 1;
	return wrapped;
}

void *xa_load(struct xarray *array, unsigned long index)
{
	struct sim_xa_entry *entry;

	sim_step("read an xarray");
	entry = entry_at(array, index);
	return entry ? entry->value : NULL;
}

void *xa_store(struct xarray *array, unsigned long index, void *value, gfp_t gfp)
{
	struct sim_xa_entry *entry;

	begin_change();
	entry = entry_at(array, index);
	sim_check(entry, "the simulator stores only at an index that is in use");
	swap(entry->value, value);
	return value;
}

void *xa_find(struct xarray *array, unsigned long *index, unsigned long last, int filter)
{
	struct sim_xa_entry *entry;

	sim_step("read an xarray");
	for (entry = *seek(array, *index); entry && entry->index <= last; entry = entry->next) {
		if (entry->value) {
			*index = entry->index;
			return entry->value;
		}
	}
	return NULL;
}

void *xa_find_after(struct xarray *array, unsigned long *index, unsigned long last, int filter)
{
	++*index;
	return xa_find(array, index, last, filter);
}

void *xa_erase(struct xarray *array, unsigned long index)
{
	struct sim_xa_entry *entry;
	void *value;

	begin_change();
	entry = entry_at(array, index);
	if (!entry)
		return NULL;
	value = entry->value;
	*seek(array, index) = entry->next;
	kfree(entry);
	return value;
}

void xa_destroy(struct xarray *array)
{
	while (array->entries)
		xa_erase(array, array->entries->index);
}
