# SPDX-License-Identifier: GPL-2.0
"""Joins each work item, handler and queue with whatever takes it: a call, a variable or a field."""

from collections.abc import Hashable, Sequence

import api
from audit import Audit
from groups import Site
from source import Token
from symbols import CONTAINERS, Symbols
from syntax import Declared, Expr
from values import UNPARSED, Learned, Value, Values

STORES = {"WRITE_ONCE", "rcu_assign_pointer", "RCU_INIT_POINTER", "smp_store_release", "xchg",
          "swap", "this_cpu_write"}
ACTIONS = {"devm_add_action", "devm_add_action_or_reset", "drmm_add_action",
           "drmm_add_action_or_reset"}
# The argument of each that is a path of fields, and no expression.
PATHS = {**dict.fromkeys(CONTAINERS, 2), "from_work": 2, "from_timer": 2, "offsetof": 1,
         "offsetofend": 1, "sizeof_field": 1}


def follow(symbols: Symbols) -> "Flow":
    """Start again whenever that leads to more code to parse, or to more things to follow."""
    learned = Learned(set(), set())
    symbols.parse(api.WORDS, {"typedef"})
    while True:
        known = len(learned)
        flow = Flow(symbols, learned)
        if symbols.parse(flow.names, flow.bases()):
            continue
        flow.run()
        Audit(flow).run()
        if not symbols.parse(flow.strangers, set()) and len(learned) == known:
            return flow


