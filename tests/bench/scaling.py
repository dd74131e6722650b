# SPDX-License-Identifier: GPL-2.0
"""Prints the scaling mode's counts."""

import os
from itertools import groupby
from statistics import median_low

Row = dict[str, str]

LEGEND = """
Medians of the rounds. Each CPU has a producer with a window of 16 empty tasks.
passed:   the share of submits that locked another shard
helped:   the share of tasks that another shard's worker started
busiest:  the most acquisitions of any one of kpool's locks, and their range over the rounds
a task:   acquisitions of all its locks for each task
remote:   the share of those made by a CPU other than the one that takes the lock most"""

STARVED = """
The host has {cores} CPUs, so a larger guest's CPUs take turns and overlap less than real ones.
If one is stopped for ticks, other shards may help it, which raises 'helped', 'remote' and
'busiest'. Time spent waiting for a lock is not counted."""


def share(rounds: list[Row], part: str, whole: str) -> float:
    return median_low(int(row[part]) / int(row[whole]) for row in rounds)


def show(rows: list[Row]) -> None:
    def key(row: Row) -> tuple[str, int]:
        return row["executor"], int(row["cpus"])

    line = "{:<16} {:>4} {:>8} {:>8} {:>8} {:>8} {:>14} {:>7} {:>8}"
    print(line.format("executor", "CPUs", "submits", "passed", "helped", "busiest", "range",
                      "a task", "remote"))
    for (executor, cpus), group in groupby(sorted(rows, key=key), key):
        rounds = list(group)
        busiest = [int(row["busiest_lock"]) for row in rounds]
        print(line.format(executor, cpus, rounds[0]["submits"],
                          f"{share(rounds, 'passed', 'submits'):.2%}",
                          f"{share(rounds, 'helped', 'submits'):.2%}",
                          median_low(busiest), f"{min(busiest)}-{max(busiest)}",
                          f"{share(rounds, 'all_locks', 'submits'):.2f}",
                          f"{share(rounds, 'remote_locks', 'all_locks'):.2%}"))
    print(LEGEND)
    cores = len(os.sched_getaffinity(0))
    if cores < max(int(row["cpus"]) for row in rows):
        print(STARVED.format(cores=cores))
