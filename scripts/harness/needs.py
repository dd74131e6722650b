# SPDX-License-Identifier: GPL-2.0
"""Reads what a test needs from its "test-KEY: VALUE" comments."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .host import Error
from .kernels import KINDS, NAMES, Kernel
from .spec import Guest, Job

CONTENTS = ("modules", "stock-modules", "programs", "host-programs", "files")
MACHINE = ("guest", "cpus", "memory", "numa", "cmdline", "expect")
KEYS = (*CONTENTS, *MACHINE, "kernel", "only", "order", "timeout")
VALUES = {
    "kernel": "(({0}) *)+".format("|".join(KINDS + NAMES)),
    "guest": "own",
    "only": "test-all",
    "order": "first",
    **dict.fromkeys(("cpus", "memory", "numa", "timeout"), r"[1-9]\d*"),
}


@dataclass
class Needs:
    pairs: list[tuple[str, str]]

    def lines(self, key: str) -> list[str]:
        return [value for name, value in self.pairs if name == key]

    def words(self, key: str) -> list[str]:
        return list(dict.fromkeys(" ".join(self.lines(key)).split()))

    def number(self, key: str, default: int) -> int:
        return int(self.lines(key)[-1]) if self.lines(key) else default

    @property
    def own_guest(self) -> bool:
        return any(key in MACHINE for key, _ in self.pairs)

    @property
    def timeout(self) -> int:
        return self.number("timeout", Job.timeout)

    def guest(self, name: str, kernel: Kernel, cpus: int = Guest.cpus) -> Guest:
        return Guest(name, kernel,
                     cpus=self.number("cpus", cpus),
                     memory=self.number("memory", Guest.memory),
                     numa=self.number("numa", Guest.numa),
                     cmdline=" ".join(self.lines("cmdline")),
                     modules=self.words("modules"),
                     stock_modules=self.words("stock-modules"),
                     programs=self.words("programs"),
                     host_programs=self.words("host-programs"),
                     files={f"/files/{path.name}": path for path in map(Path, self.words("files"))},
                     expect=self.lines("expect"))


def checked(pairs: Iterable[tuple[str, str]], origin: str | Path) -> Needs:
    needs = Needs(list(pairs))
    for key, value in needs.pairs:
        if key not in KEYS or not re.fullmatch(VALUES.get(key, ".+"), value):
            raise Error(f"{origin}: cannot understand '{key}: {value}'")
    return needs


def read(path: Path) -> Needs:
    comment = r"^(?:#|//| \*) test-([a-z-]+): *(.*?) *$"
    return checked(re.findall(comment, path.read_text(), re.MULTILINE), path)
