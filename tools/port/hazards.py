# SPDX-License-Identifier: GPL-2.0
"""Code that would compile once converted, and then behave otherwise."""

import re
from collections.abc import Iterator, Mapping, Sequence

import api
from config import constant
from flow import Flow
from groups import Finding, Group
from kbuild import Modules
from source import Token
from symbols import Symbols
from syntax import macro_of

SIZE_CHECKS = {"BUILD_BUG_ON", "BUILD_BUG_ON_MSG", "static_assert", "_Static_assert"}
THIS_CPU = {"WORK_CPU_UNBOUND", "smp_processor_id()", "raw_smp_processor_id()"}


def system_waits(flow: Flow, group: Group) -> list[Token]:
    """The flushes whose queue may be a system queue."""
    return [site.name for site in group.sites if site.call.role == "wait" and any(
        flow.reaches(queue, site.name) for queue in group.system_queues)]


def hotplug(symbols: Symbols, modules: Modules, group: Group, per_cpu: Token) -> Iterator[Finding]:
    files = {site.name.source.name for site in group.sites}
    for callback in symbols.occurrences(api.HOTPLUG):
        if any(modules.may_share(name, callback.source.name) for name in files):
            yield Finding.at(per_cpu, "per-CPU work in a module with CPU hotplug callbacks "
                             f"({callback.source.name}:{callback.line}): a pool's threads leave a "
                             "dying CPU earlier than a workqueue's")
            return


def rearming(flow: Flow, group: Group) -> Iterator[Finding]:
    """A timer that is armed during its own run stays on that CPU, where a work item would move."""
    for site in group.sites:
        if not site.name.text.endswith("delayed_work_on") or str(site.arguments[0]) in THIS_CPU:
            continue
        same = [other for other in group.sites if flow.item_of(other) is flow.item_of(site)]
        cpus = {constant(flow.symbols, other.arguments[0]) if other.name.text.endswith("_on")
                else None for other in same if other.call.role in ("queue", "schedule")}
        if len(cpus) == 1 and None not in cpus:
            continue
        handlers = {part.first.text for other in same if other.call.role == "init"
                    for part in other.arguments[other.call.arguments.index("F")].walk()}
        if site.name in _reached_from(flow.symbols, handlers):
            yield Finding.at(site.name, "the item's own handler may arm it for another CPU, and a "
                             "task that is running stays on its CPU")


def _reached_from(symbols: Symbols, names: set[str]) -> set[Token]:
    """The code of these functions, and of the functions and macros that it calls by name."""
    bodies: dict[str, list[Token]] = {}
    for source in symbols.sources:
        for brace in source.blocks:
            if parameters := brace.step(-1).partner:
                bodies.setdefault(parameters.step(-1).text, []).extend(brace.through(brace.last))
        for token in source.tokens:
            if token.macro:
                bodies.setdefault(token.macro.text, []).append(token)
    reached: set[Token] = set()
    while names:
        code = bodies.pop(names.pop(), [])
        reached.update(code)
        names |= {token.text for token in code if token.step(1).text == "("} & bodies.keys()
    return reached


def worker_tests(flow: Flow) -> Iterator[Finding]:
    """Also current_work(), unless it is compared with an item or a handler."""
    unmatched = [group.sites[0].name for group in flow.groups.all() if not group.stays
                 and {site.name.text for site in group.sites} == {"current_work"}]
    for token in [*flow.symbols.occurrences(api.WORKER_TESTS), *unmatched]:
        yield Finding.at(token, f"{token.text} does not treat a kworker and a pool's thread alike")


def licences(symbols: Symbols) -> Iterator[Finding]:
    for token in symbols.occurrences({"MODULE_LICENSE"}):
        if token.step(2).text.startswith('"') and "GPL" not in token.step(2).text:
            yield Finding.at(token, "kpool's symbols are for GPL-compatible modules only")


