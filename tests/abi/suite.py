# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12
"""Has the kernel's own parser read Documentation/ABI. guest/abi_files.sh checks what it says."""

import subprocess

from harness.host import ROOT, cached
from harness.report import Case
from harness.suites import Target

NAME = "get_abi.pl reads every entry with no warning"
DIRECTORY = ROOT / "Documentation/ABI"


def run(target: Target) -> list[Case]:
    script = cached("source-6.12") / "source/scripts/get_abi.pl"
    if not script.exists():
        return [Case(NAME, "skipped", "the source in KSRC has no get_abi.pl")]
    done = subprocess.run(["perl", script, "rest", "--dir", DIRECTORY], capture_output=True,
                          text=True)
    book = done.stdout.replace("\\", "")
    lost = [line for path in DIRECTORY.glob("*/*") for line in path.read_text().splitlines()
            if line.startswith("What:") and f"**{line.split()[1]}**" not in book]
    failed = done.returncode or done.stderr or lost
    return [Case(NAME, "failed" if failed else "passed", done.stderr + "\n".join(lost))]
