# SPDX-License-Identifier: GPL-2.0
"""Runs the benchmark module in guests, and writes its results as a table, CSV and charts."""

import argparse
import csv
import re
import shlex
import sys
from itertools import groupby
from pathlib import Path

import charts
import clients
import scaling
from harness import guests
from harness.host import BUILD, Error
from harness.kernels import Kernel
from harness.spec import Guest

Row = dict[str, str]

OUTPUT = BUILD / "bench"
DEFAULT_ROUNDS = {"instructions": 3, "time": 15, "scaling": 3, "clients": 5}
DEFAULT_MODES = ("instructions", "time")
# The most that a plain pool may take for an empty task, fresh from kpool_task_init(), in a burst.
INSTRUCTION_BUDGET = 380
# The most that a task may cost among many groups, over its cost among 10.
GROUPS_GROWTH = 1.05
BASELINES = ("unbound-wq", "unbound-highpri-wq")
WINDOW_BASELINES = ("unbound-wq", "percpu-wq")


def run_module(guest: Guest, parameters: str) -> list[Row]:
    # A guest goes on booting in the background for a few seconds.
    result = guests.run(guest, f"sleep 5; modprobe kpool_bench {parameters}", timeout=1800)
    if result.problems:
        raise Error("\n".join([*result.problems, f"see {result.directory}/kernel.log"]))
    return list(csv.DictReader(re.findall(r"^kpool_bench: (\S+,\S+)$", result.log, re.MULTILINE)))


def measure(kernel: str, mode: str, only: str, rounds: int) -> list[Row]:
    icount = mode == "instructions"
    guest = Guest(f"bench-{mode}", Kernel(kernel), cpus=1 if icount else 2, icount=icount,
                  modules=["tests/bench"])
    rows = run_module(guest, f"icount={icount:d} rounds={rounds} "
                      + (f"only={shlex.quote(only)}" if only else ""))
    return [{"mode": mode, **row} for row in rows]


def add_ratios(rows: list[Row]) -> None:
    """The workqueue's figure over each executor's, so that more than 1 is better."""
    for work, group in groupby(rows, lambda row: row["work"]):
        peers = list(group)
        baselines = WINDOW_BASELINES if work.startswith("window-") else BASELINES
        base = min((int(row["median"]) for row in peers if row["executor"] in baselines), default=0)
        for row in peers:
            median = int(row["median"])
            row["ratio"] = f"{base / median:.2f}" if base and median else ""


def show(rows: list[Row]) -> None:
    line = "{:<23} {:<19} {:>9} {:<12} {:>17} {:>7} {:>11} {:>9}"
    print(line.format("work", "executor", "median", "unit", "quartiles", "ratio",
                      "switches/1k", "CPU ns"))
    for row in rows:
        print(line.format(row["work"], row["executor"], row["median"], row["unit"],
                          f"{row['q1']}-{row['q3']}", row["ratio"],
                          row["switches_per_1000_tasks"], row["cpu_ns_per_task"]))
    print()


def check_budget(rows: list[Row]) -> None:
    for row in rows:
        if (row["mode"], row["work"], row["executor"]) == ("instructions", "burst", "kpool"):
            count = int(row["median"])
            print(f"A fresh empty task takes {count} instructions; "
                  f"the budget is {INSTRUCTION_BUDGET}.", flush=True)
            if count > INSTRUCTION_BUDGET:
                raise Error(f"over the instruction budget by {count - INSTRUCTION_BUDGET}")


def check_flat(rows: list[Row]) -> None:
    counts = {row["work"]: int(row["median"]) for row in rows}
    for work, count in counts.items():
        few = counts.get(work.rpartition("-")[0] + "-10")
        if work.startswith("groups-") and few and count > few * GROUPS_GROWTH:
            raise Error(f"{work} takes {count} instructions a task, against {few} with 10 groups")


def save(rows: list[Row], path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def count_scaling(kernel: str, cpus: int, rounds: int) -> None:
    print(f"Counting on up to {cpus} CPUs of {kernel}; keep the machine quiet", flush=True)
    guest = Guest("bench-scaling", Kernel(kernel), cpus=cpus, modules=["tests/bench"])
    rows = run_module(guest, f"scaling=1 rounds={rounds}")
    save(rows, OUTPUT / "scaling.csv")
    scaling.show(rows)
    print(f"Every round's counts are in {OUTPUT / 'scaling.csv'}.")


def serve_clients(kernel: str, rounds: int) -> None:
    print(f"Loading the samples on {kernel}; keep the machine quiet", flush=True)
    series = clients.measure(kernel, rounds)
    rows = clients.summarise(series)
    save(rows, OUTPUT / "clients.csv")
    clients.show(rows)
    print(f"The table is in {OUTPUT / 'clients.csv'}.")
    clients.check(series)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernel", required=True)
    parser.add_argument("--mode", choices=DEFAULT_ROUNDS)
    parser.add_argument("--only", default="", help="the start of the works' names")
    parser.add_argument("--rounds", type=int, choices=range(1, 32), metavar="1..31")
    parser.add_argument("--cpus", type=int, choices=(2, 4, 8, 16, 32, 64), default=16,
                        help="the most for the scaling mode")
    options = parser.parse_args()
    if options.mode == "scaling":
        count_scaling(options.kernel, options.cpus, options.rounds or DEFAULT_ROUNDS["scaling"])
        return
    if options.mode == "clients":
        serve_clients(options.kernel, options.rounds or DEFAULT_ROUNDS["clients"])
        return

    rows: list[Row] = []
    for mode in [options.mode] if options.mode else DEFAULT_MODES:
        print(f"Measuring {mode} on {options.kernel}; keep the machine quiet", flush=True)
        new = measure(options.kernel, mode, options.only, options.rounds or DEFAULT_ROUNDS[mode])
        add_ratios(new)
        show(new)
        rows += new
    if not rows:
        raise Error(f"no work's name starts with '{options.only}'")

    save(rows, OUTPUT / "results.csv")
    charts.draw(OUTPUT / "results.csv")
    print("The ratio is the unbound workqueue's median over the row's, or for a window load the")
    print("better workqueue's. Switches and CPU time are the whole guest's, for each task.")
    print(f"The CSV and the charts are in {OUTPUT}.")
    check_budget(rows)
    check_flat(rows)


if __name__ == "__main__":
    try:
        main()
    except Error as error:
        sys.exit(f"bench: {error}")
