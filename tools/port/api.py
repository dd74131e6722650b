# SPDX-License-Identifier: GPL-2.0
"""The workqueue interface, as the analysis needs to know it. rewrite.cocci has the counterparts."""

from dataclasses import dataclass

TYPES = {"work_struct": "task", "delayed_work": "timer", "workqueue_struct": "queue",
         "work_func_t": "function"}

# Whether each is per-CPU. The power-efficient ones are, unless a boot parameter says otherwise.
SYSTEM_QUEUES = {
    "system_wq": True, "system_percpu_wq": True, "system_long_wq": True, "system_highpri_wq": True,
    "system_freezable_wq": True, "system_power_efficient_wq": True,
    "system_freezable_power_efficient_wq": True, "system_unbound_wq": False, "system_dfl_wq": False,
}
BH_QUEUES = {"system_bh_wq", "system_bh_highpri_wq"}

# These have the same values as their counterparts.
CONSTANTS = {"WORK_CPU_UNBOUND", "WORK_BUSY_PENDING", "WORK_BUSY_RUNNING"}


@dataclass(frozen=True)
class Call:
    """The letters of the arguments: Work, Timer, Queue, Function, Delay, and "-" for another."""

    role: str  # init, queue, schedule, create, watch (an item), wait (for a queue), or other
    arguments: str
    result: str = ""  # the kind of thing that it returns
    stays: str = ""  # why it has no counterpart


DEFERRABLE = "deferrable work has no counterpart"
RCU = "RCU work has no counterpart"

CALLS = {name: call for names, call in (
    ("INIT_WORK INIT_WORK_ONSTACK DECLARE_WORK", Call("init", "WF")),
    ("INIT_DELAYED_WORK INIT_DELAYED_WORK_ONSTACK DECLARE_DELAYED_WORK", Call("init", "WF")),
    ("__WORK_INITIALIZER", Call("init", "WF", "task")),
    ("__DELAYED_WORK_INITIALIZER", Call("init", "WF-", "timer")),
    ("devm_work_autocancel devm_delayed_work_autocancel", Call("init", "-WF")),
    ("queue_work enable_and_queue_work", Call("queue", "QW")),
    ("queue_work_on queue_work_node", Call("queue", "-QW")),
    ("queue_delayed_work mod_delayed_work", Call("queue", "QWD")),
    ("queue_delayed_work_on mod_delayed_work_on", Call("queue", "-QWD")),
    ("schedule_work", Call("schedule", "W")),
    ("schedule_work_on", Call("schedule", "-W")),
    ("schedule_delayed_work", Call("schedule", "WD")),
    ("schedule_delayed_work_on", Call("schedule", "-WD")),
    ("flush_work cancel_work cancel_work_sync disable_work disable_work_sync enable_work "
     "work_pending work_busy flush_delayed_work", Call("watch", "W")),
    ("cancel_delayed_work cancel_delayed_work_sync disable_delayed_work disable_delayed_work_sync "
     "enable_delayed_work delayed_work_pending", Call("watch", "T")),
    ("current_work", Call("watch", "", "task")),
    ("to_delayed_work", Call("other", "W", "timer")),
    ("destroy_work_on_stack destroy_delayed_work_on_stack", Call("other", "W")),
    ("flush_workqueue __flush_workqueue drain_workqueue", Call("wait", "Q")),
    ("destroy_workqueue", Call("other", "Q")),
    ("workqueue_set_max_active", Call("other", "Q-")),
    ("alloc_workqueue", Call("create", "---", "queue")),
    ("alloc_ordered_workqueue", Call("create", "--", "queue")),
    ("create_workqueue create_freezable_workqueue create_singlethread_workqueue",
     Call("create", "-", "queue")),

    ("INIT_DEFERRABLE_WORK INIT_DEFERRABLE_WORK_ONSTACK DECLARE_DEFERRABLE_WORK",
     Call("init", "WF", stays=DEFERRABLE)),
    ("INIT_RCU_WORK INIT_RCU_WORK_ONSTACK", Call("init", "-F", stays=RCU)),
    ("queue_rcu_work", Call("queue", "Q-", stays=RCU)),
    ("to_rcu_work", Call("other", "W", stays=RCU)),
    ("workqueue_congested", Call("other", "-Q", stays="workqueue_congested() has no counterpart")),
) for name in names.split()}

# Code that asks these would get another answer on a pool's thread.
WORKER_TESTS = {"PF_WQ_WORKER", "current_is_workqueue_rescuer"}

HOTPLUG = {f"cpuhp_{call}{form}"
           for call in ("setup_state", "setup_state_multi", "state_add_instance")
           for form in ("", "_nocalls", "_cpuslocked", "_nocalls_cpuslocked")}

WORDS = {*TYPES, *SYSTEM_QUEUES, *BH_QUEUES, *CALLS, "flush_scheduled_work", "from_work"}
