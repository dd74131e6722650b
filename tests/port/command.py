# SPDX-License-Identifier: GPL-2.0
"""What the command writes, what it refuses, and how it treats the files. Boots nothing."""

import difflib
import os
import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from harness.host import ROOT, Error, tool
from harness.kernels import Kernel
from harness.report import Case
from refusals import BOUND, PRELUDE, UNSAFE, body

SHAPES = Path(__file__).parent / "shapes"
Done = subprocess.CompletedProcess[str]

HOTPLUG = 'static void up(void) { cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "x", on, off); }\n'
EXPORTER = {
    "Makefile": "obj-m += core.o user.o\n",
    "core.h": "extern struct workqueue_struct *shared;\n",
    "core.c": '#include "core.h"\nstruct workqueue_struct *shared;\nEXPORT_SYMBOL(shared);\n'
              'void start(void) { shared = create_workqueue("shared"); }\n',
    "user.c": '#include "core.h"\nvoid stop(void) { flush_workqueue(shared); }\n',
}


def verdict(name: str, faults: Sequence[str]) -> Case:
    return Case(name, "failed" if faults else "passed", "\n".join(faults))


def port(folder: Path | str) -> Done:
    return subprocess.run([ROOT / "tools/port/kpool-port", folder], text=True, capture_output=True)


def make_port(*variables: str) -> Done:
    env = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.run(["make", "-s", "port", *variables], cwd=ROOT, env=env, text=True,
                          capture_output=True)


def fill(folder: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def contents(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): path.read_bytes().decode()
            for path in sorted(folder.rglob("*")) if path.is_file()}


def shapes(suffix: str, newline: str = "\n") -> dict[str, str]:
    return {path.stem: path.read_text().replace("\n", newline)
            for path in SHAPES.glob(f"*{suffix}")}


def differences(folder: Path, wanted: Mapping[str, str]) -> list[str]:
    found = contents(folder)
    return [line for name in sorted({*found, *wanted}) for line in difflib.unified_diff(
        wanted.get(name, "").split("\n"), found.get(name, "").split("\n"), name, name, lineterm="")]


def converts(folder: Path, wanted: Mapping[str, str], done: Done) -> list[str]:
    return [done.stderr] if done.returncode or done.stderr else differences(folder, wanted)


def refuses(folder: Path, said: str, run: Callable[[Path], Done] = port) -> list[str]:
    before = contents(folder)
    done = run(folder)
    if done.returncode and re.search(said, done.stderr) and "Traceback" not in done.stderr:
        return differences(folder, before)
    return [f"it did not fail with '{said}', but said: {done.stderr}"]


def compiles(kernel: Kernel, folder: Path) -> list[str]:
    fill(folder, {"Kbuild": f"obj-m := board.o driver.o\nccflags-y := -I{ROOT}/include\n"})
    try:
        tool("make", "-s", "-C", kernel.path / "build", f"M={folder}", "W=1", "board.o",
             "driver.o", strict=True)
    except Error as error:
        return [str(error)]
    return []


def output(kernel: Kernel, scratch: Path) -> Iterator[Case]:
    folder = fill(scratch / "shapes", shapes(".in"))
    (folder / "driver.c").chmod(0o640)
    yield verdict("the output is as expected", converts(folder, shapes(".out"), port(folder)))
    yield verdict("a file keeps its mode",
                  ["it changed"] * ((folder / "driver.c").stat().st_mode & 0o777 != 0o640))
    yield verdict("a second run changes nothing", converts(folder, shapes(".out"), port(folder)))
    yield verdict("the output compiles with no warning", compiles(kernel, folder))

    folder = scratch / "port_after"
    before = (folder / "calls.c").read_text()
    done = port(folder)
    yield verdict("nor does one where some work has stayed", [done.stderr] * (
        bool(done.returncode) or (folder / "calls.c").read_text() != before))

    folder = fill(scratch / "-it's $(a) \"b\" #é*", shapes(".in", "\r\n"))
    yield verdict("make port takes CRLF files, at an odd path with a trailing slash", converts(
        folder, shapes(".out", "\r\n"), make_port(f"DIR={os.path.relpath(folder, ROOT)}/")))


