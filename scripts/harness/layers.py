# SPDX-License-Identifier: GPL-2.0
"""Checks that includes and calls in src/ go down the layers, and that circles stay small.

A unit is a C file with its header. Naming another unit's function or variable counts as a call,
whether or not it is made through a pointer.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath

from .host import ROOT

LAYERS = ("lib", "core", "threads", "api", "observe", ".")
LARGEST_CIRCLE = 5

Sources = dict[PurePosixPath, str]  # by their path in src/

NOT_CODE = re.compile(r'/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"', re.DOTALL)
# In kernel style, only a function's body has its brace in the first column.
FUNCTION = re.compile(r"^(?=[a-z])[^\n(;{}]*?\(?\b(\w+)\)?\([^;{}]*\)\n\{$", re.MULTILINE)
VARIABLE = re.compile(r"^(?!extern|struct \w+;)[a-z][\w *]* \**(\w+)(?:\[\w*\])?(?:;| =)",
                      re.MULTILINE)

# Each must be reported, or the silence over the real sources would mean nothing.
CANARIES: dict[str, dict[str, str]] = {
    "includes": {"core/a.c": '#include "../api/b.h"\n', "api/b.h": ""},
    "calls": {"core/a.c": "void a(void)\n{\n\tb();\n}\n", "api/b.c": "int (b)(void)\n{\n}\n"},
    "circle": {f"core/f{n}.c": f"void f{n}(void)\n{{\n\tf{(n + 1) % (LARGEST_CIRCLE + 1)}();\n}}\n"
               for n in range(LARGEST_CIRCLE + 1)},
}


def _height(path: PurePosixPath) -> int:
    return LAYERS.index(str(path.parent))


def _includes(sources: Sources) -> Iterator[str]:
    for path, text in sources.items():
        for name in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            target = PurePosixPath(os.path.normpath(path.parent / name))
            if target not in sources or _height(target) > _height(path):
                yield f"src/{path}: includes {name}, which is in no layer at or below its own"


def _calls(sources: Sources) -> Iterator[tuple[PurePosixPath, str, PurePosixPath]]:
    """Each file, a name that it uses, and the file that defines the name."""
    code = {path: NOT_CODE.sub("", text) for path, text in sources.items()}
    homes = {match[1]: path for path, text in code.items()
             for match in (*FUNCTION.finditer(text), *VARIABLE.finditer(text))
             if path.suffix == ".h" or not match[0].startswith("static")}
    for path, text in code.items():
        names = re.findall(r"(?<!struct )(?<!enum )(?<![.>])\b\w+", text)
        yield from ((path, name, homes[name]) for name in dict.fromkeys(names) if name in homes)


def circles(sources: Sources) -> set[frozenset[str]]:
    """The sets of units in which each can reach all the others."""
    reach: dict[str, set[str]] = {str(path.with_suffix("")): set() for path in sources}
    for path, _, home in _calls(sources):
        reach[str(path.with_suffix(""))].add(str(home.with_suffix("")))
    for via in reach:
        for reached in reach.values():
            if via in reached:
                reached |= reach[via]
    return {frozenset(other for other in reach[unit] if unit in reach[other]) for unit in reach}


def faults(sources: Sources) -> Iterator[str]:
    strays = [path for path in sources if str(path.parent) not in LAYERS]
    if strays:
        yield from (f"src/{path}: is in no layer" for path in strays)
        return
    yield from _includes(sources)
    for path, name, home in _calls(sources):
        if _height(home) > _height(path):
            yield f"src/{path}: calls {name}, which is above it in src/{home}"
    for circle in circles(sources):
        files = sorted(str(path) for path in sources if str(path.with_suffix("")) in circle)
        if len(circle) > LARGEST_CIRCLE:
            yield f"a circle of calls has over {LARGEST_CIRCLE} units: {' '.join(files)}"


def main() -> Iterator[str]:
    for word, canary in CANARIES.items():
        if not any(word in fault for fault in
                   faults({PurePosixPath(name): text for name, text in canary.items()})):
            yield f"the check of {word} missed a planted fault"
    yield from faults({PurePosixPath(path.relative_to(ROOT / "src")): path.read_text()
                       for path in sorted((ROOT / "src").rglob("*.[ch]"))
                       if not path.name.endswith(".mod.c")})


if __name__ == "__main__":
    sys.exit("\n".join(main()) or None)
