# SPDX-License-Identifier: GPL-2.0
"""Turns what a suite printed into cases."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from .kernels import Kernel
from .report import Case, Status

KUNIT_STATUS: dict[str, Status] = {"PASS": "passed", "SKIP": "skipped"}
SHELL_STATUS: dict[str, Status] = {"ok": "passed", "not ok": "failed"}


def from_shell(output: str) -> list[Case]:
    """Read the lines that check in lib.sh prints."""
    return [Case(name, SHELL_STATUS[verdict], detail) for verdict, name, detail
            in re.findall(r"^(ok|not ok) - (.*)\n((?:# .*\n)*)", output, re.MULTILINE)]


def _kunit_cases(group: dict[str, Any], log: str, path: tuple[str, ...] = ()) -> Iterator[Case]:
    """The path is a suite and, for the rows of a parameterised case, that case."""
    for case in group["test_cases"]:
        # What a case logged lies between its result and the line of KTAP before.
        said = re.search(r"^((?:(?! *(?:ok |not ok |1\.\.)).*\n)*) *(?:not )?ok \d+ (?:- )?"
                         + re.escape(case["name"]) + r"(?: # SKIP(.*))?$", log, re.MULTILINE
                         ) if case["status"] != "PASS" else None
        detail = "\n".join((said[2] or said[1]).strip().splitlines()[:30]) if said else ""
        yield Case(": ".join((*path[1:], case["name"])),
                   KUNIT_STATUS.get(case["status"], "failed"), detail)
    for child in group["sub_groups"]:
        # Earlier cases can have rows of the same names.
        yield from _kunit_cases(child, log.split(f"# Subtest: {child['name']}\n", 1)[-1],
                                (*path, child["name"]))


def from_kunit(kernel: Kernel, log: str) -> list[Case]:
    """Have the kernel's kunit.py read what one module logged."""
    if not re.search(r"^KTAP version", log, re.MULTILINE):
        # Linux 6.1 prints no header above a module's suites.
        suites = len(re.findall(r"^    # Subtest:", log, re.MULTILINE))
        log = f"KTAP version 1\n1..{suites}\n{log}"
    with tempfile.NamedTemporaryFile("r") as tree:
        parser = subprocess.run(
            [sys.executable, "-B", kernel.path / "source/tools/testing/kunit/kunit.py", "parse",
             f"--json={tree.name}"], input=log, stdout=subprocess.PIPE, text=True)
        cases = list(_kunit_cases(json.load(tree), log))
    # A suite can fail with no failed case, as when its init does, or a result line is missing.
    complaints = re.findall(r"^not ok .*", log, re.MULTILINE) + re.findall(
        r"\[ERROR\].*", parser.stdout)
    if complaints and all(case.status != "failed" for case in cases):
        cases.append(Case(complaints[0], "failed"))
    return cases