def system_flushes(flow: Flow, converted: Sequence[Group]) -> Iterator[Finding]:
    if any(group.system_queues or any(site.call.role == "schedule" for site in group.sites)
           for group in converted):
        waits = [token for group in flow.groups.all() for token in system_waits(flow, group)]
        for token in [*waits, *flow.symbols.occurrences({"flush_scheduled_work"})]:
            yield Finding.at(token, "a flush of a system queue would miss the converted items")


def captures(texts: Mapping[Token, str]) -> Iterator[Finding]:
    """A macro would put its argument in the place of a new word, such as the "task" of a timer."""
    for token, text in texts.items():
        for parameter in token.macro and macro_of(token.macro).parameters or []:
            if re.search(rf"(\.|->){re.escape(parameter.name)}\b", token.step(-1).text + text):
                yield Finding.at(token, f"the macro's parameter '{parameter.name}' has the name of "
                                 "one of kpool's fields")


def sizes(flow: Flow, converted: Sequence[Group]) -> Iterator[Finding]:
    """A task is larger than a work item, and may no longer fit where its struct is put."""
    symbols = flow.symbols
    grown = {one.at.outer for group in converted for one in group.declared
             if one.is_field and not one.pointer and one.parameters is None
             and flow.kinds[one] in ("task", "timer")}
    known = 0
    while known < len(grown):
        known = len(grown)
        grown |= {body for body, fields in symbols.members.items() for one in fields
                  if not one.pointer and grown.intersection(symbols.structs(one) or [])}
    tags = {body.step(-1).text for body in grown if body} - {"struct", "union"}
    for area in symbols.occurrences({"cb"}):
        if area.step(-1).text in ("->", ".") and area.step(1).text not in ("->", ".", "(", "=") \
                and tags & _types_around(area) and not _holds_pointers(area):
            yield Finding.at(area, "a larger item may not fit in this control buffer")
    symbols.parse(SIZE_CHECKS, set())
    for check in symbols.occurrences(SIZE_CHECKS):
        for token in check.through(check.step(1).last):
            if token.text in ("sizeof", "offsetof", "offsetofend") and token.step(1).text == "(":
                bodies = grown.intersection(_measured(symbols, token.step(1).items()[0]) or [])
                if any(body and not _still_holds(symbols, token, body) for body in bodies):
                    yield Finding.at(check, "this checks the layout of a struct that would grow")


def _still_holds(symbols: Symbols, measure: Token, body: Token) -> bool:
    """It is about the first field, or about an alignment that the compiler keeps."""
    end = measure.step(1).last
    if measure.text == "offsetof" and end.step(-1).text == symbols.members[body][0].name:
        return True
    if end.step(1).text != "%":
        return False
    if measure.text == "offsetof":
        return end.step(2).text in ("__alignof__", "_Alignof")
    attributes = body.source.text[body.last.end:body.last.step(1).start]
    return measure.text == "sizeof" and end.step(3).text in (")", ",", "==", "!=") \
        and f"__aligned({end.step(2).text})" in attributes


def _measured(symbols: Symbols, tokens: list[Token]) -> list[Token] | None:
    expr = symbols.expr(tokens)
    return symbols.structs_of(expr) if expr else symbols.structs_named(tokens)


def _holds_pointers(area: Token) -> bool:
    """As in "(void **)skb->cb"."""
    while area.step(-1).text in ("->", ".") and area.step(-2).is_name:
        area = area.step(-2)
    return [area.step(back).text for back in (-3, -2, -1)] == ["*", "*", ")"]


def _types_around(token: Token) -> set[str]:
    """The tags in its statement so far, and that of its function's result if it is returned."""
    words: list[str] = []
    while token.text not in ("", ";", "{", "}"):
        words.append(token.text)
        token = token.step(-1)
    if words[-1] == "return":
        while token.outer:
            token = token.outer
        header = [one.text for one in token.source.blocks.get(token, [])]
        words += header[:header.index("(")][::-1] if "(" in header else []
    return {word for word, before in zip(words, words[1:]) if before == "struct"}
