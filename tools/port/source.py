# SPDX-License-Identifier: GPL-2.0
"""A C file as tokens, and the plain form of it that Coccinelle is given."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import api

LEXEME = re.compile(r"""
    (?P<comment> /\*.*?\*/ | //(?:\\\r?\n|[^\n])* )
  | (?P<blank> (?:\\[ \t]*\r?\n | [ \t\r\f\v] | \xef\xbb\xbf)+ )
  | (?P<newline> \n )
  | "(?:\\\r\n|\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' | \w+
  | -> | \+\+ | -- | <<=? | >>=? | && | \|\| | \#\# | \.\.\. | [-+*/%&|^<>=!]= | .
""", re.VERBOSE | re.DOTALL | re.ASCII)

# These say nothing that matters here, and Coccinelle's parser trips over many of them.
ANNOTATION = re.compile(r"""
    _+cacheline_\w*aligned\w* | noinline(_for_stack)? | asmlinkage | notrace | __ref
  | __(init|exit)(data|const)? | __(maybe|always)_unused | __(user|iomem|rcu|percpu|force|private)
  | __(packed|read_mostly|ro_after_init|must_check|cold|weak|used|pure|nonstring|noreturn|bitwise)
  | __(randomize_layout|aligned_largest|net_init|net_exit|net_initdata|attribute_const__|visible)
""", re.VERBOSE)
WITH_ARGUMENTS = re.compile(r"""
    __(attribute__|aligned|printf|section|counted_by\w*|free|cleanup|acquires|releases|must_hold)
  | scoped_guard
""", re.VERBOSE)

# What Coccinelle takes for the start of a compound statement.
KNOWN_HEADS = re.compile(r"if|while|switch|.*(for|each|loop|walk|scan|iterate).*", re.IGNORECASE)

OPENERS = {")": "(", "]": "[", "}": "{"}


@dataclass(eq=False)
class Token:
    source: "Source"
    text: str
    start: int
    line: int
    column: int
    macro: "Token | None" = None  # the name of the #define that it stands in
    region: int = 0  # how many directives come before it
    index: int = -1  # in Source.tokens; an annotation has none
    outer: "Token | None" = None  # the innermost bracket that is open here
    partner: "Token | None" = None  # of a bracket

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_name(self) -> bool:
        return self.text.isidentifier()

    @property
    def last(self) -> "Token":
        """The bracket that closes this one, or else the token itself."""
        return self.partner if self.partner and self.partner.index > self.index else self

    def step(self, count: int) -> "Token":
        """A neighbour. An empty token stands for what is beyond the file or the macro."""
        tokens, index = self.source.tokens, self.index
        while count:
            index += 1 if count > 0 else -1
            if not 0 <= index < len(tokens) or self.macro and tokens[index].macro is not self.macro:
                return Token(self.source, "", self.start, self.line, self.column, index=self.index)
            if tokens[index].macro is self.macro:
                count -= 1 if count > 0 else -1
        return tokens[index]

    def through(self, last: "Token") -> list["Token"]:
        return [token for token in self.source.tokens[self.index:last.index + 1]
                if token.macro is self.macro]

    def rest_of_macro(self) -> Iterator["Token"]:
        token = self
        while token.text:
            yield token
            token = token.step(1)

    def items(self, separator: str = ",") -> list[list["Token"]]:
        """What this bracket holds, divided at the separators, without inner brackets' contents."""
        parts: list[list[Token]] = [[]]
        for token in self.through(self.last)[1:-1]:
            if token.outer is self and token.text == separator:
                parts.append([])
            elif token.outer is self:
                parts[-1].append(token)
        return [part for part in parts if part]


@dataclass
class Include:
    name: str  # with its brackets or quotes
    line: int
    depth: int  # of the conditionals around it


class Source:
    """Bytes are read as Latin-1, so that any encoding is written back as it was."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text
        self.tokens: list[Token] = []
        self.annotations: list[Token] = []
        self.includes: list[Include] = []
        self.macros: list[Token] = []
        self._unseen: list[tuple[int, int]] = []
        self._read()

    @cached_property
    def words(self) -> set[str]:
        return {token.text for token in self.tokens + self.annotations}

    def _lines(self) -> Iterator[list[Token]]:
        """The tokens of each logical line."""
        tokens: list[Token] = []
        line, line_start = 1, 0
        for match in LEXEME.finditer(self.text):
            text = match.group()
            if match.lastgroup is None:
                tokens.append(Token(self, text, match.start(), line, match.start() - line_start))
            elif match.lastgroup == "comment" or "\xef" in text:
                self._unseen.append(match.span())
            elif match.lastgroup == "newline" and tokens:
                yield tokens
                tokens = []
            if "\n" in text:
                line += text.count("\n")
                line_start = match.start() + text.rindex("\n") + 1
        if tokens:
            yield tokens

    def _read(self) -> None:
        brackets: list[Token] = []
        at_if: list[list[Token]] = []  # each branch starts with the same brackets open
        dead = 0  # the depth of the "#if 0" that we are in
        region = 0
        for tokens in self._lines():
            region += tokens[0].text == "#"
            for token in tokens:
                token.region = region
            words = [token.text for token in tokens[:4]]
            directive = words[1] if words[0] == "#" and len(words) > 1 else ""
            if directive.startswith("if"):
                at_if.append(brackets.copy())
                dead = dead or (len(at_if) if words[1:] == ["if", "0"] else 0)
                if dead == len(at_if):
                    continue
            elif directive in ("else", "elif", "endif") and at_if:
                dead = 0 if dead == len(at_if) else dead
                brackets = brackets if directive == "endif" else at_if[-1].copy()
                del at_if[len(at_if) - (directive == "endif"):]
            if dead:
                self._unseen.append((tokens[0].start, tokens[-1].end))
            elif directive == "include":
                name = "".join(token.text for token in tokens[2:])
                self.includes.append(Include(name, tokens[0].line, len(at_if)))
            elif directive == "define" and len(tokens) > 2:
                self.macros.append(tokens[2])
                self._add(tokens[2:], [], tokens[2])
            elif words[0] != "#":
                self._add(tokens, brackets, None)

    def _add(self, tokens: list[Token], brackets: list[Token], macro: Token | None) -> None:
        skipping, after_annotation = 0, False
        for token in tokens:
            token.macro = macro
            opens = after_annotation and token.text == "("
            after_annotation = bool(WITH_ARGUMENTS.fullmatch(token.text))
            if token is not macro and (skipping or opens or after_annotation
                                       or ANNOTATION.fullmatch(token.text)):
                skipping += (token.text == "(") - (token.text == ")")
                self.annotations.append(token)
                self._unseen.append((token.start, token.end))
                continue
            if brackets and OPENERS.get(token.text) == brackets[-1].text:
                token.partner = brackets.pop()
                token.partner.partner = token
            token.outer = brackets[-1] if brackets else None
            if token.text in OPENERS.values():
                brackets.append(token)
            token.index = len(self.tokens)
            self.tokens.append(token)

    @cached_property
    def blocks(self) -> dict[Token, list[Token]]:
        """For the brace of each function and initialiser, its tokens and those that lead to it."""
        blocks, start = {}, 0
        for token in self.tokens:
            if token.outer or token.macro:
                continue
            if token.text == "{" and token.partner and token.step(-1).text in (")", "="):
                blocks[token] = self.tokens[start:token.last.index]
            elif token.text in (";", "}"):
                start = token.index
        return blocks

    def to_hide(self, blocks: Iterable[Token]) -> set[Token]:
        """What is in these blocks, and what Coccinelle is better off without anywhere.

        It takes minutes over a header of register numbers, and it skips a function in which a "do"
        loop ends with "return", or in which a macro makes part of a declaration or of a loop.
        """
        worded = {token.macro for token in self.tokens if token.is_name and token != token.macro}
        return {token for brace in blocks for token in brace.through(brace.last)[1:-1]} | {
            token for token in self.tokens
            if token.macro and token.macro not in worded and token is not token.macro
            or token.text == "return" and token.outer and token.outer.step(-1).text == "do"
        } | self._other_fields | self._syntax_from_macros

    @cached_property
    def structs(self) -> list[Token]:
        """The brace of each struct and union."""
        after = [token.step(1) for token in self.tokens if token.text in ("struct", "union")]
        return [body for body in (tag.step(tag.is_name) for tag in after) if body.text == "{"]

    @cached_property
    def _other_fields(self) -> set[Token]:
        """Those of no workqueue type. One that Coccinelle cannot parse would cost the struct."""
        fields = [item[0].through(item[-1].step(1)) for body in self.structs if not body.macro
                  for item in body.items(";") if item[-1].step(1).text == ";"]
        return {token for tokens in fields if api.WORDS.isdisjoint(one.text for one in tokens)
                for token in tokens}

    @cached_property
    def _syntax_from_macros(self) -> set[Token]:
        found: set[Token] = set()
        for bracket in self.tokens:
            if bracket.text != "(" or bracket.macro:
                continue
            before, name, after = bracket.step(-2), bracket.step(-1), bracket.last.step(1)
            starts = bracket.outer and before.text in (";", "{", "}") and name.is_name
            if name.text.isupper() and (before.text, after.text) == ("static", "{"):
                found |= {before, *bracket.through(bracket.last)[1:-1]}  # "static HOOK(name) {"
            elif starts and name.text.isupper() and after.is_name \
                    and after.line == bracket.last.line and after.step(1).text in (";", "="):
                found.update(bracket.through(bracket.last))  # "TYPE(size) name;"
            elif starts and after.text == "{" and not KNOWN_HEADS.fullmatch(name.text):
                found.update(name.through(bracket.last))  # "until_done(x) {"
        return found

    def plain(self, replaced: Mapping[Token, str] = {}, hidden: Iterable[Token] = ()) -> str:
        """The text with each token in its place, but no comment, annotation or dead code."""
        edits = [(token.start, token.end, text) for token, text in replaced.items()]
        edits += [(token.start, token.end, re.sub(r"[^\n]", " ", token.text)) for token in hidden]
        for start, end in self._unseen:
            blank = re.sub(r"[^\n]", " ", self.text[start:end])
            continued = "\n" in blank and self._in_macro(start)
            edits.append((start, end, blank.replace("\n", "\\\n") if continued else blank))
        parts, done = [], 0
        for start, end, text in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
            if start >= done:
                parts += [self.text[done:start], text]
                done = end
        text = "".join(parts) + self.text[done:] + "\n"
        return re.sub(r"\\[ \t]+\n", "\\\\\n", text.replace("\r\n", "\n").replace("\r", " "))

    def comments_between(self, first: Token, last: Token) -> list[str]:
        return [match.group() for match in LEXEME.finditer(self.text, first.start, last.end)
                if match.lastgroup == "comment"]

    def _in_macro(self, offset: int) -> bool:
        after = bisect(self.tokens, offset, key=lambda token: token.start)
        return (0 < after < len(self.tokens) and self.tokens[after].macro is not None
                and self.tokens[after].macro is self.tokens[after - 1].macro)


def text_of(first: Token, last: Token) -> str:
    """The tokens on one line, with a space wherever they had any."""
    tokens = first.through(last)
    return "".join(" " * (token.start > before.end) + token.text
                   for before, token in zip([first, *tokens], tokens))
