# SPDX-License-Identifier: GPL-2.0
"""Decides for each group whether it converts, stays on workqueues or stops the conversion."""

from collections.abc import Callable, Iterator

import api
from config import Config, constant, is_pure
from flow import Flow
from groups import Finding, Group, Site
from kbuild import Modules
from layout import Edits
from source import Token
from split import Split
from syntax import Declared, Expr

MARK = "PORT_"
STATEMENT_ENDS = (";", "{", "}")
SIZE_CHECKS = {"BUILD_BUG_ON", "BUILD_BUG_ON_MSG", "static_assert", "_Static_assert"}


class Plan:
    def __init__(self, flow: Flow, modules: Modules, user_outside: Callable[[str], str]) -> None:
        self.flow, self.symbols = flow, flow.symbols
        self.modules, self.user_outside = modules, user_outside
        self.marks: dict[Token, str] = {}  # for rewrite.cocci
        self.edits = Edits()  # new text, which has no counterpart to rewrite
        self.converted: list[Group] = []
        self.stays: list[Finding] = []
        self.faults: list[Finding] = []
        self._split: set[tuple[Declared, str]] = set()
        self._hotplug = list(self._tokens(lambda word: word.startswith(api.HOTPLUG)))
        self._configs = {site: Config(self.symbols, site) for group in flow.groups.all()
                         for site in group.sites if site.call.role == "create"}
        for group in flow.groups.all():
            self._decide(group)
        if self.converted or not self.stays:
            self.faults += flow.faults
        if self.converted:
            self.faults += [*self._folder_faults(), *self._size_faults()]
            self._mark_leftovers()

    def _decide(self, group: Group) -> None:
        on_bh = [site for site in self.flow.bh_sites if self.flow.groups[site.name] is group]
        if not group.sites and not on_bh and not group.system_queues:
            return
        stays = [*group.stays, *self._reasons_to_stay(group, on_bh)]
        if stays:
            if group.sites or on_bh:
                self.stays.append(self._staying(group, stays[0]))
            return
        self.converted.append(group)
        self.faults += [*group.faults, *self._hotplug_faults(group)]
        splits = [Split(self.flow, group, site) for site in on_bh]
        for split in splits:
            if split.fault:
                self.faults.append(split.fault)
            else:
                split.apply(self.edits, self._split)
                self.stays.append(Finding.at(split.queue.name, f"'{split.access}' gets a second "
                                             "field, for the BH queue"))
        for token in group.renames:
            self._mark(token)
        for site in group.sites:
            if all(site is not split.init for split in splits):
                self._convert(group, site)

    @staticmethod
    def _staying(group: Group, why: Finding) -> Finding:
        names = sorted({one.name for one in group.declared
                        if one.parameters is None and (one.is_field or not one.at.outer)
                        and not one.owner and not one.is_macro})
        listed = ", ".join(names[:4]) + (f" and {len(names) - 4} more" if names[4:] else "")
        return Finding(why.file, why.line, why.cause + (f" (so {listed} stay{'s' * (not names[1:])})"
                                                       if names else ""))

    def _reasons_to_stay(self, group: Group, on_bh: list[Site]) -> Iterator[Finding]:
        roles = {site.call.role for site in group.sites}
        bh = group.bh_queues + [site.name for site in on_bh if not roles & {"queue", "schedule"}]
        bh += [site.name for site in group.sites
               if site in self._configs and self._configs[site].may_have("WQ_BH")]
        for token in bh:
            yield Finding.at(token, "BH work has no counterpart")
        for token in group.exports:
            if cause := self._export(token):
                yield Finding.at(token, f"{token.text} is exported, and {cause}")
        for one in group.declared:
            if not one.owner and not one.is_field and not self._is_defined(one):
                yield Finding.at(one.at, f"{one.name} is defined outside this folder")
        for site in group.sites:
            arguments = set(site.call.arguments)
            if arguments & {"W", "T"} and "init" not in roles:
                yield Finding.at(site.name, "nothing in this folder initialises this item")
            if "Q" in arguments and "create" not in roles and not group.system_queues:
                yield Finding.at(site.name, "nothing in this folder creates this queue")
        for token in group.system_waits:
            yield Finding.at(token, "this may wait for others' work on a system queue")

    def _is_defined(self, declared: Declared) -> bool:
        return any(one.value if one.is_function and "typedef" not in one.storage
                   else "extern" not in one.storage for one in self.symbols.lookup(declared.at))

    def _export(self, name: Token) -> str:
        """Why the symbol may have users that are not converted with it."""
        if not any(one.at.source.name.endswith(".h") for one in self.symbols.lookup(name)):
            return "no header in this folder declares it"
        if all(self.modules.may_share(source.name, name.source.name)
               for source in self.symbols.sources if name.text in source.words):
            return "no Kbuild in this folder lists another module that uses it"
        user = self.user_outside(name.text)
        return f"{user} uses it" if user else ""

    def _tokens(self, wanted: Callable[[str], bool]) -> Iterator[Token]:
        for source in self.symbols.sources:
            if any(map(wanted, source.words)):
                yield from (token for token in source.tokens if wanted(token.text))

    def _hotplug_faults(self, group: Group) -> Iterator[Finding]:
        per_cpu = [token for token in group.system_queues if api.SYSTEM_QUEUES[token.text]]
        per_cpu += [site.name for site in group.sites if site.call.role == "schedule"
                    or site in self._configs and self._configs[site].per_cpu]
        files = {site.name.source.name for site in group.sites}
        for callback in self._hotplug if per_cpu else []:
            if any(self.modules.may_share(name, callback.source.name) for name in files):
                yield Finding.at(per_cpu[0], "per-CPU work in a module with CPU hotplug callbacks "
                                 f"({callback.source.name}:{callback.line}): a pool's threads leave "
                                 "a dying CPU earlier than a workqueue's")
                return

    def _folder_faults(self) -> Iterator[Finding]:
        for token in self._tokens(api.WORKER_TESTS.__contains__):
            yield Finding.at(token, f"{token.text} does not recognise a pool's thread")
        if any(group.system_queues or any(site.call.role == "schedule" for site in group.sites)
               for group in self.converted):
            waits = [token for group in self.flow.groups.all() for token in group.system_waits]
            for token in [*waits, *self._tokens("flush_scheduled_work".__eq__)]:
                yield Finding.at(token, "a flush of a system queue would miss the converted items")

    def _size_faults(self) -> Iterator[Finding]:
        """A task is larger than a work item, and may no longer fit where its struct is put."""
        grown = {one.at.outer for group in self.converted for one in group.declared
                 if one.is_field and not one.pointer and one.parameters is None
                 and self.flow.kinds[one] in ("task", "timer")}
        known = 0
        while known < len(grown):
            known = len(grown)
            grown |= {body for body, fields in self.symbols.members.items() for one in fields
                      if not one.pointer and grown.intersection(self.symbols.structs(one) or [])}
        for area in self._tokens("cb".__eq__):
            cast = area
            while cast.step(-1).is_name or cast.step(-1).text in ("->", ".", "&", "(", ")"):
                cast = cast.step(-1)
                if cast.text == ")" and cast.partner and cast.step(-1).text == "*":
                    if grown.intersection(self.symbols.structs_named(cast.partner.items()[0]) or []):
                        yield Finding.at(area, "a larger item may not fit in this control buffer")
        for check in self._tokens(SIZE_CHECKS.__contains__):
            for token in check.through(check.step(1).last):
                if token.text == "sizeof" and token.step(1).text == "(" and grown.intersection(
                        self._measured(token.step(1).items()[0]) or []):
                    yield Finding.at(check, "this checks the size of a struct that would grow")

    def _measured(self, tokens: list[Token]) -> list[Token] | None:
        expr = self.symbols.expr(tokens) if tokens[0].source in self.symbols.syntax else None
        return self.symbols.structs_of(expr) if expr else self.symbols.structs_named(tokens)

    def _mark(self, token: Token) -> None:
        self.marks[token] = MARK + token.text

    def _convert(self, group: Group, site: Site) -> None:
        name, last = site.name, site.name.step(1).last
        alone = name.step(-1).text in STATEMENT_ENDS and last.step(1).text == ";"
        if site in self._configs:
            self._create(group, self._configs[site])
            return
        if name.text.endswith("_on_stack"):
            if not alone and not (name.step(-1).text == ":" and last.step(2).text != "}") \
                    or not is_pure(site.arguments[0]):
                self.faults.append(Finding.at(name, f"{name.text}() cannot simply be removed here"))
            self.edits.replace(name, last.step(1), "")
            for token in name.through(last):
                self.marks.pop(token, None)
            return
        if name.text == "enable_and_queue_work" and not (alone and all(map(is_pure, site.arguments))):
            self.faults.append(Finding.at(name, f"{name.text}() converts only as a statement, and "
                                          "with no side effect in its arguments"))
        self._mark(name)
        for letter, expr in zip(site.call.arguments, site.arguments):
            if letter == "T" and self._needs_brackets(expr):
                self.marks[expr.first] = "(" + self.marks.get(expr.first, expr.first.text)
                self.marks[expr.last] = self.marks.get(expr.last, expr.last.text) + ")"
            elif letter == "D" and expr.callee == "msecs_to_jiffies" and len(expr.parts) == 2:
                milliseconds = constant(self.symbols, expr.parts[1])
                if milliseconds is not None and milliseconds < 2 ** 31:
                    self._mark(expr.first)
        for token in name.through(last):
            if token.text in api.CONSTANTS:
                self._mark(token)

    def _needs_brackets(self, timer: Expr) -> bool:
        """Before ".task" or "->task" is put after it."""
        core = timer.parts[0] if timer.op == "&_" else timer
        return core.op not in ("name", ".", "->", "[", "(", "brackets") or (
            core.op in ("name", "(") and any(one.is_macro for one in self.symbols.lookup(core.first)))

    def _create(self, group: Group, config: Config) -> None:
        name, last = config.site.name, config.site.name.step(1).last
        if config.fault or name.region != last.region:
            self.faults.append(Finding.at(name, config.fault or "a directive divides this call"))
        by_node = any(site.name.text == "queue_work_node" for site in group.sites)
        self.edits.replace(name, last, config.call(by_node))

    def _mark_leftovers(self) -> None:
        """Constants and forward declarations, in files where no workqueue is left."""
        for source in self.symbols.syntax:
            words = [token for token in source.tokens if token.text in api.TYPES
                     and token.step(-1).text == "struct" or token.text in api.CALLS
                     and token.step(1).text == "("]
            forward = [token for token in words if token.step(1).text == ";"]
            left = [token for token in words if token not in self.marks
                    and token not in self.edits.texts and token not in forward]
            if not left and len(words) > len(forward):
                for token in forward:
                    self._mark(token)
            if not left and (not self.stays or len(words) > len(forward)):
                for expr in self.symbols.syntax[source].expressions.values():
                    if expr.op == "name" and expr.first.text in api.CONSTANTS:
                        self._mark(expr.first)
