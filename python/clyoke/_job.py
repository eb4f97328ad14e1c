"""Jobs, and calling them."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, Literal, Unpack

from . import _core, _datasets, _engine, _inputs, _outputs, _tables
from ._binding import Binding, Buffer
from ._errors import Error, quote_source, warn
from ._options import RunOptions, library_options
from ._progress import ProgressBar
from ._simulation import Simulation, in_memory
from ._stream import Batches, Parts
from ._sweeps import arranged

_KEPT_VARIANTS = 64


def kernel(
    source: str,
    *,
    name: str | None = None,
    language: Literal["opencl", "cuda"] | None = None,
    job_file: str | None = None,
) -> Job:
    """Makes a job of a kernel's source, which is compiled when it is first called.

    `name` picks one of several kernels, or an instance of a template such as "scale<float>".
    The `language` is CUDA if the source has `__global__`, and else OpenCL C. `job_file` is the text
    of a job file, for a job that the kernel's signature does not describe.
    """
    if not isinstance(source, str):
        raise TypeError(f"kernel() takes source text, not {type(source).__name__}; see job()")
    if language is None:
        code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", source)
        language = "cuda" if re.search(r"\b__global__\b", code) else "opencl"
    if language not in ("opencl", "cuda"):
        raise Error(f"the language is 'opencl' or 'cuda', not {language!r}")
    made = (_core.Job.from_cuda if language == "cuda" else _core.Job.from_source)(source, job_file)
    return Job(made, {} if name is None else {"kernel": name}, source)


def job(name_or_path: str | os.PathLike[str]) -> Job:
    """Opens what `clyoke run` takes: a ready job, a job file or its folder, or a .cl or .cu file."""
    return Job(_core.Job.open(name_or_path), {})


class Job:
    """A kernel with a description of its buffers. `kernel` and `job` make one.

    It never changes, and any number of threads may call it at once.
    """

    __module__ = "clyoke"

    def __init__(self, job: _core.Job, options: RunOptions, source: str = "") -> None:
        self._job = job
        self._source = source
        self._given = options
        self._options = library_options(options)
        self._new_bar = partial(ProgressBar, options.get("progress"))
        self._bindings: dict[tuple[object, ...], Binding] = {}
        self._variants: dict[str, Job] = {}

    def __call__(self, /, *inputs: Any, **values: Any) -> Any:
        """Runs the job over the whole input, and returns its results.

        Inputs go by position or by name, and parameters by name. An input is an array, a series, a
        dataset, a table, a list of lines, a path, or an iterator of batches. An output's name gives the
        array, dataset or path to fill.

        One result comes back as an array, or for lines as a list. Several come as a dict by name,
        or as a `Table` if the input is one.
        """
        binding = self._binding(len(inputs), values)
        call = self._new_call()
        try:
            targets = self._feed(call, binding, inputs, values)
            checks = self._direct(call, binding, targets, (inputs, values)) if targets else ()
            tables: list[_core.Table] = []
            if inputs and not targets and self._gives_table(binding, inputs[0]):
                self._collect_table(call, binding, tables.append, in_pieces=False)
            else:
                call.collect("")
            self._conclude(call.complete(self._new_bar))
            results = call.results()
        except Error as error:
            quote_source(error, self._source)
            raise
        finally:
            call.close()
        for check in checks:
            check()
        if tables:
            return _tables.Table(tables[0], results)
        if binding.job.is_resident:
            results = arranged(results, self._given.get("sweep"))
        results.update(targets)
        return results.popitem()[1] if len(results) == 1 else results

    def stream(self, batches: Any, /, *inputs: Any, **values: Any) -> Iterator[Any]:
        """Runs the job over an input of any length in bounded memory, and yields the results.

        `batches` is an iterable of inputs, or of tuples or dicts of them. They count as one input,
        so a kernel sees its neighbours across their borders, and each gets its part of the results.
        It may also be one dataset, array or path, whose parts come as they are made. Totals are the
        last part. Everything else is as for a call.
        """
        keys, rows = _split_batches(batches)
        positional = keys if isinstance(keys, int) else 0
        named = [] if isinstance(keys, int) else keys
        binding = self._binding(positional + len(inputs), [*values, *named])
        if rows is None and self._gives_table(binding, batches):
            yield from self._stream_table(binding, (batches, *inputs), values)
            return
        call = self._new_call()
        try:
            counts = None
            if rows is None:
                targets = self._feed(call, binding, (batches, *inputs), values)
            else:
                targets = self._feed(call, binding, inputs, values, positional)
                buffers = binding.positional[:positional]
                buffers += [binding.inputs.get(name, Buffer(name)) for name in named]
                is_row_for_row = not (self._given.keys() & {"where", "top"})
                dealer = Batches(call, buffers, rows(buffers[0]))
                counts = dealer.rows if is_row_for_row and buffers[0].content != "structs" else None
            if targets:
                raise Error(f"stream() yields its results, so it takes no {next(iter(targets))}=")
            names = self._options.columns or binding.usual_results
            parts = Parts([it for it in names if it not in binding.totals], counts)
            call.receive("", parts.take)
            call.start()
            for _ in self._watch(call):
                yield from _unwrapped(parts.ready(), len(names))
            self._conclude(call.report())
        except Error as error:
            quote_source(error, self._source)
            raise
        finally:
            call.close()
        yield from _unwrapped(chain(parts.ready(), parts.rest()), len(names))

    def start(self, /, *inputs: Any, **values: Any) -> Simulation:
        """Builds a resident job and keeps its states on a device, for `Simulation.step` to advance.

        It takes the parameters, tables and first states that a call would. The device is a GPU if
        one can run the job, unless `on` names another.
        """
        if not self._job.describe().is_resident or self._job.is_bare():
            raise Error("this job streams its input, so it has no state to step; call it instead")

        binding = self._binding(len(inputs), values)

        def gather(given: Mapping[str, Any]) -> _core.Call:
            call = self._new_call()
            self._feed_names(call, binding, {name: in_memory(it) for name, it in given.items()})
            return call

        if binding.missing:
            raise binding.refuse_missing()
        first = gather(dict(zip((it.name for it in binding.positional), inputs)) | values)
        try:
            return Simulation(_core.Simulation(first), gather, self._given.get("progress"))
        finally:
            first.close()

    def on(self, /, **options: Unpack[RunOptions]) -> Job:
        """The same job with options of `clyoke run`, such as `device="gpu"` or `grid=(4, 4)`.

        Three more are Python's own. `share` is the run's part of each device's time against those of
        other threads, `progress` forces the bar on or off, and `report` is called with each run's
        report. None gives an option its default again.
        """
        merged: Any = {key: it for key, it in (self._given | options).items() if it is not None}
        if merged.keys() & {"report", "sweep"}:
            return Job(self._job, merged, self._source)
        # So that `job.on(...)(x)` in a loop does not work the same things out again.
        key = repr(merged)
        if len(self._variants) >= _KEPT_VARIANTS:
            self._variants.clear()
        return self._variants.get(key) or self._variants.setdefault(
            key, Job(self._job, merged, self._source)
        )

    def describe(self) -> str:
        """Lists the inputs, parameters and outputs. A bare kernel is compiled to find them."""
        found = self._binding(0, ()).job
        lines = [f"{found.name}: {found.about}" if found.about else found.name]
        for title in ("inputs", "parameters", "outputs", "tuning"):
            items: list[_core.JobItem] = getattr(found, title)
            lines += [f"{title.capitalize()}:"] if items else []
            lines += [f"  {it.name}: {it.detail}{it.about and '; '}{it.about}" for it in items]
        return "\n".join(lines)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._given.items())
        return f"<clyoke.Job {self._job.describe().name!r}{options}>"

    @cached_property
    def _site(self) -> tuple[_core.Engine, _core.Options]:
        """The engine that runs it, and its options there."""
        options = _core.Options(self._options)
        platform, threads = str(self._given.get("platform", "")), self._given.get("cpu_threads", 0)
        engine, options.device = _engine.select(platform, options.device, threads)
        return engine, options

    def _new_call(self) -> _core.Call:
        engine, options = self._site
        return _core.Call(engine, self._job, options)

    def _binding(self, positional: int, names: Iterable[str]) -> Binding:
        key = (positional, *names)
        binding = self._bindings.get(key)
        if binding is None:
            completed = self._job
            if completed.is_bare():
                engine, options = self._site
                try:
                    completed = engine.complete(completed, options, list(names))
                except Error as error:
                    quote_source(error, self._source)
                    raise
            binding = self._bindings[key] = Binding(completed.describe(), positional, set(names))
        return binding

    @staticmethod
    def _feed(
        call: _core.Call,
        binding: Binding,
        inputs: Sequence[Any],
        values: Mapping[str, Any],
        first: int = 0,
    ) -> dict[str, Any]:
        """Gives the call its inputs and parameters, and returns the values that are for outputs."""
        if binding.missing:
            # The columns of one table may feed several inputs.
            if not inputs or not _inputs.may_have_columns(inputs[0]):
                raise binding.refuse_missing()
            _inputs.feed(call, binding.positional[first]._replace(name=""), inputs[0])
            inputs, first = inputs[1:], first + 1
        for index, value in enumerate(inputs, first):
            _inputs.feed(call, binding.positional[index], value)
        return Job._feed_names(call, binding, values)

    @staticmethod
    def _feed_names(
        call: _core.Call, binding: Binding, values: Mapping[str, Any]
    ) -> dict[str, Any]:
        targets = {}
        for name, value in values.items():
            if name in binding.parameters:
                call.set(name, _inputs.parameter_text(name, value))
            elif name in binding.inputs:
                _inputs.feed(call, binding.inputs[name], value)
            elif name in binding.outputs:
                targets[name] = value
            else:
                # The library refuses it, and suggests what may have been meant.
                call.set(name, "")
        return targets

    @staticmethod
    def _direct(
        call: _core.Call,
        binding: Binding,
        targets: Mapping[str, Any],
        arguments: tuple[Sequence[Any], Mapping[str, Any]],
    ) -> list[Callable[[], None]]:
        read = [*arguments[0], *(it for name, it in arguments[1].items() if name not in targets)]
        checks = [_outputs.direct(call, binding.outputs[it], targets[it], read) for it in targets]
        return [check for check in checks if check is not None]

    def _gives_table(self, binding: Binding, first: object) -> bool:
        if not _tables.has_typed_columns(first):
            return False
        chosen = self._options.columns
        rows = [it for it in chosen or binding.usual_results if it not in binding.totals]
        is_about_totals = len(rows) < len(chosen) and {*rows} <= {"index", "line"}
        return len(rows) > (0 if chosen else 1) and not is_about_totals

    def _collect_table(
        self,
        call: _core.Call,
        binding: Binding,
        take: Callable[[_core.Table], None],
        in_pieces: bool,
    ) -> None:
        _core.receive_table(call, take, in_pieces)
        for name in self._options.columns or binding.usual_results:
            if name in binding.totals:
                call.collect(name)

    def _stream_table(
        self, binding: Binding, inputs: Sequence[Any], values: Mapping[str, Any]
    ) -> Iterator[Any]:
        call = self._new_call()
        try:
            if targets := self._feed(call, binding, inputs, values):
                raise Error(f"stream() yields its results, so it takes no {next(iter(targets))}=")
            parts: list[_core.Table] = []
            self._collect_table(call, binding, parts.append, in_pieces=True)
            call.start()
            for _ in chain(self._watch(call), [None]):
                while parts:
                    yield _tables.Table(parts.pop(0))
            self._conclude(call.report())
            totals = call.results()
        finally:
            call.close()
        if totals:
            yield totals

    def _watch(self, call: _core.Call) -> Iterator[None]:
        """Yields often until the run has ended. In between, Python sees Ctrl-C."""
        bar = self._new_bar()
        try:
            while not call.wait():
                if bar.is_due():
                    bar.draw(call.progress())
                yield
        finally:
            bar.close()

    def _conclude(self, report: _core.Report) -> None:
        for message in report.warnings:
            warn(message)
        if "report" in self._given:
            self._given["report"](report)


def _split_batches(
    batches: Any,
) -> tuple[int | list[str], Callable[[Buffer], Iterator[Sequence[Any]]] | None]:
    """How many inputs each batch has, or their names, and the batches as rows of those inputs."""
    is_one_input = isinstance(batches, str | bytes | os.PathLike) or _tables.is_table(batches)
    if is_one_input or hasattr(batches, "shape") or _datasets.is_dataset(batches):
        return 1, None
    if not isinstance(batches, Iterable):
        raise Error(f"stream() takes an iterable of batches, not {type(batches).__name__}")
    items = iter(batches)
    head = next(items, None)
    rest = chain([] if head is None else [head], items)
    if isinstance(head, Mapping):
        names = list(head)
        return names, lambda _: ([it[name] for name in names if name in it] for it in rest)
    if isinstance(head, tuple) and head and all(hasattr(it, "shape") and it.shape for it in head):
        return len(head), lambda _: rest
    return 1, lambda buffer: ((it,) for it in _inputs.batches_of(buffer, rest))


def _unwrapped(parts: Iterable[dict[str, Any]], results: int) -> Iterator[Any]:
    for part in parts:
        yield part.popitem()[1] if results == 1 and len(part) == 1 else part
