/* SPDX-License-Identifier: GPL-2.0 */
/* Lists, which check their links at each change. */
#ifndef SIM_KERNEL_LIST_H
#define SIM_KERNEL_LIST_H

/*
 * The entries that src/ visits or moves are counted, as a measure of the work
 * in one hold of a lock. The invariant checks and the simulator do not count.
 */
extern unsigned int sim_work;
#ifdef SIM_METERED
#define sim_count_work()	((void)sim_work++)
#else
#define sim_count_work()	((void)0)
#endif

#define SIM_UNLINKED	((void *)0x100)

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_HEAD_INIT(name)	{ &(name), &(name) }
#define LIST_HEAD(name)		struct list_head name = LIST_HEAD_INIT(name)

void sim_list_link(struct list_head *entry, struct list_head *prev, struct list_head *next);
void sim_list_unlink(struct list_head *entry);
void list_splice_tail_init(struct list_head *from, struct list_head *head);
void list_bulk_move_tail(struct list_head *head, struct list_head *first, struct list_head *last);

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	head->next = head;
	head->prev = head;
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline bool list_is_singular(const struct list_head *head)
{
	return !list_empty(head) && head->next == head->prev;
}

static inline void list_add(struct list_head *entry, struct list_head *head)
{
	sim_list_link(entry, head, head->next);
}

static inline void list_add_tail(struct list_head *entry, struct list_head *head)
{
	sim_list_link(entry, head->prev, head);
}

static inline void list_del(struct list_head *entry)
{
	sim_count_work();
	sim_list_unlink(entry);
}

static inline void list_del_init(struct list_head *entry)
{
	list_del(entry);
	INIT_LIST_HEAD(entry);
}

static inline void list_move(struct list_head *entry, struct list_head *head)
{
	list_del(entry);
	list_add(entry, head);
}

static inline void list_move_tail(struct list_head *entry, struct list_head *head)
{
	list_del(entry);
	list_add_tail(entry, head);
}

#define __list_del_entry			list_del
#define list_splice_init(from, head)		list_splice_tail_init(from, (head)->next)
#define list_is_first(entry, head)		((entry)->prev == (head))
#define list_is_last(entry, head)		((entry)->next == (head))
#define list_entry				container_of
#define list_first_entry(head, type, member)	list_entry((head)->next, type, member)
#define list_last_entry(head, type, member)	list_entry((head)->prev, type, member)
#define list_next_entry(at, member)		list_entry((at)->member.next, typeof(*(at)), member)
#define list_prev_entry(at, member)		list_entry((at)->member.prev, typeof(*(at)), member)
#define list_first_entry_or_null(head, type, member) \
	(list_empty(head) ? NULL : list_first_entry(head, type, member))
#define list_entry_is_head(at, head, member) \
	((uintptr_t)(at) + offsetof(typeof(*(at)), member) == (uintptr_t)(head))

#define list_for_each(at, head) \
	for (at = (head)->next; at != (head); sim_count_work(), at = at->next)
#define list_for_each_entry_from(at, head, member)	\
	for (; !list_entry_is_head(at, head, member);	\
	     sim_count_work(), at = list_next_entry(at, member))
#define list_for_each_entry(at, head, member)			\
	for (at = list_first_entry(head, typeof(*at), member);	\
	     !list_entry_is_head(at, head, member);		\
	     sim_count_work(), at = list_next_entry(at, member))
#define list_for_each_entry_reverse(at, head, member)		\
	for (at = list_last_entry(head, typeof(*at), member);	\
	     !list_entry_is_head(at, head, member);		\
	     sim_count_work(), at = list_prev_entry(at, member))
#define list_for_each_entry_safe(at, ahead, head, member)					\
	for (at = list_first_entry(head, typeof(*at), member);					\
	     !list_entry_is_head(at, head, member) && (ahead = list_next_entry(at, member), 1);	\
	     sim_count_work(), at = ahead)

struct hlist_node {
	struct hlist_node *next, **pprev;
};

struct hlist_head {
	struct hlist_node *first;
};

void hlist_add_head(struct hlist_node *node, struct hlist_head *head);
void __hlist_del(struct hlist_node *node);

static inline void hlist_del(struct hlist_node *node)
{
	__hlist_del(node);
	*node = (struct hlist_node){ SIM_UNLINKED, SIM_UNLINKED };
}

static inline void hlist_del_init(struct hlist_node *node)
{
	if (node->pprev)
		__hlist_del(node);
	*node = (struct hlist_node){};
}

static inline void *sim_entry_or_null(const void *node, size_t offset)
{
	return node ? (char *)node - offset : NULL;
}

#define INIT_HLIST_HEAD(head)			((head)->first = NULL)
#define INIT_HLIST_NODE(node)			(*(node) = (struct hlist_node){})
#define hlist_empty(head)			(!(head)->first)
#define hlist_unhashed(node)			(!(node)->pprev)
#define hlist_entry				container_of
#define hlist_entry_safe(node, type, member) \
	((type *)sim_entry_or_null(node, offsetof(type, member)))
#define hlist_add_head_rcu(node, head)		(sim_step("store"), hlist_add_head(node, head))
#define hlist_del_rcu(node)			(sim_step("store"), __hlist_del(node))

#define hlist_for_each_entry_from(at, member) \
	for (; at; sim_count_work(), at = hlist_entry_safe(at->member.next, typeof(*at), member))
#define hlist_for_each_entry(at, head, member)					\
	for (at = hlist_entry_safe((head)->first, typeof(*at), member); at;	\
	     sim_count_work(), at = hlist_entry_safe(at->member.next, typeof(*at), member))
#define hlist_for_each_entry_rcu(at, head, member, ...)					\
	for (at = hlist_entry_safe(READ_ONCE((head)->first), typeof(*at), member); at;	\
	     at = hlist_entry_safe(READ_ONCE(at->member.next), typeof(*at), member))

#define DEFINE_HASHTABLE(name, bits)	struct hlist_head name[1 << (bits)]
#define sim_bucket(table, key)		(&(table)[(key) % ARRAY_SIZE(table)])
#define hash_add(table, node, key)	hlist_add_head(node, sim_bucket(table, key))
#define hash_add_rcu(table, node, key)	hlist_add_head_rcu(node, sim_bucket(table, key))
#define hash_del			hlist_del_init
#define hash_del_rcu			hlist_del_rcu
#define hash_for_each_possible(table, at, member, key) \
	hlist_for_each_entry(at, sim_bucket(table, key), member)
#define hash_for_each_possible_rcu(table, at, member, key, ...) \
	hlist_for_each_entry_rcu(at, sim_bucket(table, key), member)

#endif /* SIM_KERNEL_LIST_H */
