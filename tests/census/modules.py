# SPDX-License-Identifier: GPL-2.0
"""Debian's modules: which create a workqueue, what each is made of, and compiling one."""

import lzma
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from harness.host import ROOT, Error
from harness.kernels import Kernel

INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)', re.MULTILINE)
MAKEFILES = ("Kbuild", "Makefile")


def creators(kernel: Kernel) -> list[str]:
    """Those that import the one function behind every way to create a workqueue."""
    top = kernel.path / "modules/kernel"
    return sorted(str(path.relative_to(top)).partition(".ko")[0] for path in top.rglob("*.ko*")
                  if b"\0alloc_workqueue\0" in (lzma.decompress(path.read_bytes())
                                                if path.suffix == ".xz" else path.read_bytes()))


def relatives(kernel: Kernel, name: str, symbols: Iterable[str]) -> set[str]:
    """The modules beside this one that export one of the symbols, and all that depend on those.

    An exporter that a module of another folder depends on is left out.
    """
    top = kernel.path / "modules"
    exporters: dict[str, str] = dict(re.findall(r"symbol:(\w+) (\w+)",
                                                (top / "modules.symbols").read_text()))
    lines = [re.findall(r"kernel/(\S+?)\.ko", line)
             for line in (top / "modules.dep").read_text().splitlines()]
    found: set[str] = set()
    for exporter in filter(None, map(exporters.get, symbols)):
        family = {line[0] for line in lines
                  if exporter in (Path(one).name.replace("-", "_") for one in line)}
        if all(Path(one).parent == Path(name).parent for one in family):
            found |= family
    return found - {name}


class Module:
    """Its folder as links to the source, in a tree whose other folders are links themselves."""

    def __init__(self, kernel: Kernel, source: Path, name: str, tree: Path) -> None:
        self.kernel, self.source, self.tree = kernel, source, tree
        # A module can be built from the Makefile of a folder above its own.
        folder = Path(name).parent
        while not any((source / folder / makefile).exists() for makefile in MAKEFILES):
            folder = folder.parent
        self.relative = folder
        self.folder = tree / folder

    def reset(self) -> None:
        shutil.rmtree(self.tree, ignore_errors=True)
        shutil.copytree(self.source / self.relative, self.folder, copy_function=os.symlink)
        for parent in self.relative.parents:
            for entry in (self.source / parent).iterdir():
                if not (self.tree / parent / entry.name).exists():
                    (self.tree / parent / entry.name).symlink_to(entry)
        (self.tree / "trace/points").mkdir(parents=True)
        # The headers' package has no drivers/ for an include path to lead into.
        for path in [*self.folder.rglob("Makefile*"), *self.folder.rglob("Kbuild")]:
            self.put({str(path.relative_to(self.folder)):
                      path.read_bytes().replace(b"$(srctree)/", bytes(self.tree) + b"/")})

    def put(self, files: Mapping[str, bytes]) -> None:
        for name, text in files.items():
            (self.folder / name).unlink()
            (self.folder / name).write_bytes(text)

    def _make(self, *targets: str) -> subprocess.CompletedProcess[str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
        return subprocess.run(
            ["make", "-sk", "-C", self.kernel.path / "build", f"M={self.folder}", "W=1",
             f"KCPPFLAGS=-I{ROOT}/include -I{self.tree}/trace/points",
             "KCFLAGS=-g0 -fdiagnostics-plain-output", "CONFIG_OBJTOOL=", "cmd_checkdoc=",
             *targets],
            env={**env, "LC_ALL": "C"}, text=True, errors="replace", stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT)

    def units(self, name: str) -> dict[str, set[str]]:
        """For each C file that Debian compiles into a module of the folder, what it includes."""
        listing = f"{Path(name).relative_to(self.relative)}.mod"
        done = self._make(listing)
        if done.returncode:
            raise Error(done.stdout)
        objects = (self.folder / listing).read_text().split()
        by_name = defaultdict(list)
        for path in self.folder.rglob("*.[ch]"):
            by_name[path.name].append(path)
        units = [Path(os.path.normpath(one)).with_suffix(".c") for one in objects]
        return {str(unit.relative_to(self.folder)): {str(path.relative_to(self.folder))
                                                     for path in self._included(unit, by_name)}
                for unit in units if unit.exists() and self.folder in unit.parents}

    def _included(self, unit: Path, by_name: Mapping[str, list[Path]]) -> set[Path]:
        found, queue = {unit}, [unit]
        for path in queue:
            for name in map(os.fsdecode, INCLUDE.findall(path.read_bytes())):
                candidates = by_name.get(Path(name).name, [])
                near = [Path(os.path.normpath(base / name)) for base in (path.parent, self.folder)]
                new = [one for one in near if one in candidates][:1] or [
                    one for one in candidates if str(one).endswith("/" + name)]
                queue += set(new) - found
                found.update(new)
        return found

    def compile(self, units: Iterable[str]) -> tuple[bool, list[str]]:
        """Whether they compiled, and the messages without their places."""
        done = self._make(*(unit.removesuffix(".c") + ".o" for unit in units))
        said = re.findall(r"^(?:\S*/)?([^\s:]+):[\d:]* ((?:fatal )?(?:warning|error): .*)",
                          done.stdout, re.MULTILINE)
        return not done.returncode, [f"{file}: {text}" for file, text in said] or (
            done.stdout.splitlines()[-5:] if done.returncode else [])
