// SPDX-License-Identifier: GPL-2.0
// Each workqueue name and its counterpart. Only what the analysis has marked with PORT_ is changed.

// Types

@@ @@
- struct PORT_work_struct
+ struct kpool_task

@@ @@
- struct PORT_delayed_work
+ struct kpool_timer

@@ @@
- struct PORT_workqueue_struct
+ struct kpool

@@ typedef PORT_work_func_t, kpool_fn_t; @@
- PORT_work_func_t
+ kpool_fn_t

@@ expression item; @@
(
  item.
- PORT_work
+ task
|
  item->
- PORT_work
+ task
)

@@ expression item; @@
(
  item.
- PORT_func
+ fn
|
  item->
- PORT_func
+ fn
)

@@ declarer name PORT_DECLARE_WORK, DEFINE_KPOOL_TASK; @@
- PORT_DECLARE_WORK
+ DEFINE_KPOOL_TASK
  (...);

@@ declarer name PORT_DECLARE_DELAYED_WORK, DEFINE_KPOOL_TIMER; @@
- PORT_DECLARE_DELAYED_WORK
+ DEFINE_KPOOL_TIMER
  (...);

// Calls whose arguments change

@@ expression cpu, queue, item, delay; @@
(
- PORT_schedule_work(item)
+ kpool_queue(kpool_system, item)
|
- PORT_schedule_work_on(cpu, item)
+ kpool_queue_on(cpu, kpool_system, item)
|
- PORT_schedule_delayed_work(item, delay)
+ kpool_queue_timer(kpool_system, item, PORT_DELAY(delay))
|
- PORT_schedule_delayed_work_on(cpu, item, delay)
+ kpool_queue_timer_on(cpu, kpool_system, item, PORT_DELAY(delay))
|
- PORT_queue_delayed_work(queue, item, delay)
+ kpool_queue_timer(queue, item, PORT_DELAY(delay))
|
- PORT_queue_delayed_work_on(cpu, queue, item, delay)
+ kpool_queue_timer_on(cpu, queue, item, PORT_DELAY(delay))
|
- PORT_mod_delayed_work(queue, item, delay)
+ kpool_mod_timer(queue, item, PORT_DELAY(delay))
|
- PORT_mod_delayed_work_on(cpu, queue, item, delay)
+ kpool_mod_timer_on(cpu, queue, item, PORT_DELAY(delay))
)

@@ expression timer; @@
(
- PORT_cancel_delayed_work(timer)
+ kpool_task_cancel(PORT_TASK(timer))
|
- PORT_cancel_delayed_work_sync(timer)
+ kpool_task_cancel_sync(PORT_TASK(timer))
|
- PORT_disable_delayed_work(timer)
+ kpool_task_disable(PORT_TASK(timer))
|
- PORT_disable_delayed_work_sync(timer)
+ kpool_task_disable_sync(PORT_TASK(timer))
|
- PORT_enable_delayed_work(timer)
+ kpool_task_enable(PORT_TASK(timer))
|
- PORT_delayed_work_pending(timer)
+ kpool_task_pending(PORT_TASK(timer))
)

@@ expression item, function; @@
- PORT___DELAYED_WORK_INITIALIZER(item, function, 0)
+ KPOOL_TIMER_INIT(item, function)

@@ expression queue, item; @@
- PORT_enable_and_queue_work(queue, item);
+ if (kpool_task_enable(item)) kpool_queue(queue, item);

@@ expression queue, max; @@
- PORT_workqueue_set_max_active(queue, max)
+ WARN_ON(kpool_resize(queue, 0, max))

@@ expression variable, item, member; @@
- PORT_from_work(variable, item, member)
+ container_of(item, typeof(*variable), member)

@@ expression timer; @@
(
- PORT_TASK(&timer)
+ &timer.task
|
- PORT_TASK(timer)
+ &timer->task
)

// msecs_to_jiffies() is marked only where its argument cannot be negative, which means for ever.
@@ expression delay; @@
(
- PORT_DELAY(0)
+ 0
|
- PORT_DELAY(PORT_msecs_to_jiffies(delay))
+ ms_to_ktime(delay)
|
- PORT_DELAY((delay))
+ kpool_from_jiffies(delay)
|
- PORT_DELAY(delay)
+ kpool_from_jiffies(delay)
)

// Names that are simply replaced

@@ @@
(
- PORT_work
+ task
|
- PORT_INIT_WORK
+ kpool_task_init
|
- PORT_INIT_WORK_ONSTACK
+ kpool_task_init
|
- PORT_INIT_DELAYED_WORK
+ kpool_timer_init
|
- PORT_INIT_DELAYED_WORK_ONSTACK
+ kpool_timer_init
|
- PORT___WORK_INITIALIZER
+ KPOOL_TASK_INIT
|
- PORT_devm_work_autocancel
+ devm_kpool_task_autocancel
|
- PORT_devm_delayed_work_autocancel
+ devm_kpool_timer_autocancel
|
- PORT_to_delayed_work
+ to_kpool_timer
)

@@ @@
(
- PORT_queue_work
+ kpool_queue
|
- PORT_queue_work_on
+ kpool_queue_on
|
- PORT_queue_work_node
+ kpool_queue_node
|
- PORT_flush_workqueue
+ kpool_flush
|
- PORT___flush_workqueue
+ kpool_flush
|
- PORT_drain_workqueue
+ kpool_drain
|
- PORT_destroy_workqueue
+ kpool_drain_and_destroy
)

@@ @@
(
- PORT_flush_work
+ kpool_task_flush
|
- PORT_flush_delayed_work
+ kpool_timer_flush
|
- PORT_cancel_work
+ kpool_task_cancel
|
- PORT_cancel_work_sync
+ kpool_task_cancel_sync
|
- PORT_disable_work
+ kpool_task_disable
|
- PORT_disable_work_sync
+ kpool_task_disable_sync
|
- PORT_enable_work
+ kpool_task_enable
|
- PORT_work_pending
+ kpool_task_pending
|
- PORT_work_busy
+ kpool_task_busy
|
- PORT_current_work
+ kpool_current_task
)

@@ @@
(
- PORT_system_wq
+ kpool_system
|
- PORT_system_percpu_wq
+ kpool_system
|
- PORT_system_long_wq
+ kpool_system
|
- PORT_system_power_efficient_wq
+ kpool_system
|
- PORT_system_highpri_wq
+ kpool_system_highpri
|
- PORT_system_freezable_wq
+ kpool_system_freezable
|
- PORT_system_freezable_power_efficient_wq
+ kpool_system_freezable
|
- PORT_system_unbound_wq
+ kpool_system_unbound
|
- PORT_system_dfl_wq
+ kpool_system_unbound
)

@@ @@
(
- PORT_WORK_CPU_UNBOUND
+ KPOOL_ANY_CPU
|
- PORT_WORK_BUSY_PENDING
+ KPOOL_PENDING
|
- PORT_WORK_BUSY_RUNNING
+ KPOOL_RUNNING
)
