"""Conditions over features, for configurations and formats that evaluate their own."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lit._channel import service


class BooleanExpression:
    @staticmethod
    def tokenize(string: str) -> Iterator[str]:
        return iter(service("condition_tokens", condition=string))

    @staticmethod
    def isMatchExpression(token: object) -> bool:
        return isinstance(token, str) and bool(service("is_term", token=token))

    @staticmethod
    def evaluate(string: str, variables: Iterable[str]) -> bool:
        return bool(service("evaluate", condition=string, features=list(map(str, variables))))
