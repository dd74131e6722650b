// SPDX-License-Identifier: GPL-2.0
/* The top command: one screen that is redrawn, or for a pipe one report after another. */
#include "kpoolctl.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

/* In two steps: a screen that is erased whole ends up in the scrollback of some terminals. */
#define CLEAR_SCREEN	"\033[H\033[K\033[B\033[J\033[H"
/* The summary, a blank line, the titles, and the line that the cursor rests on. */
#define OTHER_LINES	4

static const struct column top_columns[] = {
	{ "HEALTH",	HEALTH,		AS_READ, 0 },
	{ "THREADS",	THREADS,	AS_READ, 3 },
	{ "MAX",	MAX_THREADS,	AS_READ, 5 },
	{ "ACTIVE",	ACTIVE,		AS_READ, 8 },
	{ "QUEUED",	QUEUED,		AMOUNT,	 0 },
	{ "CAPACITY",	QUEUE_CAPACITY,	AS_READ, 11 },
	{ "SUBMIT/s",	SUBMITTED,	RATE,	 7 },
	{ "DONE/s",	COMPLETED,	RATE,	 1 },
	{ "REJECT/s",	REJECTED,	RATE,	 2 },
	{ "OLDEST",	OLDEST_WAIT_MS,	TIME,	 4 },
	{ "OLDEST-RUN",	OLDEST_RUN_MS,	TIME,	 6 },
	{ "WAIT-P50",	WAIT_P50_US,	TIME,	 13 },
	{ "WAIT-P99",	WAIT_P99_US,	TIME,	 9 },
	{ "RUN-P50",	RUN_P50_US,	TIME,	 12 },
	{ "RUN-P99",	RUN_P99_US,	TIME,	 10 },
};

struct sample {
	struct pools pools;
	struct row *rows;	/* one for each pool, in the order to show them */
	double time;		/* in seconds */
};

static struct termios cooked;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void compute_rates(struct row *row, const struct sample *before, double seconds)
{
	for (int i = 0; i < before->pools.count; i++) {
		const struct pool *old = &before->pools.at[i];

		if (old->inode != row->pool->inode)
			continue;
		for (int id = FIRST_COUNTER; id < NR_FIELDS; id++)
			row->rates[id] = (number(row->pool, id) - number(old, id)) / seconds;
		row->has_rates = true;
	}
}

/* Not the rate itself, which would have rows swap places at every update. */
static int urgency(const struct row *row)
{
	bool in_use = number(row->pool, IN_FLIGHT) || row->rates[SUBMITTED];

	/* Nothing says that it is well, and it must not scroll off the screen. */
	if (!row->pool->values[HEALTH])
		return SHRT_MAX;
	return 2 * word_index(HEALTH, row->pool->values[HEALTH]) + in_use;
}

static int by_urgency(const void *first, const void *second)
{
	const struct row *a = first, *b = second;

	return urgency(b) - urgency(a) ?: strverscmp(a->pool->name, b->pool->name);
}

static void sample_free(struct sample *sample)
{
	pools_free(&sample->pools);
	free(sample->rows);
}

/* Replaces @sample with a new one, which has the rates since. */
static void advance(struct sample *sample, const struct options *options)
{
	struct sample next = { .time = now() };

	/* A pool that was named, and was there, is not unknown now but has vanished. */
	for (int i = 0; options->nr_args && i < sample->pools.count; i++)
		pool_check_present(&sample->pools.at[i]);
	next.pools = pools_read(options->args, options->nr_args);
	next.rows = allocated(calloc(next.pools.count + 1, sizeof(*next.rows)));
	for (int i = 0; i < next.pools.count; i++) {
		next.rows[i].pool = &next.pools.at[i];
		compute_rates(&next.rows[i], sample, next.time - sample->time);
	}
	qsort(next.rows, next.pools.count, sizeof(*next.rows), by_urgency);
	sample_free(sample);
	*sample = next;
}

static void print_json(const struct sample *sample)
{
	putchar('[');
	for (int i = 0; i < sample->pools.count; i++) {
		const struct row *row = &sample->rows[i];

		printf("%s{", i ? "," : "");
		print_json_members(row->pool);
		printf(",\"per_second\":");
		for (int id = FIRST_COUNTER; row->has_rates && id < NR_FIELDS; id++) {
			printf("%c\"%s\":", id == FIRST_COUNTER ? '{' : ',', fields[id].name);
			if (isnan(row->rates[id]))
				printf("null");
			else
				printf("%.2f", row->rates[id]);
		}
		printf("%s}", row->has_rates ? "}" : "null");
	}
	puts("]");
}

static const char *format_total(char cell[CELL_SIZE], const struct pools *pools, enum field_id id)
{
	long double total = 0;

	for (int i = 0; i < pools->count; i++)
		total += number(&pools->at[i], id);
	snprintf(cell, CELL_SIZE, "%.0Lf", total);
	return isnan(total) ? UNKNOWN : cell;
}

