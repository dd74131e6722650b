# SPDX-License-Identifier: GPL-2.0
"""Throwaway Debian systems, for what must never be installed on the host."""

import fcntl
import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .host import PATH, Error, cached, tool

# Nothing boots from these systems' drivers or initramfs, and both are slow to process.
LEAN = ("--dpkgopt=path-exclude=/lib/modules/*/kernel/*",
        "--dpkgopt=path-exclude=/usr/lib/modules/*/kernel/*",
        "--dpkgopt=path-exclude=/etc/kernel/postinst.d/*initramfs*",
        "--dpkgopt=force-unsafe-io")

TIME_LIMIT = "1h"

ENTER = """
for device in null zero random urandom; do
    touch "$0/dev/$device" && mount --bind "/dev/$device" "$0/dev/$device"
done
ln -sfn /proc/self/fd "$0/dev/fd"
mount -t proc proc "$0/proc"
exec chroot "$0" env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin HOME=/root \
    DEBIAN_FRONTEND=noninteractive bash -eu -o pipefail -c "$1"
"""


def once(name: str, inputs: Sequence[str], fill: Callable[[Path], object]) -> Path:
    """A directory beside the cached kernels, filled anew only when its inputs change."""
    digest = hashlib.sha256("\n".join(inputs).encode()).hexdigest()[:12]
    directory = cached("busybox").with_name(f"{name}_{digest}")
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (directory / "done").exists():
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            print(f"Preparing {directory}, once", file=sys.stderr)
            fill(directory)
            (directory / "done").touch()
    return directory


def apt_source(suite: str, options: str = "") -> str:
    """A line of sources.list for any Debian suite, on the mirrors that the host uses."""
    known = "bookworm-security" if suite.endswith("-security") else "bookworm"
    mirrors = tool("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian",
                   f"Codename: {known}").split()
    if not mirrors:
        raise Error(f"this needs Debian 12, with {known} among apt's sources")
    return f"deb {options} {mirrors[0]} {suite} main"


@dataclass
class Root:
    """A system entered through namespaces, with no network and no right to load a module."""

    path: Path

    def run(self, script: str) -> subprocess.CompletedProcess[str]:
        """Run a bash script as the system's root. Its stderr is merged into its stdout."""
        return subprocess.run(
            ["timeout", "--foreground", "--verbose", "--signal=KILL", TIME_LIMIT,
             "unshare", "--map-root-user", "--mount", "--net", "--pid", "--kill-child",
             "sh", "-ec", ENTER, self.path, script],
            env={"PATH": PATH}, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def image(name: str, suites: Sequence[str], packages: Sequence[str],
          for_later: Sequence[str] = ()) -> Path:
    """An archive of a system that has the packages, and can install for_later offline."""
    options = ["--variant=apt", "--skip=cleanup/apt", *LEAN, "--include=" + ",".join(packages),
               '--customize-hook=chroot "$1" apt-get -qq install --download-only '
               + " ".join(for_later)]
    sources = [apt_source(suite) for suite in suites]

    def bootstrap(directory: Path) -> None:
        tool("mmdebstrap", "--quiet", *options, suites[0], directory / "root.tar", *sources)

    return once(name, [*options, *suites], bootstrap) / "root.tar"


@contextmanager
def unpacked(archive: Path) -> Iterator[Root]:
    """A fresh copy of an image, removed afterwards."""
    with tempfile.TemporaryDirectory(dir=archive.parent) as directory:
        tool("tar", "-xf", archive, "-C", directory, "--no-same-owner", "--exclude=./dev/*")
        yield Root(Path(directory))
