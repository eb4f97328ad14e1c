"""Random statements for a work-item that has a record. They nest freely, and all of them end."""

import reads
from case import ATOMIC, WRITE, element
from writer import Offset


def arithmetic(w):
    w.mix(w.value(3))


def branch(w):
    with w.block(f"if ({w.condition()})"):
        some(w)
    if w.chance(0.4):
        with w.block("else"):
            some(w)


def switch(w):
    with w.block(f"switch ({w.value()} % 5u)"):
        for label in [*(f"case {k}:" for k in w.random.sample(range(5), 2)), "default:"]:
            with w.block(label, tail=w.pick("} break;", "} break;", "}")):
                some(w, most=1)


def jump(w):
    if w.scope.jumps:
        w.line(f"if (acc % {w.number(3, 11)}u == 1u) {w.pick(*w.scope.jumps)};")


def counted_loop(w):
    k, low, high = w.name("k"), -w.number(0, 3), w.number(1, 3)
    head = w.pick(
        f"for ({w.pick('int', 'short', 'long')} {k} = {low}; {k} <= {high}; {k}++)",
        f"for (int {k} = {high}; {k} >= {low}; {k} -= {w.number(1, 2)})",
        f"for (int {k} = {low}; {k} != {high}; {k}++)",
    )
    if w.chance(0.25):
        high = int(w.case.scalars["radius"])
        low, head = -high, f"for (int {k} = -radius; {k} <= radius; {k}++)"
    loop_body(w, head, Offset(f"(int){k}", low, high))


def divergent_loop(w):
    k, most = w.name("k"), w.number(2, 5)
    limit = w.declare("int", "limit", f"{w.value()} % {most}u")
    form = w.number(0, 3)
    if form == 0:
        loop_body(w, f"for (int {k} = 0; {k} < {limit}; {k}++)", Offset(k, 0, most))
    elif form == 1:
        loop_body(w, f"while ({limit}-- > 0)", Offset(limit, 0, most))
    elif form == 2:
        w.line(f"int {k} = 0;")
        loop_body(w, "do", Offset(k, 0, most), tail=f"}} while (++{k} < {limit});")
    else:
        w.line(f"int {k} = 0;")
        head = f"while (++{k} < {most} && ({k} <= {limit} || {w.condition()}))"
        loop_body(w, head, Offset(k, 1, most))


def shift_loop(w):
    k, top = w.name("k"), w.pick(4, 8, 16)
    head = w.pick(
        f"for (int {k} = 1; {k} <= {top}; {k} {w.pick('<<= 1', '*= 2', '*= 3')})",
        f"for (int {k} = {top}; {k} > 0; {k} {w.pick('>>= 1', '/= 2')})",
        f"for (uint {k} = acc % {top}u; {k} != 0; {k} &= {k} - 1)",
    )
    loop_body(w, head, Offset(f"(int){k}", 1, top))


def loop_body(w, head, counter, tail="}"):
    with w.block(head, tail, is_loop=True):
        w.scope.offsets += [counter] * 2
        w.scope.values.append(f"(uint){counter.text}")
        some(w)


def interior(w):
    """One test that makes all near neighbours safe."""
    stream, reach = reads.any_stream(w), w.pick(1, 3, 8)
    inside = f"{stream.own} >= {reach} && {stream.own} + {reach} < {stream.length}"
    with w.block(f"if ({inside})"):
        w.widen_safe(stream, -reach, reach)
        reads.own(w)
        some(w)


def private_array(w):
    length, k = w.number(2, 8), w.name("k")
    at = w.array("", length)
    w.line(f"for (int {k} = 0; {k} < {length}; {k}++) {at(k, WRITE)} = acc >> {k};")
    w.line(f"{at(f'{w.value()} % {length}u', WRITE)} = {w.value()};")
    w.mix(at(f"acc % {length}u"))


def private_struct(w):
    pair = w.helper("Pair", "typedef struct { uint sum; int steps[2]; } NAME;")
    body = "to->sum = to->sum * 5u + v; to->steps[1] = (int)(v & 3u) - to->steps[0];"
    update = w.helper("update", f"void NAME({pair}* to, uint v) {{ {body} }}")
    name = w.declare(pair, "pair", "{acc, {1, 0}}")
    w.line(f"{update}(&{name}, {w.value()});")
    w.mix(f"{name}.sum")
    w.scope.offsets.append(Offset(f"{name}.steps[1]", -1, 2))


def vector_arithmetic(w):
    v = w.declare("uint4", "vector", f"(uint4)({w.value()}, acc, {w.value(1)}, 7u)")
    other = w.pick(f"{v}.wzyx * 3u", f"select({v}, {v}.yxwz, {v} > {v}.zwxy)", f"{v}.xxzz >> 3")
    w.line(f"{v} += {other};")
    w.mix(f"{v}.x ^ {v}.y + {v}.hi.x ^ {v}.w")


