# SPDX-License-Identifier: GPL-2.0
"""The clients mode: the TCP and hashing samples under load, on kpool and on workqueues."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from harness import guests
from harness.host import Error
from harness.kernels import Kernel
from harness.spec import Guest

Row = dict[str, str]
Figures = dict[str, float]

CPUS = 2
TCP_WORKERS = 8
DEADLINE_MS = 50
OVERLOAD_WORK_MS = 20
# What the deadline leaves for the wait, after the work and 10 ms for the way there and back.
MAX_WAIT_MS = DEADLINE_MS - OVERLOAD_WORK_MS - 10

MOST_SLOWDOWN = 3
LEAST_IN_TIME = 90

LEGEND = """
The quiet-0ms loads have no target: their flood takes the guest's CPUs, and no worker blocks.
A p99 of inf means that requests were shed, or had no reply half a second after the load."""


@dataclass(frozen=True)
class Tcp:
    load: str
    executor: str
    work_ms: int
    flooders: int = 0
    clients: int = 0
    rate: int = 0
    ms: int = 1000
    max_wait_ms: int = 0

    @property
    def variant(self) -> str:
        return self.executor + (f", max wait {self.max_wait_ms} ms" if self.max_wait_ms else "")

    def command(self, name: str, seed: int) -> str:
        return (f"tcp {name} {self.executor} {self.work_ms} {self.max_wait_ms} "
                f"{self.flooders} {self.clients} {self.rate} {self.ms} {seed}")

    def figures(self, output: list[str]) -> Figures:
        times = sorted(int(word) / 1000 if word.isdigit() else math.inf for word in output[1:])
        seconds = self.ms / 1000
        if self.clients == 1:
            return {"p99 ms": times[math.ceil(len(times) * 0.99) - 1]}
        if self.clients:
            return {"offered/s": len(times) / seconds,
                    "in time/s": sum(time <= DEADLINE_MS for time in times) / seconds}
        return {"served/s": int(output[0]) / seconds}


@dataclass(frozen=True)
class Hash:
    load: str
    executor: str
    blocks: int
    delay_ms: int
    ordered: bool = False

    @property
    def variant(self) -> str:
        return self.executor + (", ordered" if self.ordered else "")

    def command(self, name: str, seed: int) -> str:
        return (f"digests {name} {self.executor} {self.blocks} delay_ms={self.delay_ms}"
                + (" ordered=1" if self.ordered else ""))

    def figures(self, output: list[str]) -> Figures:
        us, overtaken, workers = map(int, output)
        return {"blocks/s": self.blocks * 1e6 / us, "out of order": overtaken, "workers": workers}


EXECUTORS = ("kpool", "wq")
RUNS: list[Tcp | Hash] = [
    *(Tcp(f"quiet-10ms-{floods}", executor, 10, flooders, clients=1, rate=60, ms=2000)
      for floods, flooders in (("idle", 0), ("1-flood", 1), ("4-floods", 4))
      for executor in EXECUTORS),
    *(Tcp(f"quiet-0ms-{floods}", executor, 0, flooders, clients=1, rate=150)
      for floods, flooders in (("idle", 0), ("1-flood", 1)) for executor in EXECUTORS),
    *(Hash(load, executor, blocks, delay_ms, ordered)
      for load, blocks, delay_ms in (("hash-cpu", 2048, 0), ("hash-10ms", 24, 10))
      for executor, ordered in (("kpool", False), ("wq", False), ("wq", True))),
    *(Tcp("capacity", executor, OVERLOAD_WORK_MS, flooders=4) for executor in EXECUTORS),
    *(Tcp("overload", executor, OVERLOAD_WORK_MS, clients=32, ms=1500, max_wait_ms=max_wait_ms,
          rate=2 * TCP_WORKERS * 1000 // OVERLOAD_WORK_MS)
      for executor, max_wait_ms in (("kpool", MAX_WAIT_MS), ("kpool", DEADLINE_MS), ("wq", 0),
                                    ("wq", MAX_WAIT_MS))),
]

# By load, variant and figure: a value for each round.
Series = dict[tuple[str, str, str], list[float]]


def read_round(directory: Path, number: int) -> Iterator[tuple[Tcp | Hash, Figures]]:
    """Each run's figures, with its ratios to the other runs of the round."""
    runs = [(run, run.figures((directory / f"{number}.{index}").read_text().split()))
            for index, run in enumerate(RUNS)]
    by_name = {(run.load, run.variant): figures for run, figures in runs}
    capacity = max(by_name["capacity", executor]["served/s"] for executor in EXECUTORS)
    for run, figures in runs:
        if "flood" in run.load:
            idle = by_name[run.load.rsplit("-", 2)[0] + "-idle", run.variant]
            figures["times idle"] = figures["p99 ms"] / idle["p99 ms"]
        if run.load == "overload":
            figures["% of capacity"] = 100 * figures["in time/s"] / capacity
        yield run, figures


