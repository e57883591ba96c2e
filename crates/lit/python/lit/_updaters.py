"""`--update-tests`: offering the commands that failed to `lit_config.test_updaters`."""

from __future__ import annotations

from collections.abc import Iterable

from lit import TYPE_CHECKING
from lit._channel import explain

if TYPE_CHECKING:
    from lit.LitConfig import LitConfig
    from lit.ShCommands import Command
    from lit.Test import Test


class TestUpdaterException(Exception):
    """An updater raised an error, which leaves the test unresolved."""


class ShellCommandResult:
    """What came of one command of a pipeline."""

    def __init__(
        self,
        command: Command,
        stdout: str,
        stderr: str,
        exitCode: int,
        timeoutReached: bool,
        outputFiles: Iterable[object] = (),
        cwd: str = "",
    ) -> None:
        self.command, self.stdout, self.stderr, self.cwd = command, stdout, stderr, cwd
        self.exitCode, self.timeoutReached = exitCode, timeoutReached
        self.outputFiles = list(outputFiles)

    @staticmethod
    def of(args: list[str], cwd: str, status: int, stdout: str, stderr: str) -> ShellCommandResult:
        """A failure as the runner describes it."""
        from lit.ShCommands import Command

        return ShellCommandResult(Command([*args], []), stdout, stderr, status, False, cwd=cwd)


def offer_to_updaters(
    failures: Iterable[ShellCommandResult],
    test: Test,
    commands: list[str],
    lit_config: LitConfig,
) -> str:
    """For each failure, the words of the first updater that has any."""
    words = ""
    for failure in failures:
        answers = (updater(failure, test, commands) for updater in lit_config.test_updaters)
        try:
            message = next(filter(None, answers), "")
        except Exception as error:
            cause = f"Exception occurred in test updater:\n{explain(error)}"
            raise TestUpdaterException(words + cause) from None
        test.was_updated |= bool(message)
        words += "".join(f"# {line}\n" for line in message.splitlines())
    return words
