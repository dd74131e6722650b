# SPDX-License-Identifier: GPL-2.0
"""Gives a second field to an item that goes both to a pool and where only a work item can: to a BH
queue, or to a function outside the folder."""

from flow import Flow
from groups import Finding, Group, Site
from layout import Edits
from source import Token
from syntax import Declared, Expr


def _place(site: Site) -> str:
    return f"{site.name.text}() at {site.name.source.name}:{site.name.line}"


class Split:
    """Only if "INIT_WORK(&p->f, fn);" comes just before every use. The item is idle then, so it
    does not matter that the two fields do not exclude each other."""

    def __init__(self, flow: Flow, group: Group, taker: Token, item: Expr) -> None:
        self.flow, self.symbols, self.group, self.taker = flow, flow.symbols, group, taker
        on_bh = taker.text == "queue_work"
        self.tag, self.where = ("bh", "a BH queue") if on_bh else ("wq", f"{taker.text}()")
        self.init = self._init_before(taker, item)
        self.access = item.parts[0] if item.op == "&_" else item
        fields = self.symbols.member(self.access) if self.access.op in (".", "->") else []
        self.field = fields[0] if len(fields) == 1 else None
        cause = self._obstacle()
        self.fault = Finding.at(taker, f"'{self.access}' goes to {self.where} too, and needs a "
                                f"second field, but {cause}") if cause else None

    def _init_before(self, call: Token, item: Expr) -> Site | None:
        return next((site for site in self.group.sites if site.name.text == "INIT_WORK"
                     and site.name.step(1).last.step(2) is call
                     and site.name.region == call.region
                     and site.name.step(-1).text in (";", "{", "}")
                     and str(site.arguments[0]) == str(item)), None)

    def _obstacle(self) -> str:
        body = self.field and self.field.at.outer
        if not self.init or self.init.arguments[1].op != "name" or self.init.name.macro:
            return "it is not initialised just before, with a function by name"
        if not self.field or not body or body.step(-2).text != "struct" \
                or self.field.at.step(-2).text != "struct" or self.field.at.step(1).text != ";":
            return "it is not a field declared alone in a named struct"
        if not self._declared_above(self.init.arguments[1].first):
            return "its handler is not declared above this function"
        sites = [site for site in self.group.sites
                 if self.flow.item_of(site) is self.flow.aliases[self.field]]
        for site in sites:
            if site.call.role == "watch" or site.name.text.endswith("_autocancel"):
                return f"{_place(site)} would miss that one"
        submits = [site for site in sites if site.call.role in ("queue", "schedule")]
        for site in submits:
            if not self._init_before(site.name, site.arguments[site.call.arguments.index("W")]):
                return f"it is not initialised just before {_place(site)}"
        return "" if submits else "it goes to no other queue"

    def _declared_above(self, handler: Token) -> bool:
        function = self.symbols.function_around(handler)
        return function is not None and any(
            one.is_function and (one.at.source is not handler.source
                                 or one.at.index < function.at.index)
            for one in self.symbols.lookup(handler))

    def _unused(self, name: str, added: dict[str, Declared]) -> str:
        while added.get(name, self.field) is not self.field \
                or any(name in source.words for source in self.symbols.sources):
            name += "_"
        return name

    def apply(self, edits: Edits, relays: dict[str, Declared]) -> None:
        """The relays are those written so far in this file, with the field of each."""
        assert self.init and self.field and self.field.at.outer and self.field.type_at
        field, handler = self.field, self.init.arguments[1].first
        second = self._unused(f"{self.tag}_{field.name}", {})
        relay = self._unused(f"{handler.text}_{self.tag}", relays)
        struct = f"struct {self.field.at.outer.step(-1).text}"
        edits.texts[self.init.arguments[0].last] = edits.texts[self.access.last] = second
        edits.texts[handler] = relay
        gap = field.at.source.text[self.field.type_at.end:field.at.start]
        edits.lines_after.setdefault(field.at.step(1), set()).add(
            f"struct work_struct{gap}{second};")
        if relay not in relays:
            function = self.symbols.function_around(handler)
            assert function
            edits.define_before(function.at, (
                f"static void {relay}(struct work_struct *work)\n{{\n"
                f"\t{handler.text}(&container_of(work, {struct}, {second})->{field.name});\n}}\n"))
        relays[relay] = field
