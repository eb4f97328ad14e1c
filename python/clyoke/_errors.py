"""The package's exception and warning."""

import re
import sys
import warnings
from typing import Literal

ErrorKind = Literal[
    "arguments", "job", "input", "device", "result", "output", "output_closed", "cancelled"
]


class Error(Exception):
    """Any failure of a job. The message names the cause, and a kernel's line if there is one.

    `kind` says where it lies: in the "arguments", the "job" or its kernel, an "input", a "device",
    a "result" that cannot stand, or an "output".
    """

    __module__ = "clyoke"

    def __init__(self, message: str, kind: ErrorKind = "arguments") -> None:
        super().__init__(message)
        self.kind = kind


class RunWarning(RuntimeWarning):
    """The run gave its results, but a device failed, a loop did not converge, or the like."""

    __module__ = "clyoke"


def in_python_terms(message: str) -> str:
    """Spells the command line's options as `Job.on` takes them."""
    from ._options import RunOptions

    def spelled(match: re.Match[str]) -> str:
        name, value = match[1].replace("-", "_"), match[2]
        if name not in RunOptions.__annotations__:
            return match[0]
        key, _, sizes = (value or "...").strip().rpartition("=")
        if "," in sizes:
            sizes = f"({sizes.replace(',', ', ')})"
        return f".on({name}={{{key!r}: {sizes}}})" if key else f".on({name}={sizes})"

    # Later lines may quote the user's source, where -- is an operator.
    first, newline, rest = message.partition("\n")
    option = r"(?<![\w'])--([a-z-]+)( (?:\w+=)?[A-Z]+(?:,[A-Z])*(?![\w\[=]))?"
    return re.sub(option, spelled, first) + newline + rest


def error_from_library(message: str, kind: ErrorKind) -> Error:
    return Error(in_python_terms(message), kind)


def quote_source(error: Error, source: str) -> None:
    """Adds the line that the message names first, since a source in a string has no file to open."""
    message, lines = str(error), source.split("\n")
    place = re.search(r"\bkernel\.c[lu]:(\d+).*", message)
    if place is None or not 1 <= int(place[1]) <= len(lines):
        return
    line = lines[int(place[1]) - 1].strip()
    if line not in message:
        error.args = (f"{message[: place.end()]}\n{place[1]:>5} | {line}{message[place.end() :]}",)


def warn(message: str) -> None:
    """Warns at the line of the user's code that called into the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(in_python_terms(message), RunWarning, stacklevel=level)
