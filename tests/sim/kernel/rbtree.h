/* SPDX-License-Identifier: GPL-2.0 */
/* Search trees and timer queues. The trees keep their order but not their balance. */
#ifndef SIM_KERNEL_RBTREE_H
#define SIM_KERNEL_RBTREE_H

struct rb_node {
	struct rb_node *parent, *rb_left, *rb_right;
};

struct rb_root {
	struct rb_node *rb_node;
};

#define RB_ROOT				((struct rb_root){})
#define RB_EMPTY_ROOT(root)		(!(root)->rb_node)
#define RB_EMPTY_NODE(node)		((node)->parent == (node))
#define RB_CLEAR_NODE(node)		((node)->parent = (node))
#define rb_entry			container_of
#define rb_entry_safe			hlist_entry_safe
#define rb_find				rb_find_first

void rb_add(struct rb_node *node, struct rb_root *root,
	    bool (*less)(struct rb_node *a, const struct rb_node *b));
void rb_erase(struct rb_node *node, struct rb_root *root);
struct rb_node *rb_find_first(const void *key, const struct rb_root *root,
			      int (*compare)(const void *key, const struct rb_node *node));
struct rb_node *rb_first(const struct rb_root *root);
struct rb_node *rb_last(const struct rb_root *root);
struct rb_node *rb_next(const struct rb_node *node);
struct rb_node *rb_prev(const struct rb_node *node);

struct timerqueue_node {
	struct rb_node node;
	s64 expires;
};

struct timerqueue_head {
	struct rb_root root;
};

#define timerqueue_init(timer)		RB_CLEAR_NODE(&(timer)->node)
#define timerqueue_init_head(head)	((head)->root = RB_ROOT)
#define timerqueue_getnext(head)	((struct timerqueue_node *)rb_first(&(head)->root))
#define timerqueue_iterate_next(timer)	((struct timerqueue_node *)rb_next(&(timer)->node))

bool timerqueue_add(struct timerqueue_head *head, struct timerqueue_node *timer);
bool timerqueue_del(struct timerqueue_head *head, struct timerqueue_node *timer);

#endif /* SIM_KERNEL_RBTREE_H */
