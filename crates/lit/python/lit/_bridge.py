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
    from collections.abc import Iterable
    from typing import Any, BinaryIO, ClassVar

    from lit.Test import Test, TestSuite


def encode(value: object) -> str:
    if isinstance(value, (bool, int, float)) and abs(value) < float("inf"):
        return str(value).lower()
    if value is None or isinstance(value, float):
        return "null"
    if isinstance(value, dict):
        return "{" + ",".join(f"{encode(str(k))}:{encode(v)}" for k, v in value.items()) + "}"
    if isinstance(value, (list, tuple, set, frozenset)):
        return "[" + ",".join(map(encode, value)) + "]"
    return encode_basestring(str(value))


class Channel:
    # The channel of this process: a fork has its own.
    current: ClassVar[Channel]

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


def call_runner(call: dict[str, object], failure: type[Exception]) -> Any:
    """Has the runner do something, in the middle of one of its own requests."""
    Channel.current.send(call, "Call")
    answer = Channel.current.receive()
    if "Err" in answer:
        raise failure(answer["Err"])
    return answer["Ok"]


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
    """A value is plain text unless it is marked as referring to groups."""

    def template(value: object) -> str:
        text = str(value)
        return text if isinstance(value, SubstituteCaptures) else text.replace("\\", "\\\\")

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
    substitutions = [*getattr(form, "extra_substitutions", []), *config.substitutions]
    return {
        "python": {
            "id": index,
            "finds_tests": finds_tests,
            "runs_tests": finds_tests or is_patched or overrides(form, "execute"),
            "chooses_group": callable(group),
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
        "external_shell": bool(getattr(form, "execute_external", False)),
        "shell_extensions": bool(getattr(config, "shell_extensions", False)),
        "pipefail": bool(config.pipefail),
        "preamble": list(getattr(form, "preamble_commands", [])),
        "retries": count("test_retry_attempts", getattr(config, "test_retry_attempts", None)),
        "parallelism_group": None if callable(group) or not group else str(group),
    }


class Server:
    """Each public method is a request."""

    def __init__(self, start: dict[str, Any]) -> None:
        self.lit_config = LitConfig(params=start["params"], **start["settings"])
        self.configs: list[TestingConfig] = []
        # What the runner was told of each suite's own configuration.
        self.described_roots: dict[int, dict[str, Any]] = {}
        self.suites: dict[int, TestSuite] = {}
        self.tests: list[Test] = []

    def load_launcher(self, script: str) -> None:
        from lit.main import parameters_of

        self.lit_config.params = {**parameters_of(script), **self.lit_config.params}

    def load_suite(self, path: str) -> object:
        built = self.lit_config.params.get("config_map")
        if isinstance(built, dict):
            path = {os.path.realpath(it): built[it] for it in built}.get(
                os.path.realpath(path), path
            )
        config = TestingConfig.fromdefaults(self.lit_config)
        described = self._load(config, path)
        self.described_roots[described["python"]["id"]] = described
        roots = {"source_root": config.test_source_root, "exec_root": config.test_exec_root}
        return {"name": config.name, **{key: it or None for key, it in roots.items()}}, described

    def changed_suites(self) -> object:
        now = {index: describe(self.configs[index], index) for index in self.described_roots}
        return [new for index, new in now.items() if new != self.described_roots[index]]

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
        group = test.config.parallelism_group
        return (group(test) if callable(group) else group) or None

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

    def _load(self, config: TestingConfig, path: str) -> dict[str, Any]:
        self.lit_config.load_config(config, path)
        try:
            config.finish(self.lit_config)
            described = describe(config, len(self.configs))
            count("maxIndividualTestTime", self.lit_config.maxIndividualTestTime)
            for name, size in self.lit_config.parallelism_groups.items():
                count(f"the size of the parallelism group {name}", size)
        except (TypeError, ValueError, AttributeError) as error:
            raise Fatal(f"{path}: a setting has the wrong type: {error}") from None
        self.configs.append(config)
        return described


def serve(reader: BinaryIO, start: dict[str, Any]) -> None:
    import _signal  # type: ignore[import-not-found]

    # The runner reports an interruption: a traceback would add nothing.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    lit.__versioninfo__ = tuple(start["version"])
    lit.__version__ = ".".join(map(str, start["version"]))
    TestingConfig.default_environment = start["environment"]
    Channel.current = channel = Channel(reader)
    server = Server(start)
    settings = server.lit_config
    while request := channel.receive():
        try:
            answer = getattr(server, request[0])(*request[1:])
        except (Exception, SystemExit) as error:
            channel.send(explain(error), "Err")
        else:
            state = {
                "errors": settings.numErrors,
                "timeout": settings.maxIndividualTestTime or 0,
                "parallelism_groups": settings.parallelism_groups,
            }
            channel.send([answer, state])
