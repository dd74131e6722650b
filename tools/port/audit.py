# SPDX-License-Identifier: GPL-2.0
"""Finds what the analysis has not accounted for, so that it is refused and not passed over.

Each value must go somewhere that is understood, and each token that could name one must be in code
that Coccinelle parsed.
"""

import re

import api
from groups import Finding
from source import Token
from syntax import TAGS, TYPEOF, Expr
from values import ALLOCATES, UNPARSED, Value, Values

# Calls that only look at a pointer, or that handle the memory of an item as a whole.
LOOKS = re.compile(r"IS_ERR(_OR_NULL)?|PTR_ERR(_OR_ZERO)?|(un)?likely|WARN(_ON)?(_ONCE)?|BUG_ON"
                   r"|(TRACE|DEFINE)_\w*EVENT|ARRAY_SIZE|k[v]?free|vfree|devm_kfree|free_percpu"
                   r"|put_cpu_(ptr|var)")
COPIES = {"memcpy", "memmove", "memcmp", "kmemdup", "memset"}


class Audit:
    def __init__(self, values: Values) -> None:
        self.values, self.symbols = values, values.symbols

    def run(self) -> None:
        for expr in self.symbols.expressions():
            self._check_use(expr)
        for source in self.symbols.syntax:
            for token in source.tokens + source.annotations:
                self._check_token(token)

    def _check_use(self, expr: Expr) -> None:
        value, parent = self.values.value(expr), expr.parent
        if not value and expr.op == "name" and expr not in self.values.paths:
            self._check_name(expr)
        # The name in DEFINE_PER_CPU() reads as an expression.
        if not value or expr in self.values.used or any(
                one.at is expr.first for one in self.values.declarations(expr)):
            return
        bracket = expr.first.outer
        taker = bracket.step(-1).text if bracket and bracket.text == "(" else ""
        if self._is_harmless(expr, taker):
            return
        if parent and parent.op == "sizeof_":
            if value.kind != "queue" and not self._in_allocation(parent):
                self._fault(value, expr, f"the size of '{expr.bare}' would change")
        elif not taker.isidentifier() or taker in TYPEOF or parent and parent.op != "(":
            self._fault(value, expr, f"cannot follow this use of '{expr}'")
        elif taker.startswith("EXPORT_SYMBOL"):
            self.values.groups[value.member].exports.append(expr.first)
        elif taker in COPIES or self.symbols.named(taker, expr.first.source):
            self._fault(value, expr, f"cannot follow '{expr}' into {taker}()")
        else:
            self.values.strangers.add(taker)
            cause = f"'{expr}' is passed to {taker}(), outside this folder"
            self.values.leaves(value, expr.first, cause)
            if bracket and value.kind == "task":
                self.values.handed[Finding.at(expr.first, cause)] = bracket.step(-1), expr

    def _fault(self, value: Value, expr: Expr, cause: str) -> None:
        self.values.fault(value.member, expr.first, cause)

    @staticmethod
    def _is_harmless(expr: Expr, taker: str) -> bool:
        """It is tested, printed or thrown away."""
        parent, bracket = expr.parent, expr.first.outer
        if parent and parent.op != "(":
            return parent.op in ("!_", "&&", "||", "?") or (parent.op, expr.op) == (",", "=")
        if not parent and expr.last.step(1).text == ";" and expr.first.step(-1).text != "return":
            return expr.op in ("=", "(", "++") or taker == "for"
        arguments = bracket.through(bracket.last) if bracket and taker else []
        return (taker in ("if", "while", "for") or bool(LOOKS.fullmatch(taker))
                or any("%p" in token.text for token in arguments))

    @staticmethod
    def _in_allocation(expr: Expr | None) -> bool:
        while expr and not ALLOCATES.fullmatch(expr.callee):
            expr = expr.parent
        return expr is not None

    def _check_name(self, expr: Expr) -> None:
        name = expr.first
        if self.values.api_call(name) and name.step(1).text != "(":
            self.values.refuse(name, f"{name.text} is used other than by calling it")
        elif name.step(1).text == "." and not self.symbols.lookup(name) and expr.parent:
            for one in self.values.followed(self.symbols.fields.get(name.text, [])):
                self.values.fault(one, name, f"cannot follow '{expr.parent}' into a macro")

    def _check_token(self, token: Token) -> None:
        text = token.text
        if token in self.values.seen or not token.is_name:
            return
        before, after = token.step(-1).text, token.step(1).text
        if text in api.TYPES and (before == "struct" or text == "work_func_t"):
            if after != ";":
                self.values.refuse(token, f"cannot follow this use of the type {text}")
        elif token.index >= 0 and (before in ("goto", *TAGS) or after == ":" and before in ";{}:"):
            pass
        elif before in (".", "->") and token.index >= 0:
            for one in self.values.followed(self.symbols.fields.get(text, [])):
                self.values.fault(one, token, f"{UNPARSED} '{text}'")
        elif text in api.WORDS and text not in api.TYPES:
            self.values.refuse(token, f"{UNPARSED} '{text}'")
        elif before != "#" and token.index >= 0:
            for one in self.values.followed(self.symbols.lookup(token)):
                if "typedef" not in one.storage:
                    self.values.fault(one, token, f"{UNPARSED} '{text}'")
