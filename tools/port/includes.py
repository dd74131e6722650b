# SPDX-License-Identifier: GPL-2.0
"""Has a converted file include kpool's header, and the workqueue's only while it needs that."""

import re

import api
from source import LEXEME, Source

KPOOL = "<linux/kpool.h>"
REPLACED = ("<linux/workqueue.h>", "<linux/devm-helpers.h>")
PR_FMT = re.compile(r"^#\s*define\s+pr_fmt\b(.*\\\r?\n)*.*\n(\s*#\s*endif.*\n)*", re.MULTILINE)


def _uses_workqueues(source: Source) -> bool:
    # Some files get the timers' header through that of the workqueues.
    return any(token.text.startswith(("WQ_", "WORK_BUSY", "WORK_CPU", "work_on_cpu", "devm_mutex"))
               or token.text in api.SYSTEM_QUEUES or token.text in api.BH_QUEUES
               or token.text in api.CALLS and token.step(1).text == "("
               or token.text in (*api.TYPES, "rcu_work", "timer_list")
               and token.step(-1).text == "struct" for token in source.tokens)


def adjusted(source: Source) -> str:
    lines = source.text.split("\n")
    guarded = source.name.endswith(".h") and bool(source.macros) and \
        source.tokens[0] is source.macros[0] and source.tokens[0].step(1).text in ("", "1")
    code = next((token.line for token in source.tokens if not token.macro), len(lines))
    first_use = next((token.line for token in source.tokens
                      if "kpool" in token.text.lower() and not token.macro), len(lines))
    plain = [include for include in source.includes
             if include.depth <= guarded and include.line < first_use]
    plain = [include for include in plain if include.line < code] or plain
    linux = [include for include in plain if include.name.startswith("<linux/")]
    if linux:
        # In order if they are sorted, and otherwise last.
        names = [include.name for include in linux]
        disorder = sum(one > other for one, other in zip(names, names[1:]))
        later = [include for include in linux if include.name > KPOOL]
        old = [include for include in linux if include.name == REPLACED[0]]
        at = later[0].line - 1 if later and disorder * 6 <= len(names) else (old or linux)[-1].line
    elif plain:
        # A driver's own header may have to come first, to define pr_fmt() or DEBUG.
        at = plain[-1].line if plain[0].name.startswith('"') else plain[0].line - 1
    else:
        at = _after_pr_fmt(source, first_use) or (
            source.macros[0].line if guarded else _first_line(source))
    end = "\r" * lines[0].endswith("\r")
    new = [] if any(include.name == KPOOL for include in plain) else [f"#include {KPOOL}{end}"]
    if new and not linux:
        follows_directive = at and source.plain().split("\n")[at - 1].strip()
        new = [end, *new] if follows_directive and (not plain or at >= plain[0].line) \
            else [*new, end]
    gone = set() if _uses_workqueues(source) else {
        include.line - 1 for include in plain if include.name in REPLACED}
    kept = [[] if number in gone else [line] for number, line in enumerate(lines)]
    kept.insert(at, new)
    return "\n".join(line for group in kept for line in group)


def _after_pr_fmt(source: Source, first_use: int) -> int:
    """kpool's header would define it first."""
    text = "\n".join(source.text.split("\n")[:first_use])
    return max((text.count("\n", 0, match.end()) for match in PR_FMT.finditer(text)), default=0)


def _first_line(source: Source) -> int:
    """After the comments that open the file, but before the one that belongs to its first code."""
    code = next(number for number, line in enumerate(source.plain().split("\n")) if line.strip())
    comments = [match.span() for match in LEXEME.finditer(source.text)
                if match.lastgroup == "comment"]
    for start, end in reversed(comments[1:]):
        if source.text.count("\n", 0, end) == code - 1:
            code = source.text.count("\n", 0, start)
    return code
