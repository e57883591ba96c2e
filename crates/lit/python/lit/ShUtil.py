"""Command lines as data, for formats that inspect them. The runner's shell has its own parser."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lit.ShCommands import Command, GlobItem, Operator, Pipeline, Seq

QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
PIECE = rf"""{QUOTED}|[^\s|&;<>'"]"""
TOKEN = re.compile(
    rf"""(?P<descriptor>\d*)(?P<operator>>>|>&|<<|<&|[<>])|(?P<joiner>&&|&>|\|\||[|&;])
        |(?P<word>\\(?:{PIECE})*|(?:{PIECE})+)|\S""",
    re.VERBOSE,
)


def _unquoted(quoted: re.Match[str]) -> str:
    text = quoted[0]
    if text.startswith('"'):
        return re.sub(r'\\(["$\\])', r"\1", text[1:-1])
    return text[1:-1] if text.startswith("'") else text[1:]


class ShLexer:
    def __init__(self, data: str, win32Escapes: bool = False) -> None:
        self.data = data

    def lex(self) -> Iterator[str | GlobItem | Operator]:
        for token in TOKEN.finditer(self.data):
            if word := token["word"]:
                # A backslash that starts a word is text.
                rest = word.removeprefix("\\")
                text = word[: len(word) - len(rest)] + re.sub(QUOTED, _unquoted, rest)
                is_glob = re.search(r"[*?]", re.sub(QUOTED, "", rest))
                yield GlobItem(text) if is_glob else text
            elif token["descriptor"]:
                yield token["operator"], int(token["descriptor"])
            elif token.lastgroup:
                yield (token[0],)
            else:
                raise ValueError(f"a quote is not closed in: {self.data}")


class ShParser:
    def __init__(self, data: str, win32Escapes: bool = False, pipefail: bool = False) -> None:
        self.data, self.pipefail = data, pipefail
        self.unread = list(ShLexer(data).lex())[::-1]

    def parse(self) -> Pipeline | Seq:
        tree: Pipeline | Seq = self.parse_pipeline()
        while self.unread and isinstance(joiner := self.unread.pop(), tuple):
            tree = Seq(tree, str(joiner[0]), self.parse_pipeline())
        return tree

    def parse_pipeline(self) -> Pipeline:
        commands = [self.parse_command()]
        while self.unread and self.unread[-1] == ("|",):
            self.unread.pop()
            commands.append(self.parse_command())
        return Pipeline(commands, False, self.pipefail)

    def parse_command(self) -> Command:
        command = Command([self._word()], [])
        while self.unread and self.unread[-1] not in [(it,) for it in ("|", "||", "&", "&&", ";")]:
            if isinstance(token := self.unread.pop(), tuple):
                command.redirects.append((token, self._word()))
            else:
                command.args.append(token)
        return command

    def _word(self) -> str | GlobItem:
        if not self.unread or isinstance(token := self.unread.pop(), tuple):
            raise ValueError(f"a word is missing in: {self.data}")
        return token
