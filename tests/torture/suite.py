# SPDX-License-Identifier: GPL-2.0
"""Runs the torture test, and on the production kernel shows that its checks can fail."""

import re
from pathlib import Path

from harness import guests
from harness.report import Case, guest_failures
from harness.suites import Target

SCRIPT = Path(__file__).with_name("torture.sh")


def run(target: Target) -> list[Case]:
    self_check = target.full and target.kernel.name == "stock-6.12"
    guest = target.guest("torture")
    guest.modules = ["tests/torture"]
    guest.numa = 1 if guest.cpus % 2 else 2
    guest.env |= {"SEEDS": "2" if target.full else "1", "DURATION": "8" if target.full else "3",
                  "SELF_CHECK": "y" if self_check else "n"}
    result = guests.run(guest, SCRIPT.read_text(), timeout=900)

    lines = re.findall(r"^(?:torture|verdict): .*", result.output, re.MULTILINE)
    cases = [Case("the ledger finds no fault",
                  "passed" if "\nverdict: SUCCESS" in result.output else "failed",
                  "\n".join(lines))]
    cases += [Case(f"the ledger catches {variant}", "passed" if word == "caught" else "failed")
              for word, variant
              in re.findall(r"^(caught|missed) by .*?: (.*)", result.output, re.MULTILINE)]
    if self_check and len(cases) == 1:
        cases.append(Case("the broken variants ran", "failed"))
    return cases + guest_failures(result)
