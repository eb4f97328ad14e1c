"""Statements that read a stream. Each keeps its index inside the buffer in a way of its own."""

from case import (
    INT,
    LOG_ARGUMENT,
    LOG_PARAMETER,
    READ,
    UCHAR,
    UINT,
    UINT2,
    either,
    element,
    recorded,
)


def any_stream(w):
    """One whose other elements are about to be read."""
    stream = w.pick(*w.scope.streams)
    if stream.obstacle:
        w.note(stream.obstacle, is_obstacle=True)
    return stream


def own(w):
    stream = w.pick(*w.scope.streams)
    step = w.number(*stream.safe)
    if step and stream.obstacle:
        w.note(stream.obstacle, is_obstacle=True)
    w.mix(w.load(stream.name, f"{stream.own} + {step}" if step else stream.own, stream.type))


def clamped(w, index, length, signed):
    """An expression for the variable `index`, moved into 0 to `length` - 1."""
    last = f"({signed}){length} - 1"
    if w.chance(0.25):
        w.line(f"if ({index} < 0) {index} = 0;")
        w.line(f"if ({index} >= ({signed}){length}) {index} = {last};")
        return index
    return w.pick(
        f"clamp({index}, ({signed})0, {last})",
        f"min(max({index}, ({signed})0), {last})",
        f"max(min({index}, {last}), ({signed})0)",
        f"({index} < 0 ? 0 : {index} > {last} ? {last} : {index})",
        f"min(({signed})abs({index}), {last})",
    )


def read_tested(w, stream, index, inside):
    value = w.load(stream.name, index, stream.type)
    form = w.number(0, 3)
    if form == 0:
        w.mix(f"{inside} ? {value} : {w.number(0, 9)}u")
    elif form == 1 and w.scope.jumps:
        w.line(f"if (!({inside})) {w.pick(*w.scope.jumps)};")
        w.mix(value)
    else:
        with w.block(f"if ({inside})"):
            w.mix(value)


def read_confined(w, stream, position):
    """Reads at any signed `position`."""
    signed = w.pick("int", "int", "long")
    index, length = w.declare(signed, "j", position), stream.length
    if w.chance(0.45):
        w.mix(w.load(stream.name, clamped(w, index, length, signed), stream.type))
        return
    inside = w.pick(
        f"{index} >= 0 && {index} < ({signed}){length}",
        f"!({index} < 0 || {index} > ({signed}){length} - 1)",
        f"(u{signed}){index} < (u{signed}){length}",
    )
    read_tested(w, stream, index, inside)


def neighbour(w):
    stream, offset = any_stream(w), w.offset()
    at = f"{stream.own} + {offset.text}"
    if stream.safe[0] <= offset.low and offset.high <= stream.safe[1]:
        w.mix(w.load(stream.name, at, stream.type))
    elif offset.low >= 0 and w.chance(0.3):
        index = f"min((ulong)({at}), (ulong){stream.length} - 1)"
        w.mix(w.load(stream.name, index, stream.type))
    elif offset.low >= 0 and w.chance(0.4):
        read_tested(w, stream, at, f"{at} < {stream.length}")
    elif offset.high <= 0 and w.chance(0.5):
        read_tested(w, stream, at, f"{stream.own} >= -{offset.text}")
    elif w.chance(0.2):
        unsigned = w.pick("uint", "size_t")
        index = w.declare(unsigned, "j", f"({unsigned}){stream.own} + {offset.text}")
        read_tested(w, stream, index, f"{index} < ({unsigned}){stream.length}")
    else:
        read_confined(w, stream, f"({w.pick('int', 'long')}){stream.own} + {offset.text}")


def partner(w):
    """Reads within the aligned block that the item's own element is in."""
    stream, size = any_stream(w), w.pick(2, 4, 8)
    at = f"(int){stream.own}"
    forms = [f"{at} ^ {size // 2}", f"{at} & ~{size - 1}", f"{at} | {size - 1}"]
    forms += [f"{at} / {size + 1} * {size + 1}", f"{at} - {at} % 3", f"({at} >> 2 << 2) + 5"]
    read_confined(w, stream, w.pick(*forms))


def overflow(w):
    """Index arithmetic that wraps and yet gives a neighbour."""
    stream, back = any_stream(w), w.number(1, 9)
    at, large = f"(uint){stream.own}", w.random.getrandbits(31) + 2**31
    position = w.pick(
        f"{at} + {2**32 - back}u",
        f"{at} + {large}u + {2**32 - large + back}u",
        f"(uint)((ulong){stream.own} + {2**32 + back}ul)",
        f"~(~{at} + {back}u)",
    )
    index = w.declare("uint", "j", position)
    read_tested(w, stream, index, f"{index} < (uint){stream.length}")


