# SPDX-License-Identifier: GPL-2.0
"""What the names in a folder's code stand for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import spatch
from source import Source, Token
from syntax import TYPEOF, Declared, Expr, Syntax, declared_by, fields_of, macro_of

# Kernel macros whose result has the type of their first argument, or of what that points to.
TRANSPARENT = {"READ_ONCE", "rcu_dereference", "rcu_dereference_protected", "rcu_access_pointer",
               "smp_load_acquire", "per_cpu", "per_cpu_ptr", "this_cpu_ptr", "raw_cpu_ptr",
               "get_cpu_ptr", "get_cpu_var", "this_cpu_read", "no_free_ptr", "xchg"}
# And those whose second argument names the type.
CONTAINERS = {"container_of", "container_of_const", "list_entry", "list_first_entry",
              "list_last_entry", "rb_entry", "llist_entry", "hlist_entry"}


class Symbols:
    """Code is parsed on demand, since most of it has nothing to do with work items."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.syntax: dict[Source, Syntax] = {}
        self.declared: list[Declared] = []
        self.macros: dict[str, list[Declared]] = defaultdict(list)
        self.fields: dict[str, list[Declared]] = defaultdict(list)
        self.members: dict[Token, list[Declared]] = {}  # by a struct's brace
        self._tags: dict[str, list[Token]] = defaultdict(list)
        self._globals: dict[str, list[Declared]] = defaultdict(list)
        self._locals: dict[tuple[Token, str], Declared] = {}  # by the block's brace or the macro
        self._unread: dict[Source, dict[Token, list[Token]]] = {}  # as in Source.blocks
        self._resolving: set[Declared] = set()
        self._included = {include.name.strip('"<>').rpartition("/")[2]
                          for source in sources for include in source.includes}
        for source in sources:
            self._add_macros(source)
            self._add_structs(source)

    def _add_macros(self, source: Source) -> None:
        for macro in map(macro_of, source.macros):
            self.macros[macro.name].append(macro)
            self.declared += [macro, *(macro.parameters or [])]
            self._locals.update(((macro.at, one.name), one) for one in macro.parameters or [])

    def _add_structs(self, source: Source) -> None:
        for body in source.structs:
            self._tags[body.step(-1).text].append(body)
            self.members[body] = fields_of(body)
            for one in self.members[body]:
                self.fields[one.name].append(one)
                self._add(one)

    def _add(self, declared: Declared) -> None:
        self.declared.append(declared)
        for parameter in declared.parameters or []:
            self._add(parameter)

    def parse(self, words: set[str], declarations: set[str]) -> bool:
        """Parse the code that has one of the words, and the headers that may have one of the
        declarations. Say whether any of it was new."""
        jobs = []
        for source in self.sources:
            if source.words & words or self.is_shared(source) and source.words & declarations:
                unread = self._unread.get(source, source.blocks)
                left = {brace: tokens for brace, tokens in unread.items()
                        if not any(token.text in words for token in tokens)}
                if source not in self.syntax or len(left) < len(unread):
                    self._unread[source] = left
                    wanted = unread.keys() - left.keys()
                    jobs.append((source, source.to_hide(source.blocks.keys() - wanted)))
        reports = spatch.apply("parse.cocci", [(source.name, source.plain(hidden=hidden))
                                               for source, hidden in jobs])
        for (source, _), (report, _) in zip(jobs, reports):
            for declared in self.syntax.setdefault(source, Syntax(source)).add(report):
                self._add(declared)
                scope = declared.at.outer
                while scope and scope.text != "{":
                    scope = scope.outer
                if scope:
                    self._locals[scope, declared.name] = declared
                else:
                    self._globals[declared.name].append(declared)
                if declared.is_function and declared.value:
                    for parameter in declared.parameters or []:
                        self._locals[declared.value, parameter.name] = parameter
        return bool(jobs)

    def occurrences(self, words: set[str]) -> Iterator[Token]:
        for source in self.sources:
            if source.words & words:
                yield from (token for token in source.tokens if token.text in words)

    def expr(self, tokens: Sequence[Token]) -> Expr | None:
        return self.syntax[tokens[0].source].expressions.get((tokens[0], tokens[-1]))

    def expr_from(self, first: Token | None) -> Expr | None:
        syntax = first and self.syntax.get(first.source)
        return syntax.longest_from(first) if syntax and first else None

    def expressions(self) -> Iterator[Expr]:
        for syntax in self.syntax.values():
            yield from syntax.expressions.values()

    def function_around(self, token: Token) -> Declared | None:
        while token.outer:
            token = token.outer
        functions = self.syntax[token.source].functions
        return next((one for one in functions if one.value is token), None)

    def is_shared(self, source: Source) -> bool:
        return source.name.endswith(".h") or source.name.rpartition("/")[2] in self._included

    def lookup(self, name: Token) -> list[Declared]:
        """Every declaration of what a name stands for: prototypes, and one for each #ifdef."""
        if name.macro and (name.macro, name.text) in self._locals:
            return [self._locals[name.macro, name.text]]
        scope = name.outer
        while scope:
            local = self._locals.get((scope, name.text))
            if local and local.at.index <= name.index and "extern" not in local.storage:
                return [local]
            scope = scope.outer
        return self.named(name.text, name.source)

    def named(self, name: str, source: Source) -> list[Declared]:
        found = self._globals.get(name, []) + self.macros.get(name, [])
        own = [one for one in found if one.at.source is source]
        if any("static" in one.storage for one in own) and not self.is_shared(source):
            return own
        return [one for one in found
                if one in own or self.is_shared(one.at.source)
                or not one.is_macro and not self._is_static(one)
                # A header's macro can use what the file that includes it defines.
                or self.is_shared(source) and not own]

    def _is_static(self, declared: Declared) -> bool:
        return any("static" in one.storage and one.at.source is declared.at.source
                   for one in self._globals[declared.name])

    def structs(self, declared: Declared) -> list[Token] | None:
        """The braces of the struct that it is or points to.

        The list is empty for a struct from outside the folder, and None if the type is unknown.
        """
        if declared in self._resolving:  # a macro or a typedef that leads back to itself
            return None
        self._resolving.add(declared)
        found = self._structs(declared)
        self._resolving.remove(declared)
        return found

    def _structs(self, declared: Declared) -> list[Token] | None:
        at = declared.type_at
        if declared.body:
            return [declared.body]
        if not at or declared.type in TYPEOF:
            model = self.expr_from(at.step(2) if at else declared.value)
            return self.structs_of(model) if model else None
        if at.step(-1).text not in ("struct", "union"):
            return self.structs_of_all([one for one in self.lookup(at)
                                        if "typedef" in one.storage or one.is_macro])
        if at.macro and (at.macro, at.text) in self._locals:
            return None
        tags = [declared.type, *(one.value.text for one in self.macros.get(declared.type, [])
                                 if one.value and one.parameters is None)]
        bodies = [body for tag in tags for body in self._tags.get(tag, [])]
        return [body for body in bodies if body.source is at.source] or bodies

    def structs_of_all(self, candidates: Sequence[Declared]) -> list[Token] | None:
        found = [self.structs(one) for one in candidates]
        return None if None in found else [body for bodies in found for body in bodies or []]

    def structs_named(self, tokens: list[Token]) -> list[Token] | None:
        return self.structs_of_all(declared_by(tokens))

    def structs_of(self, expr: Expr) -> list[Token] | None:
        op = expr.op
        if op == "name":
            found = self.lookup(expr.first)
            return self.structs_of_all(found) if found else None
        if op in (".", "->"):
            return self.structs_of_all(self.member(expr))
        if op == "cast":
            return self.structs_named(expr.first.items()[0])
        if op == "(" and expr.callee in TRANSPARENT and len(expr.parts) > 1:
            return self.structs_of(expr.parts[1])
        if op == "(" and expr.callee in CONTAINERS:
            return self.structs_named(expr.first.step(1).items()[1])
        if op in ("(", "[", "&_", "*_", "brackets", "+", "="):
            return self.structs_of(expr.parts[0])
        return self.structs_of(expr.parts[-1]) if op == "?" else None

    def field(self, bodies: list[Token] | None, name: str) -> list[Declared]:
        """In a struct of unknown type, it could be any field of that name."""
        if bodies is None:
            return self.fields.get(name, [])
        found = []
        for body in bodies:
            for one in self.members.get(body, []):
                if one.name == name:
                    found.append(one)
                elif not one.name and one.body:
                    found += self.field([one.body], name)
        return found

    def member(self, expr: Expr) -> list[Declared]:
        return self.field(self.structs_of(expr.parts[0]), expr.last.text)

    def initialised_by(self, brace: Token) -> list[Token] | None:
        """The struct that an initialiser's braces fill in."""
        before = brace.step(-1)
        if before.text == ")" and before.partner and before.partner.items():
            return self.structs_named(before.partner.items()[0])
        for declared in self.syntax[brace.source].declared:
            if declared.value is brace:
                return self.structs(declared)
        if before.text == "=" and before.step(-2).text == ".":
            return self.structs_of_all(self.designated(before.step(-1)))
        return self.initialised_by(brace.outer) if brace.outer and brace.outer.text == "{" else None

    def designated(self, name: Token) -> list[Declared]:
        """The field of ".name = value"."""
        if name.step(-2).is_name and name.step(-3).text == ".":
            return self.field(self.structs_of_all(self.designated(name.step(-2))), name.text)
        return self.field(self.initialised_by(name.outer) if name.outer else None, name.text)
