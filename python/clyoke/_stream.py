"""Feeds batches to one run, and cuts its results into a part for each."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._binding import Buffer
from ._errors import Error
from ._inputs import memory_for


class Batches:
    """Deals each batch out to the buffers that it feeds, as the run asks for more."""

    def __init__(
        self, call: _core.Call, buffers: Sequence[Buffer], batches: Iterator[Sequence[Any]]
    ) -> None:
        self.rows: deque[int] = deque()
        self._call = call
        self._buffers = buffers
        self._batches = batches
        self._waiting: list[deque[NDArray[Any]]] = [deque() for _ in buffers]
        for buffer, waiting in zip(buffers, self._waiting, strict=True):
            call.add_pieces(buffer.name, partial(self._next, waiting))

    def _next(self, waiting: deque[NDArray[Any]]) -> NDArray[Any] | None:
        if not waiting and (batch := next(self._batches, None)) is not None:
            if len(batch) != len(self._buffers):
                raise Error(f"a batch has {len(batch)} inputs, unlike the first", "input")
            pieces = [memory_for(self._call, *it) for it in zip(self._buffers, batch, strict=True)]
            self.rows.append(_rows_in(self._buffers[0], pieces[0]))
            for queue, piece in zip(self._waiting, pieces, strict=True):
                # The next batch may reuse this one's memory before every buffer has had its piece.
                queue.append(piece.copy() if len(pieces) > 1 else piece)
        return waiting.popleft() if waiting else None


def _rows_in(buffer: Buffer, piece: NDArray[Any]) -> int:
    if buffer.content == "lines":
        return int(np.count_nonzero(piece[:-1] == ord("\n"))) + (len(piece) > 0)
    if buffer.content == "bytes":
        return piece.nbytes
    return len(piece) if piece.ndim > 0 else 1


class Parts:
    """Gathers the pieces of the streamed results until each has the rows of a part."""

    def __init__(self, names: Sequence[str], rows: deque[int] | None) -> None:
        """`rows` are those of each batch. Without them, a part is whatever has come."""
        self.totals: dict[str, Any] = {}
        self._rows = rows
        self._pieces: dict[str, deque[Any]] = {name: deque() for name in names}
        self._held = dict.fromkeys(names, 0)

    def take(self, name: str, piece: Any, is_streamed: bool) -> None:
        if not is_streamed or getattr(piece, "ndim", 1) == 0:
            self.totals[name] = piece
            return
        self._pieces.setdefault(name, deque()).append(piece)
        self._held[name] = self._held.get(name, 0) + len(piece)

    def ready(self) -> Iterator[dict[str, Any]]:
        while self._pieces and all(self._pieces.values()):
            held = min(self._held.values())
            rows = held if self._rows is None else self._rows[0] if self._rows else held + 1
            if rows > held or (rows == 0 and self._rows is None):
                return
            if self._rows is not None:
                self._rows.popleft()
            yield {name: self._cut(name, rows) for name in self._pieces}

    def rest(self) -> Iterator[dict[str, Any]]:
        """What does not go row for row with the batches, and then the totals."""
        if part := {name: self._cut(name, held) for name, held in self._held.items() if held > 0}:
            yield part
        if self.totals:
            yield self.totals

    def _cut(self, name: str, rows: int) -> Any:
        pieces = self._pieces[name]
        self._held[name] -= rows
        taken = []
        while len(pieces[0]) < rows:
            rows -= len(pieces[0])
            taken.append(pieces.popleft())
        # What is left of the last piece stays even if it is empty, for the sake of an empty batch.
        last = pieces[0]
        pieces[0] = last[rows:]
        taken = [piece for piece in taken if len(piece) > 0] + [last[:rows]]
        if len(taken) == 1:
            return taken[0]
        if isinstance(last, list):
            return [line for piece in taken for line in piece]
        arrays: Any = np.ma if any(hasattr(piece, "mask") for piece in taken) else np
        return arrays.concatenate(taken)
