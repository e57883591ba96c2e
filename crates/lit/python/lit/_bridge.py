"""Answers the runner's requests. The other side is `src/python/mod.rs`."""

from __future__ import annotations

import os

import lit
from lit import TYPE_CHECKING
from lit._channel import Channel, explain
from lit._describe import count, describe
from lit.LitConfig import Fatal, LitConfig
from lit.TestingConfig import TestingConfig

if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from lit.Test import Test, TestSuite


class Server:
    """Each public method is a request."""

    def __init__(self, start: dict[str, Any]) -> None:
        self.lit_config = LitConfig(params=start["params"], **start["settings"])
        self.configs: list[TestingConfig] = []
        # What the runner was told of each suite's own configuration.
        self.described_roots: dict[int, dict[str, Any]] = {}
        self.suites: dict[int, TestSuite] = {}
        self.tests: list[Test] = []
        self.is_fork = False

    def load_launcher(self, script: str) -> None:
        from lit.main import parameters_of

        self.lit_config.params = {**parameters_of(script), **self.lit_config.params}

    def load_suite(self, path: str) -> object:
        config = TestingConfig.fromdefaults(self.lit_config)
        described = self._load(config, self.lit_config.built_config_for(path))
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

    def fork_for_worker(self) -> None:
        from lit._worker import fork

        self.is_fork |= fork()

    def fork_for_test(self) -> None:
        from lit._worker import fork, work

        if fork():
            work(self.test, self.lit_config)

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
    lit.__version__ = ".".join(map(str, start["version"])) + "dev"
    TestingConfig.default_environment = start["environment"]
    Channel.current = Channel(reader)
    server = Server(start)
    settings = server.lit_config
    while request := Channel.current.receive():
        try:
            answer = getattr(server, request[0])(*request[1:])
        except (Exception, SystemExit) as error:
            is_success = isinstance(error, SystemExit) and not error.code
            Channel.current.send(explain(error), "Exit" if is_success else "Err")
        else:
            state = {
                "errors": settings.numErrors,
                "timeout": settings.maxIndividualTestTime or 0,
                "parallelism_groups": settings.parallelism_groups,
            }
            Channel.current.send([answer, state])
    if server.is_fork:
        # What configurations have left for `atexit` is done once, by the first process.
        os._exit(0)
