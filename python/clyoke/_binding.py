"""Matches the arguments of a call with a job's buffers and parameters."""

from collections.abc import Collection
from typing import NamedTuple

from . import _core
from ._errors import Error


class Buffer(NamedTuple):
    name: str
    content: str = "numbers"
    is_streamed: bool = False


class Binding:
    """Holds for every call with that many positional arguments and those keywords."""

    def __init__(self, job: _core.JobDescription, positional: int, names: Collection[str]) -> None:
        def own(buffer: _core.JobBuffer) -> Buffer:
            return Buffer(buffer.name, buffer.content, buffer.is_streamed)

        self.job = job
        self.inputs = {it.name: own(it) for it in job.buffers if it.takes_input}
        self.outputs = {it.name: Buffer(it.name) for it in job.outputs}
        self.outputs |= {it.name: own(it) for it in job.buffers if it.is_result}
        optional = {it.name for it in job.outputs if it.is_optional}
        self.usual_results = [name for name in self.outputs if name not in optional]
        totals = [it.name for it in job.buffers if it.is_result and not it.is_streamed]
        self.totals = {*totals, *(f"{name}_at" for name in totals)}
        self.parameters = {it.name for it in job.parameters + job.tuning}

        free = [it for it in job.buffers if it.takes_input and it.name not in names]
        if positional > len(free):
            left = ", ".join(it.name for it in free) or "none"
            raise Error(
                f"{job.name} got {positional} inputs by position, but takes {left}; "
                "give parameters and outputs by name"
            )
        # Those that can do without an input get one only if there are enough.
        fed = sorted(free, key=lambda it: not it.is_required)[:positional]
        self.positional = [own(it) for it in free if it in fed]
        self.missing = [it.name for it in free if it.is_required and it not in fed]

    def refuse_missing(self) -> Error:
        name = self.missing[0]
        return Error(f"{self.job.name} needs the input {name!r}; give it by position or as {name}=")
