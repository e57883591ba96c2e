"""RUN lines, for custom test formats. Expanding and running them is left to the runner."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from lit import Test
from lit._bridge import as_templates, describe
from lit._worker import ask
from lit.TestingConfig import TestingConfig

Substitutions = Sequence[tuple[str, Any]]


class ParserKind:
    TAG, COMMAND, LIST, SPACE_LIST, BOOLEAN_EXPR, INTEGER, CUSTOM, DEFINE, REDEFINE = range(9)


class Definition(str):
    """A whole `DEFINE:` or `REDEFINE:` directive among the commands of a script."""


class IntegratedTestKeywordParser:
    """Collects the values of one keyword."""

    def __init__(
        self,
        keyword: str,
        kind: int,
        parser: Callable[[int, str, Any], Any] | None = None,
        initial_value: Any = None,
    ) -> None:
        self.keyword, self.kind, self.parser, self.value = keyword, kind, parser, initial_value
        self.parsed_lines: list[tuple[int, str]] = []

    def getValue(self) -> Any:
        return self.value

    def parseLine(self, line_number: int, line: str) -> None:
        self.parsed_lines.append((line_number, line))
        if self.parser:
            self.value = self.parser(line_number, line, self.value)
        elif self.kind == ParserKind.TAG:
            self.value = not line.strip() or self.value
        else:
            self.value = [] if self.value is None else self.value
            self._add(line_number, line.strip())

    def _add(self, number: int, line: str) -> None:
        if self.kind == ParserKind.INTEGER:
            self.value.append(int(line))
        elif self.kind == ParserKind.SPACE_LIST:
            self.value += line.split()
        elif self.kind in (ParserKind.LIST, ParserKind.BOOLEAN_EXPR):
            for item in filter(None, map(str.strip, line.split(","))):
                self._append(item)
        else:
            line = re.sub(r"%\(line *([-+]\d+)?\)", lambda at: str(number + int(at[1] or 0)), line)
            self._append(line)

    def _append(self, text: str) -> None:
        if self.value and self.value[-1].endswith("\\"):
            self.value[-1] = type(self.value[-1])(f"{self.value[-1][:-1]} {text}")
        elif self.kind in (ParserKind.DEFINE, ParserKind.REDEFINE):
            self.value.append(Definition(f"{self.keyword} {text}"))
        else:
            self.value.append(text)


def parseIntegratedTestScript(
    test: Test.Test,
    additional_parsers: Iterable[IntegratedTestKeywordParser] = (),
    require_script: bool = True,
) -> list[str] | Test.Result:
    script: list[str] = []
    retries: list[int] = []
    standard: list[tuple[str, int, object]] = [
        ("RUN:", ParserKind.COMMAND, script),
        ("DEFINE:", ParserKind.DEFINE, script),
        ("REDEFINE:", ParserKind.REDEFINE, script),
        ("XFAIL:", ParserKind.BOOLEAN_EXPR, test.xfails),
        ("REQUIRES:", ParserKind.BOOLEAN_EXPR, test.requires),
        ("UNSUPPORTED:", ParserKind.BOOLEAN_EXPR, test.unsupported),
        ("ALLOW_RETRIES:", ParserKind.INTEGER, retries),
        ("END.", ParserKind.TAG, None),
    ]
    every = [IntegratedTestKeywordParser(word, kind, None, into) for word, kind, into in standard]
    parsers = {parser.keyword: parser for parser in (*every, *additional_parsers)}
    directive = re.compile(f"({'|'.join(map(re.escape, parsers))})(.*)")
    with open(test.getSourcePath(), encoding="utf-8", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if found := directive.search(line):
                parsers[found[1]].parseLine(number, found[2])
            if parsers["END."].getValue():
                break
    if require_script and all(isinstance(line, Definition) for line in script):
        return Test.Result(Test.UNRESOLVED, "Test has no 'RUN:' line")
    test.allowed_retries = retries[0] if retries else test.allowed_retries
    return _unless_supported(test) or script


def _unless_supported(test: Test.Test) -> Test.Result | None:
    if missing := ", ".join(test.getMissingRequiredFeatures()):
        why = f"Test requires the following unavailable features: {missing}"
    elif present := ", ".join(test.getUnsupportedFeatures()):
        why = f"Test does not support the following features and/or targets: {present}"
    else:
        return None
    return Test.Result(Test.UNSUPPORTED, why)


def getTempPaths(test: Test.Test) -> tuple[str, str]:
    folder, name = os.path.split(test.getExecPath())
    return os.path.join(folder, "Output"), os.path.join(folder, "Output", name)


def getDefaultSubstitutions(
    test: Test.Test, tmpDir: str, tmpBase: str, normalize_slashes: bool = False
) -> list[tuple[str, Any]]:
    """The suite's substitutions and the main paths. The runner adds the other built-in ones."""
    source = test.getSourcePath()
    folder = os.path.dirname(source)
    paths = [("%s", source), ("%S", folder), ("%p", folder), ("%t", f"{tmpBase}.tmp")]
    return [*test.config.substitutions, *paths]


def _as_text(script: Iterable[str]) -> str:
    lines = (re.sub(r"^%dbg\([^)]*\)", "", line) for line in script)
    pairs = zip(script, lines)
    return "".join(
        f"{old}\n" if isinstance(old, Definition) else f"RUN:{new}\n" for old, new in pairs
    )


def applySubstitutions(
    script: Sequence[str],
    substitutions: Substitutions,
    conditions: Iterable[str] = (),
    recursion_limit: int | None = None,
) -> list[str]:
    config = TestingConfig({})
    config.substitutions, config.available_features = list(substitutions), set(conditions)
    config.recursiveExpansionLimit = recursion_limit
    return list(ask("expand", config=describe(config), text=_as_text(script)))


def _run(test: Test.Test, text: str | None, **settings: object) -> Test.Result:
    config = {**describe(test.config), **settings}
    if test.allowed_retries is not None:
        config["retries"] = test.allowed_retries
    name, output, (attempts, allowed), has_xfail = ask("run", config=config, text=text)
    test.xfails += ["*"] * has_xfail
    return Test.Result(getattr(Test, name), output, None, attempts, allowed)


def executeShTest(
    test: Test.Test,
    litConfig: object,
    useExternalSh: bool,
    extra_substitutions: Substitutions = (),
    preamble_commands: Sequence[str] = (),
) -> Test.Result:
    substitutions = as_templates([*extra_substitutions, *test.config.substitutions])
    return _unless_supported(test) or _run(
        test,
        None,
        external_shell=bool(useExternalSh),
        substitutions=substitutions,
        preamble=preamble_commands,
    )


def _runShTest(
    test: Test.Test, litConfig: object, useExternalSh: bool, script: Sequence[str], tmpBase: str
) -> Test.Result:
    """Runs commands that are already expanded."""
    text = _as_text(script).replace("%", "%%") or "RUN:"
    return _run(test, text, external_shell=bool(useExternalSh), substitutions=[], preamble=[])


def executeScriptInternal(
    test: Test.Test, litConfig: object, tmpBase: str, commands: Sequence[str], cwd: str, **_: object
) -> tuple[str, str, int, str | None]:
    """The transcript, no errors apart from it, the exit status, and a message if time ran out."""
    import shlex

    result = _runShTest(test, litConfig, False, [f"cd {shlex.quote(cwd)}", *commands], tmpBase)
    status = re.match(r"Exit Code: (-?\d+)", str(result.output))
    timeout = "Reached timeout" if result.code == Test.TIMEOUT else None
    return str(result.output), "", int(status[1]) if status else 0, timeout
