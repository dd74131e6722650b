# SPDX-License-Identifier: GPL-2.0
"""Decides for each group whether it converts, stays on workqueues or stops the conversion."""

from collections.abc import Callable, Iterator

import api
import hazards
from config import Config, constant, is_pure
from flow import Flow
from groups import Finding, Group, Site
from kbuild import Modules
from layout import Edits
from source import Source, Token
from split import Split
from syntax import Declared, Expr

MARK = "PORT_"
STATEMENT_ENDS = (";", "{", "}")


class Plan:
    def __init__(self, flow: Flow, modules: Modules, user_outside: Callable[[str], str]) -> None:
        self.flow, self.symbols = flow, flow.symbols
        self.modules, self.user_outside = modules, user_outside
        self.marks: dict[Token, str] = {}  # for rewrite.cocci
        self.edits = Edits()  # new text, which has no counterpart to rewrite
        self.converted: list[Group] = []
        self.stays: list[Finding] = []
        self.faults: list[Finding] = []
        self._relays: dict[Source, dict[str, Declared]] = {}
        self._configs = {site: Config(self.symbols, site) for group in flow.groups.all()
                         for site in group.sites if site.call.role == "create"}
        for group in flow.groups.all():
            self._decide(group)
        (self.faults if self.converted or not self.stays else self.stays).extend(flow.faults)
        if self.converted:
            self.faults += [*hazards.worker_tests(flow), *hazards.licences(self.symbols),
                            *hazards.system_flushes(flow, self.converted),
                            *hazards.sizes(flow, self.converted)]
            self._mark_leftovers()

    def _decide(self, group: Group) -> None:
        on_bh = [site for site in self.flow.bh_sites if self.flow.groups[site.name] is group]
        if not group.sites and not on_bh and not group.system_queues:
            return
        handed = {why: Split(self.flow, group, *self.flow.handed[why])
                  for why in group.stays if why in self.flow.handed}
        stays = [*(why for why in group.stays if why not in handed or handed[why].fault),
                 *self._reasons_to_stay(group, on_bh)]
        if stays:
            if group.sites or on_bh:
                self.stays.append(self._staying(group, stays[0]))
            return
        self.converted.append(group)
        self.faults += group.faults
        if per_cpu := self._per_cpu(group):
            self.faults += [*hazards.hotplug(self.symbols, self.modules, group, per_cpu),
                            *hazards.rearming(self.flow, group)]
        splits = [*(Split(self.flow, group, site.name, site.arguments[1]) for site in on_bh),
                  *handed.values()]
        # A relay is written above the first function that needs it.
        for split in sorted(splits, key=lambda one: one.taker.index):
            if split.fault:
                self.faults.append(split.fault)
            else:
                split.apply(self.edits, self._relays.setdefault(split.taker.source, {}))
                self.stays.append(Finding.at(split.taker, f"'{split.access}' gets a second field, "
                                             f"for {split.where}"))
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
        so = f" (so {listed} {'stay' if names[1:] else 'stays'})" if names else ""
        return Finding(why.file, why.line, why.cause + so)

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
            elif not one.owner and not one.is_field and self._lacks_declaration(one):
                yield Finding.at(one.at, f"{one.name} is declared outside this folder")
        for site in group.sites:
            arguments = set(site.call.arguments)
            if arguments & {"W", "T"} and "init" not in roles:
                yield Finding.at(site.name, "nothing in this folder initialises this item")
            if "Q" in arguments and "create" not in roles and not group.system_queues:
                yield Finding.at(site.name, "nothing in this folder creates this queue")
        for token in hazards.system_waits(self.flow, group):
            yield Finding.at(token, "this may wait for others' work on a system queue")

    def _is_defined(self, declared: Declared) -> bool:
        return any(one.value if one.is_function and "typedef" not in one.storage
                   else "extern" not in one.storage for one in self.symbols.lookup(declared.at))

    def _lacks_declaration(self, declared: Declared) -> bool:
        """A file uses it that could not, with only the declarations in this folder."""
        found = self.symbols.lookup(declared.at)
        if declared.at.outer or any(one.is_macro or one.storage & {"static", "typedef"}
                                    or self.symbols.is_shared(one.at.source) for one in found):
            return False
        return any(use.step(-1).text not in (".", "->") and use.source in self.symbols.syntax
                   and self.symbols.expr([use]) and set(self.symbols.lookup(use)) & set(found)
                   and all(one.at.source is not use.source for one in found)
                   for use in self.symbols.occurrences({declared.name}))

    def _export(self, name: Token) -> str:
        """Why the symbol may have users that are not converted with it."""
        if not any(one.at.source.name.endswith(".h") for one in self.symbols.lookup(name)):
            return "no header in this folder declares it"
        if all(self.modules.may_share(source.name, name.source.name)
               for source in self.symbols.sources if name.text in source.words):
            return "no Kbuild in this folder lists another module that uses it"
        user = self.user_outside(name.text)
        return f"{user} uses it" if user else ""

    def _per_cpu(self, group: Group) -> Token | None:
        """Where the group first gets a queue that is, or may be, per-CPU."""
        uses = [site.name for site in group.sites if site.call.role == "schedule"
                or site in self._configs and self._configs[site].per_cpu]
        uses += [token for token in group.system_queues if api.SYSTEM_QUEUES[token.text]]
        return min(uses, key=lambda token: (token.source.name, token.index)) if uses else None

    def _mark(self, token: Token) -> None:
        self.marks[token] = MARK + token.text

    def _convert(self, group: Group, site: Site) -> None:
        name, last = site.name, site.name.step(1).last
        alone = name.step(-1).text in STATEMENT_ENDS and last.step(1).text == ";"
        pure = all(map(is_pure, site.arguments))
        if site in self._configs:
            self._create(group, self._configs[site])
            return
        if name.text.endswith("_on_stack"):
            if not pure or not (alone or name.step(-1).text == ":" and last.step(2).text != "}"):
                self.faults.append(Finding.at(name, f"{name.text}() cannot simply be removed here"))
            self.edits.replace(name, last.step(1), "")
            for token in name.through(last):
                self.marks.pop(token, None)
            return
        if name.text == "enable_and_queue_work" and not (alone and pure):
            self.faults.append(Finding.at(name, f"{name.text}() converts only as a statement, and "
                                          "with no side effect in its arguments"))
        if name.step(-1).text == "return" and (site.call.role == "wait"
                                               or name.text == "workqueue_set_max_active"):
            self.faults.append(Finding.at(name, f"the counterpart of {name.text}() has a result, "
                                          "which a void function cannot return"))
        self._mark(name)
        for letter, expr in zip(site.call.arguments, site.arguments):
            if letter == "T" and self._needs_brackets(expr):
                self.marks[expr.first] = "(" + self.marks.get(expr.first, expr.first.text)
                self.marks[expr.last] = self.marks.get(expr.last, expr.last.text) + ")"
            elif letter == "D" and expr.callee == "msecs_to_jiffies" and len(expr.parts) == 2:
                milliseconds = constant(self.symbols, expr.parts[1])
                if milliseconds is not None and milliseconds < 2 ** 31:
                    self._mark(expr.first)
            elif str(expr) in api.CONSTANTS:
                self._mark(expr.first)

    def _needs_brackets(self, timer: Expr) -> bool:
        """Before ".task" or "->task" is put after it."""
        core = timer.parts[0] if timer.op == "&_" else timer
        if core.op in ("name", "("):
            return any(one.is_macro for one in self.symbols.lookup(core.first))
        return core.op not in (".", "->", "[", "brackets")

    def _create(self, group: Group, config: Config) -> None:
        name, last = config.site.name, config.site.name.step(1).last
        if config.fault or name.region != last.region:
            self.faults.append(Finding.at(name, config.fault or "a directive divides this call"))

        def is_given_to(call: str) -> bool:
            queues = [self.flow.value(site.arguments[site.call.arguments.index("Q")])
                      for site in group.sites if site.name.text == call]
            return any(queue and self.flow.reaches(name, queue.member) for queue in queues)

        self.edits.replace(name, last, config.call(is_given_to("queue_work_node"),
                                                   is_given_to("workqueue_set_max_active")))

    def _mark_leftovers(self) -> None:
        """Constants and forward declarations, in code where no workqueue is left."""
        for source, syntax in self.symbols.syntax.items():
            for tokens in [source.tokens, *source.blocks.values()]:
                forward = [token for token in tokens if token.text in api.TYPES
                           and (token.step(-1).text, token.step(1).text) == ("struct", ";")]
                fates = {token in self.marks or token in self.edits.texts for token in tokens
                         if token.text in api.CALLS and token.step(1).text == "("
                         or token.text in api.TYPES and token.step(-1).text == "struct"
                         and token not in forward}
                if fates == {True} or not fates and not self.stays:
                    for token in tokens:
                        if token in forward and fates or token.text in api.CONSTANTS \
                                and (token, token) in syntax.expressions:
                            self._mark(token)
