# SPDX-License-Identifier: GPL-2.0
"""Which module each C file of a folder belongs to, as far as its Kbuild files say."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping

ASSIGNMENT = re.compile(r"^\s*([\w-]+)-(?:y|m|objs|\$\(.*?\))\s*[:+]?=([^#\n]*)", re.MULTILINE)


class Modules:
    def __init__(self, makefiles: Mapping[str, str]) -> None:
        self._of: dict[str, set[str]] = defaultdict(set)
        for name, text in makefiles.items():
            folder = posixpath.dirname(name)
            for target, objects in ASSIGNMENT.findall(re.sub(r"\\\r?\n", " ", text)):
                for stem in re.findall(r"([\w./-]+)\.o\b", objects):
                    module = posixpath.join(folder, stem if target == "obj" else target)
                    self._of[posixpath.normpath(posixpath.join(folder, stem + ".c"))].add(module)

    def may_share(self, one: str, other: str) -> bool:
        """A header, or a file that no Kbuild lists, may be part of any module."""
        ones, others = self._of.get(one), self._of.get(other)
        return not ones or not others or bool(ones & others)
