"""Resident jobs that are stepped on demand."""

import operator
from collections.abc import Callable, Iterator, KeysView, Mapping
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from . import _core, _datasets
from ._engine import Device, described
from ._errors import Error, warn
from ._inputs import is_number
from ._progress import ProgressBar

Parameter = bool | int | float | str


def in_memory(value: Any) -> Any:
    """A state is whole on its device, so there is nothing to gain from reading it in pieces."""
    if isinstance(value, Iterator):
        return list(value)
    return value[:] if _datasets.is_dataset(value) else value


def _parsed(text: str) -> Parameter:
    if text in ("true", "false"):
        return text == "true"
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return text


class Simulation:
    """A resident job whose states stay on one device between steps. `Job.start` makes one.

        sim.step(1000)
        v = sim["v"]        # A copy.
        sim["v"] = v * 0.5
        sim["dt"] = 0.01

    Threads may share one, and their calls take turns. A kernel's bad access or a device's failure
    ends it, and every later call raises that error.
    """

    __module__ = "clyoke"

    def __init__(
        self,
        core: _core.Simulation,
        gather: Callable[[Mapping[str, Any]], _core.Call],
        progress: bool | None,
    ) -> None:
        self._core = core
        self._gather = gather
        self._progress = progress
        self._shapes = {name: tuple(shape) for name, shape in core.shapes().items()}
        self._converged = False
        report = core.report()
        self._name = report.job
        for message in report.warnings:
            warn(message)

    def step(self, count: int | None = None) -> int:
        """Makes `count` steps, or else those that remain of the job's own `steps`.

        Returns how many it made, which is fewer if the job's `until` held. After Ctrl-C the states
        are those of a whole step, `steps` says which, and the simulation can go on.
        """
        if count is not None:
            is_whole = isinstance(count, float) and count % 1 == 0
            count = int(count) if is_whole else operator.index(count)
            if not 0 <= count < 1 << 64:
                raise Error(f"cannot make {count} steps")
        bar = ProgressBar(self._progress)
        self._converged = False
        try:
            stepped = self._core.step(count, lambda now: bar.draw(now) if bar.is_due() else None)
        finally:
            bar.close()
        self._converged = stepped.converged
        if stepped.warning:
            warn(stepped.warning)
        return stepped.steps

    def finish(self) -> None:
        """Runs the job's `[[finish]]` kernels, which nothing else does. More steps may follow."""
        self._core.finish()

    def __getitem__(self, name: str) -> Any:
        """A copy of a state or a table, or the value of a parameter."""
        if name not in self._shapes and name in (parameters := self.parameters):
            return parameters[name]
        return self._core.read(name)

    def __setitem__(self, name: str, value: Any) -> None:
        self.set(**{name: value})

    def set(self, /, **values: Any) -> None:
        """Changes parameters, states and tables: all of them, or none if one is refused.

        A state or a table takes an array of its shape, a path, or one number for all its values.
        Defaults that depend on a parameter follow it. A parameter is refused if it has shaped a
        buffer, the kernels' code or the results of the setup kernels.
        """
        for name, value in values.items():
            is_single = is_number(value) or (isinstance(value, np.ndarray) and value.ndim == 0)
            if name in self._shapes and is_single:
                values[name] = np.broadcast_to(value, self._shapes[name], subok=True)
        call = self._gather(values)
        try:
            self._core.set(call)
        finally:
            call.close()

    def probe(self, *elements: str) -> None:
        """Records those elements, such as "v[15,0]", after each further step, and no others."""
        self._core.probe(elements)

    @property
    def probes(self) -> dict[str, NDArray[Any]]:
        """The series of each probe since it was set, and under "step" the number of steps done."""
        return self._core.probes()

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """The value of every parameter. `set` changes them."""
        return MappingProxyType({name: _parsed(text) for name, text in self._core.parameters()})

    @property
    def steps(self) -> int:
        """How many steps have been made. Another thread may watch it grow."""
        return self._core.report().steps or 0

    @property
    def converged(self) -> bool:
        """Whether the last call of `step` ended because the job's `until` held."""
        return self._converged

    @property
    def device(self) -> Device:
        """The device that holds the states."""
        return described(self._core.device())

    def keys(self) -> KeysView[str]:
        """The names of the states and tables, so `dict(sim)` copies them all."""
        return self._shapes.keys()

    def __iter__(self) -> Iterator[str]:
        return iter(self._shapes)

    def close(self) -> None:
        """Frees the device's memory, as dropping the simulation does, and cancels calls on it."""
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<clyoke.Simulation of {self._name!r} with {', '.join(self._shapes)}>"
