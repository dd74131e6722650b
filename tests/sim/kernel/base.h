/* SPDX-License-Identifier: GPL-2.0 */
/* Types, compiler helpers, warnings and the log. */
#ifndef SIM_KERNEL_BASE_H
#define SIM_KERNEL_BASE_H

#include <asm/errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef int s32;
typedef long long s64;
typedef int pid_t;
typedef long ssize_t;
typedef unsigned long uintptr_t;

#undef __always_inline
#define __always_inline		inline __attribute__((always_inline))
#define noinline		__attribute__((__noinline__))
#define __must_check		__attribute__((warn_unused_result))
#define __maybe_unused		__attribute__((unused))
#define __noreturn		__attribute__((noreturn))
#define __weak			__attribute__((weak))
#define __cold			__attribute__((cold))
#define __printf(text, first)	__attribute__((format(printf, text, first)))
#define fallthrough		__attribute__((__fallthrough__))
#define __init
#define __exit
#define __rcu
#define __force
#define __read_mostly
#define __ro_after_init
#define ____cacheline_aligned
#define ____cacheline_aligned_in_smp
#define __counted_by(member)
#define __acquires(lock)
#define __releases(lock)
#define __must_hold(lock)
#define __acquire(lock)		((void)0)
#define __release(lock)		((void)0)

#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define barrier()		asm volatile("" : : : "memory")
#define sim_quote(text)		#text
#define __stringify(text)	sim_quote(text)
#define __same_type(a, b)	__builtin_types_compatible_p(typeof(a), typeof(b))
#define __is_constexpr(value)	__builtin_constant_p(value)
#define static_assert		_Static_assert
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define sizeof_field(type, member) sizeof(((type *)0)->member)
#define container_of(pointer, type, member) \
	((type *)((uintptr_t)(pointer) - offsetof(type, member)))

void sim_build_bug(void) __attribute__((error("BUILD_BUG_ON")));
#define BUILD_BUG_ON(condition)	((condition) ? sim_build_bug() : (void)0)

/* The one option that is ever on, and each seed chooses it anew. */
extern bool sim_preempt_rt;
#define IS_ENABLED(option)	(!__builtin_strcmp(#option, "CONFIG_PREEMPT_RT") && sim_preempt_rt)

#define ERR_PTR(error)		((void *)(long)(error))
#define PTR_ERR(pointer)	((long)(pointer))
#define IS_ERR(pointer)		((unsigned long)(pointer) > -4096UL)
#define IS_ERR_OR_NULL(pointer)	((unsigned long)(pointer) - 1 >= -4096UL)
#define ERR_CAST(pointer)	((void *)(pointer))
#define PTR_ERR_OR_ZERO(pointer) (IS_ERR(pointer) ? (int)PTR_ERR(pointer) : 0)

/* Ends the run. */
__noreturn __cold __printf(1, 2) void sim_fail(const char *format, ...);

#define sim_check(condition, ...)	(likely(condition) ? (void)0 : sim_fail(__VA_ARGS__))

/* A warning with a text fails the run unless the program has asked for it. */
__cold __printf(1, 2) void sim_warn(const char *format, ...);

#define WARN(condition, ...)	({ (condition) ? (sim_warn(__VA_ARGS__), true) : false; })
#define WARN_ONCE		WARN
#define WARN_ON(condition)	WARN(condition, "%s:%d: %s", __FILE__, __LINE__, #condition)
#define WARN_ON_ONCE		WARN_ON

__printf(1, 2) void sim_printk(const char *format, ...);
__printf(3, 4) int snprintf(char *buffer, size_t size, const char *format, ...);
__printf(3, 0) int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments);

/* A file of src/ defines its own pr_fmt() after this header, so the prefix is left out. */
#define pr_err			sim_printk
#define pr_warn			sim_printk
#define pr_notice		sim_printk
#define pr_info			sim_printk
#define pr_err_ratelimited	sim_printk
#define pr_warn_ratelimited	sim_printk

struct ratelimit_state {
};

#define ratelimit_state_init(state, interval, burst)	((void)0)
#define __ratelimit(state)				true

static inline bool strstarts(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t length = snprintf(to, size, "%s", from);

	return length < size ? (ssize_t)length : -E2BIG;
}

#endif /* SIM_KERNEL_BASE_H */
