"""Command lines as objects, for formats that inspect them. The runner's shell reads them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from lit._channel import service
from lit.ShCommands import Command, GlobItem, Operator, Pipeline, Seq


def _word(token: dict[str, Any]) -> str | GlobItem:
    return GlobItem(token["word"]) if token["is_glob"] else str(token["word"])


def _operator(token: dict[str, Any]) -> Operator:
    if token["descriptor"] is None:
        return (token["operator"],)
    return token["operator"], token["descriptor"]


def _command(words: list[Any], redirects: list[Any]) -> Command:
    return Command(list(map(_word, words)), [(_operator(how), _word(to)) for how, to in redirects])


class ShLexer:
    def __init__(self, data: str, win32Escapes: bool = False) -> None:
        self.data = data

    def lex(self) -> Iterator[str | GlobItem | Operator]:
        for token in service("shell_tokens", line=self.data):
            yield _word(token) if "word" in token else _operator(token)


class ShParser:
    def __init__(self, data: str, win32Escapes: bool = False, pipefail: bool = False) -> None:
        self.data, self.pipefail = data, pipefail

    def parse(self) -> Pipeline | Seq:
        tree: Pipeline | Seq | None = None
        for connector, commands in service("parse_shell", line=self.data):
            pipeline = Pipeline([_command(*each) for each in commands], False, self.pipefail)
            tree = pipeline if tree is None else Seq(tree, connector, pipeline)
        if tree is None:
            raise ValueError("the line has no command")
        return tree
