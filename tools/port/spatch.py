# SPDX-License-Identifier: GPL-2.0
"""Runs Coccinelle, only ever on a scratch copy."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent


class Failure(Exception):
    """Something other than the C code stands in the way."""


def _run(rules: str, name: str, text: str) -> tuple[str, str]:
    with tempfile.TemporaryDirectory(prefix="kpool-port.") as scratch:
        copy = Path(scratch, "copy.c")
        copy.write_text(text, encoding="latin-1")
        done = subprocess.run(
            ["spatch", "--very-quiet", "--no-includes", "--no-show-diff", "--in-place",
             "--iso-file", os.devnull, "--macro-file-builtins", os.devnull, "--no-loops",
             "--no-gotos", "--sp-file", HERE / rules, copy.name],
            cwd=scratch, env={**os.environ, "TMPDIR": scratch}, stdin=subprocess.DEVNULL,
            capture_output=True, encoding="latin-1")
        if done.returncode:
            raise Failure(f"{name}: Coccinelle failed: {done.stderr.strip()[-500:]}")
        return done.stdout, copy.read_text(encoding="latin-1")


def apply(rules: str, files: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """For each name and text: what the rules printed, and the text as they left it."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(lambda file: _run(rules, *file), files))
