"""Conditions over features, for configurations and formats that evaluate their own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

TERM = r"(?:[-+=._a-zA-Z0-9]|\{\{.+?\}\})+"
OPERATORS = {"&&": "and", "||": "or", "!": "not", "(": "(", ")": ")"}


class BooleanExpression:
    @staticmethod
    def tokenize(string: str) -> Iterator[str]:
        return iter(re.findall(rf"{TERM}|&&|\|\||\S", string))

    @staticmethod
    def isMatchExpression(token: object) -> bool:
        return isinstance(token, str) and re.fullmatch(TERM, token) is not None

    @staticmethod
    def evaluate(string: str, variables: Iterable[str]) -> bool:
        names = {*variables, "true"}

        def in_python(token: str) -> str:
            if not BooleanExpression.isMatchExpression(token):
                return OPERATORS[token]
            parts = enumerate(re.split(r"\{\{(.+?)\}\}", token))
            regex = "".join(f"(?:{part})" if odd % 2 else re.escape(part) for odd, part in parts)
            return str(any(re.fullmatch(regex, name) for name in names))

        # Only True, False and the five operators reach `eval`.
        try:
            value = eval(" ".join(map(in_python, BooleanExpression.tokenize(string))))
        except (KeyError, SyntaxError, TypeError, re.error):
            value = None
        if value is not True and value is not False:
            raise ValueError(f"'{string}' is not a condition over features")
        return value
