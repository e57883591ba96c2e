"""Tests and their results, as custom test formats see them."""

from __future__ import annotations

import os

from lit import TYPE_CHECKING
from lit.BooleanExpression import BooleanExpression

if TYPE_CHECKING:
    from collections.abc import Collection, Sequence
    from typing import Any

    from lit.TestingConfig import TestingConfig

_CODES: dict[str, ResultCode] = {}


class ResultCode:
    """There is one object for each name, since formats compare codes with `is`."""

    def __new__(cls, name: str, label: str, isFailure: bool) -> ResultCode:  # noqa: PYI034
        return _CODES.setdefault(name, super().__new__(cls))

    def __init__(self, name: str, label: str, isFailure: bool) -> None:
        self.name, self.label, self.isFailure = name, label, isFailure

    def __getnewargs__(self) -> tuple[str, str, bool]:
        return self.name, self.label, self.isFailure

    @staticmethod
    def all_codes() -> list[ResultCode]:
        return list(_CODES.values())

    def __repr__(self) -> str:
        return f"ResultCode({self.name!r}, {self.isFailure})"


EXCLUDED = ResultCode("EXCLUDED", "Excluded", False)
SKIPPED = ResultCode("SKIPPED", "Skipped", False)
UNSUPPORTED = ResultCode("UNSUPPORTED", "Unsupported", False)
PASS = ResultCode("PASS", "Passed", False)
FLAKYPASS = ResultCode("FLAKYPASS", "Passed With Retry", False)
XFAIL = ResultCode("XFAIL", "Expectedly Failed", False)
UNRESOLVED = ResultCode("UNRESOLVED", "Unresolved", True)
TIMEOUT = ResultCode("TIMEOUT", "Timed Out", True)
FAIL = ResultCode("FAIL", "Failed", True)
XPASS = ResultCode("XPASS", "Unexpectedly Passed", False)


class MetricValue:
    def __init__(self, value: Any) -> None:
        self.value = value

    def format(self) -> str:
        return str(self.value)

    def todata(self) -> Any:
        return self.value


class IntMetricValue(MetricValue):
    pass


class RealMetricValue(MetricValue):
    def format(self) -> str:
        return f"{self.value:.4f}"


class JSONMetricValue(MetricValue):
    def format(self) -> str:
        import json

        return json.dumps(self.value, indent=2, sort_keys=True)


def toMetricValue(value: object) -> MetricValue:
    if isinstance(value, MetricValue):
        return value
    if isinstance(value, int):
        return IntMetricValue(value)
    return RealMetricValue(value) if isinstance(value, float) else JSONMetricValue(value)


class Result:
    def __init__(
        self,
        code: ResultCode,
        output: str | bytes = "",
        elapsed: float | None = None,
        attempts: int = 1,
        max_allowed_attempts: int | None = None,
    ) -> None:
        self.code, self.output, self.elapsed = code, output, elapsed
        self.attempts, self.max_allowed_attempts = attempts, max_allowed_attempts
        self.metrics: dict[str, MetricValue] = {}
        self.microResults: dict[str, Result] = {}
        # For a test that is a batch of others: their results, by path in the suite.
        self.cases: dict[str, Result] = {}

    def addMetric(self, name: str, value: MetricValue) -> None:
        self.metrics[name] = value

    def addMicroResult(self, name: str, microResult: Result) -> None:
        self.microResults[name] = microResult


class TestSuite:
    def __init__(self, name: str, source_root: str, exec_root: str, config: TestingConfig) -> None:
        self.name, self.config = name, config
        self.source_root, self.exec_root = source_root, exec_root

    def getSourcePath(self, components: Sequence[str]) -> str:
        return os.path.join(self.source_root, *components)

    def getExecPath(self, components: Sequence[str]) -> str:
        return os.path.join(self.exec_root, *components)


class Test:
    def __init__(
        self,
        suite: TestSuite,
        path_in_suite: tuple[str, ...],
        config: TestingConfig,
        file_path: str | None = None,
        gtest_json_file: str | None = None,
    ) -> None:
        self.suite, self.path_in_suite, self.config = suite, path_in_suite, config
        self.file_path, self.gtest_json_file = file_path, gtest_json_file
        self.xfails: list[str] = []
        self.requires: list[str] = []
        self.unsupported: list[str] = []
        self.xfail_not = self.exclude_xfail = self.previous_failure = self.was_updated = False
        self.unsupported_not = False
        self.previous_elapsed = 0.0
        self.allowed_retries: int | None = getattr(config, "test_retry_attempts", None)
        self.result: Result | None = None

    def setResult(self, result: Result) -> None:
        if self.isExpectedToFail():
            result.code = {PASS: XPASS, FAIL: XFAIL}.get(result.code, result.code)
        self.result = result

    def isFailure(self) -> bool:
        return self.result is not None and self.result.code.isFailure

    def getSummaryName(self, printPathRelativeCWD: bool) -> str:
        return os.path.relpath(self.getFilePath()) if printPathRelativeCWD else self.getFullName()

    def getFullName(self) -> str:
        return f"{self.suite.config.name} :: {'/'.join(self.path_in_suite)}"

    def getSourcePath(self) -> str:
        return self.suite.getSourcePath(self.path_in_suite)

    def getExecPath(self) -> str:
        return self.suite.getExecPath(self.path_in_suite)

    def getFilePath(self) -> str:
        return self.file_path or self.getSourcePath()

    def isExpectedToFail(self) -> bool:
        return not self.xfail_not and any(each == "*" or self._holds(each) for each in self.xfails)

    def isWithinFeatureLimits(self) -> bool:
        limit = set(self.config.limit_to_features)
        others = set(self.config.available_features) - limit
        return not limit or bool(self.getMissingRequiredFeaturesFromList(others))

    def getMissingRequiredFeaturesFromList(self, features: Collection[str]) -> list[str]:
        return [each for each in self.requires if not BooleanExpression.evaluate(each, features)]

    def getMissingRequiredFeatures(self) -> list[str]:
        return self.getMissingRequiredFeaturesFromList(self.config.available_features)

    def getUsedFeatures(self) -> set[str]:
        from lit._directives import _parseKeywords

        values = _parseKeywords(self.getSourcePath(), require_script=False)
        lists = (values[keyword] or [] for keyword in ("XFAIL:", "REQUIRES:", "UNSUPPORTED:"))
        tokens = BooleanExpression.tokenize(" ".join(each for some in lists for each in some))
        return set(filter(BooleanExpression.isMatchExpression, tokens))

    def getUnsupportedFeatures(self) -> list[str]:
        return [each for each in self.unsupported if self._holds(each)]

    def _holds(self, condition: str) -> bool:
        return BooleanExpression.evaluate(condition, self.config.available_features)
