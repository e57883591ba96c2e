"""Programs written with GoogleTest. Each runs in shards, and its cases are reported one by one."""

from __future__ import annotations

import json
import math
import os
import shlex
import sys
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

from lit import Test, util
from lit.formats.base import TestFormat
from lit.LitConfig import LitConfig
from lit.TestingConfig import TestingConfig

LARGEST_SHARD = 512
UNLISTED = "failed_to_discover_tests_from_gtest"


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
        self.seen_programs: set[str] = set()

    def prepareCmd(self, cmd: list[str]) -> list[str]:
        return [*self.run_under, *([sys.executable] if cmd[0].endswith(".py") else []), *cmd]

    def get_num_tests(
        self, path: str, litConfig: LitConfig, localConfig: TestingConfig
    ) -> int | None:
        command = self.prepareCmd([path, "--gtest_list_tests", "--gtest_filter=-*DISABLED_*"])
        try:
            listing, errors, status = util.executeCommand(command, env=localConfig.environment)
        except OSError as error:
            listing, errors, status = "", str(error), 1
        if status:
            litConfig.warning(f"cannot list the tests of {path}: status {status}\n{errors}".strip())
            return None
        return sum(line.startswith("  ") for line in listing.splitlines())

    def getTestsInDirectory(
        self,
        testSuite: Test.TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test.Test]:
        for sub_dir in self.test_sub_dirs:
            folder = testSuite.getSourcePath((*path_in_suite, sub_dir))
            if os.path.isdir(folder):
                for name in util.listdir_files(folder, self.test_suffixes, (), self.test_prefixes):
                    path = (*path_in_suite, sub_dir, name)
                    yield from self.getTestsForPath(testSuite, path, litConfig, localConfig)

    def getTestsForPath(
        self,
        testSuite: Test.TestSuite,
        path_in_suite: tuple[str, ...],
        litConfig: LitConfig,
        localConfig: TestingConfig,
    ) -> Iterator[Test.Test]:
        program = testSuite.getSourcePath(path_in_suite)
        if not os.path.isfile(program) or os.path.normpath(program) in self.seen_programs:
            return
        self.seen_programs.add(os.path.normpath(program))
        cases = self.get_num_tests(program, litConfig, localConfig)
        endings: list[tuple[str, ...]] = [()]
        if cases is None:
            endings = [(UNLISTED,)]
        elif litConfig.gtest_sharding:
            count = _shard_count(cases)
            endings = [(str(index), str(count)) for index in range(count)]
        for ending in endings:
            yield Test.Test(testSuite, (*path_in_suite, *ending), localConfig, file_path=program)

    def execute(self, test: Test.Test, litConfig: LitConfig) -> Test.Result:
        path, variables = (
            test.path_in_suite,
            {"GTEST_SHUFFLE": str(int(litConfig.order == "random"))},
        )
        if path[-1] == UNLISTED:
            return Test.Result(Test.FAIL, f"{test.getFilePath()} did not list its tests")
        if litConfig.noExecute:
            return Test.Result(Test.PASS)
        if litConfig.gtest_sharding:
            variables |= {"GTEST_SHARD_INDEX": path[-2], "GTEST_TOTAL_SHARDS": path[-1]}
        variables = {name: os.getenv(name, value) for name, value in variables.items()}
        command = self.prepareCmd([test.getFilePath()])
        if litConfig.useValgrind:
            command = litConfig.valgrindArgs + command
        script = shlex.join([*map("=".join, variables.items()), *command])
        out, status, report = _run(command, {**test.config.environment, **variables})

        has_passed = status == 0 and report is not None
        output = f"Script(shard):\n--\n{script}\n--\n\n{out}\n--\nexit: {status}\n"
        result = Test.Result(Test.PASS) if has_passed else Test.Result(Test.FAIL, output)
        for suite in (report or {}).get("testsuites", ()):
            for case in suite["testsuite"]:
                if case.get("result") != "SUPPRESSED":
                    rerun = shlex.join([*command, f"--gtest_filter={suite['name']}.{case['name']}"])
                    # lit drops two parts, also where they are not the numbers of a shard.
                    name = "/".join((*path[:-2], suite["name"], case["name"]))
                    result.cases[name] = _result_of(case, rerun)
        return result


def _shard_count(cases: int) -> int:
    """Shards are as large as they can be while every core has one."""
    size = LARGEST_SHARD
    while size > 1 and math.ceil(cases / size) < util.usable_core_count():
        size //= 2
    return math.ceil(cases / size)


def _run(command: list[str], environment: dict[str, str]) -> tuple[str, int, Any]:
    """The output, the exit status, and the program's JSON report if it got to write one."""
    with tempfile.NamedTemporaryFile(suffix=".json") as file:
        environment["GTEST_OUTPUT"] = f"json:{file.name}"
        out, _, status = util.executeCommand(command, env=environment, redirect_stderr=True)
        try:
            return out, status, json.loads(util.to_string(file.read()), strict=False)
        except ValueError:
            return out, status, None


def _result_of(case: dict[str, Any], rerun: str) -> Test.Result:
    seconds = float(case.get("time", "0s").rstrip("s"))
    if failures := [each["failure"] for each in case.get("failures", ())]:
        return Test.Result(Test.FAIL, "\n".join(["Script:", "--", rerun, "--", *failures]), seconds)
    return Test.Result(Test.SKIPPED if case.get("result") == "SKIPPED" else Test.PASS, "", seconds)
