# SPDX-License-Identifier: GPL-2.0
"""Finds the suites in the tree, and runs them on one kernel."""

import re
import runpy
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import guests, needs, results
from .host import ROOT, Error
from .kernels import Kernel
from .report import Case, guest_failures
from .spec import Guest, Job


@dataclass
class Target:
    """One row of the test matrix."""

    kernel: Kernel
    cpus: int = Guest.cpus
    full: bool = False  # this is make test-all, so take the time to be thorough
    case: str = ""  # the one case to run

    def __str__(self) -> str:
        return self.kernel.name + ("" if self.cpus == Guest.cpus else f"-{self.cpus}cpu")

    def guest(self, name: str, wanted: needs.Needs | None = None) -> Guest:
        guest = (wanted or needs.Needs([])).guest(f"{name}-{self.cpus}cpu", self.kernel, self.cpus)
        guest.env["FULL"] = "y" if self.full else ""
        guest.env["CASE"] = self.case
        if self.case.isidentifier() and not self.kernel.stock:
            guest.cmdline += f" kunit.filter_glob=*.{self.case}"
        return guest


@dataclass
class Suite:
    """A KUnit module (.c), a script for the guest (.sh) or a driver on the host (.py)."""

    name: str
    path: Path
    needs: needs.Needs

    @property
    def shares_a_boot(self) -> bool:
        return self.path.suffix != ".py" and not self.needs.own_guest

    def fits(self, target: Target) -> bool:
        kinds = self.needs.words("kernel") or ["stock" if self.path.suffix == ".sh" else "any"]
        return (any(target.kernel.is_a(kind) for kind in kinds)
                and not (self.path.suffix == ".c" and target.kernel.stock)
                and (target.cpus > 1 or self.needs.number("cpus", 1) == 1))

    def has_case(self, name: str) -> bool:
        """A KUnit case goes by its function, and a shell check by that or by its description."""
        pattern = {".c": r"KUNIT_CASE\w*\({0}\b",
                   ".sh": r'^\s*(check|\w*scenario) ("{0}"|"[^"]*"[\s\\]+{0}\s)'}
        return self.path.suffix in pattern and bool(re.search(
            pattern[self.path.suffix].format(re.escape(name)), self.path.read_text(), re.MULTILINE))

    def __str__(self) -> str:
        return str((self.path.parent if self.path.suffix == ".py" else self.path).relative_to(ROOT))


def discover() -> list[Suite]:
    found = []
    for path in sorted(ROOT.glob("kunit/*_test.c")):
        wanted = needs.read(path)
        wanted.pairs.append(("modules", f"kunit/{path.name}"))
        found.append(Suite(path.stem.removesuffix("_test"), path, wanted))
    found += [Suite(path.stem, path, needs.read(path))
              for path in sorted(ROOT.glob("tests/guest/*.sh")) if not path.name.endswith("lib.sh")]
    found += [Suite(path.parent.name, path, needs.read(path))
              for path in sorted(ROOT.glob("tests/*/suite.py"))]
    return found


def _job(suite: Suite) -> Job:
    kunit = suite.path.suffix == ".c"
    return Job(f"modprobe {suite.path.stem}" if kunit else suite.path.read_text(),
               suite.needs.timeout)


def _run_in_guest(target: Target, name: str, suites: Sequence[Suite]) -> Iterator[list[Case]]:
    guest = target.guest(name, needs.Needs([pair for s in suites for pair in s.needs.pairs]))
    for suite, result in zip(suites, guests.run_jobs(guest, [_job(s) for s in suites])):
        cases = (results.from_kunit(target.kernel, result.log) if suite.path.suffix == ".c"
                 else results.from_shell(result.output))
        yield guest_failures(result) + cases


def _run_on_host(target: Target, suite: Suite) -> Iterator[list[Case]]:
    sys.path.insert(0, str(suite.path.parent))  # so that it can import its neighbours
    yield runpy.run_path(str(suite.path))["run"](target)


def batches(target: Target, suites: Sequence[Suite]) -> list[list[Suite]]:
    """The suites that fit the target, in one boot as far as their needs let them share it."""
    fitting = [suite for suite in suites if suite.fits(target)]
    shared = [suite for suite in fitting if suite.shares_a_boot]
    return [batch for batch in [shared, *([s] for s in fitting if s not in shared)] if batch]


def run(target: Target, batch: Sequence[Suite]) -> list[list[Case]]:
    """Run one batch, in a process of its own, and return the cases of each suite."""
    first = batch[0]
    print(f"     {target}: running {' '.join(suite.name for suite in batch)}", flush=True)
    outcomes = (_run_on_host(target, first) if first.path.suffix == ".py" else
                _run_in_guest(target, "shared" if first.shares_a_boot else first.path.stem, batch))
    cases: list[list[Case]] = []
    for _ in batch:
        try:
            cases.append(next(outcomes, []))
        except Error as error:
            cases.append([Case(str(error), "failed")])
    return cases
