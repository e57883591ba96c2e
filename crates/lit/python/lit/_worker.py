"""Runs one test of a custom format, in a fork. The other side is `src/python/format.rs`."""

from __future__ import annotations

import contextlib
import os
import socket
from typing import Any

from lit._bridge import Channel, Server, explain
from lit.Test import Result

runner: Channel | None = None


def fork(server: Server) -> None:
    global runner
    server.channel.send(None)
    with socket.socket(fileno=os.dup(server.channel.socket)) as link:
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
        server.channel.reader.close()
        runner = Channel(os.fdopen(descriptor, "rb"))
        runner.send(os.getpid())
        try:
            runner.send({"done": execute(server, *runner.receive())})
        except (Exception, SystemExit) as error:
            runner.send(f"Exception during script execution:\n{explain(error)}", "Err")
        # The runner ends this process group, and its number must not be reused before then.
        runner.receive()
    finally:
        os._exit(0)


def execute(server: Server, place: dict[str, Any], tmp: str | None) -> dict[str, Any]:
    test = server.test(place)
    test.config.environment["LIT_CURRENT_TESTCASE"] = test.getFullName()
    if tmp:
        test.config.environment.update(dict.fromkeys(("TMPDIR", "TMP", "TEMP", "TEMPDIR"), tmp))
    result = test.config.test_format.execute(test, server.lit_config)
    if isinstance(result, tuple):
        result = Result(*result)
    code, output = result.code, result.output or ""
    return {
        "code": {"name": code.name, "label": code.label, "is_failure": bool(code.isFailure)},
        "output": output.decode(errors="replace") if isinstance(output, bytes) else str(output),
        "attempts": (result.attempts, result.max_allowed_attempts or result.attempts),
        "has_xfail": test.isExpectedToFail(),
        "metrics": {name: value.todata() for name, value in result.metrics.items()},
    }


def ask(request: str, **arguments: object) -> Any:
    """Has the runner do something for the test that is running."""
    if runner is None:
        raise RuntimeError("RUN lines can only be run from a test format's execute()")
    runner.send({request: arguments})
    return runner.receive()
