"""Conditions over features, for configurations and formats that evaluate their own."""

from __future__ import annotations

import re
from collections.abc import Iterable

TERM = r"(?:[-+=.\w]+|\{\{.+?\}\})+"
OPERATORS = {"&&": "and", "||": "or", "!": "not", "(": "(", ")": ")"}


class BooleanExpression:
    @staticmethod
    def evaluate(string: str, variables: Iterable[str]) -> bool:
        names = {*variables, "true"}

        def in_python(token: str) -> str:
            if not re.fullmatch(TERM, token):
                return OPERATORS[token]
            parts = enumerate(re.split(r"\{\{(.+?)\}\}", token))
            regex = "".join(f"(?:{part})" if odd % 2 else re.escape(part) for odd, part in parts)
            return str(any(re.fullmatch(regex, name) for name in names))

        # Only True, False and the five operators reach `eval`.
        try:
            return bool(eval(" ".join(map(in_python, re.findall(rf"{TERM}|&&|\|\||\S", string)))))
        except (KeyError, SyntaxError, TypeError):
            raise ValueError(f"'{string}' is not a condition over features") from None
