"""The native module, whose source is in python/src. It is for the package's own use."""

import os
from collections.abc import Callable, Sequence
from typing import Any, overload

version: str

class JobItem:
    name: str
    detail: str
    about: str
    is_optional: bool

class JobBuffer:
    name: str
    content: str
    takes_input: bool
    is_required: bool
    is_result: bool
    is_streamed: bool

class JobDescription:
    name: str
    about: str
    is_resident: bool
    parameters: list[JobItem]
    tuning: list[JobItem]
    inputs: list[JobItem]
    outputs: list[JobItem]
    buffers: list[JobBuffer]

class Job:
    @staticmethod
    def open(path: str | os.PathLike[str], /) -> Job: ...
    @staticmethod
    def from_source(source: str, job_file: str | None, /) -> Job: ...
    @staticmethod
    def from_cuda(source: str, job_file: str | None, /) -> Job: ...
    def is_bare(self) -> bool: ...
    def describe(self) -> JobDescription: ...

class Options:
    """It has a member for each option of a run. These are the ones that the package reads."""

    columns: list[str]
    device: str
    @overload
    def __init__(self) -> None: ...
    @overload
    def __init__(self, other: Options, /) -> None: ...

class Device:
    id: str
    name: str
    type: str
    platform: str
    driver: str
    units: int
    memory_bytes: int
    fp64: bool
    is_default: bool

def all_devices() -> list[Device]: ...

class Engine:
    def __init__(self, platform: str, device: str, cpu_threads: int, /) -> None: ...
    def devices(self) -> list[Device]: ...
    def complete(self, job: Job, options: Options, given: Sequence[str], /) -> Job: ...
    def close(self) -> None: ...

class DeviceReport:
    id: str
    name: str
    records: int
    chunks: int
    steps: int
    upload_s: float
    kernel_s: float
    download_s: float
    note: str

class Report:
    job: str
    wall_s: float
    records: int
    steps: int | None
    read_s: float
    write_s: float
    limit: str
    advice: str
    whole_reason: str
    devices: list[DeviceReport]
    warnings: list[str]
    converged: bool

class Progress:
    so_far: Report
    fraction: float | None

class Call:
    gives_bytes: bool
    def __init__(self, engine: Engine, job: Job, options: Options, /) -> None: ...
    def set(self, name: str, text: str, /) -> None: ...
    def add_file(self, name: str, path: str | os.PathLike[str], /) -> None: ...
    def add_array(self, name: str, array: object, /) -> None: ...
    def add_blocks(
        self, name: str, shape: Sequence[int], rows: int, read: Callable[[int, int], object], /
    ) -> None: ...
    def add_pieces(self, name: str, next: Callable[[], object], /) -> None: ...
    def save(self, name: str, path: str | os.PathLike[str], /) -> None: ...
    def fill(self, name: str, array: object, /) -> None: ...
    def collect(self, name: str, /) -> None: ...
    def receive(self, name: str, take: Callable[[str, Any, bool], None], /) -> None: ...
    def complete(self, new_bar: Callable[[], object], /) -> Report: ...
    def start(self) -> None: ...
    def wait(self) -> bool: ...
    def progress(self) -> Progress: ...
    def report(self) -> Report: ...
    def results(self) -> dict[str, Any]: ...
    def close(self) -> None: ...

class Table:
    @property
    def rows(self) -> int: ...
    def names(self) -> list[str]: ...
    def column(self, index: int, /) -> Any: ...
    def stream(self) -> object: ...

def add_table(call: Call, name: str, stream: object, /) -> None: ...
def receive_table(call: Call, take: Callable[[Table], None], in_pieces: bool, /) -> None: ...
