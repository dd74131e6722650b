/* SPDX-License-Identifier: GPL-2.0 */
/* Queue order: a list for each priority, oldest first. FIFO is one level. */
#ifndef KPOOL_QUEUE_H
#define KPOOL_QUEUE_H

#include <linux/kpool.h>
#include <linux/list.h>

/* A task leaves the queue with a plain list_del(). */
struct kpool_queue {
	struct list_head *top;	/* the highest level in use; constant */
	struct list_head levels[KPOOL_MAX_PRIORITY + 1];
};

static inline void kpool_queue_init(struct kpool_queue *queue, bool by_priority)
{
	unsigned int level;

	queue->top = &queue->levels[by_priority ? KPOOL_MAX_PRIORITY : 0];
	for (level = 0; level <= KPOOL_MAX_PRIORITY; level++)
		INIT_LIST_HEAD(&queue->levels[level]);
}

static inline struct list_head *kpool_queue_level(struct kpool_queue *queue,
						  const struct kpool_task *task)
{
	/* The owner may set the priority at any time. */
	return queue->top == queue->levels ? queue->top : &queue->levels[READ_ONCE(task->priority)];
}

/*
 * With CONFIG_DEBUG_LIST, as in Debian, the list calls check their links out of
 * line, at an eighth of a task's cost. These leave only broken ones to them.
 * kpool_link() puts @node before @list, which for a list's head is at the tail.
 */
static __always_inline void kpool_link(struct list_head *node, struct list_head *list)
{
	struct list_head *last = list->prev;

	if (unlikely(last->next != list || last == node)) {
		list_add_tail(node, list);
		return;
	}
	node->next = list;
	node->prev = last;
	last->next = node;
	list->prev = node;
}

static __always_inline void kpool_unlink(struct list_head *node)
{
	struct list_head *prev = node->prev, *next = node->next;

	if (unlikely(prev->next != node || next->prev != node)) {
		list_del(node);
		return;
	}
	prev->next = next;
	next->prev = prev;
}

/* The task whose turn is next; NULL if there is none. */
static inline struct kpool_task *kpool_queue_head(struct kpool_queue *queue)
{
	struct list_head *level = queue->top;

	while (unlikely(list_empty(level)))
		if (level-- == queue->levels)
			return NULL;
	return list_first_entry(level, struct kpool_task, node);
}

/* The oldest of the least urgent tasks, unless @newcomer is less urgent still. */
static inline struct kpool_task *kpool_queue_victim(struct kpool_queue *queue,
						    const struct kpool_task *newcomer)
{
	struct list_head *last = kpool_queue_level(queue, newcomer);
	struct list_head *level;

	for (level = queue->levels; level <= last; level++)
		if (!list_empty(level))
			return list_first_entry(level, struct kpool_task, node);
	return NULL;
}

#endif /* KPOOL_QUEUE_H */
