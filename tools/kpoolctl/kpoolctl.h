/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of kpoolctl share. A function that cannot go on says why and exits. */
#ifndef KPOOLCTL_H
#define KPOOLCTL_H

#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#define SYSFS_ROOT	"/sys/kernel/kpool"
#define DEBUGFS_ROOT	"/sys/kernel/debug/kpool"

#define LENGTH(array)	((int)(sizeof(array) / sizeof(*(array))))

/* Beside EXIT_SUCCESS and EXIT_FAILURE. */
enum exit_status {
	EXIT_USAGE = 2,
	EXIT_NOT_LOADED,
	EXIT_NO_POOL,
	EXIT_PERMISSION,
};

struct options {
	bool json;
	int interval_ms;
	long count;		/* of updates; 0 is for ever */
	char **args;		/* what follows the command */
	int nr_args;
};

/* fields.c: the files of a pool in sysfs */

enum field_id {
	CORE_THREADS, MAX_THREADS, QUEUE_CAPACITY, KEEP_ALIVE_MS, CORE_TIMEOUT, GROWTH,
	STALL_TIMEOUT_MS, MAX_WAIT_MS, NICE, CPULIST, REJECT, FAIR, SHARDING, SHARDS,
	STATE, HEALTH, THREADS, STARTING, ACTIVE, LARGEST, QUEUED, QUEUE_REMAINING, PROMISED,
	TIMERS, IN_FLIGHT, BLOCKED_SUBMITTERS, RENEWALS_PENDING, OLDEST_WAIT_MS, OLDEST_RUN_MS,
	WAIT_P50_US, WAIT_P99_US, RUN_P50_US, RUN_P99_US,
	SUBMITTED, COMPLETED, CALLER_RAN, DROPPED, CANCELLED, RETURNED, REJECTED, EXPIRED,
	MISSED_PERIODS, THREADS_CREATED, THREADS_RETIRED, THREADS_FAILED, RENEWALS,
	RENEWALS_FAILED, STALLS,
	NR_FIELDS,
	FIRST_READING = STATE,
	FIRST_COUNTER = SUBMITTED,
};

enum unit { PLAIN, MILLISECONDS, MICROSECONDS, TEXT };

struct field {
	const char *name;
	enum unit unit;
	const char *help;
	const char *const *words;	/* every value of a TEXT field, if known; ends with NULL */
};

extern const struct field fields[NR_FIELDS];

int word_index(enum field_id id, const char *word);
bool field_can_hold(enum field_id id, const char *text);

/* typed.c */

char *trim(char *text);
void spell_name(char *name);
bool is_word(const char *text, const char *word);
const char *printable(const char *text);

/* fault.c */

/* In place of an errno, for a file that holds what it should not. */
#define MALFORMED	(-1)

void *allocated(void *memory);
int status_of(int error);
const char *fault_cause(int error);
void fault_note(const char *root, const char *pool, const char *file, int error);
void faults_retell(void);
int fault_status(void);

/* pool.c */

struct pool {
	char *name;
	ino_t inode;		/* tells it from an earlier pool of that name */
	int dir;		/* closed once pools_read() has the values */
	int naps;		/* taken so far in wait for its files */
	bool has_gaps;
	char *values[NR_FIELDS];	/* NULL for a gap: a file that could not be read */
};

struct pools {
	struct pool *at;
	int count;
};

struct pool pool_open(const char *name);
bool pool_is_gone(const struct pool *pool);
void pool_check_present(const struct pool *pool);
bool pool_await_file(struct pool *pool, bool *hopeless);
char *field_read(struct pool *pool, enum field_id id);
void pool_free(struct pool *pool);
struct pools pools_read(char *const *names, int count);
void pools_free(struct pools *pools);

/* What stands for a gap in text. */
#define UNKNOWN "?"

static inline const char *value_text(const struct pool *pool, enum field_id id)
{
	return pool->values[id] ?: UNKNOWN;
}

/* NaN for a gap, and so for whatever is computed from it. */
static inline long double number(const struct pool *pool, enum field_id id)
{
	return pool->values[id] ? strtold(pool->values[id], NULL) : NAN;
}

/* histogram.c */

enum interval { WAIT_TIME, RUN_TIME, NR_INTERVALS };

/* The kernel's buckets, added up so that each is twice as wide as the one before. */
#define NR_BUCKETS 31

struct histogram {
	unsigned long long counts[NR_BUCKETS];
	unsigned long long total;
	unsigned long long sum_ns;
};

extern const char *const interval_names[NR_INTERVALS];

const char *histograms_read(struct pool *pool, struct histogram histograms[NR_INTERVALS]);
void histogram_draw(const struct histogram *histogram, int width);

/* The last bucket has no end. */
static inline unsigned long long bucket_start(int bucket)
{
	return bucket ? 512ULL << bucket : 0;
}

/* format.c */

#define CELL_SIZE 64

const char *format_time(char cell[CELL_SIZE], double ns);
const char *format_amount(char cell[CELL_SIZE], double amount);
void print_quoted(const char *text);
void print_json_value(enum field_id id, const char *value);
void print_json_members(const struct pool *pool);
void terminal_size(int *width, int *height);

/* table.c */

enum style { AS_READ, AMOUNT, RATE, TIME };

struct column {
	const char *title;
	enum field_id id;
	enum style style;
	int expendable;		/* on a narrow screen the highest goes first; 0 stays */
};

struct row {
	const struct pool *pool;
	bool has_rates;
	double rates[NR_FIELDS];	/* of the counters, each second */
};

void table_print(const struct column *columns, int nr_columns, const struct row *rows, int nr_rows,
		 int width);

/* The commands */

void run_list(const struct options *options);
void run_show(const struct options *options);
void run_top(const struct options *options);
void run_set(const struct options *options);
void run_metrics(const struct options *options);

#endif /* KPOOLCTL_H */
