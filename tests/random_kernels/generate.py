"""From a seed to a case. Its kernels are deterministic, free of races and within their buffers."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import statements
from case import (
    FLOAT,
    INT,
    INT4,
    LONG,
    SHORT,
    UCHAR,
    UCHAR4,
    UINT,
    UINT2,
    ULONG,
    USHORT,
    Buffer,
    Case,
    Type,
    either,
)
from kernel import write_kernel
from shape import choose_shape
from stores import choose_layout
from writer import Stream, Writer

VALUE_FEATURES = ["id as value", "length as value", "range as value", "near by data"]


def choose_features(random):
    def some(names, probability):
        return {name for name in names if random.random() < probability}

    allowed = {"arithmetic"} | some(statements.SIMPLE, 0.4) | some(statements.NESTING, 0.4)
    allowed |= some(["table", "total"], 0.3)
    if random.random() < 0.85:
        allowed |= some(statements.NEAR, 0.3) | some(["neighbour"], 0.6) | some(VALUE_FEATURES, 0.3)
    return allowed | some(statements.FAR, 0.08)


def random_data(w, type, rows):
    if type == FLOAT:
        return np.array([w.number(-1000, 1000) for _ in range(rows)], type.dtype)
    return np.frombuffer(w.random.randbytes(rows * type.size), type.dtype)


def add(w, name, type, role, data, **more):
    if role in ("input", "lines", "spans", "table"):
        more.setdefault("qualifier", "global" if w.chance(0.15) else "global const")
    w.case.buffers[name] = Buffer(name, type, role, data, **more)
    return w.case.buffers[name]


def add_lines(w, shape):
    lengths = [w.pick(0, w.number(1, 12), w.number(1, 40)) for _ in range(shape.records)]
    text = "".join("".join(w.random.choices("abcdefgh 0123,", k=k)) + "\n" for k in lengths)
    starts = np.cumsum([0, *lengths[:-1]]) + np.arange(shape.records)
    spans = np.column_stack([starts, lengths]).astype("u4").ravel()
    add(w, "x", UCHAR, "lines", np.frombuffer(text.encode(), "u1"), qualifier="global const")
    add(w, "x_spans", UINT2, "spans", spans, qualifier="global const")
    w.allowed.add("line bytes")
    return [Stream("x_spans", UINT2, "i", shape.length_text, shape.length, obstacle="other lines")]


def add_inputs(w, shape):
    record = Type(f"Record_{w.case.seed}", "u4", 2)
    types = [INT, INT, INT, UINT, UINT, UCHAR, SHORT, USHORT, LONG, FLOAT, INT4, UCHAR4, record]
    type, each = w.pick(*types), shape.per_item
    add(w, "x", type, "input", random_data(w, type, shape.records))
    own, safe = ("i" if each == 1 else f"(i * {each})"), (0, 0 if shape.is_ragged else each - 1)
    streams = [Stream("x", type, own, shape.length_text, shape.length, safe)]
    if w.chance(0.35):
        second = replace(streams[0], name="z", type=w.pick(type, w.pick(*types)))
        rows, items = shape.records, shape.items_text
        if not shape.is_job and shape.records == shape.length and w.chance(0.35):
            w.note("inputs of different lengths")
            own, length, rows = w.pick(
                ("(i / 2)", f"(({items} + 1) / 2)", (shape.items + 1) // 2),
                ("(i * 2)", f"({items} * 2)", shape.items * 2),
            )
            second = Stream("z", second.type, own, length, rows)
        add(w, "z", second.type, "input", random_data(w, second.type, rows))
        streams.append(second)
    if any(stream.type.is_struct for stream in streams):
        w.note("struct")
        w.helper("Record", "typedef struct { int a; short b; uchar c[2]; } NAME;")
    return streams


def add_places(w, shape, layout, may_gather):
    """A permutation, for gathers and scatters."""
    places = np.arange(shape.records, dtype="i4")
    if may_gather and w.chance(0.1):
        w.allowed.add("gather")
    if layout.style == "scattered" or ("gather" in w.allowed and w.chance(0.6)):
        w.note("places elsewhere", is_obstacle=True)
        for _ in range(w.pick(1, 1, shape.length)):
            a, b = w.number(0, shape.length - 1), w.number(0, shape.length - 1)
            places[[a, b]] = places[[b, a]]
    add(w, "where", INT, "input", places)


def add_totals(w, shape):
    totals = []
    for number in range(w.number(1, 2) if "total" in w.allowed else 0):
        atomic = w.pick("add", "add", "inc", "min", "max", *["or", "xor"] * (not shape.is_job))
        type = INT if atomic == "min" else w.pick(INT, UINT)
        data = np.zeros(w.pick(1, 1, 4, 10, 256), type.dtype)
        if shape.is_job and atomic in ("min", "max"):
            limits = np.iinfo(type.dtype)
            data[:] = limits.max if atomic == "min" else limits.min
        more = {"atomic": atomic, "is_length_inferred": not shape.is_job and w.chance(0.5)}
        totals.append(add(w, f"total{number}", type, "total", data, **more))
    return totals


def add_outputs(w, shape, layout, streams):
    """May take the first stream out of `streams`, to be changed in place."""
    first = w.case.buffers["x"]
    is_in_step = all(stream.rows == shape.length for stream in streams)
    may_change = not shape.is_job and layout.style == "own" and first.role == "input"
    if may_change and is_in_step and not first.type.is_struct and w.chance(0.18):
        w.note("in place")
        first.role, first.qualifier = "in-place", "global"
        # Other items write its other elements.
        w.allowed -= {*statements.NEAR, *statements.FAR, "stencil", "gather"}
        streams[0] = replace(streams[0], obstacle="in place")
        return [first]
    outputs = []
    for name in ["y", "y2"][: w.pick(0 if "total" in w.allowed else 1, 1, 1, 2)]:
        type = w.pick(UINT, UINT, UINT, INT, INT, UCHAR, SHORT, ULONG, FLOAT, UINT2)
        type = UINT if layout.style == "merged" else type
        outputs.append(add(w, name, type, "output", np.zeros(layout.rows * type.lanes, type.dtype)))
    return outputs


def add_scalars(w, shape):
    scalars = w.case.scalars
    scalars["count"] = np.uint32(shape.records)
    scalars["n"] = w.pick(np.int32, np.int32, np.uint32, np.int64, np.uint64)(shape.length)
    scalars |= dict(zip(["width", "height", "depth"], map(np.int32, shape.extents)))
    scalars["radius"] = np.int32(w.number(0, 3))
    scalars["salt"] = np.uint32(w.random.getrandbits(32))
    type = w.pick(INT, UINT, UCHAR, FLOAT)
    qualifier = w.pick("global const", "global const", "global", either("constant", "global"))
    lut = add(w, "lut", type, "table", random_data(w, type, w.number(4, 40)), qualifier=qualifier)
    scalars["lut_count"] = np.uint32(lut.rows)


def write_kernels(w, shape, layout, streams, outputs, totals):
    name = f"random_{w.case.seed}"
    if not shape.is_chain:
        w.scope.streams = streams
        return write_kernel(w, name, shape, layout, outputs, totals)
    w.note("chain")
    role = w.pick("scratch", "output")
    middle = add(w, "middle", UINT, role, np.zeros(shape.records, "u4"))
    first = Writer(w.random, w.case, w.allowed - {"total"}, w.helpers)
    first.scope.streams = streams
    text = write_kernel(first, f"{name}_first", shape, layout, [middle], [])
    written = replace(streams[0], name="middle", type=UINT, obstacle="what other items wrote")
    w.scope.streams = [*streams[: w.number(0, 1)], written]
    w.allowed -= {"gather", "stencil"}
    if w.chance(0.6):
        w.allowed -= {*statements.NEAR, *statements.FAR}
    return f"{text}\n{write_kernel(w, name, shape, layout, outputs, totals)}"


def parameters_of(case, shape):
    """The scalars that the user gives."""
    used = {name for launch in case.launches for name in launch.arguments}
    if shape.is_job and shape.dimensions > 1:
        used |= {"width", "height", "depth"}
    return [name for name in case.scalars if name in used and not name.endswith("count")]


def job_file(w, shape):
    lines = ['source = "kernel.cl"', "[params]"]
    lines += [f"{name} = 1" for name in parameters_of(w.case, shape)] + ["[buffers]"]
    for buffer in w.case.buffers.values():
        keys = f'role = "{buffer.role}", type = "{buffer.type.name}"'
        if buffer.role == "spans":
            continue
        if buffer.role == "lines":
            keys = 'role = "input", type = "lines"'
        elif buffer.type.is_struct:
            keys = f'role = "input", type = "struct", size = {buffer.type.size}'
        elif buffer.role == "total":
            combine = buffer.atomic if buffer.atomic in ("min", "max") else "sum"
            keys += f', shape = [{buffer.rows}], combine = "{combine}"'
        elif buffer.role == "scratch":
            keys += ', shape = ["count"]'
        elif buffer.role == "output" and buffer.rows > shape.records:
            keys += f", width = {buffer.rows // shape.records}"
        lines.append(f"{buffer.name} = {{ {keys} }}")
    for launch in w.case.launches:
        lines += ["[[run]]", f'kernel = "{launch.kernel}"']
        if shape.dimensions > 1:
            sizes = ["width", w.pick("height", "count / width")]
            sizes = sizes if shape.dimensions == 2 else ["width", "height", "depth"]
            lines.append(f"global = {sizes}".replace("'", '"'))
        if shape.block:
            lines += [f"local = {list(shape.block)}", "round_up = true"]
    return "\n".join(lines) + "\n"


def may_default_length(case, shape):
    """Whether `n` is the number of records, and plainly bounds every access to the inputs."""
    is_plain = shape.frame in ("item", "grid-stride") and not shape.is_job and not case.obstacles
    is_bound = shape.items == shape.records and (shape.needs_guard or shape.frame == "grid-stride")
    return is_plain and is_bound and not case.features & {"gather", "inputs of different lengths"}


def options_of(w, shape):
    case, names = w.case, parameters_of(w.case, shape)
    if "n" in names and may_default_length(case, shape) and w.chance(0.6):
        w.note("n by default")
        names.remove("n")
    options = [f"{name}={case.scalars[name]}" for name in names]
    if not shape.is_job:
        for flag, sizes in (("--grid", shape.grid), ("--block", shape.block)):
            if sizes:
                w.note(flag)
                options += [flag, ",".join(map(str, sizes))]
        for buffer in case.buffers.values():
            is_usual = buffer.role != "total" and buffer.rows == shape.records
            if buffer.is_result and not is_usual and not buffer.is_length_inferred:
                options += ["--length", f"{buffer.name}={buffer.rows}"]
    least = math.ceil(shape.records / 40)
    return [*options, "--chunk", str(max(w.pick(1, 3, 7, 13, 37, 101, 201), least) | 1)]


def generate(seed):
    random, case = Random(seed), Case(seed)
    shape = choose_shape(random)
    w = Writer(random, case, choose_features(random), helpers={})
    case.features |= {shape.frame, f"length from {shape.length_from}"}
    flags = {"job file": shape.is_job, "several records": shape.per_item > 1}
    flags |= {"sees group": shape.sees_group, "id from group": shape.forms_id_from_group}
    flags |= {"spare records": shape.records > shape.length}
    case.features |= {name for name, holds in flags.items() if holds}
    if shape.extents:
        w.allowed.add("stencil")
    if shape.frame == "lines" and w.chance(0.8):
        w.allowed -= {*statements.NEAR, *statements.FAR}

    has_places = shape.frame != "lines" and shape.per_item == 1
    layout = choose_layout(w, shape, has_places)
    streams = add_lines(w, shape) if shape.frame == "lines" else add_inputs(w, shape)
    add_places(w, shape, layout, has_places)
    add_scalars(w, shape)
    outputs, totals = add_outputs(w, shape, layout, streams), add_totals(w, shape)
    kernels = write_kernels(w, shape, layout, streams, outputs, totals)
    case.text = "".join(f"{helper}\n\n" for helper in w.helpers.values()) + kernels

    used = {name for launch in case.launches for name in launch.arguments}
    case.buffers = {name: buffer for name, buffer in case.buffers.items() if name in used}
    case.options = options_of(w, shape)
    case.job_file = job_file(w, shape) if shape.is_job else ""
    is_plain = all(b.type.is_scalar and b.role != "lines" for b in case.buffers.values())
    case.file_format = "npy" if is_plain and w.chance(0.3) else "raw"
    return case
