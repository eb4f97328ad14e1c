"""What the generator makes of a seed: a program, its data, its launches and its command line."""

import re
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Type:
    name: str
    dtype: str
    lanes: int = 1

    @property
    def size(self):
        return np.dtype(self.dtype).itemsize * self.lanes

    @property
    def is_struct(self):
        return self.name.startswith("Record")

    @property
    def is_scalar(self):
        return self.lanes == 1


INT, UINT, UCHAR = Type("int", "i4"), Type("uint", "u4"), Type("uchar", "u1")
LONG, ULONG, FLOAT = Type("long", "i8"), Type("ulong", "u8"), Type("float", "f4")
SHORT, USHORT = Type("short", "i2"), Type("ushort", "u2")
UINT2, INT4, UCHAR4 = Type("uint2", "u4", 2), Type("int4", "i4", 4), Type("uchar4", "u1", 4)


@dataclass
class Buffer:
    name: str
    type: Type
    # input, lines, spans, table, output, in-place, total or scratch
    role: str
    # What it holds before the first launch.
    data: np.ndarray
    qualifier: str = "global"
    # For a total: its atomic function, and whether clyoke is left to find its length.
    atomic: str = ""
    is_length_inferred: bool = False

    @property
    def rows(self):
        return self.data.nbytes // self.type.size

    @property
    def is_result(self):
        return self.role in ("output", "in-place", "total")


@dataclass
class Launch:
    kernel: str
    arguments: list[str]
    size: tuple[int, ...]
    # None if the kernel cannot tell.
    group: tuple[int, ...] | None


@dataclass
class Case:
    seed: int
    # Holds both the plain and the recording source: see `either`.
    text: str = ""
    buffers: dict[str, Buffer] = field(default_factory=dict)
    scalars: dict[str, np.generic] = field(default_factory=dict)
    # The bytes of each array that the source declares.
    arrays: dict[str, int] = field(default_factory=dict)
    launches: list[Launch] = field(default_factory=list)
    # Empty for a bare kernel.
    job_file: str = ""
    # For `clyoke run`, apart from the files.
    options: list[str] = field(default_factory=list)
    file_format: str = "raw"
    features: set[str] = field(default_factory=set)
    # The features that excuse a whole run.
    obstacles: set[str] = field(default_factory=set)
    # A statement that leaves `stray_target` in the work-item VICTIM. It can replace STRAY_MARK.
    stray_statement: str = ""
    stray_target: str = ""

    @property
    def source(self):
        return choose(self.text, 1)

    @property
    def recording_source(self):
        return choose(self.text, 2)

    def line_of(self, text):
        return self.source.partition(text)[0].count("\n") + 1

    def stray_source(self, victim):
        statement = choose(self.stray_statement, 1).replace("VICTIM", str(victim))
        return self.source.replace(STRAY_MARK, statement)


STRAY_MARK = "// The results."
# What a recorded access does. A visit only tells which items reach STRAY_MARK.
READ, WRITE, ATOMIC, VISIT = range(4)


def either(plain, recording):
    """Text that differs between the two sources. It may be nested, but not span lines."""
    return f"«{plain}¦{recording}»"


def choose(text, side):
    found = 1
    while found:
        text, found = re.subn("«([^«»¦]*)¦([^«»¦]*)»", lambda match: match[side], text)
    return text


def recorded(index, base, kind, stride, size=None, skip=0):
    """`index`, noting an access to `size` bytes at `base + index * stride + skip`."""
    shape = f"{kind}, {stride}, {size or stride}, {skip}"
    return either(index, f"RECORD({shape}, {base}, {index})")


def element(pointer, index, type, kind=READ):
    return f"{pointer}[{recorded(index, pointer, kind, type.size)}]"


# Functions that access memory pass the log on.
LOG_PARAMETER, LOG_ARGUMENT = either("", ", global long* trail"), either("", ", trail")
