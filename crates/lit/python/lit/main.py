"""The entry point that a launcher script, such as a build's `llvm-lit`, ends by calling."""

from __future__ import annotations

from typing import Any, NoReturn


class Launched(BaseException):
    """Ends the script, and takes its parameters to the runner that is already running."""

    def __init__(self, params: dict[str, Any]) -> None:
        self.params = params


def main(builtin_params: dict[str, Any] | None = None) -> NoReturn:
    raise Launched(dict(builtin_params or {}))


def parameters_of(script: str) -> dict[str, Any]:
    with open(script, "rb") as file:
        code = compile(file.read(), script, "exec", dont_inherit=True)
    try:
        exec(code, {"__name__": "__main__", "__file__": script})
    except Launched as launch:
        return launch.params
    raise ValueError(f"{script} does not call lit.main.main()")
