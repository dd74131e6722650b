# SPDX-License-Identifier: GPL-2.0
"""Converts modules drawn at random from Debian's kernel, and compiles them."""

import argparse
import hashlib
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.host import BUILD, ROOT, SCRIPTS, cached, locked, tool
from harness.kernels import Kernel
from modules import MAKEFILES, Module, creators, relatives

SEED, SIZE = 1, 50
HOME = BUILD / "census"
CREATES = re.compile(rb"\b(alloc|create)_(ordered_|singlethread_|freezable_)?workqueue\((?!\))")
# What the command says when it needs another module as well.
SHARED = re.compile(r"(\w+) is (?:exported, and no Kbuild|defined outside)")
PORT = ROOT / "tools/port/kpool-port"


@dataclass
class Verdict:
    """converted: every queue that it creates is now a pool. partly: some are. poolless: none is,
    though its items on the system queues are converted. Or else refused, or failed."""

    module: str
    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind:9} {self.module}: {self.detail}"


def remembered(inputs: Iterable[str | bytes], work: Callable[[], list[str]]) -> list[str]:
    """A run that was stopped goes on where it was, and a later one repeats only what changed."""
    digest = hashlib.sha256(repr(list(inputs)).encode()).hexdigest()
    path = HOME / "results" / digest
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".new").write_text(json.dumps(work()))
        path.with_suffix(".new").replace(path)
    return [str(item) for item in json.loads(path.read_text())]


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in sorted(folder.rglob("*")) if path.is_file()}


def new_warnings(module: Module, units: list[str], changed: dict[str, bytes]) -> list[str]:
    def stock() -> list[str]:
        module.reset()
        return module.compile(units)[1]

    module.put(changed)
    compiled, said = module.compile(units)
    if not compiled or not said:
        return said
    before = remembered(["stock", str(module.kernel.path), str(module.folder), *units], stock)
    return list((Counter(said) - Counter(before)).elements())


def judge(module: Module, name: str, others: Sequence[str] = ()) -> list[str]:
    module.reset()
    units = module.units(name)
    own = set().union(*units.values())
    for other in others:
        units |= module.units(other)
    original = module.source / module.relative
    folder = HOME / "converted" / name
    shutil.rmtree(folder, ignore_errors=True)
    for file in set(MAKEFILES).union(*units.values()):
        if (original / file).exists():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(original / file, folder / file)
    before = contents(folder)
    done = subprocess.run([PORT, "."], cwd=folder, text=True, capture_output=True)
    after = contents(folder)
    changed = {file: text for file, text in after.items() if text != before.get(file)}
    has_pool = any(b"kpool_alloc(" in changed.get(file, b"") for file in own)
    if not has_pool and not others:
        if more := relatives(module.kernel, name, SHARED.findall(done.stderr)):
            kind, detail = judge(module, name, sorted(more))
            return [kind, f"with {', '.join(sorted(Path(one).name for one in more))}: {detail}"]
    causes = re.findall(r"^(\S+:\d+): (?:error|note): (.*)", done.stderr, re.MULTILINE)
    cause = ": ".join(causes[0]) if causes else done.stderr
    if done.returncode:
        clean = causes and not changed and "Nothing was changed" in done.stderr
        return ["refused", cause] if clean else ["failed", done.stderr]
    if not changed:
        return ["failed", "it neither converted nor refused anything"]

    affected = [unit for unit, files in units.items() if files & changed.keys()]
    warnings = remembered(
        [str(module.kernel.path), (ROOT / "include/linux/kpool.h").read_bytes(), name, *affected,
         *changed.values()],
        lambda: new_warnings(module, affected, changed))
    if warnings:
        return ["failed", "\n".join(warnings)]
    if not has_pool:
        return ["poolless" if own & changed.keys() else "refused", cause]
    left = any(CREATES.search(after[file]) for file in own)
    return ["partly" if left else "converted", done.stdout.splitlines()[0]]


def run(kernel: Kernel, seed: int = SEED, size: int = SIZE,
        only: Iterable[str] = ()) -> Iterator[Verdict]:
    tool(SCRIPTS / "need.sh", "coccinelle:spatch", "python3-dev:python3-config")
    source = (cached("source-6.12") / "source").resolve()
    version: list[str | bytes] = [str(kernel.path), *(path.read_bytes() for path in (
        *sorted(PORT.parent.glob("*.*")), PORT, *sorted(Path(__file__).parent.glob("*.py")),
        ROOT / "include/linux/kpool.h"))]
    with locked(HOME):
        population = remembered(["creators", str(kernel.path)], lambda: creators(kernel))
        for name in only or random.Random(seed).sample(population, size):
            module = Module(kernel, source, name, HOME / "tree")
            yield Verdict(name, *remembered([name, *version], lambda: judge(module, name)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--size", type=int, default=SIZE)
    parser.add_argument("module", nargs="*", help="such as drivers/block/loop, in place of a draw")
    options = parser.parse_args()
    kinds: Counter[str] = Counter()
    for verdict in run(Kernel("stock-6.12"), options.seed, options.size, options.module):
        print(verdict, flush=True)
        kinds[verdict.kind] += 1
    print(", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
    raise SystemExit(bool(kinds["failed"]))


if __name__ == "__main__":
    main()
