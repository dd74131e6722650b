# SPDX-License-Identifier: GPL-2.0
"""Turns a call that creates a workqueue into the configuration of a pool that behaves like it."""

import ast
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from operator import add, floordiv, mul

from groups import Site
from source import Token
from symbols import Symbols
from syntax import Declared, Expr

FLAGS = frozenset({"WQ_UNBOUND", "WQ_FREEZABLE", "WQ_MEM_RECLAIM", "WQ_HIGHPRI", "WQ_SYSFS",
                   "WQ_CPU_INTENSIVE", "WQ_POWER_EFFICIENT", "WQ_PERCPU", "__WQ_LEGACY"})
# These are taken to be set only in a folder that mentions them.
RARE_FLAGS = frozenset({"WQ_BH", "__WQ_ORDERED"})
LEGACY = {"WQ_MEM_RECLAIM", "__WQ_LEGACY"}
IMPLIED: dict[str, set[str]] = {
    "alloc_workqueue": set(),
    "alloc_ordered_workqueue": {"WQ_UNBOUND", "__WQ_ORDERED"},
    "create_workqueue": LEGACY,
    "create_freezable_workqueue": LEGACY | {"WQ_UNBOUND", "WQ_FREEZABLE"},
    "create_singlethread_workqueue": LEGACY | {"WQ_UNBOUND", "__WQ_ORDERED"},
}
ARITHMETIC: dict[type, Callable[[int, int], int]] = {ast.Add: add, ast.Mult: mul, ast.Div: floordiv}
MAX_ACTIVE = 512
LIMITS = {"0": "KPOOL_DEFAULT_THREADS", "WQ_DFL_ACTIVE": "KPOOL_DEFAULT_THREADS",
          "WQ_MAX_ACTIVE": str(MAX_ACTIVE), "WQ_UNBOUND_MAX_ACTIVE": str(MAX_ACTIVE)}


def constant(symbols: Symbols, expr: Expr) -> int | None:
    """The value of simple arithmetic, by way of the folder's macros. It is never negative."""
    try:
        text = _expanded(symbols, expr.first.through(expr.last))
        return _compute(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, ZeroDivisionError, RecursionError):
        return None


def _expanded(symbols: Symbols, tokens: Iterable[Token]) -> str:
    words = []
    for token in tokens:
        found = symbols.lookup(token) if token.is_name else []
        if len(found) == 1 and found[0].is_macro and found[0].value and found[0].parameters is None:
            words.append(_expanded(symbols, found[0].value.rest_of_macro()))
        else:
            words.append(re.sub(r"^(\d\w*?)[uUlL]+$", r"\1", token.text))
    return " ".join("1000" if word == "MSEC_PER_SEC" else word for word in words)


