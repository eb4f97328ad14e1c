"""One kernel: its ids, the test for having a record, random statements, and its results."""

import math
import re
from contextlib import ExitStack

import groups
import reads
import statements
import stores
from case import LOG_PARAMETER, STRAY_MARK, VISIT, WRITE, Launch, either, element, recorded
from writer import Offset

AXES = [("col", "width"), ("row", "height"), ("slab", "depth")]


def id_text(shape, axis):
    if shape.forms_id_from_group:
        return f"get_group_id({axis}) * get_local_size({axis}) + get_local_id({axis})"
    return f"get_global_id({axis})"


def declare_ids(w, shape, stack):
    """Declares `i`, and returns the condition for its having a record."""
    type = w.pick("int", "int", "uint", "size_t", "size_t", "long", "short")
    # It allows only an input that is too short to be worth cutting.
    w.note(f"{type} id", is_obstacle=type == "short")
    if shape.dimensions > 1:
        axes = AXES[: shape.dimensions]
        for dimension, (axis, _) in enumerate(axes):
            w.line(f"int {axis} = {id_text(shape, dimension)};")
        row = "row" if shape.dimensions == 2 else "(slab * height + row)"
        w.line(f"{type} i = {row} * width + col;")
        return " && ".join(f"{axis} < {size}" for axis, size in axes)
    if shape.frame == "grid-stride":
        stride = "get_global_size(0)"
        if shape.forms_id_from_group:
            stride = "get_num_groups(0) * get_local_size(0)"
        head = f"for ({type} i = {id_text(shape, 0)}; i < {shape.items_text}; i += {stride})"
        stack.enter_context(w.block(head))
        return ""
    w.line(f"{type} i = {id_text(shape, 0)};")
    if shape.frame == "flattened":
        w.line(f"int row = i / width, col = {w.pick('i % width', 'i - row * width')};")
    return f"i < {shape.items_text}"


def launch_values(w, shape):
    """Puts in scope those of the id, the length and the range that the kernel may compute with."""
    values = {"id as value": ["i", "i", *(axis for axis, _ in AXES[: len(shape.extents)])]}
    values["length as value"] = [shape.length_text]
    if shape.is_range_known:
        values["range as value"] = [f"get_global_size({d})" for d in range(shape.dimensions)]
    for feature, texts in values.items():
        if feature in w.allowed:
            is_stride = shape.frame == "grid-stride" and feature == "range as value"
            w.note(feature, is_obstacle=is_stride)
            w.scope.values += [f"(uint){text}" for text in texts]
            w.line(w.mixed(f"(uint){w.pick(*texts)}"))


def group_values(w, shape):
    lid = "get_local_id(0)"
    for dimension in range(1, shape.dimensions):
        lid += f" + {math.prod(shape.group[:dimension])} * get_local_id({dimension})"
    w.line(f"int lid = {lid};")
    w.line("acc += lid;")
    queries = ["get_local_id", "get_group_id", "get_local_size", "get_num_groups"]
    for query in w.random.sample(queries, w.number(0, 2)):
        w.note(query)
        w.scope.values.append(f"(uint){query}({w.number(0, shape.dimensions - 1)})")


def exchange(w, shape, has_record):
    with w.block(f"if ({has_record})"):
        reads.own(w)
        statements.some(w, most=1)
    size, first = math.prod(shape.group), w.scope.streams[0]
    for name in w.random.sample(list(groups.EXCHANGES), w.number(1, 2)):
        w.note(name)
        groups.EXCHANGES[name](w, size)
    if first.own == "i" and shape.dimensions == 1 and not first.obstacle and w.chance(0.4):
        w.note("tile")
        groups.tile(w, size, first)


def choose_stray(w, outputs):
    """An access that leaves its buffer or array, by a little or by a lot."""
    buffers = [w.case.buffers[stream.name] for stream in w.scope.streams]
    buffers = [buffer for buffer in buffers if buffer.role != "spans"] + outputs
    buffers += [w.case.buffers["lut"]] * ("table" in w.case.features)
    if not buffers or w.chance(0.15):
        index = f"i == VICTIM ? {w.pick(4, -1, 100000)} : (int)(acc & 3u)"
        w.case.stray_target = "few"
        w.case.stray_statement = f"uint few[4] = {{1, acc, 3, 4}}; acc += few[{index}];"
        return
    target = w.pick(*buffers)
    index = w.pick(target.rows, target.rows, target.rows + 5, -1, 2**28)
    if target.role != "table":
        index = w.pick(index, f"(long)i + ({index} - VICTIM)")
    if any(target is output for output in outputs):
        access = f"{element(target.name, index, target.type, WRITE)} = ({target.type.name})(1);"
    else:
        access = w.mixed(w.load(target.name, index, target.type))
    w.case.stray_target, w.case.stray_statement = target.name, f"if (i == VICTIM) {access}"


def write_body(w, shape, layout, outputs, totals):
    with ExitStack() as stack:
        has_record = declare_ids(w, shape, stack)
        w.line(f"uint acc = {w.pick('salt', '1u', '2166136261u')};")
        w.scope.offsets += [Offset("radius", *[int(w.case.scalars["radius"])] * 2)] * w.chance(0.2)
        launch_values(w, shape)
        if shape.sees_group:
            group_values(w, shape)
            if w.chance(0.7):
                exchange(w, shape, has_record)
        if has_record and (shape.needs_guard or w.chance(0.6)):
            if w.chance(0.5):
                stack.enter_context(w.block(f"if ({has_record})"))
            else:
                is_simple = shape.dimensions == 1
                past = has_record.replace("<", ">=") if is_simple else f"!({has_record})"
                w.line(f"if ({past}) return;")
        w.scope.jumps = ["return" if has_record else "continue"]
        w.scope.depth = 1

        for stream in w.scope.streams:
            w.mix(w.load(stream.name, stream.own, stream.type))
        for name in ("stencil", "line bytes", "gather"):
            if name in w.allowed:
                w.note(name)
                statements.ALL[name](w)
        statements.some(w, most=5)

        if not w.case.stray_statement:
            choose_stray(w, outputs)
            w.line(either(STRAY_MARK, recorded("i", 0, VISIT, 1) + ";"))
        for number, output in enumerate(outputs):
            stores.store(w, shape, layout, output, f"(acc ^ {w.value()} << 9)" if number else "acc")
        for total in totals:
            w.note(f"atomic_{total.atomic}")
            statements.add_to_total(w, total)


def write_kernel(w, name, shape, layout, outputs, totals):
    """Adds its launch to the case, and returns its text. It takes just what it names."""
    write_body(w, shape, layout, outputs, totals)
    case, body = w.case, "\n".join(w.lines)
    words = set(re.findall(r"\w+", body))
    words |= {"x"} if "x_spans" in words else set()
    buffers = [buffer for buffer in case.buffers.values() if buffer.name in words]
    scalars = [scalar for scalar in case.scalars if scalar in words]
    names = {"int32": "int", "uint32": "uint", "int64": "long", "uint64": "ulong"}
    parameters = [f"{buffer.qualifier} {buffer.type.name}* {buffer.name}" for buffer in buffers]
    parameters += [f"{names[case.scalars[scalar].dtype.name]} {scalar}" for scalar in scalars]
    case.launches.append(
        Launch(name, [b.name for b in buffers] + scalars, shape.range, shape.group)
    )
    bases = "".join(f" BASE({k}, {buffer.name});" for k, buffer in enumerate(buffers))
    head = f"kernel void {name}({', '.join(parameters)}{LOG_PARAMETER})"
    return f"{head} {{{either('', bases)}\n{body}\n}}\n"
