# SPDX-License-Identifier: GPL-2.0
"""Sets of items, handlers, pointers and queues that convert together or not at all."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields

import api
from source import Token
from syntax import Declared, Expr


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    cause: str

    @staticmethod
    def at(token: Token, cause: str) -> "Finding":
        return Finding(token.source.name, token.line, cause)


@dataclass(eq=False)
class Site:
    """A workqueue call."""

    name: Token
    arguments: list[Expr]

    @property
    def call(self) -> api.Call:
        return api.CALLS[self.name.text]


@dataclass(eq=False)
class Group:
    declared: list[Declared] = field(default_factory=list)
    sites: list[Site] = field(default_factory=list)
    system_queues: list[Token] = field(default_factory=list)
    bh_queues: list[Token] = field(default_factory=list)
    exports: list[Token] = field(default_factory=list)
    renames: list[Token] = field(default_factory=list)  # beside the names of the sites
    stays: list[Finding] = field(default_factory=list)  # why it keeps its workqueues
    faults: list[Finding] = field(default_factory=list)  # what forbids converting it


class Groups:
    def __init__(self) -> None:
        self._parent: dict[Hashable, Hashable] = {}
        self._groups: dict[Hashable, Group] = {}

    def _root(self, member: Hashable) -> Hashable:
        while member in self._parent:
            member = self._parent[member]
        return member

    def __getitem__(self, member: Hashable) -> Group:
        """Valid until the next join."""
        return self._groups.setdefault(self._root(member), Group())

    def join(self, one: Hashable, other: Hashable) -> None:
        kept, gone = self[one], self[other]
        if kept is gone:
            return
        if len(kept.declared) < len(gone.declared):
            one, other, kept, gone = other, one, gone, kept
        for each in fields(Group):
            getattr(kept, each.name).extend(getattr(gone, each.name))
        del self._groups[self._root(other)]
        self._parent[self._root(other)] = self._root(one)

    def all(self) -> list[Group]:
        return list(self._groups.values())
