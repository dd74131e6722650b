// SPDX-License-Identifier: GPL-2.0
/* Runs seeds one after another, and replays the one that fails. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/times.h>
#include <unistd.h>

#include "program.h"

#define LAST_STEPS	60

static const char usage[] =
	"usage: sim [--seed FIRST] [--seeds COUNT] [--duration SECONDS] [--cpus 1..64]\n"
	"           [--steps-from STEP] [--scaling 1]\n";

static struct {
	const char *program;
	u64 seed, seeds, duration, cpus, steps_from, scaling;
} options = { .seed = 1, .steps_from = U64_MAX };

/* Not memcpy(): ASan would object to the red zones between the variables. */
static void copy_raw(void *to, const void *from, size_t size)
{
	asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

/* A run records nothing. Its last steps come from running it again, in a new process. */
static __noreturn void replay(void)
{
	char seed[40], cpus[40], from[40];

	snprintf(seed, sizeof(seed), "--seed=%llu", sim.seed);
	snprintf(cpus, sizeof(cpus), "--cpus=%llu", options.cpus);
	snprintf(from, sizeof(from), "--steps-from=%llu", max(sim.step, LAST_STEPS) - LAST_STEPS);
	printf("Seed %llu fails at step %llu. Its last steps:\n", sim.seed, sim.step);
	fflush(stdout);
	/* Through a shell, so that a replay which passes is still a failure. */
	execl("/bin/sh", "sh", "-c", "\"$0\" \"$@\" && echo 'The replay differs.'; exit 1",
	      options.program, seed, cpus, from, NULL);
	_exit(1);
}

static void report(const char *cause)
{
	sim.paused++;
	if (options.steps_from == U64_MAX && sim.step && !options.scaling)
		replay();
	sim.resting = false;
	printf("\nPools:\n");
	describe_pools();
	printf("\nThreads:\n");
	sim_print_threads();
	printf("\nFAILED: seed %llu, step %llu: %s\n", sim.seed, sim.step, cause);
	printf("To see every step: make sim SEED=%llu STEPS=0", sim.seed);
	if (options.cpus)
		printf(" CPUS=%llu", options.cpus);
	printf("\n");
	fflush(stdout);
}

void sim_fail(const char *format, ...)
{
	va_list arguments;
	char cause[400];

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	report(cause);
	_exit(1);
}

/* The heap is our own, and frames that ASan moved off the stack would not replay. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0:detect_stack_use_after_return=0:handle_sigill=1:print_legend=0";
}

void __asan_on_error(void)
{
	report("ASan's report follows");
}

void __ubsan_on_report(void)
{
	report("UBSan's report follows");
}

static __noreturn void refuse(void)
{
	fputs(usage, stderr);
	exit(2);
}

static void parse(int argc, char **argv)
{
	static const struct option names[] = {
		{ "seed", required_argument }, { "seeds", required_argument },
		{ "duration", required_argument }, { "cpus", required_argument },
		{ "steps-from", required_argument }, { "scaling", required_argument }, {}
	};
	u64 *values[] = { &options.seed, &options.seeds, &options.duration, &options.cpus,
			  &options.steps_from, &options.scaling };
	int found, index;

	options.program = argv[0];
	while ((found = getopt_long(argc, argv, "", names, &index)) != -1) {
		if (found || !*optarg || optarg[strspn(optarg, "0123456789")])
			refuse();
		*values[index] = strtoull(optarg, NULL, 10);
	}
	if (optind != argc || options.cpus > SIM_MAX_CPUS)
		refuse();
	if (!options.seeds)
		options.seeds = options.duration ? U64_MAX : 1;
	sim.trace_from = options.steps_from;
}

/* Since some time in the past. <time.h> has a timer_delete() of its own. */
static double seconds(double *cpu)
{
	double tick = 1.0 / sysconf(_SC_CLK_TCK);
	struct tms used;
	clock_t now = times(&used);

	*cpu = (used.tms_utime + used.tms_stime) * tick;
	return now * tick;
}

static void print_scaling(const void *pristine, size_t size)
{
	printf("%-8s %4s %6s %7s %8s %8s %12s\n", "SHARDING", "CPUS", "SHARDS", "TASKS", "PASSED",
	       "HELPED", "BUSIEST_LOCK");
	for (int kind = SIM_SCALING_PLAIN; kind <= SIM_SCALING_SHARDED; kind++) {
		for (unsigned int cpus = 2; cpus <= SIM_MAX_CPUS; cpus *= 2) {
			copy_raw(__data_start, pristine, size);
			sim.scaling = kind;
			sim_run(options.seed, cpus);
		}
	}
}

int main(int argc, char **argv)
{
	u64 seeds = 0, tasks = 0, sharded = 0, runs = 0, steps = 0, fingerprint = 0;
	double cpu, start = seconds(&cpu);
	size_t size = _end - __data_start;
	void *pristine = malloc(size);
	unsigned int most_work = 0;

	parse(argc, argv);
	sim_stacks_init();
	sim_heap_init();
	sim_map(SIM_CELLS, NR_CELLS * CELL_SIZE);
	copy_raw(pristine, __data_start, size);
	if (options.scaling) {
		print_scaling(pristine, size);
		return 0;
	}

	do {
		/* Each seed starts as if it were the first. */
		copy_raw(__data_start, pristine, size);
		sim_run(options.seed + seeds, options.cpus);
		tasks += world.nr_tickets;
		sharded += world.nr_sharded;
		runs += world.nr_runs;
		steps += sim.step;
		most_work = max(most_work, sim.most_work);
		fingerprint ^= sim.random + sim.step + sim_now;
	} while (++seeds < options.seeds &&
		 (!options.duration || seconds(&cpu) - start < options.duration));

	seconds(&cpu);
	printf("Seeds %llu to %llu pass: %llu tasks (%llu in shards, %llu ran) in %llu steps\n",
	       options.seed, options.seed + seeds - 1, tasks, sharded, runs, steps);
	printf("CPU time %.1f s, most work in one hold of a lock %u, fingerprint %016llx\n",
	       cpu, most_work, fingerprint);
	return 0;
}
