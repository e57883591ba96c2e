"""Tests that are RUN lines. Unless `execute` is overridden, they run without Python."""

from __future__ import annotations

from lit import TYPE_CHECKING
from lit.formats.base import FileBasedTest

if TYPE_CHECKING:
    from collections.abc import Sequence

    from lit.LitConfig import LitConfig
    from lit.Test import Result, Test


class ShTest(FileBasedTest):
    def __init__(
        self,
        execute_external: bool = False,
        extra_substitutions: Sequence[tuple[str, str]] = (),
        preamble_commands: Sequence[str] = (),
        force_execute_external: bool = False,
    ) -> None:
        # lit 23 wants `force_execute_external` beside `execute_external`. Here either way works.
        self.execute_external = execute_external
        self.extra_substitutions = list(extra_substitutions)
        self.preamble_commands = list(preamble_commands)

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        from lit import TestRunner

        return TestRunner.executeShTest(
            test, litConfig, self.execute_external, self.extra_substitutions, self.preamble_commands
        )
