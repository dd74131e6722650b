// SPDX-License-Identifier: GPL-2.0
/*
 * The set command. sysfs takes one value at a time and the pool acts on each at
 * once, so the request is checked whole before the first write, and the order
 * of the writes matters. Undoing them could not bring back a refused task.
 */
#include "kpoolctl.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* As in <linux/kpool.h>, which is not for user space. */
#define MOST_THREADS	8192
#define MOST_CAPACITY	1000000000
#define MOST_MS		(14 * 24 * 60 * 60 * 1000)

/* sysfs takes less than a page, and that with the newline. */
#define LONGEST_VALUE	4094

/*
 * In this order, no state on the way refuses or drops a task, starts or retires a
 * thread, or reports a stall, unless the old settings or the new ones would.
 */
enum step {
	PLACE,		/* only the kernel can judge a cpulist; and new threads start in it */
	LOOSEN,		/* more queue, longer timeouts, slower growth */
	RAISE_MAX,
	MOVE_CORE,	/* while the maximum is the higher of the two */
	LOWER_MAX,
	TIGHTEN,	/* less queue, shorter timeouts, faster growth */
	NR_STEPS,
};

static const struct setting {
	long long least, most;
	enum step up, down;	/* when to write a higher value, and a lower one */
	const char *also;	/* the values that are not numbers */
} settings[] = {
	[CORE_THREADS]		= { 0, MOST_THREADS, MOVE_CORE, MOVE_CORE, "" },
	[MAX_THREADS]		= { 1, MOST_THREADS, RAISE_MAX, LOWER_MAX, "" },
	[QUEUE_CAPACITY]	= { 0, MOST_CAPACITY, LOOSEN, TIGHTEN, ", hand-off or unbounded" },
	[KEEP_ALIVE_MS]		= { 1, MOST_MS, LOOSEN, TIGHTEN, "" },
	[CORE_TIMEOUT]		= { 0, 1, TIGHTEN, LOOSEN, ", on or off" },
	[GROWTH]		= { 0, 0, LOOSEN, TIGHTEN, "eager, queue-first or on-demand" },
	[STALL_TIMEOUT_MS]	= { 0, MOST_MS, LOOSEN, TIGHTEN, ", off or never" },
	[MAX_WAIT_MS]		= { 1, MOST_MS, LOOSEN, TIGHTEN, "" },
	[NICE]			= { -20, 19, LOOSEN, LOOSEN, "" },
	[CPULIST]		= { 0, 0, PLACE, PLACE, "a list such as 0-2,5 with a CPU online" },
};

#define NR_SETTINGS LENGTH(settings)

/* Each word, and how the kernel shows it. */
static const struct {
	enum field_id id;
	const char *typed, *shown;
} words[] = {
	{ QUEUE_CAPACITY,	"hand-off",	"0" },
	{ QUEUE_CAPACITY,	"unbounded",	"unbounded" },
	{ CORE_TIMEOUT,		"y",		"1" },
	{ CORE_TIMEOUT,		"yes",		"1" },
	{ CORE_TIMEOUT,		"on",		"1" },
	{ CORE_TIMEOUT,		"true",		"1" },
	{ CORE_TIMEOUT,		"n",		"0" },
	{ CORE_TIMEOUT,		"no",		"0" },
	{ CORE_TIMEOUT,		"off",		"0" },
	{ CORE_TIMEOUT,		"false",	"0" },
	{ GROWTH,		"eager",	"eager" },
	{ GROWTH,		"queue-first",	"queue-first" },
	{ GROWTH,		"on-demand",	"on-demand" },
	{ STALL_TIMEOUT_MS,	"off",		"0" },
	{ STALL_TIMEOUT_MS,	"never",	"0" },
};

struct request {
	struct pool pool;			/* with the old values that matter */
	const char *wanted[NR_SETTINGS];	/* NULL for those that stay */
	int files[NR_SETTINGS];			/* open for writing, if wanted */
	enum field_id plan[NR_SETTINGS];
	int nr_writes;
};

