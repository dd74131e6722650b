# SPDX-License-Identifier: GPL-2.0
"""Builds the simulator and runs it."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness.host import BUILD, ROOT, SCRIPTS, locked, tool

TIMEOUT = 600  # seconds, against a loop in src/ that takes no step


@dataclass
class Result:
    passed: bool
    output: str

    @property
    def fingerprint(self) -> int:
        found = re.search(r"fingerprint (\w+)", self.output)
        return int(found[1], 16) if found else 0

    @property
    def failure(self) -> str:
        """The seed and the cause, if the failure has also replayed."""
        found = re.search(r"^FAILED: (.*)", self.output, re.MULTILINE)
        return found[1] if found else ""


@dataclass
class Program:
    path: Path

    def run(self, *options: str) -> Result:
        try:
            done = subprocess.run([self.path, *options], text=True, stdout=subprocess.PIPE,
                                  stderr=subprocess.STDOUT, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            return Result(False, f"no end after {TIMEOUT} s")
        return Result(done.returncode == 0, done.stdout)


def build(top: Path = ROOT, out: Path = BUILD / "sim", extra: str = "") -> Program:
    """Build it for the src/ and include/ in a folder, with more flags for those."""
    tool(SCRIPTS / "need.sh", "gcc", "libc6-dev:/usr/include/stdio.h")
    with locked(out):
        tool("make", "-s", f"-j{os.cpu_count() or 1}", "-f", "tests/sim/Makefile",
             f"TOP={os.path.relpath(top, ROOT)}", f"OUT={os.path.relpath(out, ROOT)}",
             f"EXTRA={extra}", cwd=ROOT)
    return Program(out / "sim")