def _compute(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and type(node.value) is int:
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        return ARITHMETIC[type(node.op)](_compute(node.left), _compute(node.right))
    raise ValueError("not a constant")


def is_pure(expr: Expr) -> bool:
    return not any(part.op in ("(", "++", "--", "++_", "--_", "block")
                   or re.fullmatch(r"([-+*/%&|^]|<<|>>)?=", part.op) for part in expr.walk())


@dataclass
class Term:
    """An operand of "|" in the flags that is not itself a flag."""

    expr: Expr
    possible: frozenset[str]


class Config:
    def __init__(self, symbols: Symbols, site: Site) -> None:
        self.symbols, self.site = symbols, site
        self.flags = set(IMPLIED[site.name.text])
        self.terms: list[Term] = []
        self.fault = ""
        self.max_active: Expr | None = None
        self.name = site.arguments[:1]
        self.formats = site.name.text.startswith("alloc_")
        if self.formats:
            self._read_flags(site.arguments[1])
            rest = site.arguments[2:]
            if site.name.text == "alloc_workqueue":
                self.max_active, *rest = rest
            self.name += rest
        if any("__WQ_ORDERED" in term.possible for term in self.terms):
            self.fault = "whether the queue is ordered is decided at run time"
        if any("\n" in str(expr) for expr in self.name):
            self.fault = "a backslash continues a string in this call"

    def _read_flags(self, expr: Expr) -> None:
        expr = expr.bare
        if expr.op == "|":
            for part in expr.parts:
                self._read_flags(part)
        elif str(expr) in FLAGS | RARE_FLAGS:
            self.flags.add(str(expr))
        elif str(expr) != "0":
            self.terms.append(Term(expr, self._possible(expr, set())))
            if expr.op == "literal":
                self.fault = f"the flags hold the bare number {expr}"
            elif not is_pure(expr):
                self.fault = f"the flags hold '{expr}', which would be evaluated more than once"

    def _possible(self, expr: Expr | None, open_names: set[Declared]) -> frozenset[str]:
        expr = expr and expr.bare
        if expr and (str(expr) in FLAGS | RARE_FLAGS or str(expr) == "0"):
            return frozenset({str(expr)} - {"0"})
        sources: list[Expr | None] | None = None
        if expr and expr.op in ("|", "?"):
            sources = [*expr.parts[-2:]]
        elif expr and expr.op == "name":
            found = self.symbols.lookup(expr.first)
            if len(found) == 1 and found[0] not in open_names:
                sources, open_names = self._sources(found[0]), open_names | {found[0]}
        if sources is None:
            return FLAGS | {flag for flag in RARE_FLAGS
                            if any(flag in source.words for source in self.symbols.sources)}
        return frozenset().union(*(self._possible(one, open_names) for one in sources))

    def _sources(self, variable: Declared) -> list[Expr | None] | None:
        """All that a macro stands for, or that is assigned to a local variable."""
        if variable.owner or not (variable.is_macro or variable.at.outer):
            return None
        sources = [self.symbols.expr_from(variable.value)] if variable.value else []
        for use in self.symbols.syntax[variable.at.source].expressions.values():
            if str(use.first.text) == variable.name and use.op == "name" and use.parent \
                    and use.parent.parts[0] is use and variable in self.symbols.lookup(use.first):
                if use.parent.op in ("=", "|="):
                    sources.append(use.parent.parts[1])
                elif use.parent.op not in ("&=", "|", "&"):
                    return None
        return sources

    def may_have(self, flag: str) -> bool:
        return flag in self.flags or any(flag in term.possible for term in self.terms)

    @property
    def per_cpu(self) -> bool:
        return "WQ_UNBOUND" not in self.flags

    def _choose(self, flag: str, present: str, absent: str) -> str:
        """An expression for one of two values."""
        terms = [term.expr for term in self.terms if flag in term.possible]
        if flag in self.flags or not terms:
            return present if flag in self.flags else absent
        if len(terms) == 1 and terms[0].op == "?" and len(terms[0].parts) == 3 and \
                [str(part.bare) for part in terms[0].parts[1:]] == [flag, "0"]:
            test = str(terms[0].parts[0])
            negated = f"!{test}" if terms[0].parts[0].op in ("name", "brackets") else f"!({test})"
        else:
            operands = [f"({expr})" if self._needs_brackets(expr) else str(expr) for expr in terms]
            test = (f"({' | '.join(operands)})" if operands[1:] else operands[0]) + f" & {flag}"
            negated = f"!({test})"
            test = test if present == "true" else f"({test})"
        return {"true": test, "false": negated}.get(present, f"{test} ? {present} : {absent}")

    def _needs_brackets(self, expr: Expr) -> bool:
        return expr.op not in ("name", ".", "->", "[") or any(
            one.is_macro for one in self.symbols.lookup(expr.first))

    def fields(self, by_node: bool, resized: bool) -> list[str]:
        limit = constant(self.symbols, self.max_active) if self.max_active else 1
        threads = str(self.max_active or 1)
        threads = str(MAX_ACTIVE) if limit and limit > MAX_ACTIVE else LIMITS.get(threads, threads)
        # In Linux 6.1 an unbound queue of one is ordered, and code still counts on that.
        # An ordered pool cannot grow, though.
        ordered = "__WQ_ORDERED" in self.flags or not self.per_cpu and limit == 1 and not (
            resized or self.may_have("WQ_SYSFS"))
        unbound = "KPOOL_SHARD_NODE" if by_node and not ordered else "KPOOL_SHARD_NONE"
        values = {
            "ordered": "true" if ordered else "false",
            "sharding": self._choose("WQ_UNBOUND", unbound, "KPOOL_SHARD_PINNED"),
            "reclaim_safe": self._choose("WQ_MEM_RECLAIM", "true", "false"),
            "quiet_reclaim": "true" if "__WQ_LEGACY" in self.flags else "false",
            "freezable": self._choose("WQ_FREEZABLE", "true", "false"),
            "nice": self._choose("WQ_HIGHPRI", "MIN_NICE", "0"),
            "fixed_limits": self._choose("WQ_SYSFS", "false", "true"),
        }
        return [f"KPOOL_PRESET_ON_DEMAND({threads}, KPOOL_UNBOUNDED)",
                *(f".{name} = {value}" for name, value in values.items()
                  if value not in ("false", "0", "KPOOL_SHARD_NONE"))]

    def call(self, by_node: bool, resized: bool) -> str:
        """With the lines after the first indented from nothing."""
        first, last = self.site.name, self.site.name.step(1).last
        name = [str(expr) for expr in self.name]
        if not self.formats and not re.fullmatch(r'"[^"%]*"', name[0]):
            name.insert(0, '"%s"')
        comments = [comment if comment.startswith("/*") else f"/*{comment[2:].rstrip()} */"
                    for comment in first.source.comments_between(first, last)]
        lines = [*(" ".join(comment.split()) for comment in comments),
                 *(f"{field}," for field in self.fields(by_node, resized))]
        return ("kpool_alloc(&(struct kpool_config){\n" + "".join(f"\t{line}\n" for line in lines)
                + "}, " + ", ".join(name) + ")")