static void refuse_value(enum field_id id, const char *text)
{
	const struct setting *setting = &settings[id];

	if (fields[id].unit == TEXT)
		errx(EXIT_FAILURE, "bad %s '%s': must be %s", fields[id].name, printable(text),
		     setting->also);
	errx(EXIT_FAILURE, "bad %s '%s': must be a whole number%s from %lld to %lld%s",
	     fields[id].name, printable(text),
	     fields[id].unit == MILLISECONDS ? " of milliseconds" : "", setting->least,
	     setting->most, setting->also);
}

/* Returns what to write. */
static const char *check_value(enum field_id id, const char *text)
{
	long long value;
	char *end;

	if (!*text || strpbrk(text, "\r\n") || strlen(text) > LONGEST_VALUE)
		refuse_value(id, text);
	if (id == CPULIST)
		return text;
	for (int i = 0; i < LENGTH(words); i++)
		if (words[i].id == id && is_word(text, words[i].typed))
			return words[i].shown;

	value = strtoll(text, &end, 10);
	if (id == GROWTH || *end || value < settings[id].least || value > settings[id].most)
		refuse_value(id, text);
	return text;
}

/* A number that orders a valid value among the setting's others. */
static long long magnitude(enum field_id id, const char *text)
{
	if (id == GROWTH)
		return word_index(id, text);
	if (!strcmp(text, "unbounded") || (id == STALL_TIMEOUT_MS && !atoll(text)))
		return LLONG_MAX;
	return atoll(text);
}

static void parse_assignment(struct request *request, char *text)
{
	const char *key = trim(strsep(&text, "="));
	int id = 0;

	if (!text)
		errx(EXIT_USAGE, "'%s' is not KEY=VALUE", printable(key));
	while (id < NR_SETTINGS && !is_word(key, fields[id].name))
		id++;
	if (is_word(key, "cpu-mask"))
		errx(EXIT_USAGE, "there is no cpumask; set cpulist, to a list such as 0-2,5");
	if (id == NR_SETTINGS)
		errx(EXIT_USAGE, "'%s' cannot be set; 'kpoolctl --help' lists the keys",
		     printable(key));
	if (request->wanted[id])
		errx(EXIT_USAGE, "%s is given twice", fields[id].name);
	request->wanted[id] = check_value(id, trim(text));
}

/* Exits with @outcome, which says what has become of the pool, if it cannot. */
static char *read_setting(struct request *request, enum field_id id, const char *outcome)
{
	char *value = field_read(&request->pool, id);

	if (value)
		return value;
	pool_check_present(&request->pool);
	errx(fault_status(), "'%s' %s", request->pool.name, outcome);
}

/* The mode of growth tells fixed limits from the other causes. */
static const char *why_fixed(const struct request *request, enum field_id id)
{
	struct stat growth;

	if (id == NICE)
		return "its workers are SCHED_FIFO";
	if (id == CPULIST)
		return "it is pinned";
	if (!fstatat(request->pool.dir, fields[GROWTH].name, &growth, 0) && growth.st_mode & 0200) {
		if (id == MAX_WAIT_MS)
			return "only its owner can switch expiry on";
		if (id == QUEUE_CAPACITY)
			return "its owner made it unbounded, and relies on it never being full";
		if ((id <= MAX_THREADS || id == CORE_TIMEOUT) &&
		    !strcmp(request->pool.values[MAX_THREADS], "1"))
			return "it is ordered";
	}
	return "it has fixed limits";
}

static void warn_fixed(const struct request *request, enum field_id id)
{
	warnx("%s of '%s' is fixed by the module that owns the pool: %s", fields[id].name,
	      request->pool.name, why_fixed(request, id));
}

static int open_setting(const struct request *request, enum field_id id)
{
	const struct pool *pool = &request->pool;
	const char *name = fields[id].name;
	int file = openat(pool->dir, name, O_WRONLY), error = errno;
	struct stat status;

	if (file >= 0)
		return file;
	pool_check_present(pool);
	if (error != EACCES || fstatat(pool->dir, name, &status, 0))
		errx(status_of(error), "%s/%s/%s: %s", SYSFS_ROOT, pool->name, name,
		     fault_cause(error));
	if (status.st_mode & 0200)
		errx(EXIT_PERMISSION, "permission denied: only root can change a pool");
	warn_fixed(request, id);
	exit(EXIT_PERMISSION);
}

static long long final_magnitude(const struct request *request, enum field_id id)
{
	return magnitude(id, request->wanted[id] ?: request->pool.values[id]);
}

