# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock
"""A time in the wrong unit does not compile, and one in the right unit does. Boots nothing."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from harness.host import ROOT, Error, tool
from harness.kernels import Kernel
from harness.report import Case
from harness.suites import Target

PREAMBLE = """\
#include <linux/jiffies.h>
#include <linux/kpool.h>
#include <linux/sched.h>
#include <linux/timer.h>
struct values {
    short a_short; int an_int; unsigned int a_uint; long a_long; unsigned long a_ulong;
    const unsigned long a_const_ulong; ktime_t a_ktime; const ktime_t a_const_ktime; u64 a_u64;
};
void calls(struct kpool *pool, struct kpool_group *group, struct kpool_timer *timer,
           struct kpool_task *task, struct values *v, int *out);
void calls(struct kpool *pool, struct kpool_group *group, struct kpool_timer *timer,
           struct kpool_task *task, struct values *v, int *out)
{
"""


@dataclass
class Unit:
    """The arguments that take one unit of time, and values that are and are not in it."""

    calls: Sequence[str]
    right: Sequence[str]
    wrong: Sequence[str]
    reason: str  # what the compiler has to say of a wrong one


KTIME = Unit(
    calls=("kpool_schedule(pool, timer, {})",
           "kpool_reschedule(pool, timer, {})",
           "kpool_queue_timer(pool, timer, {})",
           "kpool_queue_timer_on(0, pool, timer, {})",
           "kpool_mod_timer(pool, timer, {})",
           "kpool_mod_timer_on(0, pool, timer, {})",
           "kpool_group_schedule(group, timer, {})",
           "kpool_schedule_at_fixed_rate(pool, timer, {}, v->a_ktime)",
           "kpool_schedule_at_fixed_rate(pool, timer, v->a_ktime, {})",
           "kpool_schedule_with_fixed_delay(pool, timer, {}, v->a_ktime)",
           "kpool_schedule_with_fixed_delay(pool, timer, v->a_ktime, {})"),
    right=("0", "v->a_ktime", "v->a_const_ktime", "v->a_u64", "5 * NSEC_PER_MSEC",
           "v->a_uint * NSEC_PER_USEC", "ms_to_ktime(v->an_int)", "KPOOL_MAX_DELAY",
           "KPOOL_MIN_PERIOD", "jiffies_to_nsecs(HZ)", "v->an_int ? v->a_ktime : 0",
           "ktime_sub(v->a_ktime, ktime_get())", "kpool_from_jiffies(HZ)"),
    wrong=("1", "HZ", "5 * HZ", "HZ / 10", "100U", "v->a_short", "v->an_int", "v->a_uint",
           "v->a_ulong", "v->a_const_ulong", "msecs_to_jiffies(10)", "v->a_ulong - jiffies",
           "round_jiffies_relative(HZ)", "v->an_int ? HZ : 0"),
    reason="kpool: delays and periods are ktime_t")

JIFFIES = Unit(
    calls=("kpool_submit_wait(pool, task, {})",
           "kpool_submit_wait_state(pool, task, {}, TASK_KILLABLE)",
           "kpool_group_submit_wait(group, task, {})",
           "kpool_group_submit_wait_state(group, task, {}, TASK_KILLABLE)",
           "kpool_group_wait(group, {})",
           "kpool_group_wait_state(group, {}, TASK_KILLABLE)",
           "kpool_await_termination(pool, {})",
           "kpool_await_termination_state(pool, {}, TASK_KILLABLE)"),
    right=("0", "HZ", "5 * HZ", "MAX_SCHEDULE_TIMEOUT", "msecs_to_jiffies(10)", "v->an_int",
           "v->a_uint", "v->a_long", "v->a_ulong", "v->a_ulong - jiffies",
           "v->an_int ? 0 : MAX_SCHEDULE_TIMEOUT"),
    wrong=("v->a_ktime", "v->a_const_ktime", "ms_to_ktime(10)", "ktime_set(1, 0)",
           "KPOOL_MAX_DELAY", "v->an_int ? v->a_ktime : 0", "kpool_from_jiffies(HZ)"),
    reason="kpool: timeouts are jiffies")


def complaints(kernel: Kernel, name: str, calls: Sequence[str]) -> str:
    """Compile the calls, one to a line, and return all that the compiler says."""
    directory = kernel.output / "types" / name
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    (directory / "Kbuild").write_text(f"obj-m := calls.o\nccflags-y := -I{ROOT}/include\n")
    (directory / "calls.c").write_text(
        PREAMBLE + "".join(f"*out++ = {call};\n" for call in calls) + "}\n")
    try:
        # The diagnostics then name the call's line, and not the header's.
        tool("make", "-s", "-C", kernel.path / "build", f"M={directory}", "W=1",
             "KCFLAGS=-ftrack-macro-expansion=0", "calls.o", strict=True)
    except Error as error:
        return str(error)
    return ""


def by_call(said: str, calls: Sequence[str]) -> dict[str, list[str]]:
    first = PREAMBLE.count("\n") + 1
    return {call: re.findall(rf"calls\.c:{line}:\d+: ((?:error|warning): .*)", said)
            for line, call in enumerate(calls, first)}


def verdict(name: str, faults: Sequence[str]) -> Case:
    return Case(name, "failed" if faults else "passed", "\n".join(faults))


def wrong_units(kernel: Kernel, units: Sequence[Unit]) -> Iterator[Case]:
    calls = [call.format(value) for unit in units for call in unit.calls for value in unit.wrong]
    said = by_call(complaints(kernel, "wrong", calls), calls)
    for unit in units:
        for call in unit.calls:
            yield verdict(f"{call.format('TIME')} refuses the wrong unit, and says why", [
                f"{value}: {said[call.format(value)] or 'it compiled'}" for value in unit.wrong
                if not any(line.startswith("error") and unit.reason in line
                           for line in said[call.format(value)])])


def right_units(kernel: Kernel, units: Sequence[Unit]) -> Case:
    calls = [call.format(value) for unit in units for call in unit.calls for value in unit.right]
    return verdict("every call takes the right unit with no warning",
                   complaints(kernel, "right", calls).splitlines()[:30])


def run(target: Target) -> list[Case]:
    units = (KTIME, JIFFIES)
    return [right_units(target.kernel, units), *wrong_units(target.kernel, units)]
