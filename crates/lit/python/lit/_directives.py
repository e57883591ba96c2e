"""Reading a test's keywords, a format's own among them. `lit.TestRunner` exports all of this."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lit.BooleanExpression import BooleanExpression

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

    def extend(self, line: str) -> None:
        self.command = self.command[:-1] + line.rstrip()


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

    def extend(self, line: str) -> None:
        if not line.strip():
            raise ValueError("the continuation of a definition is empty")
        self.body = f"{self.body[:-1].rstrip()} {line.strip()}"

    def adjust_substitutions(self, substitutions: list[tuple[str, Any]]) -> None:
        """Puts a new definition first, and any other in the place of the old one."""
        place = 0 if self.new_subst else [key for key, _ in substitutions].index(self.name)
        substitutions[place : place + (not self.new_subst)] = [(self.name, self.value)]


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
            for text in filter(None, map(str.strip, line.split(","))):
                self._add_condition(text)
        else:
            self._add_directive(number, _with_line_numbers(line, number))

    def _add_condition(self, text: str) -> None:
        if self.value and self.value[-1].endswith("\\"):
            text = self.value.pop()[:-1] + text
        self.value.append(text)
        if text != "*" and not text.endswith("\\"):
            BooleanExpression.evaluate(text, ())

    def _add_directive(self, number: int, line: str) -> None:
        last = self.value[-1] if self.value else None
        if isinstance(last, (CommandDirective, SubstDirective)) and last.needs_continuation():
            if last.keyword != self.keyword:
                raise ValueError(f"the {last.keyword} before it ends with '\\'")
            last.end_line_number = number
            last.extend(line)
        elif self.kind == ParserKind.COMMAND:
            labelled = buildPdbgCommand(f"{self.keyword} at line {number}", line)
            self.value.append(CommandDirective(number, number, self.keyword, labelled))
        else:
            is_new = self.kind == ParserKind.DEFINE
            self.value.append(SubstDirective(number, number, self.keyword, is_new, line))


def _with_line_numbers(text: str, number: int) -> str:
    def at_offset(found: re.Match[str]) -> str:
        return str(number + int(found[1].replace(" ", "") or 0))

    return re.sub(r"%\(line((?: *[-+] *\d+)?)\)", at_offset, text)


def parseIntegratedTestScriptCommands(
    source_path: str, keywords: Iterable[str]
) -> Iterator[tuple[int, str, str]]:
    """The number, the first keyword and the rest of each line that has one."""
    directive = re.compile(f"({'|'.join(map(re.escape, keywords))})(.*)")
    with open(source_path, encoding="utf-8", errors="replace", newline="\n") as file:
        for number, line in enumerate(file, 1):
            if found := directive.search(line):
                yield number, found[1], found[2].rstrip("\r")


def _parseKeywords(
    sourcepath: str,
    additional_parsers: Iterable[IntegratedTestKeywordParser] = (),
    require_script: bool = True,
) -> dict[str, Any]:
    """The value of each keyword. Raises `ValueError` for a file that cannot be run."""
    script: list[CommandDirective | SubstDirective] = []
    standard = [
        IntegratedTestKeywordParser("RUN:", ParserKind.COMMAND, initial_value=script),
        IntegratedTestKeywordParser("DEFINE:", ParserKind.DEFINE, initial_value=script),
        IntegratedTestKeywordParser("REDEFINE:", ParserKind.REDEFINE, initial_value=script),
        IntegratedTestKeywordParser("XFAIL:", ParserKind.BOOLEAN_EXPR),
        IntegratedTestKeywordParser("REQUIRES:", ParserKind.BOOLEAN_EXPR),
        IntegratedTestKeywordParser("UNSUPPORTED:", ParserKind.BOOLEAN_EXPR),
        IntegratedTestKeywordParser("ALLOW_RETRIES:", ParserKind.INTEGER),
        IntegratedTestKeywordParser("END.", ParserKind.TAG),
    ]
    parsers = {parser.keyword: parser for parser in (*standard, *additional_parsers)}
    for number, keyword, line in parseIntegratedTestScriptCommands(sourcepath, parsers):
        parsers[keyword].parseLine(number, line)
        if parsers["END."].getValue():
            break

    values = {keyword: parser.getValue() for keyword, parser in parsers.items()}
    conditions = [it for key in ("XFAIL:", "REQUIRES:", "UNSUPPORTED:") for it in values[key] or ()]
    if require_script and not any(isinstance(each, CommandDirective) for each in script):
        raise ValueError("Test has no 'RUN:' line")
    if script and script[-1].needs_continuation() or any(it.endswith("\\") for it in conditions):
        raise ValueError("Test has an unterminated directive (with '\\')")
    if len(values["ALLOW_RETRIES:"] or ()) > 1:
        raise ValueError("Test has more than one ALLOW_RETRIES lines")
    return values