static enum step step_of(const struct request *request, enum field_id id)
{
	bool up = final_magnitude(request, id) > magnitude(id, request->pool.values[id]);

	return up ? settings[id].up : settings[id].down;
}

static void make_plan(struct request *request)
{
	long long core = final_magnitude(request, CORE_THREADS);
	long long max = final_magnitude(request, MAX_THREADS);

	for (enum step step = 0; step < NR_STEPS; step++)
		for (int id = 0; id < NR_SETTINGS; id++)
			if (request->wanted[id] && step_of(request, id) == step)
				request->plan[request->nr_writes++] = id;
	if (core > max)
		errx(EXIT_FAILURE, "core_threads (%lld) would be above max_threads (%lld)", core,
		     max);
}

/* Returns 0 or an errno. */
static int write_setting(const struct request *request, enum field_id id, const char *value)
{
	struct iovec line[] = { { (char *)value, strlen(value) }, { "\n", 1 } };
	ssize_t written = pwritev(request->files[id], line, LENGTH(line), 0);

	if (written < 0)
		return errno;
	return (size_t)written > strlen(value) ? 0 : EIO;
}

/* Write number @failed gave @error. The way back is through the same states. */
static void roll_back(const struct request *request, int failed, int error)
{
	enum field_id id = request->plan[failed];
	int status = status_of(error);
	bool restored = true;

	pool_check_present(&request->pool);
	if (id == CPULIST && error == EINVAL)
		refuse_value(id, request->wanted[id]);
	if (id == CPULIST && error == ERANGE)
		errx(EXIT_FAILURE, "bad cpulist '%s': has a CPU that does not exist; see %s",
		     printable(request->wanted[id]), "/sys/devices/system/cpu/possible");
	/* After a chmod, only the write shows that a setting is fixed. */
	if (error == EPERM)
		warn_fixed(request, id);
	else
		warnx("the kernel refused %s=%s: %s", fields[id].name,
		      printable(request->wanted[id]), strerror(error));

	while (failed--) {
		id = request->plan[failed];
		error = write_setting(request, id, request->pool.values[id]);
		if (error) {
			warnx("cannot put %s back to %s: %s", fields[id].name,
			      request->pool.values[id], strerror(error));
			restored = false;
		}
	}
	errx(restored ? status : EXIT_FAILURE, "'%s' %s", request->pool.name,
	     restored ? "has its old settings" : "is left partly changed");
}

static void carry_out(const struct request *request)
{
	sigset_t all, before;

	/* So that Ctrl-C cannot leave half of the request. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	for (int i = 0; i < request->nr_writes; i++) {
		enum field_id id = request->plan[i];
		int error = write_setting(request, id, request->wanted[id]);

		if (error)
			roll_back(request, i, error);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* What the kernel now says, in the order of the writes. */
static void report(struct request *request, bool json)
{
	char *values[NR_SETTINGS];

	for (int i = 0; i < request->nr_writes; i++)
		values[i] = read_setting(request, request->plan[i], "has the new settings");
	for (int i = 0; i < request->nr_writes; i++) {
		enum field_id id = request->plan[i];

		if (json) {
			printf("%c\"%s\":{\"old\":", i ? ',' : '{', fields[id].name);
			print_json_value(id, request->pool.values[id]);
			printf(",\"new\":");
			print_json_value(id, values[i]);
			putchar('}');
		} else {
			printf("%s: %s -> %s\n", fields[id].name, request->pool.values[id],
			       values[i]);
		}
		free(values[i]);
	}
	if (json)
		puts("}");
}

void run_set(const struct options *options)
{
	struct request request = {};

	for (int i = 1; i < options->nr_args; i++)
		parse_assignment(&request, options->args[i]);
	request.pool = pool_open(options->args[0]);
	for (int id = 0; id < NR_SETTINGS; id++)
		if (request.wanted[id] || id == CORE_THREADS || id == MAX_THREADS)
			request.pool.values[id] = read_setting(&request, id, "is unchanged");
	for (int id = 0; id < NR_SETTINGS; id++)
		if (request.wanted[id])
			request.files[id] = open_setting(&request, id);

	make_plan(&request);
	carry_out(&request);
	report(&request, options->json);
	pool_free(&request.pool);
}
