# SPDX-License-Identifier: GPL-2.0
"""Expressions and declarations, put together from the extents that parse.cocci reports."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from source import Source, Token, text_of

TAGS = {"struct", "union", "enum"}
BUILTIN = {"void", "char", "short", "int", "long", "unsigned", "signed", "float", "double", "bool"}
QUALIFIERS = {"const", "volatile", "static", "extern", "typedef", "register", "inline", "__inline",
              "__inline__", "__always_inline", "restrict"}
TYPEOF = {"typeof", "__typeof__", "__typeof"}
# Macros that declare a variable: the type, or the argument that has it, and the name's argument.
DECLARERS: dict[str, tuple[str | int, int]] = {
    "DECLARE_WORK": ("work_struct", 0), "DECLARE_DELAYED_WORK": ("delayed_work", 0),
    "DECLARE_DEFERRABLE_WORK": ("delayed_work", 0), "DEFINE_PER_CPU": (0, 1),
    "DEFINE_PER_CPU_ALIGNED": (0, 1), "DEFINE_PER_CPU_SHARED_ALIGNED": (0, 1),
    "DECLARE_PER_CPU": (0, 1), "DECLARE_FLEX_ARRAY": (0, 1),
}


@dataclass(eq=False)
class Expr:
    first: Token
    last: Token
    parts: list["Expr"] = field(default_factory=list)
    parent: "Expr | None" = None

    @property
    def op(self) -> str:
        """An infix or postfix operator, "&_" and the like for a prefix, or a word."""
        if self.first is self.last:
            return "name" if self.first.is_name else "literal"
        if self.parts and self.parts[0].first is self.first:
            return self.parts[0].last.step(1).text
        if self.first.text != "(":
            return self.first.text + "_"
        if not self.parts or self.last.text == "}":
            return "block"
        return "brackets" if self.first.partner is self.last else "cast"

    @property
    def callee(self) -> str:
        return self.first.text if self.op == "(" and self.parts[0].op == "name" else ""

    @property
    def bare(self) -> "Expr":
        return self.parts[0].bare if self.op == "brackets" else self

    def walk(self) -> Iterator["Expr"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def __str__(self) -> str:
        return text_of(self.first, self.last)


@dataclass(eq=False)
class Declared:
    """A variable, field, parameter, function, typedef or macro; or a type with no name."""

    at: Token  # the name, if there is one
    name: str = ""
    type: str = ""  # a tag, a typedef or a keyword
    type_at: Token | None = None
    body: Token | None = None  # the brace of a struct that is defined on the spot
    pointer: bool = False
    storage: frozenset[str] = frozenset()
    parameters: list["Declared"] | None = None  # of a function, a pointer to one or a macro
    value: Token | None = None  # where the initialiser or the body starts
    owner: "Declared | None" = None  # of a parameter
    is_macro: bool = False
    is_field: bool = False

    @property
    def is_function(self) -> bool:
        return self.parameters is not None and self.at.step(1).text == "("


def _split(tokens: list[Token]) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.text == ",":
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def declared_by(tokens: list[Token]) -> list[Declared]:
    """Read one declaration, given without what its brackets hold."""
    words = [token.text for token in tokens]
    head = next((n for n, word in enumerate(words) if not word.isidentifier()), len(words))
    storage = frozenset(words[:head]) & QUALIFIERS
    if head and words[head - 1] in DECLARERS and words[head:head + 1] == ["("]:
        return [_by_declarer(tokens[head - 1], storage)]
    names = [n for n in range(head) if words[n] not in QUALIFIERS]
    if not names:
        return []
    # A macro such as STATIC can stand before the type.
    at = next((n for n in names if words[n] in TAGS | BUILTIN | TYPEOF), names[0])
    rest, body = at + 1, None
    if words[at] in TAGS and rest < head:
        at, rest = rest, rest + 1
    if words[rest:rest + 1] == ["{"]:
        body, rest = tokens[rest], rest + 2
    elif words[at] in TYPEOF:
        rest += 2
    while rest < head and words[rest] in BUILTIN:
        rest += 1
    return [_declarator(part, Declared(tokens[at], "", words[at], tokens[at], body, False, storage))
            for part in _split(tokens[rest:])]


def _declarator(tokens: list[Token], declared: Declared) -> Declared:
    for token in tokens:
        if token.text == "=":
            declared.value = token.step(1)
            break
        if token.text == "*":
            declared.pointer = True
        elif token.text == "(" and token.step(1).text == "*" and not declared.name:
            pointer = declared.pointer
            _declarator(token.items()[0], declared)
            declared.pointer = pointer
        elif token.text == "(" and declared.parameters is None and (
                token.step(-1) is declared.at or token.step(-1).text == ")"):
            declared.parameters = [(declared_by(item) or [Declared(item[0])])[0]
                                   for item in token.items()]
            for parameter in declared.parameters:
                parameter.owner = declared
        elif token.is_name and token.text not in QUALIFIERS and not declared.name:
            declared.at, declared.name = token, token.text
    return declared


def _by_declarer(macro: Token, storage: frozenset[str]) -> Declared:
    kind, position = DECLARERS[macro.text]
    items = macro.step(1).items()
    declared = (Declared(macro, type=kind, type_at=macro) if isinstance(kind, str)
                else declared_by(items[kind])[0])
    declared.at = items[position][0]
    declared.name = declared.at.text
    declared.storage = storage | ({"extern"} if macro.text == "DECLARE_PER_CPU" else set())
    return declared


def fields_of(body: Token) -> list[Declared]:
    fields = []
    for item in body.items(";"):
        if item[0].text.startswith(("struct_group", "__struct_group")):
            group = item[1]
            for member in group.items(";"):
                # The group's own name, and its tag, come before the first member.
                fields += declared_by(_split(member)[-1] if member[0] is group.step(1) else member)
        else:
            fields += declared_by(item)
    for one in fields:
        one.is_field = True
    return fields


def macro_of(name: Token) -> Declared:
    macro = Declared(name, name.text, value=name.step(1), is_macro=True)
    bracket = name.step(1)
    if bracket.text == "(" and bracket.start == name.end:
        macro.parameters = [Declared(item[0], item[0].text, owner=macro, is_macro=True)
                            for item in bracket.items()]
        macro.value = bracket.last.step(1)
    return macro


class Syntax:
    """All that Coccinelle could parse of one file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.expressions: dict[tuple[Token, Token], Expr] = {}
        self.declared: list[Declared] = []
        self.functions: list[Declared] = []
        self._reported: set[str] = set()

    def add(self, report: str) -> list[Declared]:
        """Take in a report, and return the declarations that are new."""
        source, known = self.source, len(self.declared)
        lines = sorted(set(report.splitlines()) - self._reported)
        self._reported.update(lines)
        starts = {(token.line, token.column): token for token in source.tokens}
        ends = {(token.line, token.column + len(token.text)): token for token in source.tokens}
        for line in lines:
            kind, *numbers = line.split()
            first = starts.get((int(numbers[0]), int(numbers[1])))
            last = ends.get((int(numbers[2]), int(numbers[3])))
            if not first or not last or first.macro is not last.macro:
                continue
            if kind == "expression":
                self.expressions[first, last] = Expr(first, last)
            elif kind == "declaration":
                self.declared += declared_by([token for token in first.through(last)
                                              if token.outer is first.outer and token.text != ";"])
            else:
                self._function(first)
        self._nest()
        return self.declared[known:]

    def _function(self, name: Token) -> None:
        first, body = name, name.step(1).last.step(1)
        while first.step(-1).is_name or first.step(-1).text == "*":
            first = first.step(-1)
        for function in declared_by([*first.through(name), name.step(1)]):
            if function.at is name and body.text == "{":
                function.value = body
                self.declared.append(function)
                self.functions.append(function)

    def _nest(self) -> None:
        around: list[Expr] = []
        for expr in sorted(self.expressions.values(), key=lambda e: (e.first.index, -e.last.index)):
            expr.parts = []
            while around and around[-1].last.index < expr.last.index:
                around.pop()
            bracket = expr.first.outer
            while bracket and bracket.text != "{":
                bracket = bracket.outer
            # What stands in braces is a statement or an initialiser, and no operand.
            if around and not (bracket and bracket.index > around[-1].first.index):
                expr.parent = around[-1]
                expr.parent.parts.append(expr)
            around.append(expr)

    def longest_from(self, first: Token) -> Expr | None:
        last, found = first, None
        while last.text not in ("", ";", ",", ")", "}", "]"):
            found = self.expressions.get((first, last.last), found)
            last = last.last.step(1)
        return found
