"""The `config` of a configuration file: the settings of one folder of tests."""

from __future__ import annotations

import os
import sys  # noqa: F401

from lit import TYPE_CHECKING, _installed

if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any, ClassVar

    from lit.LitConfig import LitConfig


class TestingConfig:
    # What tests get of the runner's own environment.
    default_environment: ClassVar[dict[str, str]] = {}

    def __init__(self, **settings: object) -> None:
        self.parent: TestingConfig | None = None
        self.name = "<unnamed>"
        self.test_format: Any = None
        self.test_source_root: str | None = None
        self.test_exec_root: str | None = None
        self.suffixes: Collection[str] = []
        self.excludes: set[str] = set()
        self.environment = dict(self.default_environment)
        self.substitutions: list[tuple[str, Any]] = []
        self.available_features: set[str] = set()
        self.limit_to_features: set[str] = set()
        self.unsupported = False
        self.standalone_tests = False
        self.pipefail = True
        self.parallelism_group: Any = None
        self.maxIndividualTestTime = 0
        self.recursiveExpansionLimit: int | None = None
        vars(self).update(settings)

    @staticmethod
    def fromdefaults(litConfig: LitConfig) -> TestingConfig:
        config = TestingConfig()
        if litConfig.useValgrind:
            config.available_features.add("valgrind")
            config.available_features.update(["vg_leak"] * litConfig.valgrindLeakCheck)
        return config

    @property
    def root(self) -> TestingConfig:
        return self if self.parent is None else self.parent.root

    def load_from_path(self, path: str, litConfig: LitConfig) -> None:
        # Real configurations use `os` and `sys` without importing them.
        names = {**globals(), "config": self, "lit_config": litConfig, "__file__": os.fspath(path)}
        with open(path, "rb") as file:
            source = file.read()
        # `sys.path` and `sys.prefix` depend on it.
        if b"sys" in source:
            _installed.load()
        code = compile(source, path, "exec", dont_inherit=True)
        try:
            exec(code, names)
        except SystemExit as stop:
            # A bare `sys.exit()` ends only this file.
            if stop.code is not None:
                raise

    def finish(self, litConfig: LitConfig) -> None:
        """Gives each setting the type that a later file can count on."""
        self.name = str(self.name)
        self.suffixes, self.excludes = set(self.suffixes), set(self.excludes)
        self.environment, self.substitutions = dict(self.environment), list(self.substitutions)
        if self.test_source_root is not None:
            self.test_source_root = str(self.test_source_root)
        if self.test_exec_root is not None:
            self.test_exec_root = str(self.test_exec_root)


class SubstituteCaptures(str):
    """A substitution's value that refers to the groups of its pattern."""

    def replace(self, *_: object) -> str:  # type: ignore[override]
        """Ignores the escaping that makes other values plain text."""
        return str(self)

    @property
    def substitution(self) -> str:
        return str(self)
