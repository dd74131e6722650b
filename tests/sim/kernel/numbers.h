/* SPDX-License-Identifier: GPL-2.0 */
/* Limits, arithmetic and hashes. */
#ifndef SIM_KERNEL_NUMBERS_H
#define SIM_KERNEL_NUMBERS_H

#define INT_MAX		__INT_MAX__
#define UINT_MAX	(~0U)
#define LONG_MAX	__LONG_MAX__
#define ULONG_MAX	(~0UL)
#define U16_MAX		0xffff
#define U32_MAX		UINT_MAX
#define S64_MAX		__LONG_LONG_MAX__
#define U64_MAX		(~0ULL)

#define BIT(bit)		(1UL << (bit))
#define BIT_ULL(bit)		(1ULL << (bit))
#define GENMASK(high, low)	((2UL << (high)) - BIT(low))
#define DIV_ROUND_UP(a, b)	(((a) + (b) - 1) / (b))
#define DIV_ROUND_UP_ULL	DIV_ROUND_UP

/* Each use has names of its own, so that uses can nest. */
#define sim_choose(a, op, b, n) ({			\
	__auto_type left##n = (a);			\
	__auto_type right##n = (b);			\
	left##n op right##n ? left##n : right##n;	\
})
#define sim_choose_as(a, op, b, n)	sim_choose(a, op, b, n)

#define min(a, b)			sim_choose_as(a, <, b, __COUNTER__)
#define max(a, b)			sim_choose_as(a, >, b, __COUNTER__)
#define min3(a, b, c)			min(min(a, b), c)
#define max3(a, b, c)			max(max(a, b), c)
#define min_t(type, a, b)		min((type)(a), (type)(b))
#define max_t(type, a, b)		max((type)(a), (type)(b))
#define clamp(value, low, high)		min(max(value, low), high)
#define clamp_t(type, value, low, high)	min_t(type, max_t(type, value, low), high)
#define swap(a, b)			({ typeof(a) other = (b); (b) = (a); (void)((a) = other); })

#define div_u64(a, b)			((u64)(a) / (u32)(b))
#define div64_u64(a, b)			((u64)(a) / (u64)(b))
#define reciprocal_scale(value, limit)	((u32)((u64)(u32)(value) * (limit) >> 32))
#define mul_u64_u64_div_u64(a, b, c)	((u64)((__uint128_t)(a) * (b) / (c)))

static inline int fls64(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/* Some seeds leave only a few bits, so that chains grow. */
u32 hash_ptr(const void *pointer, unsigned int bits);
u32 full_name_hash(const void *salt, const char *name, unsigned int length);
u32 get_random_u32(void);

#endif /* SIM_KERNEL_NUMBERS_H */