def refusals(scratch: Path) -> Iterator[Case]:
    folder = fill(scratch / "prelude", {"thing.c": PRELUDE})
    done = port(folder)
    yield verdict("the code that the refusals add to converts", [done.stderr] * (
        "kpool_alloc" not in contents(folder)["thing.c"]))
    for number, (cause, code) in enumerate(UNSAFE + BOUND):
        lines = (PRELUDE + code).splitlines()
        line = next(n for n, text in enumerate(lines, 1) if text.endswith("// here"))
        folder = fill(scratch / f"refusal-{number}", {"thing.c": PRELUDE + code})
        yield verdict(f"refused ({cause}): {lines[line - 1].removesuffix('// here').strip()}",
                      refuses(folder, rf"/thing.c:{line}: error: .*{re.escape(cause)}"))


def changes(folder: Path, *names: str) -> list[str]:
    before, done = contents(folder), port(folder)
    changed = [name for name, text in contents(folder).items() if text != before[name]]
    return [f"it changed {changed}: {done.stderr}"] * (changed != sorted(names))


def several_modules(scratch: Path) -> Iterator[Case]:
    files = {"thing.c": PRELUDE, "cpus.c": HOTPLUG}
    yield verdict("per-CPU work is refused in a module with hotplug callbacks", refuses(
        fill(scratch / "hotplug", {**files, "Kbuild": "a-y := thing.o \\\n cpus.o\n"}),
        r"thing.c:11: error: per-CPU work in a module with CPU hotplug callbacks \(cpus.c:1\)"))
    yield verdict("but not in the module next to it", changes(
        fill(scratch / "neighbour", {**files, "Kbuild": "obj-m := thing.o cpus.o\n"}), "thing.c"))
    yield verdict("nor is unbound work", changes(fill(scratch / "unbound", {
        **files, "thing.c": PRELUDE.replace('"thing", 0', '"thing", WQ_UNBOUND')}), "thing.c"))

    yield verdict("an exported queue converts with its users",
                  changes(fill(scratch / "exported", EXPORTER), "core.c", "core.h", "user.c"))
    yield verdict("and not without them", refuses(
        fill(scratch / "alone", {**EXPORTER, "user.c": ""}), "core.c:3: error: shared is exported"))
    tree = fill(scratch / "tree", {"Kbuild": "", "include/linux/workqueue.h": "",
                                   "far/far.c": EXPORTER["user.c"]})
    yield verdict("nor if its kernel tree has another",
                  refuses(fill(tree / "near", EXPORTER), "far/far.c uses it"))
    yield verdict("one file's fault leaves the others as they are", refuses(fill(scratch / "one", {
        **shapes(".in"), "sub/z.c": PRELUDE + body("u->work = t->work;")}), "sub/z.c:18: error"))


def bad_input(scratch: Path) -> Iterator[Case]:
    folder = fill(scratch / "bad", {"thing.c": PRELUDE, "empty/notes": ""})
    for name, said in (("missing", "no such folder"), ("thing.c", "not a folder"),
                       ("empty", "no C file")):
        yield verdict(f"bad input: {said}", refuses(folder, said, lambda top: port(top / name)))
    yield verdict("bad input: no DIR", refuses(folder, "DIR=path", lambda _: make_port()))
    latin = fill(scratch / "latin", {"thing.c": ""}) / "thing.c"
    odd = b'/* \xe9\x85\xff */\nstatic const char odd[] = "\xe9\xa0";\n'
    latin.write_bytes(PRELUDE.encode() + odd)
    done = port(latin.parent)
    yield verdict("bytes that are not UTF-8 stay as they are", [f"it said: {done.stderr}"] * (
        not latin.read_bytes().endswith(odd) or b"kpool_alloc" not in latin.read_bytes()))
    linked = fill(scratch / "linked", shapes(".in"))
    (linked / "thing.c").symlink_to(folder / "thing.c")
    yield verdict("nothing is written through a link that leaves the folder",
                  refuses(linked, "outside the folder"))


def cases(kernel: Kernel, scratch: Path) -> list[Case]:
    return [*output(kernel, scratch), *refusals(scratch), *several_modules(scratch),
            *bad_input(scratch)]
