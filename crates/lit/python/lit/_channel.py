"""The conversation with the runner, in lines of JSON. The other side is `src/python/channel.rs`."""

from __future__ import annotations

import os
import sys
from _json import encode_basestring

from lit import TYPE_CHECKING
from lit.LitConfig import Fatal

if TYPE_CHECKING:
    from typing import Any, BinaryIO, ClassVar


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
