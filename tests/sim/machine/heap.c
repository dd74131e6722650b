// SPDX-License-Identifier: GPL-2.0
/* A heap at a fixed address. It uses no address twice in a run, so ASan sees every stale use. */
#include <sanitizer/asan_interface.h>

#include "machine.h"

#define HEAP_SIZE	BIT(30)
#define RED_ZONE	32

/* At the start of the red zone before each block. */
struct header {
	size_t size;
	void *caller;	/* of kmalloc(), until kfree() */
};

static char *heap_end = (char *)SIM_HEAP;

void sim_heap_init(void)
{
	sim_map(SIM_HEAP, HEAP_SIZE);
}

void sim_heap_reset(void)
{
	__asan_unpoison_memory_region((void *)SIM_HEAP, heap_end + RED_ZONE - (char *)SIM_HEAP);
}

static struct header *header_of(const void *object)
{
	return (struct header *)((char *)object - RED_ZONE);
}

static char *end_of(struct header *header)
{
	return (char *)header + RED_ZONE + DIV_ROUND_UP(header->size, 16) * 16;
}

/* For the simulator's own use: zeroed, with no step, no failure and no need to free it. */
void *sim_alloc(size_t size)
{
	struct header *header = (struct header *)heap_end;
	char *object = heap_end + RED_ZONE;

	*header = (struct header){ .size = size };
	heap_end = end_of(header);
	sim_check(heap_end + RED_ZONE < (char *)SIM_HEAP + HEAP_SIZE, "the heap is used up");
	__asan_poison_memory_region(object + size, heap_end + RED_ZONE - (object + size));
	return memset(object, 0, size);
}

size_t sim_size_of(const void *object)
{
	return header_of(object)->size;
}

void sim_free(const void *object)
{
	__asan_poison_memory_region(object, DIV_ROUND_UP(header_of(object)->size, 16) * 16);
}

static void check_context(void)
{
	sim_check(!current->raw_locks && (preemptible() || !sim_preempt_rt),
		  "the allocator is called where PREEMPT_RT does not allow it");
}

void *kmalloc(size_t size, gfp_t gfp)
{
	void *object;

	check_context();
	if (gfp & GFP_KERNEL)
		might_sleep();
	program_allocates();
	sim_step("allocate");
	if (sim_one_in(sim.habits.no_memory_odds)) {
		sim_note("there is no memory");
		sim.no_memory_at = sim_now;
		return NULL;
	}
	object = sim_alloc(size);
	header_of(object)->caller = __builtin_return_address(0);
	sim.nr_blocks++;
	return gfp & __GFP_ZERO ? object : memset(object, 0x5a, size);
}

void kfree(const void *object)
{
	check_context();
	sim_step("free");
	if (!object)
		return;
	sim_check(header_of(object)->caller, "memory is freed twice");
	sim_check_no_events_in(object, sim_size_of(object));
	header_of(object)->caller = NULL;
	sim.nr_blocks--;
	sim_free(object);
}

void sim_check_leaks(void)
{
	char where[200];

	if (!sim.nr_blocks)
		return;
	for (struct header *at = (void *)SIM_HEAP; (char *)at < heap_end; at = (void *)end_of(at)) {
		if (!at->caller)
			continue;
		__sanitizer_symbolize_pc(at->caller, "%f", where, sizeof(where));
		sim_fail("%zu bytes from %s() are never freed", at->size, where);
	}
	sim_fail("%u threads are never stopped, or never put", sim.nr_blocks);
}
