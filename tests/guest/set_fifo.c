// SPDX-License-Identifier: GPL-2.0
/*
 * usage: set_fifo PID
 *
 * Puts a thread in SCHED_FIFO, above the workers of a SCHED_FIFO pool.
 */
#include <err.h>
#include <sched.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	struct sched_param param = { .sched_priority = sched_get_priority_max(SCHED_FIFO) };

	if (argc != 2)
		errx(2, "usage: set_fifo PID");
	if (sched_setscheduler(atoi(argv[1]), SCHED_FIFO, &param))
		err(1, "%s", argv[1]);
	return 0;
}