def measure(kernel: str, rounds: int) -> Series:
    guest = Guest("bench-clients", Kernel(kernel), cpus=CPUS,
                  modules=["samples/tcp", "samples/hash", "tests/bench"],
                  programs=["tests/bench/tcp_load.c", "tests/bench/hash_load.c"])
    commands = [run.command(f"{number}.{index}", seed=number)
                for number in range(rounds) for index, run in enumerate(RUNS)]
    script = Path(__file__).with_suffix(".sh").read_text() + "\n".join(commands)
    result = guests.run(guest, script, timeout=400 * rounds)
    if result.problems:
        raise Error("\n".join([result.output, *result.problems, f"see {result.directory}"]))

    series: Series = defaultdict(list)
    for number in range(rounds):
        for run, figures in read_round(result.directory / "out", number):
            for figure, value in figures.items():
                series[run.load, run.variant, figure].append(value)
    return series


def summarise(series: Series) -> list[Row]:
    def text(value: float) -> str:
        return f"{value:.0f}" if value >= 100 else f"{value:.3g}"

    return [{"load": load, "executor": variant, "figure": figure, "median": text(median(values)),
             "least": text(min(values)), "most": text(max(values))}
            for (load, variant, figure), values in series.items()]


def show(rows: list[Row]) -> None:
    line = "{:<20} {:<22} {:<14} {:>8} {:>14}"
    print(line.format("load", "executor", "figure", "median", "range"))
    for row in rows:
        print(line.format(row["load"], row["executor"], row["figure"], row["median"],
                          f"{row['least']}-{row['most']}"))
    print(LEGEND)


def targets(series: Series) -> Iterator[tuple[bool, str]]:
    """Whether each is met, and what it is."""
    for load in ("quiet-10ms-1-flood", "quiet-10ms-4-floods"):
        slowdown = median(series[load, "kpool", "times idle"])
        yield (slowdown <= MOST_SLOWDOWN,
               f"{load}: p99 is {slowdown:.2f} times the idle one; at most {MOST_SLOWDOWN}")
    for load in ("hash-cpu", "hash-10ms"):
        overtaken = sum(series[load, "kpool", "out of order"])
        workers = median(series[load, "kpool", "workers"])
        yield (not overtaken and workers == CPUS,
               f"{load}: {overtaken:.0f} digests out of order, from {workers:g} of {CPUS} workers")
    share = median(series["overload", f"kpool, max wait {MAX_WAIT_MS} ms", "% of capacity"])
    yield (share >= LEAST_IN_TIME,
           f"overload: {share:.1f}% of capacity is in time; at least {LEAST_IN_TIME}%")


def check(series: Series) -> None:
    results = list(targets(series))
    for met, target in results:
        print("met:   " if met else "MISSED:", target, flush=True)
    if not all(met for met, _ in results):
        raise Error("a target was missed")
