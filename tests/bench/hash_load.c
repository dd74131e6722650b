// SPDX-License-Identifier: GPL-2.0
/*
 * hash_load DEVICE BLOCKS: a load for samples/hash. It writes that many blocks, up
 * to 1 MiB at a time, and reads their digests after each write. The output has the
 * microseconds that this took, and how many digests came after a later block's.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BLOCK	4096
#define CHUNK	256	/* blocks */
#define LINE	65	/* of SHA-256 */

static char data[CHUNK][BLOCK], expected[CHUNK][LINE], got[CHUNK][LINE];

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void hash(int fd, void *blocks, void *lines, size_t count)
{
	ssize_t len;

	if (write(fd, blocks, count * BLOCK) != (ssize_t)(count * BLOCK))
		err(1, "write");
	for (size_t done = 0; done < count * LINE; done += len) {
		len = read(fd, (char *)lines + done, count * LINE - done);
		if (len <= 0)
			errx(1, "digests are missing");
	}
}

static size_t count_overtaken(size_t count)
{
	size_t overtaken = 0, latest = 0;

	for (size_t i = 0; i < count; i++) {
		char *line = memmem(expected, sizeof(expected), got[i], LINE);
		size_t block;

		if (!line)
			errx(1, "a wrong digest");
		block = (line - (char *)expected) / LINE;
		if (block < latest)
			overtaken++;
		else
			latest = block;
	}
	return overtaken;
}

int main(int argc, char **argv)
{
	size_t left = argc == 3 ? strtoul(argv[2], NULL, 10) : 0, overtaken = 0, count;
	long us = 0;
	int fd;

	if (!left)
		errx(2, "usage: hash_load DEVICE BLOCKS");
	fd = open(argv[1], O_RDWR);
	if (fd < 0)
		err(1, "%s", argv[1]);

	/* One at a time, no digest can be out of order. */
	for (size_t i = 0; i < CHUNK && i < left; i++) {
		memset(data[i], i, BLOCK);
		hash(fd, data[i], expected[i], 1);
	}
	for (; left; left -= count) {
		count = left < CHUNK ? left : CHUNK;
		us -= now_us();
		hash(fd, data, got, count);
		us += now_us();
		overtaken += count_overtaken(count);
	}
	printf("%ld %zu\n", us, overtaken);
	return 0;
}
