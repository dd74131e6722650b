/* SPDX-License-Identifier: GPL-2.0 */
/* The admission and growth rules, as pure functions of a few numbers. */
#ifndef KPOOL_ADMISSION_H
#define KPOOL_ADMISSION_H

#include <linux/kpool.h>
#include <linux/minmax.h>

/*
 * A thread counts from the moment its slot is reserved. A promise is a count,
 * not a tie to one thread. In the limits passed here, hand-off is capacity 0.
 */
struct kpool_load {
	unsigned int threads;
	unsigned int busy;
	unsigned int promised;
	unsigned long queued;
	unsigned long held;	/* have room in the queue, but their groups hold them back */
	unsigned int reserved;	/* places of tasks that are in none of those counts */
	unsigned int away;	/* of @busy, those in another shard, whose places stay here */
	bool paused;		/* no thread is promised or added for now */
};

struct kpool_request {
	bool waiting_here;
	bool waiting_elsewhere;
	bool shut_down;
	bool forced;
	bool behind_waiters;	/* others have been waiting for room */
	bool capped;		/* its group has all the threads that it may */
};

enum kpool_verdict {
	KPOOL_ALREADY_HERE,
	KPOOL_IN_OTHER_POOL,
	KPOOL_CLOSED,
	KPOOL_ADD_THREAD,
	KPOOL_USE_FREE_THREAD,
	KPOOL_ENQUEUE,
	KPOOL_FULL,
};

/* Threads above a lowered maximum are on their way out, so they are not free. */
static inline bool kpool_has_free_thread(const struct kpool_limits *limits,
					 const struct kpool_load *load)
{
	return load->busy + load->promised < load->threads &&
	       load->busy + load->promised < limits->max_threads;
}

static inline bool kpool_queue_full(const struct kpool_limits *limits,
				    const struct kpool_load *load)
{
	return load->queued + load->held >= (u64)limits->queue_capacity + load->away;
}

/* With no place reserved or held and no worker away, this follows from the rules. */
static inline bool kpool_places_taken(const struct kpool_limits *limits,
				      const struct kpool_load *load)
{
	return unlikely(load->reserved || load->held || load->away) &&
	       (u64)load->busy - load->away + load->promised + load->queued + load->held +
	       load->reserved >= (u64)limits->max_threads + limits->queue_capacity;
}

/* For a task that can use no thread. The place of a worker who is away is for one that can. */
static inline bool kpool_can_hold(const struct kpool_limits *limits, const struct kpool_load *load)
{
	return load->queued + load->held < limits->queue_capacity &&
	       !kpool_places_taken(limits, load);
}

/* Rules 2 to 4, which give the task a thread; KPOOL_ENQUEUE if none does. */
static __always_inline enum kpool_verdict kpool_find_thread(const struct kpool_limits *limits,
							    const struct kpool_load *load)
{
	if (load->threads < limits->core_threads)	/* 2 */
		return KPOOL_ADD_THREAD;
	if (kpool_has_free_thread(limits, load))	/* 3 */
		return KPOOL_USE_FREE_THREAD;
	if (load->threads < limits->max_threads &&	/* 4 */
	    (limits->growth == KPOOL_GROW_EAGER || !load->threads ||
	     kpool_queue_full(limits, load)))
		return KPOOL_ADD_THREAD;
	return KPOOL_ENQUEUE;
}

/* Rules 2 to 6. */
static __always_inline enum kpool_verdict kpool_find_room(const struct kpool_limits *limits,
							  const struct kpool_load *load,
							  bool forced)
{
	enum kpool_verdict verdict = kpool_find_thread(limits, load);

	if (verdict != KPOOL_ENQUEUE || likely(!kpool_queue_full(limits, load)) || forced) /* 5 */
		return verdict;
	return KPOOL_FULL;				/* 6 */
}

/* The first rule that fits; the numbers are those of the table in docs/guide.md. */
static inline enum kpool_verdict kpool_admit(const struct kpool_limits *limits,
					     const struct kpool_load *load,
					     struct kpool_request request)
{
	if (request.waiting_here)			/* 0 */
		return KPOOL_ALREADY_HERE;
	if (request.waiting_elsewhere)
		return KPOOL_IN_OTHER_POOL;
	if (request.shut_down)				/* 1 */
		return KPOOL_CLOSED;
	if (!request.forced && (request.behind_waiters || kpool_places_taken(limits, load)))
		return KPOOL_FULL;
	if (request.capped)
		return request.forced || kpool_can_hold(limits, load) ? KPOOL_ENQUEUE : KPOOL_FULL;
	if (load->paused)
		return !request.forced && kpool_queue_full(limits, load) ? KPOOL_FULL :
									   KPOOL_ENQUEUE;
	return kpool_find_room(limits, load, request.forced);
}

static inline bool kpool_is_full(const struct kpool_limits *limits, const struct kpool_load *load)
{
	return kpool_admit(limits, load, (struct kpool_request){}) == KPOOL_FULL;
}

/* May a thread be added for tasks that wait, here or in another shard? Demand can add more. */
static inline bool kpool_may_grow(const struct kpool_limits *limits, const struct kpool_load *load)
{
	return load->threads < limits->max_threads &&
	       (load->threads < limits->core_threads || limits->growth == KPOOL_GROW_EAGER ||
		(u64)load->queued + load->held + load->reserved >
		(u64)limits->queue_capacity + load->away);
}

/* The resize rule: should a thread be added for the head of the queue? */
static inline bool kpool_should_grow(const struct kpool_limits *limits,
				     const struct kpool_load *load)
{
	return load->queued &&
	       (kpool_may_grow(limits, load) || (!load->threads && limits->max_threads));
}

#endif /* KPOOL_ADMISSION_H */
