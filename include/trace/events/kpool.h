/* SPDX-License-Identifier: GPL-2.0 */
/* The events only print a task's address: the task may be gone by then. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kpool

#if !defined(_TRACE_KPOOL_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_KPOOL_H

#include <linux/kpool.h>
#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(kpool_task_event,
		    TP_PROTO(const char *pool, const void *task, kpool_fn_t fn),
		    TP_ARGS(pool, task, fn),
		    TP_STRUCT__entry(__array(char, pool, KPOOL_MAX_NAME + 1)
				     __field(const void *, task)
				     __field(void *, fn)),
		    TP_fast_assign(strscpy_pad(__entry->pool, pool, sizeof(__entry->pool));
				   __entry->task = task;
				   __entry->fn = fn;),
		    TP_printk("pool=%s task=%p fn=%ps", __entry->pool, __entry->task,
			      __entry->fn));

DEFINE_EVENT(kpool_task_event, kpool_submit,
	     TP_PROTO(const char *pool, const void *task, kpool_fn_t fn),
	     TP_ARGS(pool, task, fn));

DEFINE_EVENT(kpool_task_event, kpool_task_start,
	     TP_PROTO(const char *pool, const void *task, kpool_fn_t fn),
	     TP_ARGS(pool, task, fn));

DEFINE_EVENT(kpool_task_event, kpool_task_end,
	     TP_PROTO(const char *pool, const void *task, kpool_fn_t fn),
	     TP_ARGS(pool, task, fn));

DEFINE_EVENT(kpool_task_event, kpool_expire,
	     TP_PROTO(const char *pool, const void *task, kpool_fn_t fn),
	     TP_ARGS(pool, task, fn));

TRACE_EVENT(kpool_reject,
	    TP_PROTO(const char *pool, const void *task, kpool_fn_t fn, const char *policy),
	    TP_ARGS(pool, task, fn, policy),
	    TP_STRUCT__entry(__array(char, pool, KPOOL_MAX_NAME + 1)
			     __array(char, policy, 16)
			     __field(const void *, task)
			     __field(void *, fn)),
	    TP_fast_assign(strscpy_pad(__entry->pool, pool, sizeof(__entry->pool));
			   strscpy_pad(__entry->policy, policy, sizeof(__entry->policy));
			   __entry->task = task;
			   __entry->fn = fn;),
	    TP_printk("pool=%s task=%p fn=%ps policy=%s", __entry->pool, __entry->task,
		      __entry->fn, __entry->policy));

TRACE_EVENT(kpool_outcome,
	    TP_PROTO(const char *pool, const void *task, kpool_fn_t fn, unsigned int outcome),
	    TP_ARGS(pool, task, fn, outcome),
	    TP_STRUCT__entry(__array(char, pool, KPOOL_MAX_NAME + 1)
			     __field(const void *, task)
			     __field(void *, fn)
			     __field(unsigned int, outcome)),
	    TP_fast_assign(strscpy_pad(__entry->pool, pool, sizeof(__entry->pool));
			   __entry->task = task;
			   __entry->fn = fn;
			   __entry->outcome = outcome;),
	    TP_printk("pool=%s task=%p fn=%ps outcome=%s", __entry->pool, __entry->task,
		      __entry->fn,
		      /* enum kpool_outcome, under the names of its counters */
		      __print_symbolic(__entry->outcome, { 0, "completed" }, { 1, "caller_ran" },
				       { 2, "dropped" }, { 3, "cancelled" }, { 4, "returned" })));

DECLARE_EVENT_CLASS(kpool_worker_event,
		    TP_PROTO(const char *pool, int id),
		    TP_ARGS(pool, id),
		    TP_STRUCT__entry(__array(char, pool, KPOOL_MAX_NAME + 1)
				     __field(int, id)),
		    TP_fast_assign(strscpy_pad(__entry->pool, pool, sizeof(__entry->pool));
				   __entry->id = id;),
		    TP_printk("pool=%s id=%d", __entry->pool, __entry->id));

DEFINE_EVENT(kpool_worker_event, kpool_worker_start,
	     TP_PROTO(const char *pool, int id),
	     TP_ARGS(pool, id));

DEFINE_EVENT(kpool_worker_event, kpool_worker_exit,
	     TP_PROTO(const char *pool, int id),
	     TP_ARGS(pool, id));

#endif /* _TRACE_KPOOL_H */

#include <trace/define_trace.h>