def far_overflow(w):
    """Index arithmetic that wraps for some ids, or that only wrapping makes small."""
    stream = any_stream(w)
    at, odd = f"(uint){stream.own}", w.random.getrandbits(32) | 1
    position = w.pick(
        f"({w.pick('char', 'uchar')})({at} + {w.number(0, 200)}u)",
        f"(short)({at} * {w.pick(129, 257, 1025)}u) / 64",
        f"(ushort)({at} - {w.number(1, 40)}u)",
        f"(int)({at} << 25) >> {w.pick(24, 25)}",
        f"(int)({at} * {odd}u * {pow(odd, -1, 2**32)}u)",
        f"(int)({at} * 0x80000001u)",
        f"(int)(({at} + {2**32 - w.number(1, 50)}u) / 2u)",
        f"(int)((0x7ffffff0u + {at}) % 0x7fffffffu)",
    )
    read_confined(w, stream, position)


def wrap_around(w):
    stream, offset = any_stream(w), w.offset()
    at, length = f"(int){stream.own} + {offset.text}", f"(int){stream.length}"
    if max(-offset.low, offset.high) > stream.rows:
        index = f"(({at}) % {length} + {length}) % {length}"
    elif w.chance(0.5):
        index = f"({at} + {length}) % {length}"
    else:
        j = w.declare("int", "j", at)
        index = f"{j} < 0 ? {j} + {length} : {j} >= {length} ? {j} - {length} : {j}"
    w.mix(w.load(stream.name, index, stream.type))


def far(w):
    stream = any_stream(w)
    at, length = f"(uint){stream.own}", f"(uint){stream.length}"
    index = w.pick(
        f"{w.value()} % {length}",
        f"acc % {w.pick(101, 499)}u == 7u ? acc / 512u % {length} : {at}",
        f"acc % {w.pick(101, 499)}u == 7u ? 0u : {at}",
        f"{length} - 1u - {at}",
        f"{at} * {at} % {length}",
        f"{at} / 2u",
        f"min({at} * 2u, {length} - 1u)",
        f"{length} - 1u",
        "0",
    )
    w.mix(w.load(stream.name, index, stream.type))


def gather(w):
    """Reads where another input says, which nothing in the kernel bounds."""
    stream = w.scope.streams[0]
    w.mix(w.load(stream.name, element("where", "i", INT), stream.type))


def window_ends(w, stream):
    """Declares the ends of a window around the item's own element. It is never empty."""
    at = f"(int){stream.own}"
    begin = w.declare("int", "begin", f"max({at} - {w.number(0, 6)}, 0)")
    return begin, w.declare("int", "end", f"min({at} + {w.number(1, 7)}, (int){stream.length})")


def window(w):
    stream = any_stream(w)
    (begin, end), j = window_ends(w, stream), w.name("j")
    head = w.pick(
        f"for ({w.pick('int', 'uint', 'size_t')} {j} = {begin}; {j} < {end}; {j}++)",
        f"for (int {j} = {begin}; {j} != {end}; ++{j})",
        f"for (long {j} = {end} - 1; {j} >= {begin}; {j} -= {w.number(1, 3)})",
        f"for (uint {j} = {end}; {j}-- > {begin};)",
    )
    with w.block(head, is_loop=True):
        w.mix(w.load(stream.name, j, stream.type))


def pointed_at(w, pointer, type):
    if type.is_scalar and type.name != "float":
        return "(uint)" + either(f"*{pointer}", element(pointer, "0", type))
    return w.load(pointer, "0", type)


def may_point_into(stream):
    """Not into spans, of which `load` must know to take only the length."""
    return not stream.name.endswith("_spans")


def pointer_walk(w):
    stream = any_stream(w)
    if not may_point_into(stream):
        return own(w)
    begin, end = window_ends(w, stream)
    p = w.declare(f"global const {stream.type.name}*", "p", f"{stream.name} + {begin}")
    head = w.pick(
        f"for (; {p} {w.pick('<', '!=')} {stream.name} + {end}; {p}++)",
        f"for (int left = {end} - {begin}; left > 0; left--, {p}++)",
    )
    with w.block(head, is_loop=True):
        w.mix(pointed_at(w, p, stream.type))


def pointer_choice(w):
    first = any_stream(w)
    if not may_point_into(first):
        return own(w)
    second = w.pick(*(stream for stream in w.scope.streams if stream.type == first.type))
    one = f"{first.name} + {first.own}"
    other = f"&{second.name}[max((int){second.own} - {w.number(0, 3)}, 0)]"
    if second.obstacle:
        w.note(second.obstacle, is_obstacle=True)
    pointer = f"global const {first.type.name}*"
    if w.chance(0.5):
        p = w.declare(pointer, "p", f"{w.condition()} ? {one} : {other}")
    else:
        p = w.declare(pointer, "p", one)
        w.line(f"if ({w.condition()}) {p} = {other};")
    w.mix(pointed_at(w, p, first.type))


