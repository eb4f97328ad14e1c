"""How a kernel's results leave it. No two items write one element, unless atomically."""

import math
from dataclasses import dataclass

from case import ATOMIC, LOG_ARGUMENT, LOG_PARAMETER, WRITE, either, element, recorded


@dataclass(frozen=True)
class Layout:
    """What all outputs of a kernel share."""

    style: str
    rows: int
    per_item: int = 1


def choose_layout(w, shape, may_scatter):
    if shape.is_chain or w.chance(0.62):
        return Layout("own", shape.records, shape.per_item)
    if w.chance(0.2):
        return Layout("wide", shape.records * 2, shape.per_item * 2)
    layouts = []
    if shape.per_item == 1:
        styles = ["next", "next", "reversed"] + ["scattered"] * 2 * may_scatter
        styles += ["transposed"] * (len(shape.extents) == 2)
        layouts += [Layout(style, shape.records) for style in styles]
    if not shape.is_job:
        layouts += [Layout("item", shape.items)] * (1 + 4 * (shape.per_item > 1))
        layouts += [Layout(style, math.ceil(shape.items / 3)) for style in ("third", "merged")]
        if shape.sees_group and shape.dimensions == 1:
            layouts += [Layout("group", math.ceil(shape.items / shape.group[0]))] * 5
    return w.pick(*layouts) if layouts else Layout("own", shape.records, shape.per_item)


def converted(w, value, type):
    if type.name == "float":
        return f"(float)({value} % 4096u) * 0.25f"
    if type.size == 8 and type.is_scalar:
        return f"({type.name})((ulong){value} * 0x100000003ul)"
    if type.is_scalar:
        return f"({type.name})({value})"
    lane = type.name.rstrip("24")
    return f"({type.name})({', '.join(f'({lane})({value} >> {k})' for k in range(type.lanes))})"


def assign(w, output, index, value):
    name, type = output.name, output.type
    value, form = converted(w, value, type), w.number(0, 9)
    if form == 0:
        body = f"{element('to', 'at', type, WRITE)} = v;"
        head = f"void NAME(global {type.name}* to, long at, {type.name} v{LOG_PARAMETER})"
        put = w.helper(f"put_{type.name}", f"{head} {{ {body} }}")
        w.line(f"{put}({name}, {index}, {value}{LOG_ARGUMENT});")
    elif form == 1:
        p = w.declare(f"global {type.name}*", "to", f"{name} + {index}")
        w.line(f"{either(f'*{p}', element(p, '0', type, WRITE))} = {value};")
    else:
        operator = "^=" if form == 2 and type.name != "float" else "="
        w.line(f"{element(name, index, type, WRITE)} {operator} {value};")


def store_several(w, shape, layout, output, value):
    each, type = layout.per_item, output.type
    if not shape.is_ragged and type.is_scalar and each in (2, 3, 4, 8) and w.chance(0.4):
        lanes = ", ".join(converted(w, f"({value} + {k}u)", type) for k in range(each))
        at = recorded("i", output.name, WRITE, type.size * each)
        w.line(f"vstore{each}(({type.name}{each})({lanes}), {at}, {output.name});")
        return
    with w.block(f"for (int part = 0; part < {each}; part++)"):
        if shape.is_ragged:
            end = shape.length_text + " * 2" * (layout.style == "wide")
            w.line(f"if (i * {each} + part >= {end}) {w.pick('break', 'continue')};")
        assign(w, output, f"i * {each} + part", f"({value} + part)")


def store(w, shape, layout, output, value):
    style, items = layout.style, shape.items_text
    is_far = style in ("reversed", "scattered", "transposed", "merged")
    crosses_groups = style == "next" and (
        shape.dimensions > 1 or bool(shape.block) or shape.sees_group
    )
    w.note(f"store: {style}", is_far or crosses_groups)
    if layout.per_item > 1:
        store_several(w, shape, layout, output, value)
    elif style == "merged":
        place = element(output.name, "i / 3", output.type, ATOMIC)
        w.line(f"atomic_add(&{place}, {value} % 100u);")
    else:
        condition, index = {
            "next": (f"i + 1 < {items}", "i + 1"),
            "third": ("i % 3 == 0", "i / 3"),
            "group": ("lid == 0", "get_group_id(0)"),
            "reversed": ("", f"{items} - 1 - i"),
            "scattered": ("", element("where", "i", w.case.buffers["where"].type)),
            "transposed": ("", "col * height + row"),
        }.get(style, ("", "i"))
        if not condition and w.chance(0.15):
            condition = w.condition()
        if condition:
            with w.block(f"if ({condition})"):
                assign(w, output, index, value)
        else:
            assign(w, output, index, value)