def wide_arithmetic(w):
    """Doubles hold these values exactly, so fusing changes nothing."""
    a, b = (w.declare("ulong", "wide", f"(ulong){w.value()} << {w.pick(0, 7, 31)}") for _ in "ab")
    real = f"(double)({a} & 0xfffffu)"
    w.mix(
        w.pick(
            f"(uint)(({a} ^ acc) {w.pick('/', '%')} ({b} | 1ul))",
            f"(uint)(((long){a} - acc) {w.pick('/', '%')} (long)({b} % 1000ul + 1ul))",
            f"(uint)(({a} * 0x9e3779b97f4a7c15ul + {b}) >> {w.number(20, 50)})",
            f"(uint)mul_hi({a} + acc, ~{b})",
            f"(uint)(long)floor({real} * -0.375 + (double)(int)acc)",
            f"(uint)fmin(rint(sqrt({real})), (double)({b} & 1023u))",
        )
    )


def narrow_vectors(w):
    v = w.declare("uchar4", "bytes", f"as_uchar4({w.value()})")
    w.mix(
        w.pick(
            f"as_uint(add_sat({v}, as_uchar4(acc)).wzyx)",
            f"as_uint(convert_ushort2({v}.even) * (ushort)77 + as_ushort2(acc))",
            f"as_uint(convert_uchar4_sat(convert_int4({v}) * 3 - (int)(acc & 255u)))",
            f"(uint)any({v} > as_uchar4(acc)) + 2u * all({v}.lo < (uchar)200)",
        )
    )


def id_formula(w):
    """A value with a stride among lanes, which wraps or starts again in some waves."""
    type = w.pick("int", "uint", "short", "uchar", "ulong")
    start = w.pick("0u", "-40u", "0x7fffffe0u", "32700u")
    x = w.declare(type, "along", f"({type})((uint)i * {w.pick(1, 1, 2, -1)}u + {start})")
    by = w.pick("(radius + 70)", "(radius + 1)", "64", "100")
    w.mix(
        w.pick(
            f"(uint)({x} {w.pick('/', '%')} {by})",
            f"(uint)({x} {w.pick('>> 6', '& 127')})",
            f"(uint)((long){x} * 3 >> 20)",
            f"(uint)clamp((long){x}, 9l, (long){by} + 9)",
            f"(uint)({x} == {by} ? 5 : {x})",
        )
    )
    w.scope.offsets.append(Offset(f"({x} {w.pick('<', '>=', '!=')} {by} ? -1 : 1)", -1, 1))


def jump_out(w):
    """A `goto` out of any number of loops."""
    label = w.name("after")
    with w.block("", tail=f"}} {label}:;"):
        w.scope.jumps.append(f"goto {label}")
        some(w)


def add_to_total(w, total=None):
    total = total or w.pick(*(b for b in w.case.buffers.values() if b.role == "total"))
    value = w.pick("acc", f"(acc + {w.value()})")
    index = f"{value} % {total.rows}u" if total.rows > 1 else "0"
    place = "&" + element(total.name, index, total.type, ATOMIC)
    if total.atomic == "inc":
        # With one place, only a condition keeps the reads alive.
        w.line(f"if (acc % 3u != 0) atomic_inc({place});")
    else:
        operand = "acc % 100u" if total.atomic == "add" else "acc"
        w.line(f"atomic_{total.atomic}({place}, ({total.type.name})({operand}));")


# Each feature's statement. The frame allows the last ones only if it has what they need.
SIMPLE = {
    "arithmetic": arithmetic,
    "own record": reads.own,
    "jump": jump,
    "private array": private_array,
    "private struct": private_struct,
    "vectors": vector_arithmetic,
    "wide arithmetic": wide_arithmetic,
    "narrow vectors": narrow_vectors,
    "id formula": id_formula,
    "constant array": reads.constant_array,
}
NESTING = {
    "branch": branch,
    "switch": switch,
    "counted loop": counted_loop,
    "divergent loop": divergent_loop,
    "shift loop": shift_loop,
    "goto": jump_out,
}
NEAR = {
    "neighbour": reads.neighbour,
    "interior": interior,
    "partner": reads.partner,
    "overflow": reads.overflow,
    "window": reads.window,
    "pointer walk": reads.pointer_walk,
    "pointer choice": reads.pointer_choice,
    "helper": reads.through_helper,
    "vload": reads.vload,
}
FAR = {"far": reads.far, "wrap-around": reads.wrap_around, "far overflow": reads.far_overflow}
FRAMED = {
    "gather": reads.gather,
    "stencil": reads.stencil,
    "line bytes": reads.line_bytes,
    "table": reads.table,
    "total": add_to_total,
}
ALL = SIMPLE | NESTING | NEAR | FAR | FRAMED
DEEPEST = 4
MOST_LINES = 45


def some(w, most=3):
    for _ in range(w.number(1, most)):
        is_full = w.scope.depth >= DEEPEST or len(w.lines) > MOST_LINES
        names = [name for name in ALL if name in w.allowed]
        names = [name for name in names if not (is_full and name in (*NESTING, "interior"))]
        name = w.random.choices(names, [1 if name in SIMPLE else 2 for name in names])[0]
        w.note(name, is_obstacle=name in FAR)
        ALL[name](w)
