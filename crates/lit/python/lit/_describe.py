"""A configuration as data. The other side is `src/python/described.rs`."""

from __future__ import annotations

import os
import sys

from lit import TYPE_CHECKING
from lit.formats import FileBasedTest, ShTest

if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from lit.TestingConfig import TestingConfig

# The methods that the runner stands in for, taken before a configuration can replace them.
STOCK_METHODS = {
    "execute": ShTest.execute,
    "getTestsForPath": FileBasedTest.getTestsForPath,
    "getTestsInDirectory": FileBasedTest.getTestsInDirectory,
}


def overrides(test_format: object, *methods: str) -> bool:
    def function(name: str) -> object:
        return getattr(getattr(test_format, name, None), "__func__", None)

    return test_format is not None and any(function(it) is not STOCK_METHODS[it] for it in methods)


def as_templates(substitutions: Iterable[tuple[Any, object]]) -> list[tuple[str, str]]:
    """A value is plain text, unless its own `replace` keeps the references to groups in it."""

    def template(value: Any) -> str:
        is_textual = hasattr(value, "replace") and not isinstance(value, os.PathLike)
        return str((value if is_textual else str(value)).replace("\\", "\\\\"))

    return [(getattr(key, "pattern", key), template(value)) for key, value in substitutions]


def count(name: str, value: object) -> object:
    """A setting that the runner reads as a number."""
    if value is not None and not (isinstance(value, int) and 0 <= value < 1 << 32):
        raise ValueError(f"{name} must be a whole number, not {value!r}")
    return value


def describe(config: TestingConfig, index: int) -> dict[str, Any]:
    """The configuration as the runner reads it."""
    form, group = config.test_format, config.parallelism_group
    finds_tests = overrides(form, "getTestsInDirectory", "getTestsForPath")
    is_patched = "lit.TestRunner" in sys.modules and sys.modules["lit.TestRunner"].is_patched()
    is_external = bool(getattr(form, "execute_external", False))
    substitutions = [*getattr(form, "extra_substitutions", []), *config.substitutions]
    return {
        "python": {
            "id": index,
            "finds_tests": finds_tests,
            "runs_tests": finds_tests or is_patched or overrides(form, "execute"),
            # A format may give each test that it finds a configuration of its own.
            "chooses_group": callable(group) or finds_tests,
        },
        "suffixes": [] if form is None else sorted(map(str, config.suffixes)),
        "excludes": sorted(str(name) for name in config.excludes if name),
        "unsupported": bool(config.unsupported),
        "standalone": bool(config.standalone_tests),
        "features": sorted(map(str, config.available_features)),
        "limit_to_features": sorted(map(str, config.limit_to_features)),
        "environment": {name: str(value) for name, value in config.environment.items()},
        "substitutions": as_templates(substitutions),
        "recursion_limit": count("recursiveExpansionLimit", config.recursiveExpansionLimit),
        "external_shell": is_external,
        "shell_extensions": bool(getattr(config, "shell_extensions", False)),
        "pipefail": bool(config.pipefail),
        "preamble": list(getattr(form, "preamble_commands", [])),
        "retries": count("test_retry_attempts", getattr(config, "test_retry_attempts", None)),
        "timeout": count("maxIndividualTestTime", config.maxIndividualTestTime) or None,
        "parallelism_group": None if callable(group) or not group else str(group),
    }
