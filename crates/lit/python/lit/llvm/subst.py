"""Substitutions that turn a tool's name in a RUN line into its path."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from lit import TYPE_CHECKING
from lit.util import which

if TYPE_CHECKING:
    from lit.llvm.config import LLVMConfig


class FindTool:
    def __init__(self, name: str) -> None:
        self.name = name

    def resolve(self, config: LLVMConfig, dirs: str) -> str | None:
        """The tool's path, or what `--param NAME=...` says to use for it."""
        command: str | None = config.lit_config.params.get(self.name) or which(self.name, dirs)
        if command and self.name == "llc" and os.environ.get("LLVM_ENABLE_MACHINE_VERIFIER") == "1":
            return f"{command} -verify-machineinstrs"
        return command


class ToolSubst:
    """Replaces `key`, unless a character of `pre` comes before it or one of `post` after it."""

    def __init__(
        self,
        key: str,
        command: str | FindTool | None = None,
        pre: str | None = ".-^/\\<",
        post: str | None = "-.",
        verbatim: bool = False,
        unresolved: str = "warn",
        extra_args: Sequence[str] | None = None,
    ) -> None:
        self.key, self.unresolved, self.extra_args = key, unresolved, extra_args
        self.command = FindTool(key) if command is None else command
        self.was_resolved = False
        # As in lit, signs at the end are dropped: the key `clang++` matches `clang`.
        parts = re.match(r"(\W*)(.*\w)?", key)
        sigil, word = parts.groups("") if parts else ("", key)
        bounded = rf"{_guard('?<!', pre)}{sigil}\b{word}\b{_guard('?!', post)}"
        self.regex = key if verbatim else bounded

    def resolve(self, config: LLVMConfig, search_dirs: str) -> tuple[str, str, str] | None:
        """The pattern, the pipe that it starts with if any, and the command."""
        name = re.sub(r"^\W+", "", self.key.replace(r"\b", ""))
        command = self.command
        found = command.resolve(config, search_dirs) if isinstance(command, FindTool) else command
        if found:
            found = " ".join([str(found), *(self.extra_args or ())])
        elif self.unresolved == "ignore":
            return None
        elif self.unresolved == "fatal":
            config.lit_config.fatal(f"Did not find {name} in {search_dirs}")
        elif self.unresolved == "warn":
            config.lit_config.note(f"Did not find {name} in {search_dirs}")
            found = os.path.join(config.config.llvm_tools_dir, name)
        self.was_resolved = bool(found)
        return self.regex, "| " if self.regex.startswith(r"\| ") else "", found or ""


def _guard(kind: str, characters: str | None) -> str:
    return f"({kind}({'|'.join(map(re.escape, characters))}))" if characters else ""
