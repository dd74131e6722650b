# SPDX-License-Identifier: GPL-2.0
"""Gives an item that goes both to a BH queue and to a thread a second field, for the BH queue."""

from flow import Flow
from groups import Finding, Group, Site
from layout import Edits
from source import Token
from syntax import Declared


class Split:
    """Only for "INIT_WORK(&p->f, fn); queue_work(system_bh_wq, &p->f);". The item is idle then, so
    it does not matter that the two fields do not exclude each other."""

    def __init__(self, flow: Flow, group: Group, queue: Site) -> None:
        self.symbols, self.aliases, self.queue = flow.symbols, flow.aliases, queue
        self.init = next((site for site in group.sites if site.name.text == "INIT_WORK"
                          and site.name.step(1).last.step(2) is queue.name
                          and site.name.region == queue.name.region
                          and site.name.step(-1).text in (";", "{", "}")
                          and str(site.arguments[0]) == str(queue.arguments[1])), None)
        item = queue.arguments[1]
        self.access = item.parts[0] if item.op == "&_" else item
        fields = self.symbols.member(self.access) if self.access.op in (".", "->") else []
        self.field = fields[0] if len(fields) == 1 else None
        self.fault = self._fault(group)

    def _fault(self, group: Group) -> Finding | None:
        cause, body = "", self.field and self.field.at.outer
        if not self.init or self.init.arguments[1].op != "name" or self.init.name.macro:
            cause = "it is not initialised just before, with a function by name"
        elif not self.field or not body or body.step(-2).text != "struct" \
                or self.field.at.step(-2).text != "struct" or self.field.at.step(1).text != ";":
            cause = "it is not a field declared alone in a named struct"
        elif not self._declared_above(self.init.arguments[1].first):
            cause = "its handler is not declared above this function"
        for site in group.sites:
            if not cause and site.call.role == "watch" and \
                    self.aliases[site.name] is self.aliases[self.field]:
                cause = (f"{site.name.text}() at {site.name.source.name}:{site.name.line} "
                         "would miss that one")
        return Finding.at(self.queue.name, f"'{self.access}' goes to a BH queue too, and needs a "
                          f"second field, but {cause}") if cause else None

    def _declared_above(self, handler: Token) -> bool:
        function = self.symbols.function_around(handler)
        return function is not None and any(
            one.is_function and (one.at.source is not handler.source
                                 or one.at.index < function.at.index)
            for one in self.symbols.lookup(handler))

    def _unused(self, name: str) -> str:
        while any(name in source.words for source in self.symbols.sources):
            name += "_"
        return name

    def apply(self, edits: Edits, done: set[tuple[Declared, str]]) -> None:
        assert self.init and self.field and self.field.at.outer and self.field.type_at
        field, handler = self.field, self.init.arguments[1].first
        second, relay = self._unused(f"bh_{field.name}"), self._unused(f"{handler.text}_bh")
        struct = f"struct {self.field.at.outer.step(-1).text}"
        edits.texts[self.init.arguments[0].last] = edits.texts[self.access.last] = second
        edits.texts[handler] = relay
        if (field, "") not in done:
            gap = field.at.source.text[self.field.type_at.end:field.at.start]
            edits.lines_after[field.at.step(1)] = f"struct work_struct{gap}{second};"
        if (field, f"{handler.source.name} {relay}") not in done:
            function = self.symbols.function_around(handler)
            assert function
            edits.define_before(function.at, (
                f"static void {relay}(struct work_struct *work)\n{{\n"
                f"\t{handler.text}(&container_of(work, {struct}, {second})->{field.name});\n}}\n"))
        done |= {(field, ""), (field, f"{handler.source.name} {relay}")}
