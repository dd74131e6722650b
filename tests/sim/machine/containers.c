// SPDX-License-Identifier: GPL-2.0
/* Lists, search trees and timer queues. */
#include "machine.h"

void sim_list_link(struct list_head *entry, struct list_head *prev, struct list_head *next)
{
	sim_check(prev->next == next && next->prev == prev, "a list is corrupt");
	sim_check(entry != prev && entry != next, "an entry is added to a list twice");
	*entry = (struct list_head){ .next = next, .prev = prev };
	prev->next = entry;
	next->prev = entry;
}

void sim_list_unlink(struct list_head *entry)
{
	sim_check(entry->next != SIM_UNLINKED, "an entry is taken from a list twice");
	sim_check(entry->prev->next == entry && entry->next->prev == entry, "a list is corrupt");
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
	*entry = (struct list_head){ SIM_UNLINKED, SIM_UNLINKED };
}

void list_bulk_move_tail(struct list_head *head, struct list_head *first, struct list_head *last)
{
	struct list_head *end = last->next;

	sim_work++;
	while (first != end) {
		struct list_head *next = first->next;

		list_move_tail(first, head);
		first = next;
	}
}

void list_splice_tail_init(struct list_head *from, struct list_head *head)
{
	if (!list_empty(from))
		list_bulk_move_tail(head, from->next, from->prev);
}

void hlist_add_head(struct hlist_node *node, struct hlist_head *head)
{
	sim_check(head->first != node, "an entry is added to a list twice");
	*node = (struct hlist_node){ .next = head->first, .pprev = &head->first };
	if (node->next)
		node->next->pprev = &node->next;
	head->first = node;
}

void __hlist_del(struct hlist_node *node)
{
	sim_check(*node->pprev == node, "a list is corrupt");
	*node->pprev = node->next;
	if (node->next)
		node->next->pprev = node->pprev;
}

static struct rb_node **child(const struct rb_node *node, bool right)
{
	return (struct rb_node **)(right ? &node->rb_right : &node->rb_left);
}

static struct rb_node *outermost(struct rb_node *node, bool right)
{
	while (node && *child(node, right))
		node = *child(node, right);
	return node;
}

static struct rb_node *neighbour(const struct rb_node *node, bool right)
{
	if (*child(node, right))
		return outermost(*child(node, right), !right);
	while (node->parent && *child(node->parent, right) == node)
		node = node->parent;
	return node->parent;
}

struct rb_node *rb_first(const struct rb_root *root)
{
	return outermost(root->rb_node, false);
}

struct rb_node *rb_last(const struct rb_root *root)
{
	return outermost(root->rb_node, true);
}

struct rb_node *rb_next(const struct rb_node *node)
{
	return neighbour(node, true);
}

struct rb_node *rb_prev(const struct rb_node *node)
{
	return neighbour(node, false);
}

void rb_add(struct rb_node *node, struct rb_root *root,
	    bool (*less)(struct rb_node *a, const struct rb_node *b))
{
	struct rb_node **link = &root->rb_node, *parent = NULL;

	while (*link) {
		parent = *link;
		sim_check(parent != node, "a node is added to a tree twice");
		link = child(parent, !less(node, parent));
	}
	*node = (struct rb_node){ .parent = parent };
	*link = node;
}

void rb_erase(struct rb_node *node, struct rb_root *root)
{
	struct rb_node *parent = node->parent, *heir = node->rb_right ?: node->rb_left;
	struct rb_node **link = parent ? child(parent, parent->rb_right == node) : &root->rb_node;

	sim_work++;
	sim_check(*link == node, "a node is taken from a tree that it is not in");
	if (node->rb_left && node->rb_right) {
		node->rb_left->parent = outermost(heir, false);
		node->rb_left->parent->rb_left = node->rb_left;
	}
	*link = heir;
	if (heir)
		heir->parent = parent;
}

struct rb_node *rb_find_first(const void *key, const struct rb_root *root,
			      int (*compare)(const void *key, const struct rb_node *node))
{
	struct rb_node *node = root->rb_node, *found = NULL;

	while (node) {
		int order = compare(key, node);

		if (!order)
			found = node;
		node = *child(node, order > 0);
	}
	return found;
}

static bool expires_sooner(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct timerqueue_node, node)->expires <
	       rb_entry(b, struct timerqueue_node, node)->expires;
}

bool timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *timer)
{
	sim_check(RB_EMPTY_NODE(&timer->node), "a timer is queued twice, or not initialised");
	rb_add(&timer->node, &head->root, expires_sooner);
	return timerqueue_getnext(head) == timer;
}

bool timerqueue_del(struct timerqueue_head *head, struct timerqueue_node *timer)
{
	rb_erase(&timer->node, &head->root);
	RB_CLEAR_NODE(&timer->node);
	return !RB_EMPTY_ROOT(&head->root);
}
