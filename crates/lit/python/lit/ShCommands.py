"""The parts of a command line, as `lit.ShUtil` returns them."""

from __future__ import annotations

import glob
import os
from dataclasses import dataclass
from typing import Union

# An operator, and the descriptor before it if there is one: `(">",)` or `(">&", 2)`.
Operator = tuple[Union[str, int], ...]


@dataclass
class GlobItem:
    pattern: str

    def __repr__(self) -> str:
        return self.pattern

    def resolve(self, cwd: str) -> list[str]:
        return glob.glob(os.path.join(cwd, self.pattern)) or [self.pattern]


@dataclass
class Command:
    args: list[str | GlobItem]
    redirects: list[tuple[Operator, str | GlobItem]]


@dataclass
class Pipeline:
    commands: list[Command]
    negate: bool = False
    pipe_err: bool = False


@dataclass
class Seq:
    lhs: Pipeline | Seq
    op: str
    rhs: Pipeline | Seq
