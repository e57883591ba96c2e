"""Programs written with GoogleTest. Each of their cases is a test, run in a process of its own."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterator, Sequence

from lit import Test, util
from lit.formats.base import TestFormat
from lit.LitConfig import LitConfig
from lit.TestingConfig import TestingConfig


class GoogleTest(TestFormat):
    def __init__(
        self,
        test_sub_dirs: str,
        test_suffix: str,
        run_under: str | Sequence[str] = (),
        test_prefix: str | None = None,
    ) -> None:
        self.test_sub_dirs = str(test_sub_dirs).split(";")
        self.test_suffixes = {test_suffix, f"{test_suffix}.py"}
        self.test_prefixes = {test_prefix} if test_prefix else None
        self.run_under = shlex.split(run_under) if isinstance(run_under, str) else list(run_under)

    def prepareCmd(self, cmd: list[str]) -> list[str]:
        return [*self.run_under, *([sys.executable] if cmd[0].endswith(".py") else []), *cmd]

    def getTestsInDirectory(
        self,
        testSuite: Test.TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test.Test]:
        for sub_dir in self.test_sub_dirs:
            path = path_in_suite if sub_dir == "." else (*path_in_suite, sub_dir)
            folder = testSuite.getSourcePath(path)
            if os.path.isdir(folder):
                for name in util.listdir_files(folder, self.test_suffixes, (), self.test_prefixes):
                    yield from self.getTestsForPath(
                        testSuite, (*path, name), litConfig, localConfig
                    )

    def getTestsForPath(
        self,
        testSuite: Test.TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test.Test]:
        program = testSuite.getSourcePath(path_in_suite)
        if not os.path.isfile(program):
            return
        command = self.prepareCmd([program, "--gtest_list_tests"])
        listing, _, status = util.executeCommand(command, env=localConfig.environment)
        for case in ["failed_to_discover_tests_from_gtest"] if status else _cases(listing):
            yield Test.Test(testSuite, (*path_in_suite, case), localConfig, file_path=program)

    def execute(self, test: Test.Test, litConfig: LitConfig) -> Test.Result:
        if litConfig.noExecute:
            return Test.Result(Test.PASS)
        flag = f"--gtest_filter={test.path_in_suite[-1]}"
        command = self.prepareCmd([test.getFilePath(), flag])
        out, _, status = util.executeCommand(
            command, env=test.config.environment, redirect_stderr=True
        )
        report = f"Script:\n--\n{shlex.join(command)}\n--\n{out}"
        if status:
            return Test.Result(Test.FAIL, f"{report}\nexit: {status}")
        if "[  SKIPPED ] 1 test" in out:
            return Test.Result(Test.SKIPPED, report)
        return Test.Result(Test.PASS if "[  PASSED  ] 1 test" in out else Test.UNRESOLVED, report)


def _cases(listing: str) -> Iterator[str]:
    """The full names in a listing, where a suite's cases are indented below it."""
    suite = ""
    for line in listing.splitlines():
        name = line.split("#")[0].strip()
        if not line.startswith(" "):
            suite = name if name.endswith(".") else ""
        elif suite and name and "DISABLED_" not in suite + name:
            yield suite + name
