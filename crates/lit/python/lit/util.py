"""Helpers that configurations and test formats call."""

from __future__ import annotations

import os

from lit import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
    from typing import Any


def pythonize_bool(value: object) -> bool:
    """The truth of a value that CMake may have written."""
    if not isinstance(value, str):
        return bool(value)
    if value.lower() not in ("1", "true", "on", "yes", "", "0", "false", "off", "no"):
        raise ValueError(f'"{value}" is not a valid boolean')
    return value.lower() in ("1", "true", "on", "yes")


def make_word_regex(word: str) -> str:
    return rf"\b{word}\b"


def to_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


def to_string(text: str | bytes) -> str:
    return text.decode(errors="replace") if isinstance(text, bytes) else text


def usable_core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def abs_path_preserve_drive(path: str) -> str:
    return os.path.realpath(path)


def mkdir_p(path: str) -> None:
    os.makedirs(path, exist_ok=True)


def listdir_files(
    dirname: str,
    suffixes: Iterable[str] | None = None,
    exclude_filenames: Collection[str] | None = None,
    prefixes: Iterable[str] | None = None,
) -> Iterator[str]:
    endings = ("",) if suffixes is None else tuple(suffixes)
    starts = ("",) if prefixes is None else tuple(prefixes)
    for name in os.listdir(dirname):
        is_hidden = name.startswith(".") or name in (exclude_filenames or ())
        is_wanted = name.endswith(endings) and name.startswith(starts) and not is_hidden
        if is_wanted and not os.path.isdir(os.path.join(dirname, name)):
            yield name


def which(command: str, paths: str | None = None) -> str | None:
    if os.path.isabs(command) and os.path.isfile(command):
        return os.path.normpath(command)
    folders = (os.environ.get("PATH", "") if paths is None else paths) or os.defpath
    files = (os.path.join(folder, command) for folder in folders.split(os.pathsep))
    return next((os.path.abspath(file) for file in files if os.path.isfile(file)), None)


def checkToolsPath(dir: str, tools: Iterable[str]) -> bool:
    return all(os.path.exists(os.path.join(dir, tool)) for tool in tools)


def whichTools(tools: Collection[str], paths: str) -> str | None:
    return next((path for path in paths.split(os.pathsep) if checkToolsPath(path, tools)), None)


class ExecuteCommandTimeoutException(Exception):
    def __init__(self, msg: str, out: str, err: str, exitCode: int) -> None:
        super().__init__(msg)
        self.msg, self.out, self.err, self.exitCode = msg, out, err, exitCode


def executeCommand(
    command: Sequence[str],
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    input: str | bytes | None = None,
    timeout: float = 0,
    redirect_stderr: bool = False,
) -> tuple[str, str, int]:
    """Runs a program, and returns its output, its errors and its exit status."""
    import subprocess

    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env=env,
            input=to_bytes(input or b""),
            timeout=timeout or None,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if redirect_stderr else subprocess.PIPE,
            check=False,
        )
    except subprocess.TimeoutExpired as late:
        out, err = to_string(late.stdout or b""), to_string(late.stderr or b"")
        message = f"Reached timeout of {timeout} seconds"
        raise ExecuteCommandTimeoutException(message, out, err, -9) from None
    return to_string(done.stdout), to_string(done.stderr or b""), done.returncode


def memoize(function: Callable[..., Any]) -> Callable[..., Any]:
    """Remembers results by the text of the arguments, which may be lists or dictionaries."""
    results: dict[str, Any] = {}

    def remembering(*args: object, **keywords: object) -> Any:
        key = repr((args, sorted(keywords.items())))
        if key not in results:
            results[key] = function(*args, **keywords)
        return results[key]

    return remembering


@memoize
def runCommandCached(lit_config: Any, cmd: Sequence[str], allow_failure: bool, **how: Any) -> Any:
    """What a program prints. `how` is for `subprocess.run`."""
    import subprocess

    try:
        return subprocess.run(cmd, capture_output=True, check=True, **how).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        if not allow_failure:
            lit_config.fatal(f"cannot run {cmd}: {error}")
        return None


def killProcessAndChildrenIsSupported() -> tuple[bool, str]:
    return True, ""


def killProcessAndChildren(pid: int) -> None:
    import contextlib
    import signal

    children: dict[str, list[str]] = {}
    for row in executeCommand(["ps", "-A", "-o", "pid=", "-o", "ppid="])[0].splitlines():
        child, parent = row.split()
        children.setdefault(parent, []).append(child)
    doomed = [str(pid)]
    while doomed:
        process = doomed.pop()
        doomed += children.pop(process, [])
        with contextlib.suppress(ProcessLookupError):
            os.kill(int(process), signal.SIGKILL)


def addAIXVersion(target_triple: str) -> str:
    """Only a triple on AIX itself gains a version, and the runner does not run there."""
    return target_triple


def isMacOSTriple(target_triple: str) -> bool:
    return "darwin" in target_triple or "macos" in target_triple


def isAIXTriple(target_triple: str) -> bool:
    return "aix" in target_triple


def _ask_xcrun(config: Any, question: str) -> str | None:
    if not isMacOSTriple(config.target_triple) or not which("xcrun"):
        return None
    out, _, status = executeCommand(["xcrun", question, "--sdk", "macosx"])
    return out.strip() if status == 0 else None


def usePlatformSdkOnDarwin(config: Any, lit_config: object) -> None:
    if path := _ask_xcrun(config, "--show-sdk-path"):
        config.environment["SDKROOT"] = path


def findPlatformSdkVersionOnMacOS(config: Any, lit_config: object) -> str | None:
    return _ask_xcrun(config, "--show-sdk-version")