static void print_summary(const struct pools *pools, int width, bool live)
{
	char clock[16], threads[CELL_SIZE], queued[CELL_SIZE], gaps[CELL_SIZE] = "", line[320];
	time_t seconds = time(NULL);
	int incomplete = 0;

	/* The next screen wipes out the message about a file. */
	for (int i = 0; i < pools->count; i++)
		incomplete += pools->at[i].has_gaps;
	if (incomplete)
		snprintf(gaps, sizeof(gaps), "  with bad files %d", incomplete);
	strftime(clock, sizeof(clock), "%T", localtime(&seconds));
	snprintf(line, sizeof(line), "%s  pools %d%s  threads %s  queued %s%s", clock, pools->count,
		 gaps, format_total(threads, pools, THREADS), format_total(queued, pools, QUEUED),
		 live ? "  (q quits)" : "");
	/* Whole items go, since half of a number would be a wrong one. */
	while ((int)strlen(line) > width && strstr(line, "  ")) {
		char *gap = line + strlen(line) - 2;

		while (strncmp(gap, "  ", 2))
			gap--;
		*gap = '\0';
	}
	printf("%s\n\n", line);
}

static void print_text(const struct sample *sample, bool live)
{
	int count = sample->pools.count, shown = count, width, height;

	terminal_size(&width, &height);
	if (live && count > height - OTHER_LINES)
		shown = MAX(height - OTHER_LINES - 1, 1);
	if (live)
		printf(CLEAR_SCREEN);
	print_summary(&sample->pools, width, live);
	table_print(top_columns, LENGTH(top_columns), sample->rows, shown, width);
	if (shown < count)
		printf("... and %d more\n", count - shown);
	if (!live)
		putchar('\n');
}

static void restore_keyboard(void)
{
	tcsetattr(STDIN_FILENO, TCSANOW, &cooked);
}

static void take_keyboard(void)
{
	struct termios raw = cooked;

	raw.c_lflag &= ~(ICANON | ECHO);
	raw.c_cc[VMIN] = 1;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

enum source { KEYBOARD, SIGNALS, NR_SOURCES };

static void listen_to_terminal(struct pollfd *sources)
{
	static const int wanted[] = { SIGWINCH, SIGTSTP, SIGINT, SIGQUIT, SIGTERM, SIGHUP };
	sigset_t signals;

	sigemptyset(&signals);
	for (int i = 0; i < LENGTH(wanted); i++)
		sigaddset(&signals, wanted[i]);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	sources[SIGNALS].fd = signalfd(-1, &signals, 0);
	if (sources[SIGNALS].fd < 0)
		err(EXIT_FAILURE, "signalfd");

	if (!tcgetattr(STDIN_FILENO, &cooked)) {
		sources[KEYBOARD].fd = STDIN_FILENO;
		atexit(restore_keyboard);
		take_keyboard();
	}
}

/* Returns false if the signal says to quit. */
static bool handle_signal(const struct pollfd *sources, const struct sample *sample)
{
	struct signalfd_siginfo info;

	if (read(sources[SIGNALS].fd, &info, sizeof(info)) < 0)
		err(EXIT_FAILURE, "signalfd");
	if (info.ssi_signo == SIGTSTP) {
		restore_keyboard();
		raise(SIGSTOP);
		take_keyboard();
	} else if (info.ssi_signo != SIGWINCH) {
		return false;
	}
	print_text(sample, true);
	return true;
}

/* Shows what is printed so far until the next update is due. Returns false to quit. */
static bool linger(struct pollfd *sources, const struct sample *sample, int interval_ms)
{
	for (;;) {
		double left_ms = interval_ms - (now() - sample->time) * 1e3;
		int ready;
		char key;

		if (fflush(stdout))
			return false;
		ready = poll(sources, NR_SOURCES, MAX(left_ms, 0));
		if (ready < 0)
			err(EXIT_FAILURE, "poll");
		if (!ready)
			return true;
		if (sources[KEYBOARD].revents && (read(STDIN_FILENO, &key, 1) != 1 || key == 'q'))
			return false;
		if (sources[SIGNALS].revents && !handle_signal(sources, sample))
			return false;
	}
}

void run_top(const struct options *options)
{
	struct pollfd sources[NR_SOURCES] = { { -1, POLLIN, 0 }, { -1, POLLIN, 0 } };
	bool live = !options->json && isatty(STDOUT_FILENO);
	static char frame[65536];
	struct sample sample = {};

	/* A screen in one write does not flicker. */
	setvbuf(stdout, frame, _IOFBF, sizeof(frame));
	advance(&sample, options);
	if (live) {
		listen_to_terminal(sources);
		print_text(&sample, live);
	}
	for (long updates = 0; !options->count || updates < options->count; updates++) {
		if (!linger(sources, &sample, options->interval_ms))
			break;
		advance(&sample, options);
		if (options->json)
			print_json(&sample);
		else
			print_text(&sample, live);
	}
	if (live && !fflush(stdout))
		faults_retell();
	sample_free(&sample);
}
