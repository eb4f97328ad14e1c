"""Turns Python's values into a run's parameters and inputs."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _datasets, _tables
from ._binding import Buffer
from ._errors import Error
from ._lines import text_of

_LINES_IN_A_PIECE = 1 << 14
_DLPACK_HOST_DEVICES = (1, 3, 11)


def parameter_text(name: str, value: object) -> str:
    """Spells a parameter's value so that the library reads back every bit."""
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = float(value) if value.dtype.kind == "f" else value.item()
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, int):
        return int.__repr__(value)
    if isinstance(value, str):
        return value
    raise Error(f"the parameter {name} takes a number or a word, not {type(value).__name__}")


def is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)


def paths_in(value: object, buffer: Buffer) -> list[str | os.PathLike[str]]:
    """The files that a value names, if any. For a buffer of lines, a list of strings is text."""
    if isinstance(value, str | os.PathLike):
        return [value]
    kinds = os.PathLike if buffer.content == "lines" else (str, os.PathLike)
    if isinstance(value, list | tuple) and all(isinstance(it, kinds) for it in value):
        return list(value)
    return []


def may_have_columns(value: object) -> bool:
    return _tables.is_table(value) or bool(paths_in(value, Buffer("")))


def feed(call: _core.Call, buffer: Buffer, value: Any) -> None:
    """Gives `value` to an input, a table or a state."""
    if type(value) is np.ndarray and buffer.content == "numbers" and value.dtype.kind in "fiub":
        call.add_array(buffer.name, value)
    elif _tables.is_table(value):
        _tables.feed(call, buffer.name, value)
    elif paths := paths_in(value, buffer):
        for path in paths:
            call.add_file(buffer.name, path)
    elif buffer.content != "lines" and _datasets.is_dataset(value):
        read = _datasets.reader(value)
        call.add_blocks(
            buffer.name,
            value.shape,
            _datasets.block_rows(value),
            lambda first, rows: array_for(buffer, read(first, rows)),
        )
    elif isinstance(value, Iterator):
        batches = batches_of(buffer, value)
        pieces = (memory_for(call, buffer, batch) for batch in batches)
        call.add_pieces(buffer.name, lambda: next(pieces, None))
    else:
        call.add_array(buffer.name, memory_for(call, buffer, value))


def batches_of(buffer: Buffer, items: Iterator[Any]) -> Iterator[Any]:
    """Passes batches on, and gathers single lines or numbers into batches."""
    for item in items:
        if isinstance(item, str | bytes) if buffer.content == "lines" else is_number(item):
            yield [item, *islice(items, _LINES_IN_A_PIECE - 1)]
        else:
            yield item


def memory_for(call: _core.Call, buffer: Buffer, value: Any) -> NDArray[Any]:
    if buffer.content != "lines":
        return array_for(buffer, value)
    text, are_bytes = text_of(buffer.name, value)
    if buffer.is_streamed and len(text) > 0:
        call.gives_bytes = are_bytes
    return text


def array_for(buffer: Buffer, value: Any) -> NDArray[Any]:
    """An array of a type that the library reads, without a copy wherever that can be."""
    array = _as_array(buffer.name, value)
    kind = array.dtype.kind
    if buffer.content == "structs" and kind == "V" and not array.dtype.hasobject:
        return np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    if buffer.content == "bytes" and (isinstance(value, list | tuple) or is_number(value)):
        if array.size > 0 and (kind not in "iub" or array.min() < 0 or array.max() > 255):
            raise Error(f"{buffer.name} takes bytes, which are from 0 to 255", "input")
        return array.astype(np.uint8)
    if kind in "fiub":
        return array
    advice = {
        "c": "; for pairs of reals, pass x[..., None].view(x.real.dtype)",
        "V": "; pass one field of it",
        "M": "; pass x.view('int64')",
        "m": "; pass x.view('int64')",
    }
    held = f"values of type {array.dtype}" if array.ndim > 0 else type(value).__name__
    raise Error(f"{buffer.name} takes numbers, not {held}{advice.get(kind, '')}", "input")


def _as_array(name: str, value: Any) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        if hasattr(value, "mask") and np.ma.is_masked(value):
            floats = value if value.dtype.kind == "f" else value.astype(np.float64)
            return np.asarray(np.ma.filled(floats, np.nan))
        return _without_objects(np.asarray(value))
    if isinstance(value, bytes):
        return np.frombuffer(value, np.uint8)
    if hasattr(value, "to_numpy"):
        return _without_objects(np.asarray(value))
    try:
        if hasattr(value, "__dlpack__"):
            if value.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES:
                raise Error(f"{name} lies on a GPU; copy it to the host first", "input")
            return np.from_dlpack(value)
        return _without_objects(np.asarray(value))
    except (ValueError, BufferError, RuntimeError) as cause:
        raise Error(f"{name} does not make an array: {cause}", "input") from cause


def _without_objects(array: NDArray[Any]) -> NDArray[Any]:
    """Unboxes an array of Python's numbers. As in a file, a missing one is NaN."""
    if array.dtype != object or array.ndim == 0:
        return array
    items = [np.nan if it is None or type(it).__name__ == "NAType" else it for it in array.flat]
    return np.array(items).reshape(array.shape) if all(map(is_number, items)) else array
