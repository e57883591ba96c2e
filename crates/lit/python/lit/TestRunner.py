"""The steps of running a script, for formats and configurations that put them together anew.

The runner does each step: see `src/python/calls.rs` and `services.rs`.
"""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import lit
from lit import Test
from lit._channel import call_runner, service
from lit._describe import as_templates
from lit._directives import (  # noqa: F401
    CommandDirective,
    ExpandableScriptDirective,
    IntegratedTestKeywordParser,
    ParserKind,
    SubstDirective,
    _parseKeywords,
    as_step,
    buildPdbgCommand,
    kPdbgRegex,
    parseIntegratedTestScriptCommands,
)
from lit._updaters import ShellCommandResult, TestUpdaterException, offer_to_updaters
from lit.LitConfig import LitConfig

Substitutions = Sequence[tuple[str, Any]]
# The output, the errors, the exit status, and a message if time ran out. lit 23 adds the words
# of the updaters.
Ran = tuple[Any, ...]

kIsWindows = kAvoidDevNull = False
kUseCloseFDs = True
kDevNull = os.devnull


class ScriptFatal(Exception):
    """A script cannot be run at all, so that there is no use in trying again."""


def parseIntegratedTestScript(
    test: Test.Test,
    additional_parsers: Iterable[IntegratedTestKeywordParser] = (),
    require_script: bool = True,
) -> list[Any] | Test.Result:
    """The test's commands and definitions, or the result of a test that is not to run."""
    try:
        values = _parseKeywords(test.getSourcePath(), additional_parsers, require_script)
    except ValueError as error:
        return Test.Result(Test.UNRESOLVED, str(error))
    test.xfails += values["XFAIL:"] or []
    test.requires += values["REQUIRES:"] or []
    test.unsupported += values["UNSUPPORTED:"] or []
    if values["ALLOW_RETRIES:"]:
        (test.allowed_retries,) = values["ALLOW_RETRIES:"]

    why = service(
        "why_unsupported",
        requires=test.requires,
        unsupported=[] if test.unsupported_not else test.unsupported,
        features=list(map(str, test.config.available_features)),
        limit_to_features=list(map(str, test.config.limit_to_features)),
    )
    if why:
        return Test.Result(Test.UNSUPPORTED, why)
    if test.exclude_xfail and test.isExpectedToFail():
        return Test.Result(Test.EXCLUDED, "excluding XFAIL tests")
    return list(values["RUN:"])


def getTempPaths(test: Test.Test) -> tuple[str, str]:
    folder, name = os.path.split(test.getExecPath())
    return os.path.join(folder, "Output"), os.path.join(folder, "Output", name)


def colonNormalizePath(path: str) -> str:
    return path.removeprefix("/")


def getDefaultSubstitutions(
    test: Test.Test, tmpDir: str, tmpBase: str, normalize_slashes: bool = False
) -> list[tuple[str, Any]]:
    """The suite's substitutions, and then lit's own."""
    paths = {"source": test.getSourcePath(), "temp_base": str(tmpBase)}
    own = call_runner({"path_substitutions": paths}, ValueError)
    return [*test.config.substitutions, *map(tuple, own)]


def applySubstitutions(
    script: Iterable[Any],
    substitutions: Substitutions,
    conditions: Mapping[str, object] | Iterable[str] = (),
    recursion_limit: int | None = None,
) -> list[str]:
    """The commands of `script`, expanded. Its definitions stay in a list of `substitutions`."""
    script = list(script)
    request = {
        "directives": list(map(as_step, script)),
        "substitutions": as_templates(substitutions),
        "features": list(conditions),
        "recursion_limit": recursion_limit,
    }
    commands: list[str] = call_runner({"expand": request}, ValueError)
    for entry in script:
        if isinstance(entry, SubstDirective) and isinstance(substitutions, list):
            entry.adjust_substitutions(substitutions)
    return commands


def _unlabelled(command: str) -> tuple[str, int | None, str]:
    """A command's label, the line of its RUN directive, and its text."""
    if not (labelled := re.fullmatch(kPdbgRegex, command)):
        return "command line", None, command
    line = re.fullmatch(r"RUN: at line (\d+)", labelled[1])
    return labelled[1], int(line[1]) if line else None, labelled[2].strip()


