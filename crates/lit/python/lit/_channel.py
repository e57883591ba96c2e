"""The conversation with the runner, in lines of JSON. The other side is `src/python/channel.rs`."""

from __future__ import annotations

import os
import sys
from _json import encode_basestring
from _thread import allocate_lock

from lit import TYPE_CHECKING
from lit.LitConfig import Fatal

if TYPE_CHECKING:
    from typing import Any, BinaryIO, ClassVar

# From Python's spelling of a byte that is no text to the runner's.
ESCAPED_BYTES = {0xDC00 + byte: 0x10FF00 + byte for byte in range(0x80, 0x100)}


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
        # The user's code may call from several threads.
        self.turn = allocate_lock()

    def receive(self) -> Any:
        """The next message, or None when the runner has gone."""
        line = self.reader.readline()
        return eval(line, {"true": True, "false": False, "null": None}) if line else None

    def send(self, value: object, kind: str = "Ok") -> None:
        sys.stdout.flush()
        text = encode({kind: value})
        text = text if text.isascii() else text.translate(ESCAPED_BYTES)
        data = text.encode(errors="replace") + b"\n"
        while data:
            data = data[os.write(self.socket, data) :]


def call_runner(call: dict[str, object], failure: type[Exception]) -> Any:
    """Has the runner do something, in the middle of one of its own requests."""
    with Channel.current.turn:
        Channel.current.send(call, "Call")
        answer = Channel.current.receive()
    if "Err" in answer:
        raise failure(answer["Err"])
    return answer["Ok"]


def service(name: str, **arguments: object) -> Any:
    """Calls one of the functions in `src/python/services.rs`. Its error is a `ValueError`."""
    return call_runner({"service": {name: arguments}}, ValueError)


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
