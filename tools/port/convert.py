# SPDX-License-Identifier: GPL-2.0
"""Works out a folder's new text, and writes nothing."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import hazards
import includes
import spatch
from flow import follow
from groups import Finding
from kbuild import Modules
from layout import Page
from plan import MARK, Plan
from source import Source
from symbols import Symbols
from values import UNPARSED


@dataclass
class Outcome:
    texts: dict[str, str] = field(default_factory=dict)  # by name in the folder
    stays: list[Finding] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    uses_kpool: bool = False  # before the conversion
    pools: int = 0
    calls: int = 0


def _read(folder: Path) -> dict[str, str]:
    def fail(error: OSError) -> None:
        raise error

    texts = {}
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name in ("Kbuild", "Makefile") or name.endswith((".c", ".h")) \
                    and not name.endswith(".mod.c") and not name.startswith("."):
                path = Path(parent, name)
                texts[str(path.relative_to(folder))] = path.read_bytes().decode("latin-1")
    return texts


def _user_outside(folder: Path, symbol: str) -> str:
    """If the folder is in a kernel tree, another file of that tree which has the symbol."""
    for tree in folder.parents:
        if (tree / "Kbuild").is_file() and (tree / "include/linux/workqueue.h").is_file():
            found = subprocess.run(["grep", "-rlwF", "--include=*.[ch]", "--exclude=*.mod.c",
                                    symbol, "."], cwd=tree, stdout=subprocess.PIPE, text=True)
            if found.returncode > 1:
                raise spatch.Failure(f"cannot search {tree} for users of {symbol}")
            return min((name.removeprefix("./") for name in found.stdout.splitlines()
                        if folder not in (tree / name).parents), default="")
    return ""


def convert(folder: Path) -> Outcome:
    texts = _read(folder)
    sources = [Source(name, text) for name, text in texts.items() if name.endswith((".c", ".h"))]
    if not sources:
        raise spatch.Failure("it has no C file or header")
    plan = Plan(follow(Symbols(sources)),
                Modules({name: text for name, text in texts.items()
                         if not name.endswith((".c", ".h"))}),
                lambda symbol: _user_outside(folder, symbol))
    sites = [site for group in plan.converted for site in group.sites]
    outcome = Outcome({}, plan.stays, plan.faults,
                      any(include.name == includes.KPOOL for source in sources
                          for include in source.includes),
                      sum(site.call.role == "create" for site in sites), len(sites))
    if outcome.faults:
        return outcome

    changed = {token.source for token in [*plan.marks, *plan.edits.texts]}
    sources = [source for source in sources if source in changed]
    hidden = {source: source.to_hide(brace for brace, tokens in source.blocks.items()
                                     if not any(token in plan.marks for token in tokens))
              for source in sources}
    results = spatch.apply("rewrite.cocci", [
        (source.name, source.plain({token: text for token, text in plan.marks.items()
                                    if token.source is source}, hidden[source]))
        for source in sources])
    for source, (_, text) in zip(sources, results):
        plan.edits.take_changes([token for token in source.tokens if token not in hidden[source]],
                                Source(source.name, text).tokens)
        text = includes.adjusted(Source(source.name, Page(source, plan.edits).text()))
        if not plan.edits.are_all_that_changed(source, Source(source.name, text)):
            outcome.faults.append(Finding(source.name, 1, "cannot lay out the converted code"))
        outcome.texts[source.name] = text
    outcome.faults += [Finding.at(token, f"{UNPARSED} '{token.text}'")
                       for token, text in plan.edits.texts.items() if MARK in text
                       and token in plan.marks]
    outcome.faults += hazards.captures(plan.edits.texts)
    return outcome
