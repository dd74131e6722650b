// SPDX-License-Identifier: GPL-2.0
/* Threads are coroutines. This switches between their stacks, and tells ASan. */
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#include "machine.h"

#ifndef __x86_64__
#error "the context switch is written for x86-64"
#endif

#define STACK_SIZE	(256UL << 10)	/* ASan's reports need most of it */
#define GUARD_SIZE	4096
#define SAVED_REGISTERS	6

static const void *host_bottom;
static size_t host_size;

asm(".text\n"
"sim_swap_stacks:\n"
"	push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
"	mov %rsp, (%rdi)\n"
"	mov %rsi, %rsp\n"
"	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
"	ret\n");

static char *bottom_of(unsigned int slot)
{
	return (char *)SIM_STACKS + slot * STACK_SIZE;
}

void sim_stacks_init(void)
{
	sim_map(SIM_STACKS, SIM_MAX_THREADS * STACK_SIZE);
	for (unsigned int slot = 0; slot < SIM_MAX_THREADS; slot++)
		mprotect(bottom_of(slot), GUARD_SIZE, PROT_NONE);
}

void sim_stack_prepare(struct task_struct *thread, void (*entry)(void))
{
	/* Staggered, so that the stacks do not all share the same cache lines. */
	void **top = (void **)(bottom_of(thread->slot + 1) - thread->slot % 32 * 1088);

	*--top = NULL;
	*--top = entry;
	for (int i = 0; i < SAVED_REGISTERS; i++)
		*--top = NULL;
	thread->stack_pointer = top;
}

void sim_stack_entered(void)
{
	/* The first switch of a run is from the host. */
	if (host_bottom)
		__sanitizer_finish_switch_fiber(NULL, NULL, NULL);
	else
		__sanitizer_finish_switch_fiber(NULL, &host_bottom, &host_size);
}

void sim_stack_switch(struct task_struct *next)
{
	struct task_struct *previous = current;
	unsigned int work = sim_work;

	if (next == previous)
		return;
	if (next == &sim_host)
		__sanitizer_start_switch_fiber(NULL, host_bottom, host_size);
	else
		__sanitizer_start_switch_fiber(NULL, bottom_of(next->slot), STACK_SIZE);
	current = next;
	sim_swap_stacks(&previous->stack_pointer, next->stack_pointer);
	sim_stack_entered();
	sim_work = work;
}

bool sim_stack_holds(const struct task_struct *thread, const void *address)
{
	return (uintptr_t)address - (uintptr_t)bottom_of(thread->slot) < STACK_SIZE;
}

/* Frames that never returned have left their red zones behind. */
void sim_stack_clean(struct task_struct *thread)
{
	char *top = bottom_of(thread->slot + 1);

	__asan_unpoison_memory_region(thread->stack_pointer, top - (char *)thread->stack_pointer);
}
