"""Finding suites and tests as Python objects, for configurations and formats that look for more.

The runner has its own search, in `src/discovery/`, and calls none of this.
"""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator
from typing import Optional

from lit.LitConfig import LitConfig
from lit.Test import Test, TestSuite
from lit.TestingConfig import TestingConfig

Parts = tuple[str, ...]
# The suite that each folder is the root of, if any.
Suites = dict[str, Optional[TestSuite]]
Configs = dict[tuple[TestSuite, Parts], TestingConfig]

NEVER_SEARCHED = ("Output", ".git", ".svn")


def chooseConfigFileFromDir(dir: str, config_names: Iterable[str]) -> str | None:
    return next(filter(os.path.exists, (os.path.join(dir, name) for name in config_names)), None)


def dirContainsTestSuite(path: str, lit_config: LitConfig) -> str | None:
    return chooseConfigFileFromDir(path, lit_config.site_config_names + lit_config.config_names)


def _suite_at(folder: str, lit_config: LitConfig, cache: Suites) -> TestSuite | None:
    folder = os.path.realpath(folder)
    if folder not in cache and (file := dirContainsTestSuite(folder, lit_config)):
        config = TestingConfig.fromdefaults(lit_config)
        lit_config.load_config(config, lit_config.built_config_for(file)).finish(lit_config)
        source_root = os.path.realpath(config.test_source_root or folder)
        exec_root = os.path.realpath(config.test_exec_root or folder)
        cache[folder] = TestSuite(config.name, source_root, exec_root, config)
    return cache.setdefault(folder, None)


def getTestSuite(item: str, litConfig: LitConfig, cache: Suites) -> tuple[TestSuite | None, Parts]:
    """The nearest suite at or above `item`, and the path from there."""
    folder = os.path.abspath(item)
    path: Parts = ()
    while not (suite := _suite_at(folder, litConfig, cache)) and folder != "/":
        folder, name = os.path.split(folder)
        path = (name, *path)
    return suite, path


def getLocalConfig(
    ts: TestSuite, path_in_suite: Parts, litConfig: LitConfig, cache: Configs
) -> TestingConfig:
    path = tuple(path_in_suite)
    if (ts, path) not in cache:
        config = getLocalConfig(ts, path[:-1], litConfig, cache) if path else ts.config
        if file := chooseConfigFileFromDir(ts.getSourcePath(path), litConfig.local_config_names):
            config = litConfig.load_config(copy.deepcopy(config), file)
            config.finish(litConfig)
        cache[ts, path] = config
    return cache[ts, path]


def getTestsInSuite(
    ts: TestSuite,
    path_in_suite: Parts,
    litConfig: LitConfig,
    testSuiteCache: Suites,
    localConfigCache: Configs,
) -> Iterator[Test]:
    path, source = tuple(path_in_suite), ts.getSourcePath(path_in_suite)
    is_folder = os.path.isdir(source)
    config = getLocalConfig(ts, path if is_folder else path[:-1], litConfig, localConfigCache)
    if not is_folder:
        if config.test_format is None or config.standalone_tests:
            yield from [Test(ts, path, config)] * os.path.exists(source)
        elif os.path.exists(source):
            yield from config.test_format.getTestsForPath(ts, path, litConfig, config)
        return
    if config.standalone_tests:
        return
    if config.test_format is not None:
        yield from config.test_format.getTestsInDirectory(ts, path, litConfig, config)
    for name in sorted({*os.listdir(source)} - {*NEVER_SEARCHED, *config.excludes}):
        below = (*path, name)
        if not os.path.isdir(ts.getSourcePath(below)):
            continue
        roots = (ts.getExecPath(below), ts.getSourcePath(below))
        nested = next(
            filter(None, (_suite_at(it, litConfig, testSuiteCache) for it in roots)), None
        )
        if nested is not ts:
            place = (nested, ()) if nested else (ts, below)
            yield from getTestsInSuite(*place, litConfig, testSuiteCache, localConfigCache)


def getTests(
    path: str, litConfig: LitConfig, testSuiteCache: Suites, localConfigCache: Configs
) -> tuple[TestSuite | tuple[()], Iterable[Test]]:
    suite, inner = getTestSuite(path, litConfig, testSuiteCache)
    if suite is None:
        litConfig.warning(f"{path} is in no suite")
        return (), ()
    return suite, getTestsInSuite(suite, inner, litConfig, testSuiteCache, localConfigCache)


def find_tests_for_inputs(lit_config: LitConfig, inputs: Iterable[str]) -> list[Test]:
    suites: Suites = {}
    configs: Configs = {}
    return [test for path in inputs for test in getTests(path, lit_config, suites, configs)[1]]
