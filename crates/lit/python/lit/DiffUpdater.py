"""The updater that every suite starts with: it makes a failing `diff ACTUAL EXPECTED` pass.

The expected side may be a file, or a part of the test that `split-file` cut out. It is replaced
atomically, and nothing is written unless it is clear which side that is.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lit._channel import service
from lit._directives import kPdbgRegex
from lit._updaters import ShellCommandResult
from lit.ShUtil import ShLexer
from lit.Test import Test

SEPARATOR = re.compile(rb"^(?://|.)--- (.*?)\r?\n", re.MULTILINE)


def diff_test_updater(
    result: ShellCommandResult, test: Test, commands: Sequence[str]
) -> str | None:
    program, *args = map(str, result.command.args)
    files = [Path(result.cwd, arg) for arg in args if not arg.startswith("-")]
    if program != "diff" or len(files) != 2 or not all(map(Path.is_file, files)):
        return None
    source = Path(test.getFilePath())
    scratch = Path(test.getExecPath()).with_name("Output")
    text = source.read_bytes()
    folders = list(_split_folders(commands, source))
    parts = {folder / name: span for name, span in _parts(text) for folder in folders}

    # The signs of the expected side, surest first.
    for is_expected in (
        [file.suffix == ".expected" for file in files],
        [file in parts for file in files],
        [scratch not in file.parents for file in files],
    ):
        if is_expected.count(True) == 1:
            expected, actual = files if is_expected[0] else reversed(files)
            break
    else:
        return f"update-diff-test: cannot tell which of {files[0]} and {files[1]} to update"

    contents = actual.read_bytes()
    if expected not in parts:
        _replace(expected, contents)
        return f"update-diff-test: copied {actual} to {expected}"
    before, after = text[: parts[expected].start], text[parts[expected].stop :]
    if SEPARATOR.search(contents) or (after and contents and not contents.endswith(b"\n")):
        return f"update-diff-test: {actual} would not come back whole from split-file"
    _replace(source, before + contents + after)
    return f"update-diff-test: copied {actual} to slice in {source}"


def _split_folders(commands: Sequence[str], source: Path) -> Iterator[Path]:
    """The folders that the script splits `source` into."""
    for command in commands:
        words = list(ShLexer(re.sub(kPdbgRegex, r"\2", command)).lex())
        for program, file, folder in zip(words, words[1:], words[2:]):
            if os.path.basename(str(program)) == "split-file" and file == str(source):
                yield Path(str(folder))


def _parts(text: bytes) -> Iterator[tuple[str, range]]:
    """The name of each part, and where its contents are."""
    separators = list(SEPARATOR.finditer(text))
    ends = [separator.start() for separator in separators[1:]] + [len(text)]
    for separator, end in zip(separators, ends):
        yield os.fsdecode(separator[1]), range(separator.end(), end)


def _replace(path: Path, contents: bytes) -> None:
    service("replace_file", path=path, contents=contents.decode(errors="surrogateescape"))
