# SPDX-License-Identifier: GPL-2.0
"""Measures each converted driver beside the kernel's own build of it, in one boot."""

import argparse
import csv
import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import median, quantiles

import conversion
from conversion import Driver
from harness import guests
from harness.host import BUILD, Error
from harness.kernels import Kernel
from harness.spec import Guest

OUTPUT = BUILD / "bench" / "drivers.csv"
SIDES = ("stock", "kpool")
LEAST_RATIO = 0.95
LINE = "{:<18} {:<19} {:>8} {:>8} {:>6} {:>10} {:>9} {:>9} {:>6} {:>6}"


@dataclass
class Sample:
    driver: str
    load: str
    side: str
    round: int
    iops: float
    p99_us: float
    threads: int  # that were busy in any load of the round


def read_samples(name: str, out: Path, rounds: int) -> Iterator[Sample]:
    for number in range(1, rounds + 1):
        for side in SIDES:
            threads = int((out / f"{side}-{number}.threads").read_text())
            for job in json.loads((out / f"{side}-{number}.json").read_text())["jobs"]:
                yield Sample(name, job["jobname"], side, number, job["mixed"]["iops"],
                             job["mixed"]["lat_ns"]["percentile"]["99.000000"] / 1000, threads)


def measure(driver: Driver, mode: str, rounds: int, runtime_ms: int) -> list[Sample]:
    title = f"{driver.name}-{mode}" if mode else driver.name
    guest = Guest(f"bench-{title}", Kernel("stock-6.12"), cpus=2)
    conversion.equip(guest, driver)
    for name in driver.modules:
        module = conversion.stock_module(guest.kernel, name)
        guest.files[f"/stock/{module.name}"] = module
    guest.env |= {"MODE": mode, "ROUNDS": str(rounds), "RUNTIME_MS": str(runtime_ms)}
    result = guests.run(guest, ". /files/bench.sh", timeout=rounds * (120 + runtime_ms // 100))
    if result.problems:
        raise Error("\n".join([*result.problems, f"see the logs in {result.directory}"]))
    return list(read_samples(title, result.directory / "out", rounds))


def compare(samples: Sequence[Sample]) -> float:
    """Print the line for one load, and return the median of the rounds' ratios."""
    stock, kpool = sides = [[s for s in samples if s.side == side] for side in SIDES]
    low, ratio, high = quantiles([ours.iops / theirs.iops for ours, theirs in zip(kpool, stock)],
                                 method="inclusive")
    print(LINE.format(samples[0].driver, samples[0].load,
                      *(round(median(s.iops for s in side)) for side in sides),
                      f"{ratio:.2f}", f"{low:.2f}-{high:.2f}",
                      *(round(median(s.p99_us for s in side)) for side in sides),
                      *(round(median(s.threads for s in side)) for side in sides)), flush=True)
    return ratio


def save(samples: Sequence[Sample]) -> None:
    OUTPUT.parent.mkdir(exist_ok=True)
    with open(OUTPUT, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [[field.name for field in fields(Sample)], *map(astuple, samples)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--driver", default="", help="the drivers' names; all by default")
    parser.add_argument("--rounds", type=int, choices=range(2, 100), metavar="2..99", default=7)
    parser.add_argument("--runtime-ms", type=int, choices=range(200, 60001), metavar="200..60000",
                        default=1000, help="for each load in each round")
    options = parser.parse_args()
    drivers = conversion.choose(options.driver)

    print("Measuring on stock-6.12; keep the machine quiet", flush=True)
    samples = [sample for driver in drivers for mode in ("", *driver.controls)
               for sample in measure(driver, mode, options.rounds, options.runtime_ms)]
    save(samples)
    print(LINE.format("", "", "IOPS", "", "", "", "p99, us", "", "threads", "").rstrip())
    print(LINE.format("driver", "load", *SIDES, "ratio", "quartiles", *SIDES, *SIDES))
    slow = [" ".join(row) for row in dict.fromkeys((s.driver, s.load) for s in samples)
            if compare([s for s in samples if (s.driver, s.load) == row]) < LEAST_RATIO]
    print("\nFigures are medians. The ratio is kpool's IOPS over stock's in the same round.")
    print("Threads are the kworkers and pool workers that were busy in any of a driver's loads.")
    print(f"Every round is in {OUTPUT}.", flush=True)
    if slow:
        raise Error(f"below {LEAST_RATIO} of stock: {', '.join(slow)}")


if __name__ == "__main__":
    try:
        main()
    except Error as error:
        sys.exit(f"bench-drivers: {error}")
