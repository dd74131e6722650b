# SPDX-License-Identifier: GPL-2.0
"""Puts changed tokens into the author's text, and keeps lines aligned and short.

Coccinelle's own output has lost the comments, and has white space of its own choosing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from source import LEXEME, Source, Token

TAB = 8
NARROW, WIDE = 80, 100


@dataclass
class Edits:
    texts: dict[Token, str] = field(default_factory=dict)
    lines_after: dict[Token, set[str]] = field(default_factory=dict)  # the line of that token
    definitions: dict[Token, str] = field(default_factory=dict)  # before a top-level token

    def replace(self, first: Token, last: Token, text: str) -> None:
        self.texts.update(dict.fromkeys(first.through(last), ""))
        self.texts[first] = text

    def define_before(self, name: Token, text: str) -> None:
        while name.step(-1).is_name or name.step(-1).text == "*":
            name = name.step(-1)
        self.definitions[name] = self.definitions.get(name, "") + text + "\n"

    def are_all_that_changed(self, old: Source, new: Source) -> bool:
        """A slip in laying the text out must never change the code."""
        wanted = " ".join(f"{self.definitions.get(token, '')} {self.texts.get(token, token.text)} "
                          + " ".join(sorted(self.lines_after.get(token, [])))
                          for token in old.tokens)
        return [token.text for token in new.tokens] == [
            match.group() for match in LEXEME.finditer(wanted) if not match.lastgroup]

    def take_changes(self, old: Sequence[Token], new: Sequence[Token]) -> None:
        for ours, theirs in zip(_statements(old), _statements(new), strict=True):
            before = [token.text.replace("\r", "") for token in ours]
            after = [token.text for token in theirs]
            if before != after:
                self._take(ours, before, after)

    def _take(self, tokens: Sequence[Token], before: list[str], after: list[str]) -> None:
        texts = before.copy()
        for verb, start, end, first, last in SequenceMatcher(None, before, after,
                                                             autojunk=False).get_opcodes():
            added = _spell(after[first:last]) + " " * (after[first:last] == ["if"])
            if verb in ("replace", "delete"):
                texts[start:end] = [added] + [""] * (end - start - 1)
            elif verb == "insert" and start and (start == len(texts)
                                                 or after[first] in (")", ".", "->", ",")):
                texts[start - 1] += added
            elif verb == "insert":
                texts[start] = added + " " * added.endswith(",") + texts[start]
        self.texts.update((token, new) for token, old, new in zip(tokens, before, texts)
                          if new != old)


def _statements(code: Sequence[Token]) -> Iterator[list[Token]]:
    """rewrite.cocci neither adds nor removes one of these ends."""
    tokens: list[Token] = []
    for token in code:
        if tokens and (tokens[-1].text in (";", "{", "}") or tokens[-1].region != token.region
                       or (tokens[-1].macro is None) != (token.macro is None)):
            yield tokens
            tokens = []
        tokens.append(token)
    yield tokens


def _spell(words: Sequence[str]) -> str:
    text = "".join(" " * (before in (",", "if") or word[0].isalnum() and before[-1:].isalnum())
                   + word for before, word in zip(["", *words], words))
    return text.replace(")kpool_queue", ")\n\tkpool_queue")  # the body of an "if"


def _width(line: str) -> int:
    return len(line.rstrip("\r").expandtabs(TAB))


def _pad(start: int, column: int, tabs: bool) -> str:
    count = column // TAB - start // TAB if tabs else 0
    return "\t" * count + " " * (column % TAB if count > 0 else column - start)


class Page:
    """One file, written out token by token."""

    def __init__(self, source: Source, edits: Edits) -> None:
        self.source, self.edits = source, edits
        self.old = source.text.split("\n")
        self.newline = "\r\n" if self.old[0].endswith("\r") else "\n"
        long_lines = sum(_width(line) > NARROW for line in self.old)
        self.limit = NARROW if long_lines * 50 <= len(self.old) else WIDE
        self.tabs = any(line.startswith("\t") for line in self.old) or not any(
            line.startswith("  ") for line in self.old)
        self.breaks: set[Token] = set()  # which now start a line
        self.lines: list[str] = []
        self.places: dict[Token, tuple[int, int]] = {}  # the new line and column

    def text(self) -> str:
        self._write()
        while more := {token for token in self._new_breaks() if token not in self.breaks}:
            self.breaks |= more
            self._write()
        return "\n".join(self.lines)

    def _column(self, token: Token) -> int:
        return _width(self.old[token.line - 1][:token.column])

    def _emit(self, text: str) -> None:
        first, *rest = text.split("\n")
        self.lines[-1] += first
        self.lines += rest

    def _line_break(self, token: Token) -> str:
        if not token.macro:
            return self.newline
        old = self.old[token.line - 1].rstrip("\r")
        now, column = _width(self.lines[-1]), _width(old) - 1
        aligned = old.endswith(("\t\\", "  \\")) and now < column
        return (_pad(now, column, old[-2] == "\t") if aligned else " ") + "\\" + self.newline

    def _indent(self) -> str:
        return self.lines[-1][:len(self.lines[-1]) - len(self.lines[-1].lstrip(" \t"))]

    def _write(self) -> None:
        self.lines, self.places = [""], {}
        text, texts = self.source.text, self.edits.texts
        done, added, swallowing = 0, "", False
        for token in self.source.tokens:
            gap, new = text[done:token.start], texts.get(token, token.text)
            if added and "\n" in gap:
                head, _, gap = gap.partition("\n")
                self._emit(self._realigned(head + "\n", done))
                self._emit(added + self.newline)
                added = ""
            elif not new and (swallowing or gap.isspace()):
                gap = ""
            elif new.startswith("kpool_alloc(") and token.step(-1).text == "=" and gap.isspace():
                gap = " "  # its fields are indented from the start of the statement
            else:
                gap = self._gap(token, gap, done)
            if token in self.edits.definitions:
                gap = self._with_definition(gap, self.edits.definitions[token])
            self._emit(gap)
            self.places[token] = len(self.lines) - 1, _width(self.lines[-1])
            if token in self.edits.lines_after:
                added = self.newline.join(self._indent() + line
                                          for line in sorted(self.edits.lines_after[token]))
            is_block = "\n" in new and "\n" not in token.text  # a string can span lines too
            swallowing = is_block or swallowing and not new
            if is_block:
                self._emit_block(token, new)
            else:
                self._emit(new)
            done = token.end
        self._emit(text[done:])

    def _with_definition(self, gap: str, definition: str) -> str:
        """After the last directive, but above the comment that belongs to the next function."""
        ends = [match.end() for match in LEXEME.finditer(gap) if match.lastgroup == "newline"]
        at = ends[-1] if ends else len(gap)
        for match in LEXEME.finditer(gap):
            if match.lastgroup == "comment" and gap[match.end():at] == self.newline:
                at = match.start() if match.start() in ends else at
        return gap[:at] + definition.replace("\n", self.newline) + gap[at:]

    def _emit_block(self, token: Token, text: str) -> None:
        start = token
        while start.step(-1).text not in ("", ";", "{", "}", ":", ")", "else"):
            start = start.step(-1)
        line = self.lines[self.places[start][0]]
        indent = line[:len(line) - len(line.lstrip(" \t"))]
        *lines, last = text.replace("\t", "\t" if self.tabs else "    ").split("\n")
        # The name's arguments, on as many lines as they need.
        lines.append("")
        for word in re.findall(r'(?:"(?:\\.|[^"\\])*"|[^,"])+,? ?', last):
            if len(lines[-1]) > 3 and _width(indent + lines[-1] + word) + 1 > self.limit:
                lines[-1:] = [lines[-1].rstrip(), "   "]
            lines[-1] += word
        self._emit(lines[0])
        for line in lines[1:]:
            self._emit(self._line_break(token) + indent + line)

    def _gap(self, token: Token, gap: str, start: int) -> str:
        if token in self.breaks:
            assert token.outer
            return self._line_break(token) + _pad(0, self._inside(token.outer), self.tabs)
        gap = self._realigned(gap, start, token)
        head, newline, indent = gap.rpartition("\n")
        bracket = token.outer
        while newline and not indent.strip() and bracket and bracket.text == "(":
            if self._column(token) == self._column(bracket) + 1:
                if self._inside(bracket) != self._column(token):
                    return head + newline + _pad(0, self._inside(bracket), "\t" in indent)
                break
            bracket = bracket.outer
        return gap

    def _inside(self, bracket: Token) -> int:
        if bracket.text == "{" and bracket.step(1).line > bracket.line:
            return self.places[bracket.step(1)][1]
        return self.places[bracket][1] + 1

    def _realigned(self, gap: str, start: int, token: Token | None = None) -> str:
        """Keep a name, a comment or a backslash in its column, if it was lined up."""
        match = re.match(r"[ \t]+(?=[^ \t\r\n]|\Z)", gap)
        if not match:
            return gap
        line_start = self.source.text.rfind("\n", 0, start) + 1
        was, now = _width(self.source.text[line_start:start]), _width(self.lines[-1])
        if was == now:
            return gap
        column = _width(self.source.text[line_start:start] + match.group())
        blank = match.group() if match.group() != " " else self._neighbours_gap(token, column)
        if not blank:
            return gap
        return (_pad(now, column, "\t" in blank) if now < column else " ") + gap[match.end():]

    def _neighbours_gap(self, token: Token | None, column: int) -> str:
        """One space may line a field's name up with those above and below."""
        if token and token.step(-2).text == "struct" and token.outer and token.outer.text == "{":
            for line in self.old[max(token.line - 3, 0):token.line + 2]:
                for match in re.finditer(r"(?<=\w)(\t\s*| \s+)(?=[\w*])", line):
                    if _width(line[:match.end()]) == column and not line.startswith("#"):
                        return match.group()
        return ""

    def _new_breaks(self) -> Iterator[Token]:
        by_line: dict[int, list[Token]] = {}
        for token, (line, _) in self.places.items():
            if self.edits.texts.get(token) != "":
                by_line.setdefault(line, []).append(token)
        for line, tokens in by_line.items():
            width, was = _width(self.lines[line]), _width(self.old[tokens[0].line - 1])
            limit = self.limit if was <= self.limit else WIDE
            if width > limit and width > was and not any(
                    "\n" in self.edits.texts.get(token, "") for token in tokens):
                yield from self._best_break(tokens, width, limit)[:1]

    def _best_break(self, tokens: Sequence[Token], width: int, limit: int) -> list[Token]:
        """After a comma: of the outermost call, and as late as can be."""
        choices = []
        for token in tokens[1:]:
            comma, bracket, column = token.step(-1), token.outer, self.places[token][1]
            if comma.text == "," and token.start == comma.end + 1 and bracket \
                    and bracket not in self.edits.texts:
                longer = max(column - 1, self._inside(bracket) + width - column)
                if longer <= limit or width > WIDE and longer < width:
                    choices.append((max(longer, limit), bracket.index, -column, token))
        return [choice[-1] for choice in sorted(choices, key=lambda choice: choice[:-1])]
