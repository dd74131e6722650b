# SPDX-License-Identifier: GPL-2.0
"""Which expressions are work items, handlers or queues, and the group that each belongs to."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import api
from groups import Finding, Group, Groups, Site
from source import Token
from symbols import TRANSPARENT, Symbols
from syntax import Declared, Expr, declared_by

ALLOCATES = re.compile(r"(devm_)?(k[v]?|v)[mzc]alloc(_array)?(_node)?|alloc_percpu|ERR_PTR")
UNPARSED = "Coccinelle cannot parse the code around"


@dataclass
class Value:
    member: Hashable  # of its group
    kind: str  # as in api.TYPES, or "any"
    whole: bool = False  # an item itself, and no pointer to it
    address: bool = False  # it may point to a pointer, which can be written through it


@dataclass
class Learned:
    """What has no workqueue type, but was found to hold such a value."""

    carriers: set[Declared]  # void pointers, macros and macros' parameters
    required: set[Declared]  # parameters that a macro uses as such a value

    def __len__(self) -> int:
        return len(self.carriers) + len(self.required)


class Values:
    def __init__(self, symbols: Symbols, learned: Learned) -> None:
        self.symbols, self.learned = symbols, learned
        self.groups = Groups()
        # Smaller sets, of what may be the very same thing. A call does not join its item and queue.
        self.aliases = Groups()
        self.faults: list[Finding] = []  # which may concern any group
        # For an item that stays because it is passed out of the folder: the callee, and the item.
        self.handed: dict[Finding, tuple[Token, Expr]] = {}
        self.strangers: set[str] = set()  # callees that no file parsed so far declares
        self._passed: list[tuple[Hashable, Hashable]] = []  # a queue, and the pointer it is put in
        self._values: dict[Expr, Value | None] = {}
        self.used: set[Expr] = set()  # values that go somewhere understood
        self.paths: set[Expr] = set()  # such as container_of()'s last argument: no values
        self.seen: set[Token] = set()  # tokens whose meaning is known
        self.kinds: dict[Declared, str] = {}  # of what each holds or returns
        self.tracked: set[Declared] = set()  # those, and functions that take one
        self._find_declarations()
        self.names = {one.name for one in self.tracked
                      if one.name and not one.owner and (one.is_field or not one.at.outer)}

    # What is followed

    def join(self, one: Hashable, other: Hashable) -> None:
        self.groups.join(one, other)
        if not (isinstance(one, Token) and one.text in api.CALLS
                and api.CALLS[one.text].role == "queue"):
            self.aliases.join(one, other)

    def _give(self, value: Value, taker: Hashable) -> None:
        """Two queues that are put in one plain pointer do not become each other."""
        plain = isinstance(taker, Expr) or isinstance(taker, Declared) \
            and taker.at.step(-2) is taker.type_at and taker.at.step(1).text != "["
        if plain and value.kind == "queue" and not value.address:
            self.groups.join(taker, value.member)
            self._passed.append((value.member, taker))
        else:
            self.join(taker, value.member)

    def reaches(self, queue: Hashable, place: Hashable) -> bool:
        found = [self.aliases[queue]]
        for holder in found:
            found += {self.aliases[taker] for given, taker in self._passed
                      if self.aliases[given] is holder} - set(found)
        return self.aliases[place] in found

    def item_of(self, site: Site) -> Group:
        """The same for two calls that may be about the same item."""
        value = next((self.value(expr) for letter, expr in zip(site.call.arguments, site.arguments)
                      if letter in "WT"), None)
        return self.aliases[value.member if value else site.name]

    def _find_declarations(self) -> None:
        typedefs: dict[str, Declared] = {}
        known = -1
        while known < len(self.tracked):
            known = len(self.tracked)
            for one in self.symbols.declared:
                if one in self.kinds:
                    continue
                if self._names_type(one):
                    self._track(one, api.TYPES[one.type])
                elif one.type in typedefs:
                    self._track(one, self.kinds.get(typedefs[one.type], "function"))
                    self.join(one, typedefs[one.type])
                elif one in self.learned.carriers:
                    self._track(one, "any")
            typedefs = {one.name: one for one in self.tracked if "typedef" in one.storage}
        for one in self.symbols.declared:
            if one in self.tracked:
                self.groups[one].declared.append(one)
                if one.name and not one.owner and not one.is_field:
                    for other in self.followed(self.symbols.lookup(one.at)):
                        self.join(one, other)

    @staticmethod
    def _names_type(one: Declared) -> bool:
        return one.type in api.TYPES and one.type_at is not None and (
            one.type_at.step(-1).text == "struct" or one.type_at.text != one.type
            or one.type == "work_func_t")

    def _track(self, one: Declared, kind: str) -> None:
        if not one.name and not one.owner:  # "struct work_struct;"
            return
        self.kinds[one] = kind
        self.tracked.add(one)
        if one.type_at and one.type_at.text in api.TYPES:
            self.groups[one].renames.append(one.type_at)
            self.seen.add(one.type_at)
        # The names in "struct work_struct a, b;" can only have one type.
        self.groups.join(one, one.type_at or one)
        while one.owner:
            self.tracked.add(one.owner)
            if not one.is_macro:
                self.join(one, one.owner)
            one = one.owner

    def followed(self, candidates: Sequence[Declared]) -> list[Declared]:
        return [one for one in candidates if one in self.tracked]

    def bases(self) -> set[str]:
        """The names on whose types it depends which struct a field of interest is in."""
        return {part.first.text for expr in self.symbols.expressions()
                if expr.op in (".", "->") and expr.last.text in self.names
                for part in expr.walk()
                if part.op == "name" and not self.symbols.lookup(part.first)}

    def declarations(self, expr: Expr) -> list[Declared]:
        if expr.op == "name":
            return self.symbols.lookup(expr.first)
        if expr.op in (".", "->"):
            return self.symbols.member(expr)
        if expr.op in ("brackets", "[", "*_"):
            return self.declarations(expr.parts[0])
        return []

    def arguments(self, bracket: Token) -> list[Expr | None]:
        return [self.symbols.expr(item) for item in bracket.items()]

    def api_call(self, name: Token) -> api.Call | None:
        """The folder may have a function or a variable of its own by the same name."""
        ours = name.text in api.CALLS and any(not one.is_macro for one in self.symbols.lookup(name))
        return None if ours or name.step(-1).text in (".", "->") else api.CALLS.get(name.text)

    # Values

    def value(self, expr: Expr | None) -> Value | None:
        if expr is None or expr in self.paths:
            return None
        if expr not in self._values:
            self._values[expr] = None
            self._values[expr] = self._evaluate(expr)
        return self._values[expr]

    def use(self, expr: Expr | None) -> Value | None:
        if expr:
            self.used.add(expr)
        return self.value(expr)

    def value_of(self, candidates: Sequence[Declared]) -> Value | None:
        found = [one for one in self.followed(candidates)
                 if not one.is_macro or one.parameters is None]
        if not found:
            return None
        for other in found:
            self.join(found[0], other)
        one = found[0]
        kind = "function" if one.parameters is not None else self.kinds[one]
        return Value(one, kind, kind in ("task", "timer") and not one.pointer,
                     one.at.step(1).text == "[" or one.at.step(-2).text == "*")

    def _evaluate(self, expr: Expr) -> Value | None:
        op, parts, first = expr.op, expr.parts, expr.first
        if op == "name":
            return self._name(first)
        if op in (".", "->"):
            return self._member(expr)
        if op == "(":
            return self._result(expr)
        if op == "cast":
            return self._cast(expr)
        if op in ("brackets", "[", "&_", "*_", "+", "++", "++_", "=") and parts:
            value = self.use(parts[0])
            if value and op in ("&_", "*_", "+"):
                return Value(value.member, value.kind, op == "*_" and not self._indirect(value),
                             op != "*_")
            return value
        if op == "?":
            # "a ?: b" has two parts.
            value = self.value(parts[-1]) or self.value(parts[-2])
            if value:
                self.expect(parts[-1], expr, first)
                self.expect(parts[-2], expr, first)
                return replace(value, member=expr)
        return None

    @staticmethod
    def _indirect(value: Value) -> bool:
        one = value.member
        return value.kind not in ("task", "timer") or (
            isinstance(one, Declared) and one.at.step(-1).text == one.at.step(-2).text == "*")

    def _name(self, name: Token) -> Value | None:
        found = self.symbols.lookup(name)
        if found and not all(one.is_macro and name.text in api.WORDS for one in found):
            return self.value_of(found)
        if name.text in api.SYSTEM_QUEUES:
            self.groups[name].system_queues.append(name)
            self.groups[name].renames.append(name)
        elif name.text in api.BH_QUEUES:
            self.groups[name].bh_queues.append(name)
        else:
            return None
        return Value(name, "queue")

    def _member(self, expr: Expr) -> Value | None:
        name, whole = expr.last, self.use(expr.parts[0])
        if not whole:
            return self.value_of(self.symbols.member(expr)) if name.text in self.names else None
        if name.text in ("work", "func"):
            self.groups[whole.member].renames.append(name)
            return Value(whole.member, "task" if name.text == "work" else "function",
                         name.text == "work")
        self.fault(whole.member, name, f"'{expr}' reaches into a work item")
        return None

    def _result(self, call: Expr) -> Value | None:
        name = call.first
        known = self.api_call(name) if call.callee else None
        if known:
            return Value(name, known.result) if known.result else None
        if call.callee in TRANSPARENT and len(call.parts) > 1:
            return self.use(call.parts[1])
        if call.callee in ("container_of", "alloc_percpu"):
            items = name.step(1).items()
            return self._typed(items[call.callee == "container_of"], name)
        for one in self.declarations(call.parts[0]):
            if one in self.kinds and one.parameters is not None:
                return Value(one, self.kinds[one])
        return None

    def _typed(self, tokens: list[Token], member: Hashable) -> Value | None:
        for one in declared_by(tokens):
            if self._names_type(one) and one.type_at:
                self.seen.add(one.type_at)
                self.groups[member].renames.append(one.type_at)
                return Value(member, api.TYPES[one.type])
        return None

    def _cast(self, expr: Expr) -> Value | None:
        tokens, operand = expr.first.items()[0], expr.parts[-1]
        value, inner = self._typed(tokens, expr.first), self.value(operand)
        if value:
            self.expect(operand, value.member, expr.first, cast=True)
            return value
        if not inner:
            return None
        self.use(operand)
        if [token.text for token in tokens] == ["void", "*"]:
            return Value(inner.member, "any")
        # A pointer to a struct's first field is one to the struct, with either type of field.
        head = self.value_of([one for body in self.symbols.structs_named(tokens) or []
                              for one in self.symbols.members[body][:1]])
        if head and head.whole:
            self.join(head.member, inner.member)
        elif [token.text for token in tokens] != ["void"]:
            self.fault(inner.member, expr.first, f"'{operand}' is cast to another type")
        return None

    # What takes a value

    def fault(self, member: Hashable, at: Token, cause: str) -> None:
        self.groups[member].faults.append(Finding.at(at, cause))

    def refuse(self, at: Token, cause: str) -> None:
        self.faults.append(Finding.at(at, cause))

    def stay(self, member: Hashable, at: Token, cause: str) -> None:
        self.groups[member].stays.append(Finding.at(at, cause))

    def adopt(self, candidates: Sequence[Declared], required: bool = False) -> bool:
        """Follow these from the next round on, if their types allow such a value."""
        fit = [one for one in candidates
               if one.is_macro or one.type == "void" and one.pointer and one.parameters is None]
        self.learned.carriers.update(fit)
        if required:
            self.learned.required.update(fit)
        return bool(fit)

    def expect(self, expr: Expr | None, member: Hashable, at: Token, cast: bool = False) -> None:
        if expr is None:
            self.refuse(at, f"{UNPARSED} '{at.text}'")
            return
        value, core = self.use(expr), expr
        while core.op in ("brackets", "&_", "*_", "[") or core.callee in TRANSPARENT:
            core = core.parts[bool(core.callee)]
        found = self.declarations(core.parts[0] if core.op == "(" else core)
        if value:
            self._give(value, member)
            self.learned.required.update(one for one in found if one.is_macro)
        elif str(core) in ("NULL", "0") or ALLOCATES.fullmatch(core.callee):
            self.allow_sizes(core, member)
        elif core.op == "?":
            self.expect(core.parts[-1], member, at)
            self.expect(core.parts[-2], member, at)
        elif self.adopt(found, required=True):
            pass
        elif not found and not cast and self._is_outside(core):
            self.strangers.add(core.callee)
            self.join_namesakes(core, member)
            self.stay(member, expr.first, f"'{core}' is declared outside this folder")
            if core.op in (".", "->") and self.symbols.structs_of(core.parts[0]) is None:
                self.refuse(core.first, f"cannot tell the type of '{core.parts[0]}'")
        else:
            self.refuse(expr.first, f"cannot tell where '{expr}' comes from")

    def join_namesakes(self, expr: Expr, member: Hashable) -> None:
        """A pointer in a struct from outside can lead back to a struct of this folder."""
        if expr.op == "->" and expr.parts[0].bare.op in (".", "->") \
                and not self.declarations(expr.parts[0]):
            for one in self.followed(self.symbols.fields.get(expr.last.text, [])):
                self.groups.join(member, one)

    def _is_outside(self, expr: Expr) -> bool:
        if any(token.text == "##" for token in expr.first.step(-1).through(expr.last.step(1))):
            return False
        if expr.op in (".", "->"):
            return not (expr.last.macro and self.symbols.lookup(expr.last))
        return expr.op == "(" or expr.op == "name" and not expr.first.macro

    def allow_sizes(self, call: Expr, member: Hashable) -> None:
        """The size of an item is right for allocating or clearing one, whatever its type."""
        for expr in call.walk():
            if expr.op == "sizeof_":
                for part in expr.parts:
                    self.use(part)
                if not expr.parts:
                    self._typed(expr.first.step(1).items()[0], member)

    def leaves(self, value: Value, at: Token, cause: str) -> None:
        self.stay(value.member, at, cause)
        one = value.member
        if isinstance(one, Declared) and self.learned.carriers.intersection(one.parameters or []):
            self.refuse(at, f"cannot tell what {one.name}() gets as a void pointer")
