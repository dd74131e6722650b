# SPDX-License-Identifier: GPL-2.0
"""Throwaway Debian systems, for what must never be installed on the host."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness.host import PATH, tool

TIME_LIMIT = "1h"


@dataclass
class Root:
    """A system entered through namespaces, with no network and no right to load a module."""

    path: Path

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        """Run a bash script as the system's root. Its stderr is merged into its stdout."""
        return subprocess.run(
            ["timeout", "--foreground", "--verbose", "--signal=KILL", TIME_LIMIT,
             "bwrap", "--unshare-user", "--unshare-net", "--unshare-pid", "--die-with-parent",
             "--uid", "0", "--gid", "0", "--cap-add", "ALL",
             "--bind", self.path, "/", "--dev", "/dev", "--proc", "/proc", "--chdir", "/",
             "--setenv", "PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
             "bash", "-eu", "-o", "pipefail", "-c", script],
            env={"PATH": PATH, "HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"}, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


@contextmanager
def unpacked(archive: Path) -> Iterator[Root]:
    """A fresh copy of a system's archive, removed afterwards."""
    with tempfile.TemporaryDirectory(dir=archive.parent) as directory:
        tool("tar", "-xf", archive, "-C", directory, "--no-same-owner", "--exclude=./dev/*")
        yield Root(Path(directory))