class Flow(Values):
    def __init__(self, symbols: Symbols, learned: Learned) -> None:
        super().__init__(symbols, learned)
        self.bh_sites: list[Site] = []  # queue_work() on a system BH queue

    def _site(self, name: Token, call: api.Call) -> None:
        given = self.arguments(name.step(1))
        arguments = [expr for expr in given if expr]
        if len(arguments) < max(len(given), len(call.arguments)):
            self.refuse(name, f"{UNPARSED} '{name.text}'")
            return
        self.seen.add(name)
        site = Site(name, arguments)
        if name.text == "queue_work" and str(arguments[0]) in api.BH_QUEUES:
            self.use(arguments[0])
            self.expect(arguments[1], name, name)
            self.bh_sites.append(site)
            return
        self.groups[name].sites.append(site)
        for letter, expr in zip(call.arguments, arguments):
            if letter in "WTQF":
                self.expect(expr, name, name)
        if call.stays:
            self.stay(name, name, call.stays)
        elif name.text == "__DELAYED_WORK_INITIALIZER" and str(arguments[2]) != "0":
            self.stay(name, name, api.DEFERRABLE)

    def _call(self, call: Expr) -> None:
        name, bracket = call.callee, call.parts[0].last.step(1)
        if name and self.api_call(call.first):
            return
        arguments = self.arguments(bracket)
        callees, pointer = self.declarations(call.parts[0]), self.use(call.parts[0])
        if name in PATHS:
            self._container(call)
        elif callees or pointer:
            self._pass(call, callees, pointer, arguments)
        elif name in STORES and len(arguments) == 2 and arguments[0]:
            self._store(arguments[0], arguments[1], call.first)
        elif name in ACTIONS and len(arguments) == 3:
            self._action(arguments[1], arguments[2], call.first)
        elif name == "memset" and len(arguments) == 3 and str(arguments[1]) == "0":
            self._clear(call, arguments[0], arguments[2])

    def _pass(self, call: Expr, callees: list[Declared], pointer: Value | None,
              arguments: list[Expr | None]) -> None:
        for position, expr in enumerate(arguments):
            parameters = [one.parameters[position] for one in callees
                          if one.parameters and position < len(one.parameters)]
            for parameter in parameters:
                if "..." in (parameter.at.text, parameter.at.step(1).text):
                    continue
                if parameter in self.tracked and (
                        not parameter.is_macro or parameter in self.learned.required
                        or self.value(expr)):
                    self.expect(expr, parameter, call.first)
                elif self.value(expr) and self.adopt([parameter]):
                    self.use(expr)
                elif parameter.type_at and parameter.type_at.step(-1).text == "struct":
                    # Its type shows that this is another field of the same name, in a macro.
                    self.use(expr)
            # A work_func_t has no list of parameters here.
            if pointer and not parameters and (len(arguments) == 1 or self.value(expr)):
                self.expect(expr, pointer.member, call.first)

    def _action(self, function: Expr | None, data: Expr | None, at: Token) -> None:
        """A devres action gets its argument back as a void pointer."""
        if function and (self.value(data) or self.value(function)):
            for one in self.declarations(function):
                if one.parameters and self.adopt(one.parameters[-1:]):
                    self.use(function)
                    self.expect(data, one, at)

    def _clear(self, call: Expr, target: Expr | None, size: Expr | None) -> None:
        value = self.use(target)
        if value and size and any(expr.op == "sizeof_" for expr in size.walk()):
            self.allow_sizes(size, value.member)
        elif value:
            self.fault(value.member, call.first, f"memset() clears '{target}' with a fixed size")

    def _container(self, call: Expr) -> None:
        items = call.first.step(1).items()
        if len(items) <= PATHS[call.callee]:
            return
        path = [token for token in items[PATHS[call.callee]] if token.is_name]
        if call.callee.startswith("from_"):
            variable = self.symbols.expr(items[0])
            bodies, pointer = self.symbols.structs_of(variable) if variable else None, items[1]
        else:
            bodies, pointer = self.symbols.structs_named(items[PATHS[call.callee] - 1]), items[0]
        value = self.value(call)
        for name in path:
            if value and name.text == "work":
                self.groups[value.member].renames.append(name)
            elif value:
                self.fault(value.member, name, f"'{call}' reaches into a work item")
            else:
                found = self.symbols.field(bodies, name.text)
                value = self.value_of(found)
                bodies = self.symbols.structs_of_all(found)
        given = self.symbols.expr(pointer)
        if call.callee == "from_work":
            self.seen.add(call.first)
        if value and PATHS[call.callee] == 2:
            self.expect(given, value.member, call.first)
        elif self.value(given) and not (bodies is None or path[-1].macro):
            value = self.use(given)
            assert value
            self.stay(value.member, call.first,
                      f"'{path[-1].text}' is in a struct from outside this folder")
        else:
            value = self.use(given)
        if value and call.callee == "from_work":
            self.groups[value.member].renames.append(call.first)

    def _store(self, target: Expr, expr: Expr | None, at: Token) -> None:
        self._assign(self.use(target), self.declarations(target), expr, at, str(target))
        if value := self.value(expr):
            self.join_namesakes(target, value.member)

    def _assign(self, target: Value | None, found: Sequence[Declared], expr: Expr | None,
                at: Token, name: str) -> None:
        value = self.value(expr)
        if target:
            self.expect(expr, target.member, at)
            if value and value.whole and target.whole:
                self.fault(target.member, at, f"the work item '{expr}' is copied")
        elif value and not self.adopt(found):
            self.use(expr)
            if found:
                self.fault(value.member, at, f"'{expr}' is stored in '{name}', of another type")
            else:
                self.leaves(value, at, f"'{expr}' is stored in '{name}', from outside this folder")

    def _declaration(self, one: Declared) -> None:
        if one.is_macro and not one.owner and one.name in api.WORDS:
            self.refuse(one.at, f"this folder redefines {one.name}")
        elif one.is_macro:
            value = self.symbols.expr_from(one.value)
            if value and value.last.step(1).text == "" and (one in self.kinds or self.value(value)):
                if one in self.learned.required or self.value(value):
                    self.adopt([one])
                    self.expect(value, one, one.at)
            elif one in self.kinds and not one.owner:
                self.refuse(one.at, f"cannot tell what the macro {one.name} gives")
        elif one.value and one.value.text != "{":
            value = self.symbols.expr_from(one.value)
            self._assign(self.value_of([one]), [one], value, one.at, one.name)
        elif one.value and one in self.kinds and not one.is_function:
            self._elements(one.value, one)

    def _elements(self, brace: Token, member: Hashable) -> None:
        for item in brace.items():
            words = [token.text for token in item]
            if words[0] == ".":
                self.fault(member, item[0], "an initialiser reaches into a work item")
            else:
                value = item[words.index("=") + 1:] if "=" in words else item
                self.expect(self.symbols.expr(value), member, item[0])

    def _token(self, token: Token) -> None:
        before, after = token.step(-1), token.step(1)
        call = self.api_call(token)
        if call and after.text == "(" and token is not token.macro:
            self._site(token, call)
        elif token.text == "return":
            function = self.symbols.function_around(token)
            if function and function in self.kinds:
                self.expect(self.symbols.expr_from(after), function, token)
        elif (before.text == "." and after.text == "=" and token.outer and token.outer.text == "{"
              and token not in self.seen):
            self.seen.add(token)
            found, expr = self.symbols.designated(token), self.symbols.expr_from(after.step(1))
            target = self.value_of(found)
            if target and after.step(1).text == "{":
                self._elements(after.step(1), target.member)
            else:
                self._assign(target, found, expr, token, "." + token.text)

    def run(self) -> None:
        expressions = list(self.symbols.expressions())
        for expr in expressions:
            if expr.op in ("name", ".", "->"):
                self.seen.add(expr.last)
            if expr.callee in PATHS:
                for path in self.arguments(expr.first.step(1))[PATHS[expr.callee]:]:
                    self.paths.update(path.walk() if path else [])
        for expr in expressions:
            if expr.op == "(":
                self._call(expr)
            elif expr.op == "=" and len(expr.parts) == 2:
                self._store(expr.parts[0], expr.parts[1], expr.first)
            elif expr.op in ("==", "!=") and len(expr.parts) == 2:
                value = self.use(expr.parts[0]) or self.use(expr.parts[1])
                for part in expr.parts if value else []:
                    self.expect(part, value and value.member, expr.first)
        for one in self.symbols.declared:
            self._declaration(one)
            self.seen.add(one.at)
        for source in self.symbols.syntax:
            for token in source.tokens:
                if token.is_name:
                    self._token(token)
        for expr in expressions:
            self.value(expr)
