# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12
# test-only: test-all
"""Most modules convert and compile, and the rest are told why not. Boots nothing."""

import census
from harness.report import Case
from harness.suites import Target

NEEDED = 40


def run(target: Target) -> list[Case]:
    verdicts = list(census.run(target.kernel))
    others = [str(one) for one in verdicts if one.kind not in ("converted", "partly")]
    enough = len(verdicts) - len(others) >= NEEDED
    return [*(Case(f"{one.module} compiles with no new warning, or is refused with a cause",
                   "failed" if one.kind == "failed" else "passed", one.detail) for one in verdicts),
            Case(f"at least {NEEDED} of {census.SIZE} modules get a pool",
                 "passed" if enough else "failed", "\n".join(others))]
