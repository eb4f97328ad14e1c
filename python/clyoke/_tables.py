"""Tables in and out, through Arrow's PyCapsule interface."""

import importlib
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._errors import Error

_TYPED_FILES = (".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather", ".ipc")


def is_table(value: object) -> bool:
    """A series offers a stream too, and a pandas frame whose columns have no names is an array."""
    kind = type(value)
    if not hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "dtype"):
        return False
    if _is_pandas(value):
        return any(isinstance(name, str) for name in getattr(value, "columns"))  # noqa: B009
    return not hasattr(kind, "num_chunks")


def has_typed_columns(value: object) -> bool:
    if isinstance(value, list | tuple) and value and isinstance(value[0], os.PathLike):
        value = value[0]
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value).lower().endswith(_TYPED_FILES) or os.path.isdir(value)
    return is_table(value)


def _is_pandas(value: object) -> bool:
    return hasattr(type(value), "iloc")


def _stream_of(table: Any) -> object:
    try:
        return table.__arrow_c_stream__()
    except (ValueError, TypeError, NotImplementedError):
        if not _is_pandas(table):
            raise
    # A column of Python's objects that has no type in Arrow matters only if it is needed.
    pa = importlib.import_module("pyarrow")
    columns = []
    for _, column in table.items():  # noqa: PERF102 (it is no dict)
        try:
            columns.append(pa.array(column))
        except (ValueError, TypeError, NotImplementedError):
            kinds = pa.array(np.zeros(len(column), np.int8))
            columns.append(pa.UnionArray.from_sparse(kinds, [pa.nulls(len(column))]))
    return pa.table(columns, list(map(str, table.columns))).__arrow_c_stream__()


def feed(call: _core.Call, name: str, table: object) -> None:
    try:
        stream = _stream_of(table)
    except Exception as cause:
        raise Error(f"{type(table).__name__} gives no Arrow stream: {cause}", "input") from cause
    _core.add_table(call, name, stream)


class Table:
    """The results of a job that was given a table, with their types and missing values.

    A name gives a NumPy array, or for text a list. Polars, pyarrow and DuckDB take it as it is, any
    number of times, and `to_pandas` makes a DataFrame. Totals are not among the rows that they see.
    """

    __module__ = "clyoke"
    # Polars would take a Mapping for a dict of arrays, and pandas an iterable for a list of names.
    __iter__ = None

    def __init__(self, table: _core.Table, totals: Mapping[str, Any] | None = None) -> None:
        self._table = table
        self._places = {name: index for index, name in enumerate(table.names())}
        self._known = dict(totals or {})
        self._names = [*self._places, *self._known]

    @property
    def num_rows(self) -> int:
        return self._table.rows

    def __getitem__(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = self._table.column(self._places[name])
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def keys(self) -> list[str]:
        """The columns' names, and then the totals'. So `dict(table)` has them all."""
        return list(self._names)

    def __repr__(self) -> str:
        return f"<clyoke.Table of {self.num_rows} rows: {', '.join(self._names)}>"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.stream()

    def to_pandas(self) -> Any:
        """The rows as a DataFrame. Like pandas itself, it needs pyarrow for that."""
        return importlib.import_module("pyarrow").table(self).to_pandas()
