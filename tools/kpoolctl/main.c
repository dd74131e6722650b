// SPDX-License-Identifier: GPL-2.0
/* kpoolctl: shows and tunes kpool's thread pools. This file reads the command line. */
#include "kpoolctl.h"

#include <getopt.h>
#include <limits.h>

#define SHORTEST_INTERVAL	0.01
#define LONGEST_INTERVAL	86400.0

static const char help[] =
"Usage: kpoolctl [OPTION]... COMMAND [ARGUMENT]...\n"
"Show and tune the thread pools of the kpool kernel module.\n"
"\n"
"Commands:\n"
"  list [POOL]...          a line for each pool\n"
"  show POOL               all about one pool, with histograms of its times\n"
"  top [POOL]...           a live table with rates; q quits\n"
"  set POOL KEY=VALUE...   change settings: all of them, or none\n"
"  metrics [POOL]...       everything, in Prometheus's text format\n"
"\n"
"Options:\n"
"  -j, --json              print JSON (not with metrics)\n"
"  -i, --interval SECONDS  top: the time between updates (default 1)\n"
"  -n, --count N           top: stop after N updates\n"
"  -h, --help              print this help\n"
"  -V, --version           print the version\n"
"\n"
"Keys: core_threads, max_threads, queue_capacity, keep_alive_ms, core_timeout,\n"
"growth, stall_timeout_ms, max_wait_ms, nice, cpulist. For example:\n"
"  kpoolctl set mypool core_threads=8 max_threads=32 growth=queue-first\n"
"growth is eager, queue-first or on-demand.\n"
"\n"
"Exit status: 0 success, 1 bad value, bad file or other failure, 2 bad usage,\n"
"3 module not loaded, 4 pool unknown or vanished, 5 permission denied.\n";

static const struct command {
	const char *name;
	void (*run)(const struct options *options);
	int least_args, most_args;
	const char *usage;
} commands[] = {
	{ "list",	run_list,	0, INT_MAX,	"[POOL]..." },
	{ "show",	run_show,	1, 1,		"POOL" },
	{ "top",	run_top,	0, INT_MAX,	"[POOL]..." },
	{ "set",	run_set,	2, INT_MAX,	"POOL KEY=VALUE..." },
	{ "metrics",	run_metrics,	0, INT_MAX,	"[POOL]..." },
};

/* Neither a full disk nor a file that could not be read must pass for success. */
static void finish(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	exit(fault_status());
}

static int parse_interval(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= SHORTEST_INTERVAL && seconds <= LONGEST_INTERVAL))
		errx(EXIT_USAGE, "bad interval '%s': must be %g to %g seconds", printable(text),
		     SHORTEST_INTERVAL, LONGEST_INTERVAL);
	return seconds * 1000;
}

static long parse_count(const char *text)
{
	char *end;
	long count = strtol(text, &end, 10);

	if (*end || count < 1)
		errx(EXIT_USAGE, "bad count '%s': must be 1 or more", printable(text));
	return count;
}

static void parse_options(struct options *options, int argc, char **argv)
{
	static const struct option known[] = {
		{ "json",	no_argument,		NULL, 'j' },
		{ "interval",	required_argument,	NULL, 'i' },
		{ "count",	required_argument,	NULL, 'n' },
		{ "help",	no_argument,		NULL, 'h' },
		{ "version",	no_argument,		NULL, 'V' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "ji:n:hV", known, NULL)) != -1) {
		switch (option) {
		case 'j':
			options->json = true;
			break;
		case 'i':
			options->interval_ms = parse_interval(optarg);
			break;
		case 'n':
			options->count = parse_count(optarg);
			break;
		case 'h':
			fputs(help, stdout);
			finish();
			break;
		case 'V':
			puts("kpoolctl " KPOOL_VERSION);
			finish();
			break;
		default:
			errx(EXIT_USAGE, "try 'kpoolctl --help'");
		}
	}
}

static const struct command *find_command(const char *name)
{
	for (int i = 0; i < LENGTH(commands); i++)
		if (!strcmp(commands[i].name, name))
			return &commands[i];
	errx(EXIT_USAGE, "there is no command '%s'; try 'kpoolctl --help'", printable(name));
}

int main(int argc, char **argv)
{
	const struct command *command;
	struct options options = {};

	for (int i = 1; i < argc; i++)
		argv[i] = trim(argv[i]);
	parse_options(&options, argc, argv);
	if (optind >= argc) {
		fputs(help, stderr);
		return EXIT_USAGE;
	}
	command = find_command(argv[optind]);
	options.args = argv + optind + 1;
	options.nr_args = argc - optind - 1;

	if (options.nr_args < command->least_args || options.nr_args > command->most_args)
		errx(EXIT_USAGE, "usage: kpoolctl %s %s", command->name, command->usage);
	if (command->run != run_top && (options.interval_ms || options.count))
		errx(EXIT_USAGE, "--interval and --count are for top");
	if (command->run == run_metrics && options.json)
		errx(EXIT_USAGE, "metrics has one format; for JSON use 'kpoolctl list --json'");
	options.interval_ms = options.interval_ms ?: 1000;
	for (int i = 0; i < (command->run == run_set ? 1 : options.nr_args); i++)
		spell_name(options.args[i]);

	command->run(&options);
	finish();
}
