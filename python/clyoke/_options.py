"""What `Job.on` takes."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from . import _core
from ._engine import Device
from ._errors import Error
from ._sweeps import Sweep, sweep_texts

Path = str | os.PathLike[str]


class RunOptions(TypedDict, total=False):
    """The options of `clyoke run`, with _ for -, and then those that only Python has."""

    device: str | int | Device | Sequence[str | int | Device]
    platform: str | int
    cpu_threads: int
    chunk: int
    local: int
    kernel: str
    define: str | Sequence[str] | Mapping[str, object]
    include: Path | Sequence[Path]
    grid: int | Sequence[int]
    block: int | Sequence[int]
    shared_bytes: int
    length: Mapping[str, int | Sequence[int]]
    unchecked: bool
    use: Mapping[str, str | Sequence[str]]
    where: str
    columns: str | Sequence[str]
    top: int
    by: str
    header: bool
    input_format: str
    output_format: str
    empty_rows: Literal["skip", "missing"]
    first_row: Literal["header", "data"]
    sweep: Sweep
    probe: str | Sequence[str]
    timeout: float
    resume: bool
    checkpoint_every: float

    share: float
    progress: bool
    report: Callable[[_core.Report], object]


def _listed(value: Any) -> list[Any]:
    is_several = hasattr(value, "__iter__") and not isinstance(value, str | Device)
    return list(value) if is_several else [value]


def _defines(given: Any) -> list[str]:
    if not isinstance(given, Mapping):
        return _listed(given)
    return [
        name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in given.items()
    ]


def _columns(given: Any) -> list[str]:
    return [name.strip() for name in given.split(",")] if isinstance(given, str) else list(given)


def _devices(given: Any) -> str:
    return ",".join(it.id if isinstance(it, Device) else str(it) for it in _listed(given))


_CONVERSIONS: dict[str, Callable[[Any], object]] = {
    "device": _devices,
    "define": _defines,
    "include": lambda given: [os.fspath(folder) for folder in _listed(given)],
    "grid": _listed,
    "block": _listed,
    "length": lambda given: [(name, _listed(sizes)) for name, sizes in given.items()],
    "columns": _columns,
    "use": lambda given: [(name, it) for name, own in given.items() for it in _listed(own)],
    "sweep": sweep_texts,
    "probe": _listed,
}
_NOT_FOR_THE_RUN = ("platform", "cpu_threads", "progress", "report")


def library_options(given: RunOptions) -> _core.Options:
    """Checks the names and the types. The library checks the values when the job runs."""
    options = _core.Options()
    for name, value in given.items():
        if name not in RunOptions.__annotations__:
            known = ", ".join(RunOptions.__annotations__)
            raise TypeError(f"on() has no option {name!r}; it has {known}")
        if name in _NOT_FOR_THE_RUN:
            continue
        try:
            setattr(options, name, _CONVERSIONS[name](value) if name in _CONVERSIONS else value)
        except (TypeError, AttributeError):
            raise Error(f"the option {name} cannot be {value!r}") from None
    threads = given.get("cpu_threads", 1)
    if not isinstance(threads, int) or not 1 <= threads <= 1 << 20:
        raise Error(f"the option cpu_threads cannot be {threads!r}")
    return options
