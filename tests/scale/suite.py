# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12
# test-only: test-all
"""Compares each workload at two sizes, in instructions under -icount, so that it repeats."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from harness import guests
from harness.report import Case, guest_failures
from harness.suites import Target

# How much more each unit may cost at ten times the size. For timers, log n alone gives 1.2.
GROWTH = 1.5
# What a timer tick and the sensor's own period can add to a time with interrupts off, by period.
IRQS_OFF_NOISE = {25_000: 50_000, 5_000: 20_000}
# A call in an interrupt is timed exactly, but the scheduler's trees are deeper in a larger crowd.
IN_INTERRUPT_NOISE = 1_000
QUICK_REFUSAL = 200_000

ALLOCATING = ("start threads", "create pools")
SIZED = (*ALLOCATING, "end threads", "destroy pools")
NOT_ALLOCATING = ("queue tasks", "arm timers")
PER_TASK = (*NOT_ALLOCATING, "shut down and run tasks", "hand back tasks", "cancel a group",
            "drop timers at shutdown", "fire timers at one instant")
CONSTANT = ("read the files of a full queue", "read the files of many timers",
            "refuse 1,000 tasks at a full queue")
REFUSALS = {
    "refuse too many threads": "kpool: scale: bad max_threads: must be 1 to 8192",
    "refuse too long a queue": "kpool: scale: bad queue_capacity: must be 1 to",
    "refuse too long a name": "kpool: bad name: must be 1 to 63",
}
CROWDS = ("submitters", "flushers of the pool", "drainers", "flushers of a task",
          "flushers of a task each", "cancellers of a task", "group waiters",
          "termination waiters", "caller-runs", "workers")

# The page allocator fills and empties a CPU's list of free pages with interrupts off, up to 2,016
# pages at a time once many come or go in a row, as with the stacks of a thousand threads.
PAGE_ALLOCATOR = re.compile(
    r" in (__rmqueue_pcplist|rmqueue_bulk|free_unref_page_commit|free_pcppages_bulk)\b")

STEP = re.compile(r"(.*): size=(\d+) instructions=(\d+) bytes=(-?\d+) in_interrupt=(\d+) "
                  r"period=(\d+)")
SITE = re.compile(r"irqs_off=(\d+)(.*)")


@dataclass
class Figures:
    size: int
    instructions: int
    memory: int
    in_interrupt: int
    period: int
    irqs_off: int = 0
    site: str = ""  # where that time ended


def _parse(log: str) -> dict[str, list[Figures]]:
    """Each step's line is followed by one for each place that had interrupts off."""
    steps: dict[str, list[Figures]] = defaultdict(list)
    for line in re.findall(r"^kpool_scale: (.*)", log, re.MULTILINE):
        if step := STEP.fullmatch(line):
            size, instructions, memory, in_interrupt, period = map(int, step.groups()[1:])
            figures = Figures(size, instructions, memory, in_interrupt, period)
            steps[step[1]].append(figures)
        elif (site := SITE.fullmatch(line)) and not PAGE_ALLOCATOR.search(line):
            if int(site[1]) > figures.irqs_off:
                figures.irqs_off, figures.site = int(site[1]), site[2].strip()
    return steps


def _irqs_off_is_flat(usual: Figures, large: Figures) -> bool:
    return large.irqs_off <= GROWTH * usual.irqs_off + IRQS_OFF_NOISE[large.period]


def _compare(step: str, usual: Figures, large: Figures) -> Iterator[tuple[str, bool]]:
    factor = large.size / usual.size
    # A walk of a thousand sleepers can hide in the sensor's noise, but not in the total.
    if step in CONSTANT or step.endswith("beside them"):
        yield "costs the same", large.instructions <= GROWTH * usual.instructions
    else:
        yield "time is in proportion", large.instructions <= GROWTH * factor * usual.instructions
    if step in ALLOCATING:
        yield "memory is in proportion", 0 < large.memory <= GROWTH * factor * usual.memory
    if step in NOT_ALLOCATING:
        yield "takes less than a byte each", large.memory < large.size
    if "in an interrupt" in step:
        yield "the call is no longer", (
            0 < large.in_interrupt <= GROWTH * usual.in_interrupt + IN_INTERRUPT_NOISE)
    yield "interrupts are off no longer", _irqs_off_is_flat(usual, large)


def _case(name: str, passed: bool, figures: list[Figures]) -> Case:
    return Case(name, "passed" if passed else "failed", "\n".join(map(str, figures)))


def _judge(log: str) -> list[Case]:
    steps = _parse(log)
    crowds = tuple(step for step in steps if ":" in step)
    cases = [_case(f"{step}: {claim}", passed, steps[step])
             for step in SIZED + PER_TASK + CONSTANT + crowds
             for claim, passed in _compare(step, *steps[step])]
    cases.append(_case("every crowd was measured",
                       {step.partition(":")[0] for step in crowds} == set(CROWDS), []))
    cases += [_case(f"{step}: quick and clear",
                    steps[step][0].instructions < QUICK_REFUSAL and line in log, steps[step])
              for step, line in REFUSALS.items()]
    cases.append(_case("a walk of the queue with interrupts off is caught",
                       not _irqs_off_is_flat(*steps["control"]), steps["control"]))
    return cases


def run(target: Target) -> list[Case]:
    guest = target.guest("scale")
    guest.modules = ["tests/scale"]
    guest.icount, guest.cpus = True, 1
    result = guests.run(guest, "modprobe kpool_scale", timeout=1800)
    if result.problems:
        return guest_failures(result)
    return _judge(result.log)
