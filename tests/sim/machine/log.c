// SPDX-License-Identifier: GPL-2.0
/* The kernel's log, and the steps of a replay. */
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>

#include "machine.h"

/* What the frame pointer points to. */
struct frame {
	struct frame *outer;
	void *return_address;
};

static void print_prefix(void)
{
	const char *context = in_hardirq() ? "hard" : in_serving_softirq() ? "soft" : "";

	printf("%8llu %4lld.%06lld cpu%-2d %-14s %-4s ", sim.step, sim_now / SEC,
	       sim_now % SEC / USEC, current->cpu, current->comm, context);
}

/* Prints the functions at a return address, inlined ones first, but for the simulator's. */
static int print_functions(void *address, int printed, int limit)
{
	char buffer[2000] = "", function[100], file[300];
	int line;

	__sanitizer_symbolize_pc(address, "%f %s %l", buffer, sizeof(buffer) - 1);
	for (char *at = buffer; *at && printed < limit; at += strlen(at) + 1) {
		if (sscanf(at, "%99s %299s %d", function, file, &line) != 3 ||
		    (strstr(file, "tests/sim/") && !strstr(file, "/program/")))
			continue;
		printf("%s%s:%d", printed++ ? " < " : " in ", function, line);
	}
	return printed;
}

static void print_stack(const struct task_struct *thread, struct frame *frame, int limit)
{
	for (int printed = 0; sim_stack_holds(thread, frame) && frame->outer && printed < limit;
	     frame = frame->outer)
		printed = print_functions(frame->return_address, printed, limit);
	putchar('\n');
}

void sim_print_step(const char *what)
{
	print_prefix();
	printf(". %s", what);
	print_stack(current, __builtin_frame_address(0), 3);
}

void sim_print_note(const char *format, ...)
{
	va_list arguments;

	print_prefix();
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	putchar('\n');
}

static const char *state_of(const struct task_struct *thread)
{
	if (thread->__state == TASK_FROZEN)
		return "frozen";
	if (thread->asleep)
		return "asleep";
	return thread->blocked_on ? "blocked" : thread->starved ? "starved" : "ready";
}

void sim_print_threads(void)
{
	struct task_struct *thread;
	int room = 40;

	for_each_thread(thread) {
		if (thread == current || thread->per_cpu || room-- <= 0)
			continue;
		printf("  %-14s %-7s", thread->comm, state_of(thread));
		/* A switch leaves the frame pointer in the last of six saved registers. */
		print_stack(thread, ((void **)thread->stack_pointer)[5], 7);
	}
	printf("  %-14s %-7s", current->comm, "running");
	print_stack(current, __builtin_frame_address(0), 12);
}

void sim_printk(const char *format, ...)
{
	va_list arguments;
	char line[400];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	line[strcspn(line, "\n")] = '\0';
	sim_note("logs \"%s\"", line);
	program_logged(line);
}

void sim_warn(const char *format, ...)
{
	va_list arguments;
	char line[400];

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	line[strcspn(line, "\n")] = '\0';
	sim_check(program_expects(line), "WARNING: %s", line);
}
