"""The formats that others build on. The runner finds tests itself unless these are overridden."""

from __future__ import annotations

import os

from lit import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator

    from lit.LitConfig import LitConfig
    from lit.Test import Result, Test, TestSuite
    from lit.TestingConfig import TestingConfig


class TestFormat:
    def getTestsForPath(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        from lit.Test import Test

        yield Test(testSuite, path_in_suite, localConfig)


class FileBasedTest(TestFormat):
    def getTestsForPath(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        name = path_in_suite[-1]
        is_hidden = name.startswith(".") or name in localConfig.excludes
        if name.endswith(tuple(localConfig.suffixes)) and not is_hidden:
            yield from super().getTestsForPath(testSuite, path_in_suite, litConfig, localConfig)

    def getTestsInDirectory(
        self,
        testSuite: TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test]:
        for entry in os.scandir(testSuite.getSourcePath(path_in_suite)):
            if not entry.is_dir():
                path = (*path_in_suite, entry.name)
                yield from self.getTestsForPath(testSuite, path, litConfig, localConfig)


class ExecutableTest(FileBasedTest):
    """Each file is a program, which passes if it exits with 0."""

    def execute(self, test: Test, litConfig: LitConfig) -> Result:
        from lit.Test import FAIL, PASS, UNSUPPORTED, Result
        from lit.util import executeCommand

        if test.config.unsupported:
            return Result(UNSUPPORTED, "Test is unsupported")
        out, err, status = executeCommand([test.getSourcePath()])
        return Result(FAIL, out + err) if status else Result(PASS)
