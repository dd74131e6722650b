# SPDX-License-Identifier: GPL-2.0
"""Plants each fault of faults.txt in a copy of src/, and has the simulator catch it."""

import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import simulator
from harness.host import BUILD, ROOT, Error
from harness.report import Case, Report

SECONDS = 60
COPY = BUILD / "sim-faults"


@dataclass
class Fault:
    name: str
    file: str
    right: str
    wrong: str

    def path(self, top: Path) -> Path:
        found = list((top / "src").rglob(self.file))
        if len(found) != 1:
            raise Error(f"{self.name}: src/ has {len(found)} files named {self.file}")
        return found[0]

    def planted(self) -> str:
        text = self.path(ROOT).read_text()
        if text.count(self.right) != 1:
            raise Error(f"{self.name}: {self.file} has '{self.right}' {text.count(self.right)} "
                        "times, and not once; bring tests/sim/faults.txt up to date")
        return text.replace(self.right, self.wrong)


def read_faults() -> list[Fault]:
    faults = []
    for block in Path(__file__).with_name("faults.txt").read_text().strip().split("\n\n"):
        match [line for line in block.splitlines() if not line.startswith("#")]:
            case []:
                pass
            case [head, right, wrong] if ": " in head and right[0] == "-" and wrong[0] == "+":
                name, file = head.split(": ", 1)
                faults.append(Fault(name, file, right[2:], wrong[2:]))
            case _:
                raise Error(f"faults.txt: cannot understand\n{block}")
    return faults


def _build() -> simulator.Program:
    # A fault may leave a variable or a function unused.
    return simulator.build(COPY, COPY / "build", "-w")


def _try(fault: Fault) -> Case:
    path = fault.path(COPY)
    path.write_text(fault.planted())
    program = _build()
    start = time.monotonic()
    result = program.run(f"--duration={SECONDS}")
    path.write_text(fault.path(ROOT).read_text())
    if not result.failure:
        return Case(f"not caught in {SECONDS} s", "failed", result.output)
    return Case(f"{time.monotonic() - start:.1f} s, {result.failure}", "passed")


def main(names: list[str]) -> int:
    faults = [fault for fault in read_faults() if not names or fault.name in names]
    for name in set(names) - {fault.name for fault in faults}:
        raise Error(f"faults.txt has no fault named {name}")
    for fault in faults:
        fault.planted()

    shutil.rmtree(COPY, ignore_errors=True)
    for folder in ("src", "include"):
        shutil.copytree(ROOT / folder, COPY / folder)
    sound = _build().run("--seeds=200")
    if not sound.passed:
        raise Error(f"the simulator fails with no fault planted: {sound.failure}")

    report = Report()
    for fault in faults:
        case = _try(fault)
        report.add(f"{fault.name}: {case.name}" if case.status == "passed" else fault.name, [case])
    return report.finish()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except Error as error:
        sys.exit(f"sim-faults: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
