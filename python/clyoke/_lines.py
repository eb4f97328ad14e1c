"""Turns strings into the text of a file with a line for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error


def text_of(name: str, value: Any) -> tuple[NDArray[np.uint8], bool]:
    """The bytes of the text, and whether it was given as bytes."""
    if isinstance(value, bytes | bytearray | memoryview) or type(value).__name__ == "mmap":
        return np.frombuffer(value, np.uint8), True
    if isinstance(value, np.ndarray) and value.dtype == np.uint8:
        return value.reshape(-1), True
    lines = _listed(name, value)
    are_bytes = len(lines) > 0 and isinstance(lines[0], bytes)
    try:
        text = _joined(lines, are_bytes)
        if text.count(b"\n") != len(lines):
            text = _joined([_without_line_end(name, *it) for it in enumerate(lines)], are_bytes)
    except TypeError:
        kind = bytes if are_bytes else str
        index = next(index for index, line in enumerate(lines) if not isinstance(line, kind))
        raise Error(
            f"{name} takes lines, all str or all bytes, but item {index} is {lines[index]!r:.40}",
            "input",
        ) from None
    except UnicodeError as cause:
        raise Error(f"{name} holds a line that is not Unicode: {cause.args[-1]}", "input") from None
    return np.frombuffer(text, np.uint8), are_bytes


def _listed(name: str, value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    if not hasattr(value, "__len__") or len(getattr(value, "shape", "1")) != 1:
        raise Error(f"{name} takes a list of lines or a path, not {value!r:.40}", "input")
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(value, method):
            return list(getattr(value, method)())
    return list(value[:].tolist() if hasattr(value, "chunks") else value)


def _joined(lines: list[Any], are_bytes: bool) -> bytes:
    if are_bytes:
        return b"\n".join([*lines, b""])
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def _without_line_end(name: str, index: int, line: Any) -> Any:
    """Takes a line as `readlines` gives it. A line feed within would make two records of one."""
    line_feed = "\n" if isinstance(line, str) else b"\n"
    line = line.removesuffix(line_feed)
    if line_feed in line:
        raise Error(f"{name}: item {index} holds more than one line: {line!r:.60}", "input")
    return line
