// SPDX-License-Identifier: GPL-2.0
/* Threads that all make one call. They outlive the steps, so that no step pays for their exit. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "scale.h"

struct member {
	struct task_struct *thread;
	struct completion go;
	int result;
};

static struct member members[FACTOR * USUAL_CROWD];
static unsigned int nr_members;
static int (*crowd_call)(unsigned int member);	/* NULL tells the members to leave */
static atomic_t entered, inside;
static DECLARE_COMPLETION(all_left);

static int member_main(void *arg)
{
	struct member *member = arg;

	for (;;) {
		wait_for_completion_state(&member->go, TASK_IDLE);
		if (!crowd_call)
			return 0;
		atomic_inc(&entered);
		member->result = crowd_call(member - members);
		if (atomic_dec_and_test(&inside))
			complete(&all_left);
	}
}

void crowd_destroy(void)
{
	struct member *member;

	crowd_call = NULL;
	for (member = members; member < members + nr_members; member++) {
		get_task_struct(member->thread);
		complete(&member->go);
		kthread_stop(member->thread);
		put_task_struct(member->thread);
	}
}

int crowd_create(unsigned int size)
{
	for (nr_members = 0; nr_members < size; nr_members++) {
		struct member *member = &members[nr_members];

		init_completion(&member->go);
		member->thread = kthread_run(member_main, member, "crowd/%u", nr_members);
		if (IS_ERR(member->thread)) {
			crowd_destroy();
			return PTR_ERR(member->thread);
		}
	}
	return 0;
}

/* Returns with every member asleep in @call. */
void crowd_gather(int (*call)(unsigned int member))
{
	unsigned int i;

	crowd_call = call;
	atomic_set(&entered, 0);
	atomic_set(&inside, nr_members);
	for (i = 0; i < nr_members; i++)
		complete(&members[i].go);

	/* A hundred million instructions, of which the members need a tenth. */
	msleep(100);
	WARN_ON(atomic_read(&entered) != nr_members || atomic_read(&inside) != nr_members);
}

void crowd_await(void)
{
	wait_for_completion(&all_left);
}

/* How many members' calls gave @result. */
unsigned int crowd_count(int result)
{
	unsigned int count = 0, i;

	for (i = 0; i < nr_members; i++)
		count += members[i].result == result;
	return count;
}
