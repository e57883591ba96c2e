"""Answers the runner's requests. The other side is `src/python/mod.rs`."""

from __future__ import annotations

import os
import sys
from _json import encode_basestring

import lit
from lit import TYPE_CHECKING
from lit.formats import FileBasedTest, ShTest
from lit.LitConfig import Fatal, LitConfig
from lit.TestingConfig import SubstituteCaptures, TestingConfig

if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from lit.Test import Test, TestSuite


def encode(value: object) -> str:
    if value is None or isinstance(value, (bool, int, float)):
        return "null" if value is None else str(value).lower()
    if isinstance(value, dict):
        return "{" + ",".join(f"{encode(str(k))}:{encode(v)}" for k, v in value.items()) + "}"
    if isinstance(value, (list, tuple, set, frozenset)):
        return "[" + ",".join(map(encode, value)) + "]"
    return encode_basestring(str(value))


class Channel:
    def __init__(self, reader: BinaryIO) -> None:
        self.reader, self.socket = reader, reader.fileno()

    def receive(self) -> Any:
        """The next message, or None when the runner has gone."""
        line = self.reader.readline()
        return eval(line, {"true": True, "false": False, "null": None}) if line else None

    def send(self, value: object, kind: str = "Ok") -> None:
        sys.stdout.flush()
        data = encode({kind: value}).encode(errors="replace") + b"\n"
        while data:
            data = data[os.write(self.socket, data) :]


def explain(error: BaseException) -> str:
    """The error, with the frames of the user's own files."""
    if isinstance(error, Fatal):
        return error.message
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith("<")]
    place = f"{own[-1].filename}:{own[-1].lineno}: " if own else ""
    cause = "".join(traceback.format_exception_only(type(error), error))
    return (place + cause + "".join(traceback.format_list(own))).rstrip()


def overrides(test_format: object, base: type, *methods: str) -> bool:
    found = (getattr(getattr(test_format, name, None), "__func__", None) for name in methods)
    return any(method is not getattr(base, name) for method, name in zip(found, methods))


def as_templates(substitutions: list[tuple[Any, object]]) -> list[tuple[str, str]]:
    """A value is plain text unless it is marked as referring to groups."""

    def template(value: object) -> str:
        text = str(value)
        return text if isinstance(value, SubstituteCaptures) else text.replace("\\", "\\\\")

    return [(getattr(key, "pattern", key), template(value)) for key, value in substitutions]


def describe(config: TestingConfig, index: int = 0) -> dict[str, Any]:
    """The configuration as the runner reads it."""
    form, group = config.test_format, config.parallelism_group
    finders = ("getTestsInDirectory", "getTestsForPath")
    substitutions = [*getattr(form, "extra_substitutions", []), *config.substitutions]
    return {
        "id": index,
        "finds_tests": form is not None and overrides(form, FileBasedTest, *finders),
        "runs_tests": overrides(form, ShTest, "execute"),
        "chooses_group": callable(group),
        "name": str(config.name),
        "source_root": config.test_source_root or None,
        "exec_root": config.test_exec_root or None,
        "suffixes": [] if form is None else list(config.suffixes),
        "excludes": [name for name in config.excludes if name],
        "unsupported": bool(config.unsupported),
        "standalone": bool(config.standalone_tests),
        "features": [str(feature) for feature in config.available_features],
        "limit_to_features": list(config.limit_to_features),
        "environment": {name: str(value) for name, value in config.environment.items()},
        "substitutions": as_templates(substitutions),
        "recursion_limit": config.recursiveExpansionLimit,
        "external_shell": bool(getattr(form, "execute_external", False)),
        "shell_extensions": bool(getattr(config, "shell_extensions", False)),
        "pipefail": bool(config.pipefail),
        "preamble": list(getattr(form, "preamble_commands", [])),
        "retries": getattr(config, "test_retry_attempts", None),
        "parallelism_group": None if callable(group) else group,
    }


class Server:
    """Each public method is a request."""

    def __init__(self, channel: Channel, start: dict[str, Any]) -> None:
        self.channel = channel
        self.environment = start["environment"]
        self.lit_config = LitConfig(start["params"], **start["settings"])
        vars(self.lit_config).update(start["execution"] or {})
        self.configs: list[TestingConfig] = []
        self.suites: dict[int, TestSuite] = {}
        self.tests: list[Test] = []

    def load_suite(self, path: str) -> object:
        config = TestingConfig(self.environment)
        if self.lit_config.useValgrind:
            config.available_features.add("valgrind")
            config.available_features.update(["vg_leak"] * self.lit_config.valgrindLeakCheck)
        return self._load(config, path)

    def load_local(self, parent: int, path: str) -> object:
        import copy

        return self._load(copy.deepcopy(self.configs[parent]), path)

    def find_tests(self, place: dict[str, Any], is_folder: bool) -> object:
        at = self.test(place)
        form = at.config.test_format
        find = form.getTestsInDirectory if is_folder else getattr(form, "getTestsForPath", None)
        found = list(find(at.suite, at.path_in_suite, self.lit_config, at.config) if find else [at])
        first = len(self.tests)
        self.tests += found
        return [(index, "/".join(test.path_in_suite)) for index, test in enumerate(found, first)]

    def choose_group(self, place: dict[str, Any]) -> object:
        test = self.test(place)
        return test.config.parallelism_group(test)

    def fork(self) -> None:
        from lit._worker import fork

        fork(self)

    def test(self, place: dict[str, Any]) -> Test:
        from lit.Test import Test, TestSuite

        if place["id"] is not None:
            return self.tests[place["id"]]
        root = self.configs[place["suite"]]
        suite = TestSuite(root.name, place["source_root"], place["exec_root"], root)
        suite = self.suites.setdefault(place["suite"], suite)
        return Test(suite, tuple(place["path"]), self.configs[place["config"]])

    def _load(self, config: TestingConfig, path: str) -> object:
        self.lit_config.load_config(config, path)
        config.finish(self.lit_config)
        self.configs.append(config)
        return describe(config, len(self.configs) - 1)


def serve(reader: BinaryIO, start: dict[str, Any]) -> None:
    import _signal  # type: ignore[import-not-found]

    # The runner reports an interruption: a traceback would add nothing.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    lit.__versioninfo__ = tuple(start["version"])
    lit.__version__ = ".".join(map(str, start["version"]))
    channel = Channel(reader)
    server = Server(channel, start)
    settings = server.lit_config
    while request := channel.receive():
        try:
            answer = getattr(server, request[0])(*request[1:])
        except (Exception, SystemExit) as error:
            channel.send(explain(error), "Err")
        else:
            state = {
                "errors": settings.numErrors,
                "timeout": settings.maxIndividualTestTime,
                "parallelism_groups": settings.parallelism_groups,
            }
            channel.send([answer, state])
