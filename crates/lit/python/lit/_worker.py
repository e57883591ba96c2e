"""Runs the user's code for one test, in a fork. The other side is `src/python/format.rs`."""

from __future__ import annotations

import contextlib
import os
import socket
from typing import Any

import lit.TestRunner
from lit import TYPE_CHECKING
from lit._channel import Channel, explain
from lit._updaters import ShellCommandResult, TestUpdaterException, offer_to_updaters
from lit.LitConfig import LitConfig
from lit.Test import UNSUPPORTED, MetricValue, Result, ResultCode, Test

if TYPE_CHECKING:
    from collections.abc import Callable


def fork() -> bool:
    """Forks, and gives the child the channel that the runner sends. Says whether this is it."""
    parent = Channel.current
    parent.send(None)
    with socket.socket(fileno=os.dup(parent.socket)) as link:
        _, (descriptor,), _, _ = socket.recv_fds(link, 1, 1)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    if os.fork():
        os.close(descriptor)
        return False
    os.set_inheritable(descriptor, False)
    parent.reader.close()
    Channel.current = Channel(os.fdopen(descriptor, "rb"))
    return True


def work(find_test: Callable[[dict[str, Any]], Test], lit_config: LitConfig) -> None:
    """Does one job for the runner, and ends the process."""
    runner = Channel.current
    try:
        os.setpgid(0, 0)
        runner.send(os.getpid())
        job = runner.receive()
        try:
            test = find_test(job["place"])
            lit_config.maxIndividualTestTime = test.config.maxIndividualTestTime = job["timeout"]
            for environment in (test.config.environment, os.environ):
                environment.update(job["variables"])
            function = {"execute": execute, "update": update}[job["function"]]
            runner.send(function(test, lit_config, job["request"]))
        except TestUpdaterException as error:
            runner.send(str(error), "Err")
        except (Exception, SystemExit) as error:
            runner.send(f"Exception during script execution:\n{explain(error)}", "Err")
        # The runner ends this process group, and its number must not be reused before then.
        runner.receive()
    finally:
        os._exit(0)


def update(test: Test, lit_config: LitConfig, request: dict[str, Any]) -> object:
    commands = [lit.TestRunner.buildPdbgCommand(*each) for each in request["commands"]]
    failures = [ShellCommandResult.of(**failure) for failure in request["failures"]]
    return offer_to_updaters(failures, test, commands, lit_config)


def execute(test: Test, lit_config: LitConfig, order: dict[str, Any]) -> object:
    test.xfails += ["*"] * order["xfail"]
    test.xfail_not, test.exclude_xfail = order["xfail_not"], order["exclude_xfail"]
    test.unsupported_not, lit_config.update_tests = order["unsupported_not"], order["update_tests"]
    if test.allowed_retries is None:
        test.allowed_retries = lit_config.maxRetriesPerTest

    result = test.config.test_format.execute(test, lit_config)
    if isinstance(result, tuple):
        result = Result(*result)
    if not isinstance(result, Result):
        raise TypeError(f"a format's execute() must return a lit.Test.Result, not {result!r}")
    details = {
        "metrics": _metrics(result.metrics),
        "micro_results": [_part(*each) for each in sorted(result.microResults.items())],
        "cases": [_part(*each) for each in result.cases.items()],
    }
    missing = test.getMissingRequiredFeatures() if result.code is UNSUPPORTED else []
    outcome = {
        "code": _code(result.code),
        "output": _text(result.output),
        "attempts": (result.attempts, result.max_allowed_attempts or result.attempts),
        "unsupported": {"Missing": missing} if missing else None,
        "was_updated": test.was_updated,
        "details": details if any(details.values()) else None,
    }
    return outcome, test.isExpectedToFail()


def _code(code: ResultCode) -> dict[str, object]:
    return {"name": code.name, "label": code.label, "is_failure": bool(code.isFailure)}


def _text(output: object) -> str:
    return output.decode(errors="replace") if isinstance(output, bytes) else str(output or "")


def _metrics(metrics: dict[str, MetricValue]) -> dict[str, object]:
    return {name: {"shown": it.format(), "value": it.todata()} for name, it in metrics.items()}


def _part(name: str, result: Result) -> dict[str, object]:
    return {
        "name": name,
        "code": _code(result.code),
        "output": _text(result.output),
        "seconds": result.elapsed,
        "metrics": _metrics(result.metrics),
    }
