# SPDX-License-Identifier: GPL-2.0
"""Where things are on the host, and how its tools are run."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SCRIPTS = ROOT / "scripts"
PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"


class Error(Exception):
    """Something that a run needs could not be found or built."""


def tool(*argv: str | Path, cwd: Path | None = None, stdin: str = "", strict: bool = False) -> str:
    """Run a program and return its output. Its stderr reaches the user or, if strict, fails it."""
    # The variables given to our make, such as KERNEL, are not meant for the kernel's.
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    env["PATH"] = PATH
    done = subprocess.run(argv, cwd=cwd, env=env, input=stdin, text=True, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE if strict else None)
    if done.returncode or done.stderr:
        raise Error(done.stderr or f"{Path(argv[0]).name} failed, as shown above")
    return done.stdout


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs in this checkout away from a path under build/."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(*what: str) -> Path:
    """The cache's directory for a kernel or whatever else cache.sh knows, filled if need be."""
    return Path(tool(SCRIPTS / "cache.sh", *what).strip())
