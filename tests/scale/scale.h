/* SPDX-License-Identifier: GPL-2.0 */
/* What the steps share. One step runs at a time, and suite.py judges the figures. */
#ifndef SCALE_H
#define SCALE_H

#include <linux/completion.h>
#include <linux/kpool.h>

#define USUAL_TASKS	100000
#define USUAL_CROWD	100
#define FACTOR		10
#define HOUR		(3600 * NSEC_PER_SEC)

/* main.c */
extern struct kpool_timer *items;
extern struct kpool_task plug;
extern struct completion gate;		/* each complete() lets one task through */
extern struct completion all_came;	/* after as many arrivals as were expected */
void expect(unsigned int count);
void arrive(struct kpool_task *task);
void arrive_and_block(struct kpool_task *task);
void init_items(unsigned int count, kpool_fn_t fn);
void plug_pool(struct kpool *pool);
void read_files(void);

/* workloads.c */
int scale_workloads(void);

/* sleepers.c */
int scale_sleepers(unsigned int size);

/* workers.c */
int scale_workers(unsigned int size);

/* crowd.c */
int crowd_create(unsigned int size);
void crowd_destroy(void);
void crowd_gather(int (*call)(unsigned int member));
void crowd_await(void);
unsigned int crowd_count(int result);

#endif /* SCALE_H */
