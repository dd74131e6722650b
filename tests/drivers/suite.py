# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12 drivers
# test-cpus: 2
"""Converts drivers of the kernel's own, and has fio verify data through them."""

import os
import re

import conversion
from conversion import Driver
from harness import guests
from harness.host import Error
from harness.report import Case, guest_failures
from harness.spec import Job
from harness.suites import Target

DISTURBANCES = ("writers_killed", "memory_short", "cpus_going_offline")
TIMEOUT = 900
# The layers above a driver retry what it loses, and fio would see nothing.
RECOVERY = re.compile(r"^.*(?:I/O error|EXT4-fs error|nvme.*(?:timeout|recovery|expired)).*",
                      re.MULTILINE)


def verify(target: Target, driver: Driver) -> list[Case]:
    guest = target.guest(f"drivers-{driver.name}")
    guest.memory = 576
    if not target.kernel.stock:
        # The checkers take global spinlocks, on which more emulated CPUs only wait for each other.
        guest.cpus = 2
    conversion.equip(guest, driver)
    runs = [(mode, name) for mode in ("", *driver.modes) for name in DISTURBANCES]
    jobs = [Job(f"MODE={mode} sh -eu /files/verify.sh {name}", TIMEOUT) for mode, name in runs]
    cases = []
    for (mode, name), result in zip(runs, guests.run_jobs(guest, jobs)):
        result.problems += RECOVERY.findall(result.log)
        title = f"{driver.name} {mode}".strip() + f" keeps data with {name.replace('_', ' ')}"
        cases += [Case(title, "failed", f"{failure.name}\n{failure.detail}")
                  for failure in guest_failures(result)] or [Case(title, "passed")]
    return cases


def run(target: Target) -> list[Case]:
    cases = []
    for driver in conversion.choose(os.environ.get("DRIVER") or ("" if target.full else "loop")):
        try:
            cases += verify(target, driver)
        except Error as error:
            cases.append(Case(f"{driver.name} converts and builds", "failed", str(error)))
    return cases
