// SPDX-License-Identifier: GPL-2.0
/* Reads a pool's histograms from debugfs, and draws them. */
#include "kpoolctl.h"

#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

#define LABEL_WIDTH	32
#define LONGEST_BAR	48

const char *const interval_names[NR_INTERVALS] = { "wait", "run" };

static void add_row(struct histogram *histograms, unsigned long long from_ns,
		    const unsigned long long *counts)
{
	int bucket = NR_BUCKETS - 1;

	while (bucket_start(bucket) > from_ns)
		bucket--;
	for (int i = 0; i < NR_INTERVALS; i++) {
		histograms[i].counts[bucket] += counts[i];
		histograms[i].total += counts[i];
	}
}

/* Whether @file has the titles, the buckets and the sums, and nothing else. */
static bool parse_table(FILE *file, struct histogram *histograms)
{
	unsigned long long from_ns, counts[NR_INTERVALS];
	char line[256], end;

	if (!fgets(line, sizeof(line), file) ||
	    sscanf(line, "FROM_NS TO_NS WAIT RUN%c", &end) != 1 || end != '\n')
		return false;
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, "sum_ns - %llu %llu%c", &histograms[WAIT_TIME].sum_ns,
			   &histograms[RUN_TIME].sum_ns, &end) == 3)
			return end == '\n' && fgetc(file) == EOF;
		if (line[strspn(line, " 0123456789\n")] ||
		    sscanf(line, "%llu %*u %llu %llu%c", &from_ns, &counts[WAIT_TIME],
			   &counts[RUN_TIME], &end) != 4 || end != '\n')
			return false;
		add_row(histograms, from_ns, counts);
	}
	return false;
}

/* Returns 0, an errno or MALFORMED. */
static int read_table(const char *pool, struct histogram *histograms)
{
	char path[PATH_MAX];
	FILE *file;
	int error;

	snprintf(path, sizeof(path), "%s/%s/histograms", DEBUGFS_ROOT, pool);
	file = fopen(path, "r");
	if (!file)
		return errno;
	memset(histograms, 0, NR_INTERVALS * sizeof(*histograms));
	error = parse_table(file, histograms) ? 0 : MALFORMED;
	if (ferror(file))
		error = errno;
	fclose(file);
	return error;
}

/*
 * Returns NULL, or why there are none. It is no fault that debugfs is absent or
 * closed to this user, or that the pool has gone.
 */
const char *histograms_read(struct pool *pool, struct histogram histograms[NR_INTERVALS])
{
	static bool hopeless;
	int error;

	/* debugfs says EIO of a file that was removed after it was opened. */
	do {
		error = read_table(pool->name, histograms);
		if (error == ENOENT && access(DEBUGFS_ROOT, F_OK))
			return "debugfs is not mounted";
	} while ((error == ENOENT || error == EIO) && pool_await_file(pool, &hopeless));

	/* Even after a good read, which may have been of a later pool with its name. */
	if (pool_is_gone(pool))
		return "the pool has just vanished";
	if (error == EACCES && geteuid())
		return "only root can read debugfs";
	if (error == EPERM)
		return "the kernel keeps debugfs closed, as under lockdown";
	if (!error)
		return NULL;
	fault_note(DEBUGFS_ROOT, pool->name, "histograms", error);
	return "their file cannot be read";
}

static void draw_bucket(int bucket, unsigned long long count, int bar)
{
	char from[CELL_SIZE], to[CELL_SIZE];

	printf("  %7s - %-7s %11llu%s", format_time(from, bucket_start(bucket)),
	       bucket == NR_BUCKETS - 1 ? "" : format_time(to, bucket_start(bucket + 1)), count,
	       bar ? " " : "");
	while (bar--)
		putchar('#');
	putchar('\n');
}

/* A bucket that is not empty has a bar, however short. A run of empty ones is one line. */
void histogram_draw(const struct histogram *histogram, int width)
{
	int longest = MAX(1, MIN(width - LABEL_WIDTH, LONGEST_BAR));
	const unsigned long long *counts = histogram->counts;
	unsigned long long most = 0;
	int last = -1;

	for (int i = 0; i < NR_BUCKETS; i++)
		most = MAX(most, counts[i]);
	for (int i = 0; i < NR_BUCKETS; i++) {
		if (!counts[i])
			continue;
		if (last >= 0 && i - last > 2)
			printf("%12s\n", "...");
		else if (last >= 0 && i - last == 2)
			draw_bucket(i - 1, 0, 0);
		draw_bucket(i, counts[i], MAX(1, (double)counts[i] / most * longest));
		last = i;
	}
	if (!most)
		puts("  nothing measured yet");
}
