/* SPDX-License-Identifier: GPL-2.0 */
/* Bitmaps of one word, which is enough for a bit a CPU, and lists that need no lock. */
#ifndef SIM_KERNEL_BITMAP_H
#define SIM_KERNEL_BITMAP_H

#define BITS_TO_LONGS(bits)		DIV_ROUND_UP(bits, 64)
#define set_bit(bit, word)		((void)assign_bit(bit, word, true))
#define clear_bit(bit, word)		((void)assign_bit(bit, word, false))
#define test_bit(bit, word)		(!!(READ_ONCE(*(word)) & BIT(bit)))
#define bitmap_empty(word, bits)	(!(*(word) & GENMASK((bits) - 1, 0)))
#define bitmap_full(word, bits)		(find_first_zero_bit(word, bits) == (bits))
#define find_first_zero_bit(word, bits)	find_next_zero_bit(word, bits, 0)

static inline unsigned int find_next_zero_bit(const unsigned long *word, unsigned int bits,
					      unsigned int from)
{
	while (from < bits && *word & BIT(from))
		from++;
	return min(from, bits);
}

struct llist_node {
	struct llist_node *next;
};

struct llist_head {
	struct llist_node *first;
};

#define init_llist_head(head)	((head)->first = NULL)
#define llist_empty(head)	(!READ_ONCE((head)->first))
#define llist_del_all(head)	xchg(&(head)->first, NULL)

#define llist_for_each_entry_safe(at, ahead, first, member)				\
	for (at = hlist_entry_safe(first, typeof(*at), member);				\
	     at && (ahead = hlist_entry_safe(at->member.next, typeof(*at), member), 1);	\
	     at = ahead)

static inline bool llist_add(struct llist_node *node, struct llist_head *head)
{
	sim_step("push");
	node->next = head->first;
	head->first = node;
	return !node->next;
}

#endif /* SIM_KERNEL_BITMAP_H */