def _run(
    test: Test.Test, litConfig: LitConfig, tmpBase: str, commands: Iterable[str], **how: object
) -> tuple[Ran, list[ShellCommandResult]]:
    """What came of the commands and, if tests are being updated, those that failed."""
    request = {
        "commands": list(map(_unlabelled, commands)),
        "test_name": test.getFullName(),
        "temp_base": os.path.abspath(tmpBase),
        "environment": {name: str(value) for name, value in test.config.environment.items()},
        "shell_extensions": bool(getattr(test.config, "shell_extensions", False)),
        "pipefail": bool(test.config.pipefail),
        "timeout": litConfig.maxIndividualTestTime or 0,
        **how,
    }
    ran, failures = call_runner({"run": request}, ScriptFatal)
    return tuple(ran), [ShellCommandResult.of(**failure) for failure in failures]


def executeScriptInternal(
    test: Test.Test,
    litConfig: LitConfig,
    tmpBase: str,
    commands: Iterable[str],
    cwd: str,
    debug: bool = True,
) -> Ran:
    """Runs commands in the internal shell. With `debug`, the output is their transcript."""
    how = {"cwd": os.path.abspath(cwd), "external_shell": False, "wants_transcript": bool(debug)}
    commands = list(commands)
    (out, err, status, timeout), failures = _run(test, litConfig, tmpBase, commands, **how)
    words = ""
    if debug and litConfig.update_tests and not test.isExpectedToFail():
        try:
            words = offer_to_updaters(failures, test, commands, litConfig)
        except TestUpdaterException as error:
            raise TestUpdaterException(f"{out}{error}") from None
    return _as_released(out + words, err, status, timeout)


def _as_released(*ran: object) -> Ran:
    return (*ran, None) if lit.__versioninfo__ >= (23,) else ran


def executeScript(
    test: Test.Test, litConfig: LitConfig, tmpBase: str, commands: Iterable[str], cwd: str
) -> Ran:
    """Runs commands in bash."""
    how = {"cwd": os.path.abspath(cwd), "external_shell": True, "wants_transcript": False}
    return _as_released(*_run(test, litConfig, tmpBase, commands, **how)[0])


def _attempt(
    test: Test.Test, litConfig: LitConfig, useExternalSh: bool, script: Sequence[str], tmpBase: str
) -> dict[str, object]:
    execute = executeScript if useExternalSh else executeScriptInternal
    cwd = os.path.dirname(test.getExecPath())
    try:
        out, err, status, timeout, *_ = execute(test, litConfig, tmpBase, list(script), cwd)
    except (ScriptFatal, TestUpdaterException) as error:
        return {"stdout": f"{error}\n", "stderr": "", "status": 1, "is_broken": True}
    return {"stdout": out, "stderr": err, "status": status, "timeout": timeout, "is_broken": False}


def _runShTest(
    test: Test.Test, litConfig: LitConfig, useExternalSh: bool, script: Sequence[str], tmpBase: str
) -> Test.Result:
    """Runs commands that are already expanded, as often as the test allows."""
    os.makedirs(os.path.dirname(tmpBase), exist_ok=True)
    for made in itertools.count(1):
        attempt = _attempt(test, litConfig, useExternalSh, script, tmpBase)
        outcome = service("conclude", attempt=attempt, made=made, retries=test.allowed_retries or 0)
        if outcome:
            break
    code = getattr(Test, outcome["code"]["name"])
    return Test.Result(code, outcome["output"], None, *outcome["attempts"])


def executeShTest(
    test: Test.Test,
    litConfig: LitConfig,
    useExternalSh: bool,
    extra_substitutions: Substitutions = (),
    preamble_commands: Sequence[str] = (),
) -> Test.Result:
    if test.config.unsupported:
        return Test.Result(Test.UNSUPPORTED, "Test is unsupported")
    parsed = parseIntegratedTestScript(test, require_script=not preamble_commands)
    if isinstance(parsed, Test.Result):
        return parsed
    if litConfig.noExecute:
        return Test.Result(Test.PASS)
    preamble = [buildPdbgCommand("preamble command line", each) for each in preamble_commands]
    tmpDir, tmpBase = getTempPaths(test)
    script = applySubstitutions(
        preamble + parsed,
        [*extra_substitutions, *getDefaultSubstitutions(test, tmpDir, tmpBase, useExternalSh)],
        dict.fromkeys(test.config.available_features, True),
        recursion_limit=test.config.recursiveExpansionLimit,
    )
    return _runShTest(test, litConfig, useExternalSh, script, tmpBase)


_AS_SHIPPED = {name: value for name, value in globals().items() if callable(value)}


def is_patched() -> bool:
    """Whether a configuration has replaced one of the steps, which `ShTest` must then take."""
    return any(globals().get(name) is not value for name, value in _AS_SHIPPED.items())