def through_helper(w):
    stream = any_stream(w)
    if not may_point_into(stream):
        return own(w)
    type = stream.type
    head = f"uint NAME(global const {type.name}* from, int at, int size{LOG_PARAMETER}) {{\n"
    if w.chance(0.5):
        body = f"  if (at < 0 || at >= size) return 1u;\n  return {w.load('from', 'at', type)};\n}}"
        name = w.helper(f"fetch_{type.name}", head + body)
        arguments = f"{stream.name}, (int){stream.own} + {w.offset().text}, {stream.length}"
    else:
        step = f"sum = sum * 3u + {w.load('from', 'at', type)};"
        body = f"  uint sum = 0;\n  for (; at < size; at++) {step}\n  return sum;\n}}"
        name = w.helper(f"sum_{type.name}", head + body)
        begin, end = window_ends(w, stream)
        arguments = f"{stream.name} + {begin}, 0, {end} - {begin}"
    w.mix(f"{name}({arguments}{LOG_ARGUMENT})")


def mix_vload(w, pointer, index, type, lanes):
    at = recorded(index, f"({pointer})", READ, type.size * lanes)
    loaded = f"vload{lanes}({at}, {pointer})"
    v = w.declare(f"int{lanes}", "lanes", f"convert_int{lanes}({loaded})")
    w.mix(" + ".join(f"(uint){v}.s{k} * {2 * k + 1}u" for k in range(lanes)))


def vload(w):
    stream, lanes = any_stream(w), w.pick(2, 3, 4, 8)
    if not stream.type.is_scalar:
        return own(w)
    if w.chance(0.5):
        with w.block(f"if ({stream.own} + {lanes} <= {stream.length})"):
            mix_vload(w, f"{stream.name} + {stream.own}", "0", stream.type, lanes)
    else:
        with w.block(f"if ({stream.own} / {lanes} < {stream.length} / {lanes})"):
            mix_vload(w, stream.name, f"{stream.own} / {lanes}", stream.type, lanes)


def stencil(w):
    """A neighbour in the plane or volume. `col`, `row` and `slab` are declared."""
    stream = w.scope.streams[0]
    axes = [("slab", "depth")] * ("depth" in w.case.scalars) + [("row", "height"), ("col", "width")]
    is_clamped, index, tests = w.chance(0.5), "", []
    for axis, size in axes:
        small = [offset.text for offset in w.scope.offsets if offset.high - offset.low < 7]
        at = w.declare("int", axis, f"{axis} + {w.pick('0', '1', '-1', '-2', *small)}")
        tests.append(w.pick(f"{at} >= 0 && {at} < {size}", f"(uint){at} < (uint){size}"))
        at = clamped(w, at, size, "int") if is_clamped else at
        index = f"({index}) * {size} + {at}" if index else at
    if is_clamped:
        w.mix(w.load(stream.name, index, stream.type))
    else:
        read_tested(w, stream, index, " && ".join(tests))


def line_bytes(w):
    span, k = w.declare("uint2", "span", element("x_spans", "i", UINT2)), w.name("k")
    form = w.number(0, 4)
    if form == 0:
        with w.block(f"if ({span}.y > 0)"):
            at = w.pick("0", f"{span}.y - 1", f"{span}.y / 2", f"acc % {span}.y")
            w.mix(w.load("x", f"{span}.x + {at}", UCHAR))
    elif form == 1:
        p = w.declare("global const uchar*", "p", f"x + {span}.x")
        with w.block(f"for (; {p} < x + {span}.x + {span}.y; {p}++)", is_loop=True):
            w.mix(pointed_at(w, p, UCHAR))
    elif form == 2:
        with w.block(f"for (uint {k} = 0; {k} + 4 <= {span}.y; {k} += 4)", is_loop=True):
            mix_vload(w, f"x + {span}.x + {k}", "0", UCHAR, 4)
    else:
        forwards = f"for (uint {k} = 0; {k} < {span}.y; {k}++)"
        with w.block(w.pick(forwards, f"for (int {k} = {span}.y; --{k} >= 0;)"), is_loop=True):
            byte = w.declare("uint", "byte", w.load("x", f"{span}.x + {k}", UCHAR))
            w.mix(byte)
            w.line(f"if ({byte} == ',') {w.pick(*w.scope.jumps)};")
    if w.chance(0.1):
        w.note("where a line starts")
        w.mix(f"{span}.x")


def table(w):
    lut = w.case.buffers["lut"]
    size = w.pick(f"{lut.rows}u", "lut_count")
    small = [f"{o.text} + {-o.low}" for o in w.scope.offsets if o.high - o.low < lut.rows]
    value = w.value()
    index = w.pick(f"{value} % {size}", f"min({value} >> 27, {size} - 1u)", f"{value} & 3u", *small)
    w.mix(w.load("lut", index, lut.type))


def constant_array(w):
    name = f"primes_{w.case.seed}"
    w.helper("primes", "constant uint NAME[6] = {2, 3, 5, 7, 11, 13};")
    w.case.arrays[name] = 6 * UINT.size
    number = list(w.case.arrays).index(name) + 1
    w.mix(f"{name}[{recorded(f'{w.value()} % 6u', number, READ, UINT.size)}]")
