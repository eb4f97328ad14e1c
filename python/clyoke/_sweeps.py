"""A resident job's sweep and probes, between Python's values and the library's names."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._inputs import parameter_text

Sweep = Mapping[str, Collection[Any]]


def sweep_texts(sweep: Sweep) -> list[tuple[str, str]]:
    """Spells each name's values as the command line does."""
    axes = []
    for name, values in sweep.items():
        if isinstance(values, str) or len(values) == 0:
            raise Error(f"the sweep of {name} takes a list of values, not {values!r}")
        texts = [
            os.fspath(it) if isinstance(it, os.PathLike) else parameter_text(name, it)
            for it in values
        ]
        if any("," in text or ":" in text for text in texts):
            raise Error(f"a value in the sweep of {name} holds a comma or a colon")
        axes.append((name, ",".join(texts)))
    return axes


def arranged(results: dict[str, Any], sweep: Sweep | None) -> dict[str, Any]:
    """Stacks "0/v", "1/v" and so on as "v", and gathers "probes/..." in a dict of their own."""
    if sweep:
        members: dict[str, list[NDArray[Any]]] = {}
        # The numbers are padded to one width.
        for path in sorted(results, key=lambda path: path.partition("/")[0]):
            members.setdefault(path.partition("/")[2], []).append(results.pop(path))
        grid = tuple(len(values) for values in sweep.values())
        results = {name: _stacked(members.pop(name), grid) for name in list(members)}
    probed = [path for path in results if path.startswith("probes/")]
    series = {path.removeprefix("probes/"): results.pop(path) for path in probed}
    return results | {"probes": series} if series else results


def _stacked(arrays: list[NDArray[Any]], grid: tuple[int, ...]) -> NDArray[Any]:
    first = arrays[0]
    if all((it.shape, it.dtype) == (first.shape, first.dtype) for it in arrays):
        return np.stack(arrays).reshape(grid + first.shape)
    ragged = np.empty(len(arrays), object)
    for member, array in enumerate(arrays):
        ragged[member] = array
    return ragged.reshape(grid)
