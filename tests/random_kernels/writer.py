"""The text of one kernel as it grows, with what is in scope, and random expressions over that.

All values are `uint`, so that nothing is undefined. Each read is mixed into `acc`, from which the
results come, so that none is dead.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from case import READ, UINT, Type, element, recorded


@dataclass(frozen=True)
class Stream:
    """A buffer whose index grows with the id."""

    name: str
    type: Type
    # Expressions: the index of the item's own element, which exists, and the number of elements.
    own: str
    length: str
    rows: int
    # The offsets from `own` that need no test.
    safe: tuple[int, int] = (0, 0)
    # Why it may take a whole run to read other elements than `own`.
    obstacle: str = ""


@dataclass(frozen=True)
class Offset:
    """An `int` expression and its bounds."""

    text: str
    low: int
    high: int


@dataclass
class Scope:
    streams: list[Stream] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    offsets: list[Offset] = field(default_factory=list)
    # The statements that may jump from here.
    jumps: list[str] = field(default_factory=list)
    depth: int = 0


class Writer:
    def __init__(self, random, case, allowed, helpers):
        self.random, self.case = random, case
        # Each kernel draws on only some features, so that rare mixtures of few turn up too.
        self.allowed = allowed
        # Definitions by name, which all of the program's kernels share.
        self.helpers = helpers
        self.lines, self.indent, self.names = [], 1, 0
        self.scope = Scope()

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *choices):
        return self.random.choice(choices)

    def number(self, low, high):
        return self.random.randint(low, high)

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def note(self, feature, is_obstacle=False):
        self.case.features.add(feature)
        if is_obstacle:
            self.case.obstacles.add(feature)

    def line(self, text):
        self.lines.append("  " * self.indent + text)

    @contextmanager
    def block(self, head, tail="}", is_loop=False):
        outer = self.scope
        jumps = outer.jumps
        if is_loop:
            jumps = [jump for jump in jumps if jump not in ("break", "continue")]
            jumps += ["break", "continue"]
        self.scope = Scope(
            [*outer.streams], [*outer.values], [*outer.offsets], [*jumps], outer.depth + 1
        )
        self.line(f"{head} {{".lstrip())
        self.indent += 1
        yield
        self.indent -= 1
        self.line(tail)
        self.scope = outer

    def declare(self, type, stem, value):
        name = self.name(stem)
        self.line(f"{type} {name} = {value};")
        return name

    def helper(self, stem, definition):
        """Defines a function once. NAME stands for its name, which no other seed has."""
        name = f"{stem}_{self.case.seed}"
        self.helpers.setdefault(name, definition.replace("NAME", name))
        return name

    def array(self, space, length, initial=""):
        """Declares an array of `uint`, and returns a function that spells an element."""
        name = f"{space or 'own'}_array{len(self.case.arrays)}"
        self.case.arrays[name] = 4 * length
        number = len(self.case.arrays)
        self.line(f"{space} uint {name}[{length}]{initial};".lstrip())
        return lambda index, kind=READ: f"{name}[{recorded(index, number, kind, UINT.size)}]"

    def widen_safe(self, stream, low, high):
        self.scope.streams = [
            replace(other, safe=(low, high)) if other.name == stream.name else other
            for other in self.scope.streams
        ]

    def load(self, pointer, index, type):
        """An element, or a part of it, as a `uint`."""
        if type.is_scalar:
            return f"(uint){'(int)' * (type.name == 'float')}{element(pointer, index, type)}"
        if type.is_struct:
            parts = [("a", 4, 0), ("b", 2, 4), ("c[1]", 1, 7)]
            whole = "v.a + v.b * 3u + v.c[0] * 5u + v.c[1]"
        else:
            lane = type.size // type.lanes
            parts = [("xyzw"[k], lane, k * lane) for k in range(type.lanes)]
            whole = " + ".join(f"(uint)v.s{k} * {2 * k + 1}u" for k in range(type.lanes))
        if pointer.endswith("_spans"):
            parts = parts[1:]
        elif self.chance(0.5):
            fold = self.helper(
                f"fold_{type.name}", f"uint NAME({type.name} v) {{ return {whole}; }}"
            )
            return f"{fold}({element(pointer, index, type)})"
        part, size, skip = self.pick(*parts)
        return f"(uint){pointer}[{recorded(index, pointer, READ, type.size, size, skip)}].{part}"

    def mixed(self, value):
        form = self.pick("acc = acc * 31u + ({});", "acc += {};", "acc = rotate(acc, 5u) ^ ({});")
        return form.format(value)

    def mix(self, value):
        if self.chance(0.4):
            value = self.declare("uint", "v", value)
            self.scope.values.append(value)
        self.line(self.mixed(value))

    def value(self, depth=2):
        if depth == 0 or self.chance(0.35):
            return self.pick("acc", *self.scope.values)
        a, b = self.value(depth - 1), self.value(depth - 1)
        small = self.number(2, 13)
        # A compiler would see that `a - (a + 3)` is constant, and drop accesses that depend on it.
        minus = "-" if a != b else "+"
        return self.pick(
            f"({a} {self.pick('+', minus, '*', '^', '|')} ({b} + {small}u))",
            f"({a} {self.pick('>>', '/', '%', '*', '+')} {small}u)",
            f"({a} ^ {a} << {small})",
            f"({a} * {self.random.getrandbits(32) | 1}u)",
            f"({a} / ({b} % 9u + 1u))",
            f"(uint)((int){a} {self.pick('>>', '/', '%')} {small})",
            f"(uint)({self.pick('char', 'uchar', 'short', 'ushort')}){a}",
            f"(uint)((ulong){a} * {b} >> {small})",
            f"{self.pick('min', 'max', 'mul_hi', 'hadd', 'add_sat', 'abs_diff')}({a}, ~{b})",
            f"{self.pick('popcount', 'clz')}({a})",
            f"(uint)((float)({a} & 1023u) * 0.5f + {small}.0f)",
            f"({self.condition(depth - 1)} ? {a} : {small}u)",
        )

    def condition(self, depth=1):
        a = self.value(depth)
        plain = self.pick(
            f"({a} & {self.pick(1, 2, 5)}u) != 0",
            f"{a} % {self.number(2, 7) + 1}u {self.pick('==', '!=', '>')} {self.number(0, 1)}u",
            f"(uchar){a} < {self.number(20, 230)}",
            f"(char){a} > {self.number(-60, 60)}",
            f"{a} % 61u < acc % 67u",
        )
        if depth > 0 and self.chance(0.2):
            return f"({plain} {self.pick('&&', '||')} {self.condition(0)})"
        return plain

    def offset(self, depth=1):
        """How far a neighbour is."""
        if self.scope.offsets and self.chance(0.6):
            first = self.pick(*self.scope.offsets)
        elif "near by data" in self.allowed and self.chance(0.5):
            self.note("near by data")
            value, back = self.value(1), self.number(0, 7)
            first = self.pick(
                Offset(f"((int)({value} & 7u) - {back})", -back, 7 - back),
                Offset(f"(int)({value} % 5u)", 0, 4),
                Offset(f"((int){value} % 4)", -3, 3),
                Offset(f"((char){value} >> 4)", -8, 7),
                Offset(f"(int)min({value}, 6u)", 0, 6),
                Offset(f"({self.condition(0)} ? -{back} : 2)", -back, 2),
            )
        else:
            distance = self.pick(1, 1, 1, 2, 3, 5, 17, 70) * self.pick(-1, 1)
            first = Offset(f"({distance})" if distance < 0 else str(distance), distance, distance)
        if depth > 0 and self.chance(0.15):
            other = self.offset(0)
            text = f"({first.text} - {other.text})"
            return Offset(text, first.low - other.high, first.high - other.low)
        if depth > 0 and self.chance(0.15):
            return Offset(f"({first.text} * 3)", first.low * 3, first.high * 3)
        return first
