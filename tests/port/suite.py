# SPDX-License-Identifier: GPL-2.0
# test-kernel: stock-6.12 debug-6.12
"""kpool-port: a module behaves the same once it is converted, and the command does as it says."""

import re
import runpy
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import command
from harness import guests
from harness.host import ROOT, SCRIPTS, tool
from harness.report import Case, guest_failures
from harness.suites import Target

HERE = Path(__file__).parent


def module(scratch: Path, name: str) -> Path:
    folder = scratch / name
    shutil.copytree(HERE / "every_call", folder)
    (folder / "Kbuild").write_text(f"obj-m := {name}.o\n{name}-y := calls.o\n"
                                   "CFLAGS_calls.o := -Dkernels_helper=schedule_work\n")
    return folder


def calls_in(text: str) -> set[str]:
    return set(re.findall(r"(\w+)\(", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)))


def coverage(before: str, after: str) -> Iterator[Case]:
    calls = runpy.run_path(str(ROOT / "tools/port/api.py"))["CALLS"]
    convertible = {name for name, call in calls.items() if not call.stays}
    yield command.verdict("the module makes every call that has a counterpart",
                          sorted(convertible - calls_in(before)))
    # The rest of the file is the part that has to stay.
    converted = after[:after.index("struct request {")] + after[after.index("void calls_exit"):]
    yield command.verdict("none of them is left in the converted part",
                          sorted(calls.keys() & calls_in(converted)))


def seen(log: str) -> dict[str, list[str]]:
    by_function = defaultdict(list)
    for function, what in re.findall(r"seen: (\w+): (.*)", log):
        by_function[function].append(what)
    return by_function


def same_behaviour(target: Target, scratch: Path) -> Iterator[Case]:
    before, after = module(scratch, "port_before"), module(scratch, "port_after")
    done = command.port(after)
    yield command.verdict("the module converts", [done.stderr] * bool(done.returncode))
    text = (before / "calls.c").read_text()
    yield from coverage(text, (after / "calls.c").read_text())

    guest = target.guest("port")
    guest.modules = [str(before), str(after)]
    result = guests.run(guest, (HERE / "load_both.sh").read_text())
    old, _, new = result.log.partition("loading port_after")
    was, now = seen(old), seen(new)
    logging = re.findall(r"^static \w+ (\w+)\(.*\n\{\n(?:(?!\}).*\n)*?.*SEE\(", text, re.MULTILINE)
    for function in [*logging, "sysfs"]:
        same = was[function] and was[function] == now[function]
        yield command.verdict(f"the same before and after: {function}", [] if same else [
            f"before: {was[function]}", f"after:  {now[function]}"])
    yield from guest_failures(result)


def run(target: Target) -> list[Case]:
    tool(SCRIPTS / "need.sh", "coccinelle:spatch", "python3-dev:python3-config")
    scratch = target.kernel.output / f"port-{target.cpus}cpu"
    shutil.rmtree(scratch, ignore_errors=True)
    cases = list(same_behaviour(target, scratch))
    if target.kernel.stock:
        cases += command.cases(target.kernel, scratch)
    return cases
