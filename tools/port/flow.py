# SPDX-License-Identifier: GPL-2.0
"""Follows every work item, handler and queue through a folder's code, and groups those that meet.

Three passes leave nothing out. Whatever takes such a value must be given one that is followed.
Each value must go somewhere that is understood. And each token that could name one must be in code
that Coccinelle parsed.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import api
from groups import Finding, Groups, Site
from source import Token
from symbols import CONTAINERS, TRANSPARENT, Symbols
from syntax import TAGS, TYPEOF, Declared, Expr, declared_by

# Calls that only look at a pointer, or that handle the memory of an item as a whole.
LOOKS = re.compile(r"IS_ERR(_OR_NULL)?|PTR_ERR(_OR_ZERO)?|(un)?likely|WARN(_ON)?(_ONCE)?|BUG_ON"
                   r"|ARRAY_SIZE|k[v]?free|vfree|devm_kfree|free_percpu|put_cpu_(ptr|var)")
ALLOCATES = re.compile(r"(devm_)?(k[v]?|v)[mzc]alloc(_array)?(_node)?|alloc_percpu|ERR_PTR")
STORES = {"WRITE_ONCE", "rcu_assign_pointer", "RCU_INIT_POINTER", "smp_store_release", "xchg",
          "swap", "this_cpu_write"}
ACTIONS = {"devm_add_action", "devm_add_action_or_reset", "drmm_add_action",
           "drmm_add_action_or_reset"}
COPIES = {"memcpy", "memmove", "memcmp", "kmemdup"}
# The argument of each that is a path of fields, and no expression.
PATHS = {**dict.fromkeys(CONTAINERS, 2), "from_work": 2, "from_timer": 2, "offsetof": 1,
         "offsetofend": 1, "sizeof_field": 1}
UNPARSED = "Coccinelle cannot parse the code around"


@dataclass
class Value:
    member: Hashable  # of its group
    kind: str  # as in api.TYPES, or "any"
    whole: bool = False  # an item itself, and no pointer to it


@dataclass
class Learned:
    """What has no workqueue type, but was found to hold such a value."""

    carriers: set[Declared]  # void pointers, macros and macros' parameters
    required: set[Declared]  # parameters that a macro uses as such a value

    def __len__(self) -> int:
        return len(self.carriers) + len(self.required)


def follow(symbols: Symbols) -> "Flow":
    learned = Learned(set(), set())
    symbols.parse(api.WORDS, {"typedef"})
    while True:
        known = len(learned)
        flow = Flow(symbols, learned)
        if symbols.parse(flow.names, flow.bases()):
            continue
        flow.run()
        if not symbols.parse(flow.strangers, set()) and len(learned) == known:
            return flow


class Flow:
    def __init__(self, symbols: Symbols, learned: Learned) -> None:
        self.symbols, self.learned = symbols, learned
        self.groups = Groups()
        self.faults: list[Finding] = []  # which may concern any group
        self.bh_sites: list[Site] = []  # queue_work() on a system BH queue
        self.strangers: set[str] = set()  # callees that no file parsed so far declares
        self._values: dict[Expr, Value | None] = {}
        self._used: set[Expr] = set()
        self._paths: set[Expr] = set()
        self._seen: set[Token] = set()
        self.kinds: dict[Declared, str] = {}  # of what each holds or returns
        self.tracked: set[Declared] = set()  # those, and functions that take one
        self._find_declarations()
        self.names = {one.name for one in self.tracked
                      if one.name and not one.owner and (one.is_field or not one.at.outer)}

    # What is followed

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
                    self.groups.join(one, typedefs[one.type])
                elif one in self.learned.carriers:
                    self._track(one, "any")
            typedefs = {one.name: one for one in self.tracked if "typedef" in one.storage}
        for one in self.symbols.declared:
            if one in self.tracked:
                self.groups[one].declared.append(one)
                if one.name and not one.owner and not one.is_field:
                    for other in self._tracked(self.symbols.lookup(one.at)):
                        self.groups.join(one, other)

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
            self._seen.add(one.type_at)
        while one.owner:
            self.tracked.add(one.owner)
            if not one.is_macro:
                self.groups.join(one, one.owner)
            one = one.owner

    def _tracked(self, candidates: Sequence[Declared]) -> list[Declared]:
        return [one for one in candidates if one in self.tracked]

    def bases(self) -> set[str]:
        """The names on whose types it depends which struct a field of interest is in."""
        return {part.first.text for expr in self.symbols.expressions()
                if expr.op in (".", "->") and expr.last.text in self.names
                for part in expr.walk() if part.op == "name" and not self.symbols.lookup(part.first)}

    def _declarations(self, expr: Expr) -> list[Declared]:
        if expr.op == "name":
            return self.symbols.lookup(expr.first)
        if expr.op in (".", "->"):
            return self.symbols.member(expr)
        if expr.op in ("brackets", "[", "*_"):
            return self._declarations(expr.parts[0])
        return []

    def _arguments(self, bracket: Token) -> list[Expr | None]:
        return [self.symbols.expr(item) for item in bracket.items()]

    def _api(self, name: Token) -> api.Call | None:
        """The folder may have a function or a variable of its own by the same name."""
        ours = name.text in api.CALLS and any(not one.is_macro for one in self.symbols.lookup(name))
        return None if ours or name.step(-1).text in (".", "->") else api.CALLS.get(name.text)

    # Values

    def value(self, expr: Expr | None) -> Value | None:
        if expr is None or expr in self._paths:
            return None
        if expr not in self._values:
            self._values[expr] = None
            self._values[expr] = self._evaluate(expr)
        return self._values[expr]

    def _use(self, expr: Expr | None) -> Value | None:
        if expr:
            self._used.add(expr)
        return self.value(expr)

    def _of(self, candidates: Sequence[Declared]) -> Value | None:
        found = [one for one in self._tracked(candidates)
                 if not one.is_macro or one.parameters is None]
        if not found:
            return None
        for other in found:
            self.groups.join(found[0], other)
        one = found[0]
        kind = "function" if one.parameters is not None else self.kinds[one]
        return Value(one, kind, kind in ("task", "timer") and not one.pointer)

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
            value = self._use(parts[0])
            if value and op in ("&_", "*_", "+"):
                return Value(value.member, value.kind, op == "*_" and not self._indirect(value))
            return value
        if op == "?":
            # "a ?: b" has two parts.
            value = self.value(parts[-1]) or self.value(parts[-2])
            if value:
                self.expect(parts[-1], value.member, first)
                self.expect(parts[-2], value.member, first)
            return value
        return None

    @staticmethod
    def _indirect(value: Value) -> bool:
        one = value.member
        return value.kind not in ("task", "timer") or (
            isinstance(one, Declared) and one.at.step(-1).text == one.at.step(-2).text == "*")

    def _name(self, name: Token) -> Value | None:
        found = self.symbols.lookup(name)
        if found and not all(one.is_macro and name.text in api.WORDS for one in found):
            return self._of(found)
        if name.text in api.SYSTEM_QUEUES:
            self.groups[name].system_queues.append(name)
            self.groups[name].renames.append(name)
        elif name.text in api.BH_QUEUES:
            self.groups[name].bh_queues.append(name)
        else:
            return None
        return Value(name, "queue")

    def _member(self, expr: Expr) -> Value | None:
        name, whole = expr.last, self._use(expr.parts[0])
        if not whole:
            return self._of(self.symbols.member(expr)) if name.text in self.names else None
        if name.text in ("work", "func"):
            self.groups[whole.member].renames.append(name)
            return Value(whole.member, "task" if name.text == "work" else "function",
                         name.text == "work")
        self._fault(whole.member, name, f"'{expr}' reaches into a work item")
        return None

    def _result(self, call: Expr) -> Value | None:
        name = call.first
        known = self._api(name) if call.callee else None
        if known:
            return Value(name, known.result) if known.result else None
        if call.callee in TRANSPARENT and len(call.parts) > 1:
            return self._use(call.parts[1])
        if call.callee in ("container_of", "alloc_percpu"):
            items = name.step(1).items()
            return self._typed(items[call.callee == "container_of"], name)
        for one in self._declarations(call.parts[0]):
            if one in self.kinds and one.parameters is not None:
                return Value(one, self.kinds[one])
        return None

    def _typed(self, tokens: list[Token], member: Hashable) -> Value | None:
        for one in declared_by(tokens):
            if self._names_type(one) and one.type_at:
                self._seen.add(one.type_at)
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
        self._use(operand)
        if [token.text for token in tokens] == ["void", "*"]:
            return Value(inner.member, "any")
        # A pointer to a struct's first field is one to the struct, with either type of field.
        heads = [self.symbols.members[body][:1] for body in self.symbols.structs_named(tokens) or []]
        head = self._of([one for fields in heads for one in fields])
        if head and head.whole:
            self.groups.join(head.member, inner.member)
        elif [token.text for token in tokens] != ["void"]:
            self._fault(inner.member, expr.first, f"'{operand}' is cast to another type")
        return None

    # What takes a value

    def _fault(self, member: Hashable, at: Token, cause: str) -> None:
        self.groups[member].faults.append(Finding.at(at, cause))

    def _stays(self, member: Hashable, at: Token, cause: str) -> None:
        self.groups[member].stays.append(Finding.at(at, cause))

    def _adopt(self, candidates: Sequence[Declared], required: bool = False) -> bool:
        """Follow these from the next round on, if their types allow such a value."""
        fit = [one for one in candidates
               if one.is_macro or one.type == "void" and one.pointer and one.parameters is None]
        self.learned.carriers.update(fit)
        if required:
            self.learned.required.update(fit)
        return bool(fit)

    def expect(self, expr: Expr | None, member: Hashable, at: Token, cast: bool = False) -> None:
        if expr is None:
            self.faults.append(Finding.at(at, f"{UNPARSED} '{at.text}'"))
            return
        value, core = self._use(expr), expr
        while core.op in ("brackets", "&_", "*_", "[") or core.callee in TRANSPARENT:
            core = core.parts[bool(core.callee)]
        found = self._declarations(core.parts[0] if core.op == "(" else core)
        if value:
            self.groups.join(member, value.member)
            self.learned.required.update(one for one in found if one.is_macro)
        elif str(core) in ("NULL", "0") or ALLOCATES.fullmatch(core.callee):
            self._sizes(core, member)
        elif core.op == "?":
            self.expect(core.parts[-1], member, at)
            self.expect(core.parts[-2], member, at)
        elif self._adopt(found, required=True):
            pass
        elif not found and not cast and self._is_outside(core):
            self.strangers.add(core.callee)
            self._stays(member, expr.first, f"'{core}' is declared outside this folder")
            if core.op in (".", "->") and self.symbols.structs_of(core.parts[0]) is None:
                self.faults.append(Finding.at(core.first, f"cannot tell the type of '{core.parts[0]}'"))
        else:
            self.faults.append(Finding.at(expr.first, f"cannot tell where '{expr}' comes from"))

    def _is_outside(self, expr: Expr) -> bool:
        if any(token.text == "##" for token in expr.first.step(-1).through(expr.last.step(1))):
            return False
        if expr.op in (".", "->"):
            return not (expr.last.macro and self.symbols.lookup(expr.last))
        return expr.op == "(" or expr.op == "name" and not expr.first.macro

    def _sizes(self, call: Expr, member: Hashable) -> None:
        """The size of an item is right for allocating or clearing one, whatever its type."""
        for expr in call.walk():
            if expr.op == "sizeof_":
                for part in expr.parts:
                    self._use(part)
                if not expr.parts:
                    self._typed(expr.first.step(1).items()[0], member)

    def _site(self, name: Token, call: api.Call) -> None:
        given = self._arguments(name.step(1))
        arguments = [expr for expr in given if expr]
        if len(arguments) < max(len(given), len(call.arguments)):
            self.faults.append(Finding.at(name, f"{UNPARSED} '{name.text}'"))
            return
        self._seen.add(name)
        site = Site(name, arguments)
        if name.text == "queue_work" and str(arguments[0]) in api.BH_QUEUES:
            self._use(arguments[0])
            self.expect(arguments[1], name, name)
            self.bh_sites.append(site)
            return
        self.groups[name].sites.append(site)
        for letter, expr in zip(call.arguments, arguments):
            if letter in "WTQF":
                self.expect(expr, name, name)
        if call.stays:
            self._stays(name, name, call.stays)
        elif name.text == "__DELAYED_WORK_INITIALIZER" and str(arguments[2]) != "0":
            self._stays(name, name, api.DEFERRABLE)

    def _call(self, call: Expr) -> None:
        name, bracket = call.callee, call.parts[0].last.step(1)
        if name and self._api(call.first):
            return
        arguments = self._arguments(bracket)
        callees, pointer = self._declarations(call.parts[0]), self._use(call.parts[0])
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
                if parameter.is_macro and parameter.at.step(1).text == "..." or not parameter.name \
                        and parameter.is_macro:
                    continue
                if parameter in self.tracked and (
                        not parameter.is_macro or parameter in self.learned.required
                        or self.value(expr)):
                    self.expect(expr, parameter, call.first)
                elif self.value(expr) and self._adopt([parameter]):
                    self._use(expr)
            # A work_func_t has no list of parameters here.
            if pointer and not parameters and (len(arguments) == 1 or self.value(expr)):
                self.expect(expr, pointer.member, call.first)

    def _action(self, function: Expr | None, data: Expr | None, at: Token) -> None:
        """A devres action gets its argument back as a void pointer."""
        if function and (self.value(data) or self.value(function)):
            for one in self._declarations(function):
                if one.parameters and self._adopt(one.parameters[-1:]):
                    self._use(function)
                    self.expect(data, one, at)

    def _clear(self, call: Expr, target: Expr | None, size: Expr | None) -> None:
        value = self._use(target)
        if value and size and any(expr.op == "sizeof_" for expr in size.walk()):
            self._sizes(size, value.member)
        elif value:
            self._fault(value.member, call.first, f"memset() clears '{target}' with a fixed size")

    def _container(self, call: Expr) -> None:
        items = call.first.step(1).items()
        if len(items) <= PATHS[call.callee]:
            return
        path = [token for token in items[PATHS[call.callee]] if token.is_name]
        if call.callee.startswith("from_"):
            variable = self.symbols.expr(items[0])
            bodies, pointer = variable and self.symbols.structs_of(variable), items[1]
        else:
            bodies, pointer = self.symbols.structs_named(items[PATHS[call.callee] - 1]), items[0]
        value = self.value(call)
        for name in path:
            if value and name.text == "work":
                self.groups[value.member].renames.append(name)
            elif value:
                self._fault(value.member, name, f"'{call}' reaches into a work item")
            else:
                found = self.symbols.field(bodies, name.text)
                value = self._of(found)
                bodies = self.symbols.structs_of_all(found)
        given = self.symbols.expr(pointer)
        if call.callee == "from_work":
            self._seen.add(call.first)
        if value and PATHS[call.callee] == 2:
            self.expect(given, value.member, call.first)
        elif self.value(given) and not (bodies is None or path[-1].macro):
            value = self._use(given)
            assert value
            self._stays(value.member, call.first, "its item is in a struct from outside this folder")
        else:
            value = self._use(given)
        if value and call.callee == "from_work":
            self.groups[value.member].renames.append(call.first)

    def _store(self, target: Expr, expr: Expr | None, at: Token) -> None:
        self._assign(self._use(target), self._declarations(target), expr, at, str(target))

    def _assign(self, target: Value | None, found: Sequence[Declared], expr: Expr | None,
                at: Token, name: str) -> None:
        value = self.value(expr)
        if target:
            self.expect(expr, target.member, at)
            if value and value.whole and target.whole:
                self._fault(target.member, at, f"the work item '{expr}' is copied")
        elif value and not self._adopt(found):
            self._use(expr)
            if found:
                self._fault(value.member, at, f"'{expr}' is stored in '{name}', of another type")
            else:
                self._leaves(value, at, f"'{expr}' is stored in '{name}', from outside this folder")

    def _leaves(self, value: Value, at: Token, cause: str) -> None:
        self._stays(value.member, at, cause)
        one = value.member
        if isinstance(one, Declared) and self.learned.carriers.intersection(one.parameters or []):
            self.faults.append(Finding.at(at, f"cannot tell what {one.name}() gets as a void pointer"))

    def _declaration(self, one: Declared) -> None:
        if one.is_macro:
            value = self.symbols.expr_from(one.value)
            if value and value.last.step(1).text == "" and (one in self.kinds or self.value(value)):
                if one in self.learned.required or self.value(value):
                    self._adopt([one])
                    self.expect(value, one, one.at)
            elif one in self.kinds and not one.owner:
                self.faults.append(Finding.at(one.at, f"cannot tell what the macro {one.name} gives"))
        elif one.value and one.value.text != "{":
            self._assign(self._of([one]), [one], self.symbols.expr_from(one.value), one.at, one.name)
        elif one.value and one in self.kinds and not one.is_function:
            self._elements(one.value, one)

    def _elements(self, brace: Token, member: Hashable) -> None:
        for item in brace.items():
            words = [token.text for token in item]
            if words[0] == ".":
                self._fault(member, item[0], "an initialiser reaches into a work item")
            else:
                self.expect(self.symbols.expr(item[words.index("=") + 1:] if "=" in words else item),
                            member, item[0])

    def _token(self, token: Token) -> None:
        before, after = token.step(-1), token.step(1)
        call = self._api(token)
        if call and after.text == "(" and token is not token.macro:
            self._site(token, call)
        elif token.text == "return":
            function = self.symbols.function_around(token)
            if function and function in self.kinds:
                self.expect(self.symbols.expr_from(after), function, token)
        elif (before.text == "." and after.text == "=" and token.outer and token.outer.text == "{"
              and token not in self._seen):
            self._seen.add(token)
            found, expr = self.symbols.designated(token), self.symbols.expr_from(after.step(1))
            target = self._of(found)
            if target and after.step(1).text == "{":
                self._elements(after.step(1), target.member)
            else:
                self._assign(target, found, expr, token, "." + token.text)

    # The passes

    def run(self) -> None:
        expressions = list(self.symbols.expressions())
        for expr in expressions:
            if expr.op in ("name", ".", "->"):
                self._seen.add(expr.last)
            if expr.callee in PATHS:
                for path in self._arguments(expr.first.step(1))[PATHS[expr.callee]:]:
                    self._paths.update(path.walk() if path else [])
        for expr in expressions:
            if expr.op == "(":
                self._call(expr)
            elif expr.op == "=" and len(expr.parts) == 2:
                self._store(expr.parts[0], expr.parts[1], expr.first)
            elif expr.op in ("==", "!=") and len(expr.parts) == 2:
                value = self._use(expr.parts[0]) or self._use(expr.parts[1])
                for part in expr.parts if value else []:
                    self.expect(part, value and value.member, expr.first)
        for one in self.symbols.declared:
            self._declaration(one)
            self._seen.add(one.at)
        for source in self.symbols.syntax:
            for token in source.tokens:
                if token.is_name:
                    self._token(token)
        for expr in expressions:
            self.value(expr)
        for expr in expressions:
            self._check_use(expr)
        for source in self.symbols.syntax:
            for token in source.tokens + source.annotations:
                self._check_token(token)

    def _check_use(self, expr: Expr) -> None:
        value, parent = self.value(expr), expr.parent
        before, after = expr.first.step(-1), expr.last.step(1)
        if not value and expr.op == "name" and expr not in self._paths:
            self._check_name(expr)
        if not value or expr in self._used:
            return
        bracket = expr.first.outer
        taker = bracket.step(-1).text if bracket and bracket.text == "(" else ""
        if parent and parent.op == "sizeof_":
            if value.kind != "queue" and not self._in_allocation(parent):
                self._fault(value.member, expr.first, f"the size of '{expr.bare}' would change")
        elif (parent.op in ("!_", "&&", "||", "?") if parent else
              taker in ("if", "while", "for") or after.text == ";" and before.text != "return"
              and (expr.op in ("=", "(", "++") or not expr.first.macro)):
            self._check_test(expr, value)
        elif not taker.isidentifier() or taker in TYPEOF or parent and parent.op != "(":
            self._fault(value.member, expr.first, f"cannot follow this use of '{expr}'")
        elif taker.startswith("EXPORT_SYMBOL"):
            self.groups[value.member].exports.append(expr.first)
        elif LOOKS.fullmatch(taker) or bracket and any(
                "%p" in token.text for item in bracket.items() for token in item):
            self._check_test(expr, value)
        elif taker in COPIES or taker == "memset" or self.symbols.named(taker, expr.first.source):
            self._fault(value.member, expr.first, f"cannot follow '{expr}' into {taker}()")
        else:
            self.strangers.add(taker)
            self._leaves(value, expr.first, f"'{expr}' is passed to {taker}(), outside this folder")

    @staticmethod
    def _in_allocation(expr: Expr | None) -> bool:
        while expr and not ALLOCATES.fullmatch(expr.callee):
            expr = expr.parent
        return expr is not None

    def _check_test(self, expr: Expr, value: Value) -> None:
        if any(site.name.text == "current_work" for site in self.groups[value.member].sites) \
                and not self.groups[value.member].sites[1:]:
            self.faults.append(Finding.at(expr.first, "current_work() is NULL on a pool's thread"))

    def _check_name(self, expr: Expr) -> None:
        name = expr.first
        if self._api(name) and name.step(1).text != "(":
            self.faults.append(Finding.at(name, f"{name.text} is used other than by calling it"))
        elif name.step(1).text == "." and not self.symbols.lookup(name) and expr.parent:
            for one in self._tracked(self.symbols.fields.get(name.text, [])):
                self._fault(one, name, f"cannot follow the field '{expr.parent}' into a macro")

    def _check_token(self, token: Token) -> None:
        text = token.text
        if token in self._seen or not token.is_name:
            return
        before, after = token.step(-1).text, token.step(1).text
        if text in api.TYPES and (before == "struct" or text == "work_func_t"):
            if after != ";":
                self.faults.append(Finding.at(token, f"cannot follow this use of the type {text}"))
        elif token.index >= 0 and (before in ("goto", *TAGS) or after == ":" and before in ";{}:"):
            pass
        elif before in (".", "->") and token.index >= 0:
            for one in self._tracked(self.symbols.fields.get(text, [])):
                self._fault(one, token, f"{UNPARSED} '{text}'")
        elif text in api.WORDS and text not in api.TYPES:
            self.faults.append(Finding.at(token, f"{UNPARSED} '{text}'"))
        elif before != "#" and token.index >= 0:
            for one in self._tracked(self.symbols.lookup(token)):
                if "typedef" not in one.storage:
                    self._fault(one, token, f"{UNPARSED} '{text}'")
