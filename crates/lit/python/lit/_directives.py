"""A test's keywords as objects, a format's own among them. `lit.TestRunner` exports all of this.

The runner does the reading: see `src/script/directives.rs`.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lit._channel import service

# A command may start with a label for the transcript.
kPdbgRegex = r"""%dbg\(([^)'"]*)\)((?s:.*))"""


def buildPdbgCommand(msg: str, cmd: str) -> str:
    return f"%dbg({msg}) {cmd}"


class ParserKind:
    TAG, COMMAND, LIST, SPACE_LIST, BOOLEAN_EXPR, INTEGER, CUSTOM, DEFINE, REDEFINE = range(9)


class ExpandableScriptDirective:
    """A directive that later lines may continue."""

    def __init__(self, start_line_number: int, end_line_number: int, keyword: str) -> None:
        self.start_line_number, self.end_line_number = start_line_number, end_line_number
        self.keyword = keyword

    def get_location(self) -> str:
        first, last = self.start_line_number, self.end_line_number
        return f"at line {first}" if first == last else f"from line {first} to {last}"


class CommandDirective(ExpandableScriptDirective):
    def __init__(
        self, start_line_number: int, end_line_number: int, keyword: str, line: str
    ) -> None:
        super().__init__(start_line_number, end_line_number, keyword)
        self.command = line.rstrip()

    def needs_continuation(self) -> bool:
        return self.command.endswith("\\")


class SubstDirective(ExpandableScriptDirective):
    def __init__(
        self, start_line_number: int, end_line_number: int, keyword: str, new_subst: bool, line: str
    ) -> None:
        super().__init__(start_line_number, end_line_number, keyword)
        self.new_subst, self.body = new_subst, line.rstrip()

    @property
    def name(self) -> str:
        return self.body.partition("=")[0].strip()

    @property
    def value(self) -> str:
        return self.body.partition("=")[2].strip()

    def needs_continuation(self) -> bool:
        return self.body.endswith("\\")

    def adjust_substitutions(self, substitutions: list[tuple[str, Any]]) -> None:
        """Puts a new definition first, and any other in the place of the old one."""
        place = 0 if self.new_subst else [key for key, _ in substitutions].index(self.name)
        substitutions[place : place + (not self.new_subst)] = [(self.name, self.value)]


# What the runner calls the directives of each kind.
STEPS = {ParserKind.COMMAND: "Run", ParserKind.DEFINE: "Define", ParserKind.REDEFINE: "Redefine"}


def as_step(entry: str | CommandDirective | SubstDirective) -> dict[str, object]:
    """An entry of a script, as the runner reads it."""
    if isinstance(entry, str):
        return {"keyword": "Run", "line": 0, "last_line": 0, "text": entry}
    lines = {"line": entry.start_line_number, "last_line": entry.end_line_number}
    if isinstance(entry, CommandDirective):
        return {"keyword": "Run", **lines, "text": entry.command}
    return {"keyword": "Define" if entry.new_subst else "Redefine", **lines, "text": entry.body}


def _as_directive(step: dict[str, Any], keyword: str) -> CommandDirective | SubstDirective:
    first, last, text = step["line"], step["last_line"], step["text"]
    if step["keyword"] != "Run":
        return SubstDirective(first, last, keyword, step["keyword"] == "Define", text)
    if not text.startswith("%dbg("):
        text = buildPdbgCommand(f"{keyword} at line {first}", text)
    return CommandDirective(first, last, keyword, text)


class IntegratedTestKeywordParser:
    """Collects the values of one keyword."""

    def __init__(
        self,
        keyword: str,
        kind: int,
        parser: Callable[[int, str, Any], Any] | None = None,
        initial_value: Any = None,
    ) -> None:
        if (kind == ParserKind.CUSTOM) != (parser is not None):
            raise ValueError("a parser function goes with ParserKind.CUSTOM, and only with that")
        self.keyword, self.kind, self.parser, self.value = keyword, kind, parser, initial_value
        self.parsed_lines: list[tuple[int, str]] = []

    def getValue(self) -> Any:
        return self.value

    def parseLine(self, line_number: int, line: str) -> None:
        self.parsed_lines.append((line_number, line))
        try:
            if self.parser:
                self.value = self.parser(line_number, line, self.value)
            elif self.kind == ParserKind.TAG:
                self.value = not line.strip() or self.value
            else:
                self.value = [] if self.value is None else self.value
                self._add(line_number, line)
        except ValueError as error:
            raise ValueError(f"{self.keyword} on line {line_number}: {error}") from None

    def _add(self, number: int, line: str) -> None:
        if self.kind == ParserKind.INTEGER:
            self.value.append(int(line))
        elif self.kind == ParserKind.SPACE_LIST:
            self.value += line.split()
        elif self.kind == ParserKind.LIST:
            self.value += map(str.strip, line.split(","))
        elif self.kind == ParserKind.BOOLEAN_EXPR:
            xfails = [{"line": number, "text": text} for text in self.value]
            added = _add_line({"xfails": xfails}, "Xfail", number, line)
            self.value[:] = [condition["text"] for condition in added["xfails"]]
        else:
            last = self.value[-1] if self.value else None
            is_open = (
                isinstance(last, (CommandDirective, SubstDirective)) and last.needs_continuation()
            )
            steps = [as_step(self.value.pop())] if is_open else []
            added = _add_line({"steps": steps}, STEPS[self.kind], number, line)
            self.value += (_as_directive(step, self.keyword) for step in added["steps"])


def _add_line(directives: dict[str, object], keyword: str, number: int, text: str) -> Any:
    return service("add_line", directives=directives, keyword=keyword, line=number, text=text)


def parseIntegratedTestScriptCommands(
    source_path: str, keywords: Iterable[str]
) -> Iterator[tuple[int, str, str]]:
    """The number, the first keyword and the rest of each line that has one."""
    return map(tuple, service("keyword_lines", path=os.fspath(source_path), keywords=[*keywords]))


def _parseKeywords(
    sourcepath: str,
    additional_parsers: Iterable[IntegratedTestKeywordParser] = (),
    require_script: bool = True,
) -> dict[str, Any]:
    """The value of each keyword. Raises `ValueError` for a file that cannot be run."""
    parsers = {parser.keyword: parser for parser in additional_parsers}
    found, own_lines = service("scan", path=os.fspath(sourcepath), keywords=list(parsers))
    for number, keyword, line in own_lines:
        parsers[keyword].parseLine(number, line)

    script = [_as_directive(step, f"{step['keyword'].upper()}:") for step in found["steps"]]
    if require_script and not any(isinstance(each, CommandDirective) for each in script):
        raise ValueError("Test has no 'RUN:' line")

    def conditions(name: str) -> list[str] | None:
        return [condition["text"] for condition in found[name]] or None

    return {
        **dict.fromkeys(("RUN:", "DEFINE:", "REDEFINE:"), script),
        "XFAIL:": conditions("xfails"),
        "REQUIRES:": conditions("requires"),
        "UNSUPPORTED:": conditions("unsupported"),
        "ALLOW_RETRIES:": None if found["retries"] is None else [found["retries"]],
        **{keyword: parser.getValue() for keyword, parser in parsers.items()},
    }
