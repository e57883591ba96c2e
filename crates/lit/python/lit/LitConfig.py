"""The `lit_config` of a configuration file: the run's settings, and its messages."""

from __future__ import annotations

import os
import sys

from lit import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from lit.TestingConfig import TestingConfig

LEVELS = ("error", "warning", "note")


class Fatal(SystemExit):
    def __init__(self, message: str) -> None:
        super().__init__(2)
        self.message = message


def caller() -> str:
    """The file and line in the user's configuration that led here."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith("<"):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}"


def _update_from_diff(*failure: Any) -> str | None:
    """Few runs update tests, so the others do not load this updater."""
    from lit.DiffUpdater import diff_test_updater

    return diff_test_updater(*failure)


class LitConfig:
    progname = "lit"
    isWindows = False
    diagnostic_level = "note"
    config_prefix = "lit"
    order = "smart"
    gtest_sharding = True
    debug = noExecute = useValgrind = valgrindLeakCheck = update_tests = per_test_coverage = False
    maxIndividualTestTime = numErrors = numWarnings = 0
    maxIndividualTestTimeIsSupported = (True, "")
    maxRetriesPerTest: int | None = None
    bashPath: str | None = None

    def __init__(self, **settings: object) -> None:
        self.params: dict[str, Any] = {}
        self.valgrindArgs: list[str] = []
        self.path: list[str] = []
        self.parallelism_groups: dict[str, int | None] = {}
        self.test_updaters: list[Callable[..., str | None]] = [_update_from_diff]
        vars(self).update(settings)
        self.suffixes = ["cfg.py", "cfg"]
        self.config_names, self.site_config_names, self.local_config_names = (
            [f"{self.config_prefix}.{kind}{suffix}" for suffix in self.suffixes]
            for kind in ("", "site.", "local.")
        )

    @property
    def quiet(self) -> bool:
        return self.diagnostic_level == "error"

    def load_config(self, config: TestingConfig, path: str) -> TestingConfig:
        self.dbg(f"loading {path}")
        config.load_from_path(path, self)
        return config

    def built_config_for(self, path: str) -> str:
        """The file to load in place of a suite's, by the `config_map` of a build's `llvm-lit`."""
        built = self.params.get("config_map")
        pairs = built.items() if isinstance(built, dict) else ()
        matches = (to for source, to in pairs if os.path.realpath(source) == os.path.realpath(path))
        return next(matches, path)

    def getBashPath(self) -> str:
        from lit.util import which

        if self.bashPath is None:
            self.bashPath = which("bash", os.pathsep.join(self.path)) or which("bash") or ""
        return self.bashPath

    def getToolsPath(self, dir: str | None, paths: str, tools: list[str]) -> str | None:
        from lit.util import checkToolsPath, whichTools

        if dir is not None and os.path.isabs(dir) and os.path.isdir(dir):
            return dir if checkToolsPath(dir, tools) else None
        return whichTools(tools, paths)

    def run_command_cached(self, cmd: list[str], allow_failure: bool = False, **how: Any) -> Any:
        from lit.util import runCommandCached

        return runCommandCached(self, cmd, allow_failure, **how)

    def substitute(self, string: str) -> str:
        """Fills in `%(name)s` from the parameters."""
        try:
            return string % self.params
        except KeyError as missing:
            self.fatal(f"the parameter {missing} is not defined: pass --param={missing}=VALUE")

    def diagnostic_level_enabled(self, kind: str) -> bool:
        if kind == "debug":
            return self.debug
        return kind not in LEVELS or LEVELS.index(kind) <= LEVELS.index(self.diagnostic_level)

    def dbg(self, message: object) -> None:
        self._say("debug", message)

    def note(self, message: object) -> None:
        self._say("note", message)

    def warning(self, message: object) -> None:
        self._say("warning", message)
        self.numWarnings += 1

    def error(self, message: object) -> None:
        self._say("error", message)
        self.numErrors += 1

    def fatal(self, message: object) -> NoReturn:
        raise Fatal(f"{caller()}: fatal: {message}")

    def _say(self, kind: str, message: object) -> None:
        if self.diagnostic_level_enabled(kind):
            print(f"{self.progname}: {caller()}: {kind}: {message}", file=sys.stderr, flush=True)
