"""Runs one test of a custom format, in a fork. The other side is `src/python/format.rs`."""

from __future__ import annotations

import contextlib
import os
import socket
from typing import Any

import lit.TestRunner  # noqa: F401 (compiled once, and not in each fork)
from lit._bridge import Server
from lit._channel import Channel, explain
from lit.Test import MetricValue, Result, ResultCode


def fork(server: Server) -> None:
    parent = Channel.current
    parent.send(None)
    with socket.socket(fileno=os.dup(parent.socket)) as link:
        _, (descriptor,), _, _ = socket.recv_fds(link, 1, 1)
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    if os.fork():
        os.close(descriptor)
        return
    try:
        os.setpgid(0, 0)
        os.set_inheritable(descriptor, False)
        parent.reader.close()
        Channel.current = runner = Channel(os.fdopen(descriptor, "rb"))
        runner.send(os.getpid())
        try:
            runner.send(execute(server, runner.receive()))
        except (Exception, SystemExit) as error:
            runner.send(f"Exception during script execution:\n{explain(error)}", "Err")
        # The runner ends this process group, and its number must not be reused before then.
        runner.receive()
    finally:
        os._exit(0)


def execute(server: Server, order: dict[str, Any]) -> dict[str, Any]:
    test, lit_config = server.test(order["place"]), server.lit_config
    test.xfails += ["*"] * order["xfail"]
    test.xfail_not, test.exclude_xfail = order["xfail_not"], order["exclude_xfail"]
    if test.allowed_retries is None:
        test.allowed_retries = lit_config.maxRetriesPerTest
    lit_config.maxIndividualTestTime = order["timeout"]
    for environment in (test.config.environment, os.environ):
        environment.update(order["variables"])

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
    return {
        "code": _code(result.code),
        "output": _text(result.output),
        "attempts": (result.attempts, result.max_allowed_attempts or result.attempts),
        "has_xfail": test.isExpectedToFail(),
        "was_updated": test.was_updated,
        "details": details if any(details.values()) else None,
    }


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
