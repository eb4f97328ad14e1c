"""Seeded calls of OpenCL's built-in functions, with results from NumPy's long double and Python.

Each group in GROUPS yields Cases. A Case says nothing of how the function is run, so it serves
for the library's own names and for kernels that call the ordinary ones.
"""

import itertools
import math
from dataclasses import dataclass
from functools import partial

import numpy as np

COUNT = 1 << 14  # values in a case
L = np.longdouble
PI = 4 * np.arctan(L(1))
REALS = {"float": np.float32, "double": np.float64}
INTEGERS = {
    sign + name: np.dtype(f"{sign or 'i'}{size}").type
    for name, size in (("char", 1), ("short", 2), ("int", 4), ("long", 8))
    for sign in ("", "u")
}
TYPES = REALS | INTEGERS
NAMES = {np.dtype(dtype): name for name, dtype in TYPES.items()}


def type_name(values):
    """The OpenCL type of an element. A second axis holds the components of a vector."""
    return NAMES[values.dtype] + (str(values.shape[1]) if values.ndim == 2 else "")


@dataclass
class Case:
    function: str
    arguments: list  # arrays of COUNT elements
    dtype: type  # the result's
    exact: np.ndarray  # the result before rounding
    ulps: float = 0  # 0 asks for the rounded result itself
    scale: np.ndarray | None = None  # where terms cancel: the size that an ulp is taken of
    signed_zero: bool = True

    def __str__(self):
        return f"{self.function}({', '.join(map(type_name, self.arguments))})"

    def rounded(self):
        with np.errstate(all="ignore"):
            return self.exact.astype(self.dtype)

    def errors(self, got):
        """In ulps. A wrong special value or integer is infinitely wrong."""
        want = self.rounded()
        if self.dtype in INTEGERS.values():
            return np.where(got == want, 0, np.inf)
        with np.errstate(all="ignore"):
            info = np.finfo(self.dtype)
            size = np.abs(self.exact if self.scale is None else self.scale)
            exponent = np.frexp(np.clip(size, info.tiny, info.max))[1]
            ulp = np.ldexp(L(1), exponent - 1 - info.nmant)
            errors = np.abs(got - self.exact) / ulp if self.ulps else np.inf
            errors = np.where(np.isfinite(want) & np.isfinite(got), errors, np.inf)
            if self.scale is None:
                errors = np.where(self.exact == 0, np.inf, errors)
            errors = np.where((got == want) | (np.isnan(got) & np.isnan(want)), 0, errors)
        flipped = (got == 0) & (want == 0) & (np.signbit(got) != np.signbit(want))
        return np.where(flipped & self.signed_zero & (self.scale is None), np.inf, errors)

    def fault(self, got):
        """Describes the worst result if it is out of bounds, and is otherwise None."""
        errors = self.errors(got).reshape(COUNT, -1).max(axis=1)
        i = errors.argmax()
        if errors[i] <= self.ulps:
            return None
        given = ", ".join(str(argument[i]) for argument in self.arguments)
        return f"{self} of {given} is {got[i]}, not {self.rounded()[i]}: {errors[i]:.2f} ulp"


class Sampler:
    """Values of one type."""

    def __init__(self, dtype):
        self.dtype, self.rng = dtype, np.random.default_rng(17)

    def special(self):
        if self.dtype in INTEGERS.values():
            edges = [s * (1 << b) + d for b in (0, 7, 15, 31, 63) for s in (1, -1) for d in (-1, 0)]
            return np.array([edge % 2**64 for edge in edges], np.uint64).astype(self.dtype)
        info = np.finfo(self.dtype)
        ends = [info.smallest_subnormal, info.tiny, info.max, 2**info.nmant + 1, np.inf]
        values = np.array([0, 0.5, 1, 2, 2.5, 3, *ends], self.dtype)
        return np.concatenate([values, -values, [np.nan]], dtype=self.dtype)

    def anything(self):
        """Random bits, without signalling NaNs."""
        values = np.frombuffer(self.rng.bytes(COUNT * np.dtype(self.dtype).itemsize), self.dtype)
        return values * 1

    def uniform(self, low, high):
        return self.rng.uniform(low, high, COUNT).astype(self.dtype)

    def magnitudes(self, low, high):
        """Of either sign, with a logarithm to base 2 between the two."""
        signs = self.rng.choice([-1, 1], COUNT)
        return (signs * np.exp2(self.rng.uniform(low, high, COUNT))).astype(self.dtype)

    def near(self, points):
        """At these points, and at all small distances from them."""
        centres = self.rng.choice(np.array(points, L), COUNT)
        return (
            centres * (1 + self.magnitudes(-np.finfo(self.dtype).nmant - 4, -3).astype(L))
        ).astype(self.dtype)

    def mix(self, *choices):
        """Each choice is a value for each argument. All special values' combinations come first."""
        choices = [choice if isinstance(choice, tuple) else (choice,) for choice in choices]
        arity = len(choices[0])
        choices.append(tuple(self.anything() for _ in range(arity)))
        mixed = np.array(choices, self.dtype)[np.arange(COUNT) % len(choices), :, np.arange(COUNT)]
        special = np.array(list(itertools.product(self.special(), repeat=arity)))[: COUNT // 2]
        mixed[: len(special)] = special
        return list(mixed.T.copy())


def by_python(function):
    return lambda x: np.array([function(value) for value in x.astype(float)], L)


def sinpi(x):
    n = np.rint(x)
    value = np.sin(PI * (x - n)) * np.where(np.fmod(n, 2) == 0, 1, -1)
    return np.where(value == 0, np.copysign(0, x), value)


def cospi(x):
    return sinpi(0.5 - np.abs(x - 2 * np.rint(x / 2))) + 0


def powr(x, y):
    return np.where(np.isnan(y * np.log(x)), np.nan, np.abs(x) ** y)


# A function's reference, and its bound in ulps. None is above OpenCL's.
ELEMENTARY = {
    "exp": (np.exp, 1.5),
    "exp2": (np.exp2, 1.5),
    "exp10": (lambda x: 10**x, 1.5),
    "expm1": (np.expm1, 2),
    "sinh": (np.sinh, 3),
    "cosh": (np.cosh, 2),
    "tanh": (np.tanh, 3),
    "log": (np.log, 1.5),
    "log2": (np.log2, 2),
    "log10": (np.log10, 2),
    "log1p": (np.log1p, 2),
    "sin": (np.sin, 2.5),
    "cos": (np.cos, 2.5),
    "tan": (np.tan, 5),
    "sinpi": (sinpi, 2),
    "cospi": (cospi, 2),
    "asin": (np.arcsin, 3),
    "acos": (np.arccos, 2),
    "atan": (np.arctan, 2),
    "atan2": (np.arctan2, 2.5),
    "erf": (by_python(math.erf), 3),
    "erfc": (by_python(math.erfc), 10),
    "pow": (np.power, 3),
    "powr": (powr, 3),
    "rsqrt": (lambda x: 1 / np.sqrt(x), 1.5),
    "cbrt": (np.cbrt, 1),
    "hypot": (np.hypot, 1.5),
    "fmod": (np.fmod, 0),
}


def domain(function, s):
    """Choices for Sampler.mix: the ordinary range, and the places where a method changes."""
    info = np.finfo(s.dtype)
    ends = np.log(np.array([info.smallest_subnormal, info.tiny, info.max], L))
    small, wide = s.magnitudes(-30, 5), s.magnitudes(-60, 60)
    match function:
        case "exp" | "exp2" | "exp10" | "expm1" | "sinh" | "cosh" | "tanh":
            unit = {"exp2": np.log(2), "exp10": np.log(10)}.get(function, 1)
            edges = [
                *ends,
                *(ends + np.log(2)),
                ends[0] - np.log(2),
                0.3466,
                -0.3466,
                0.1733,
                20,
                40,
            ]
            return (
                small,
                s.uniform(-3, 3),
                s.uniform(*(ends[::2] * 1.1 / unit)),
                s.near(np.array(edges) / unit),
            )
        case "log" | "log2" | "log10" | "log1p" | "rsqrt" | "cbrt":
            shift = function == "log1p"
            edges = np.array([0.5, 0.5**0.5, 1, 2**0.5, 2, info.tiny]) - shift
            return small, np.abs(wide), s.uniform(0, 3) - shift, s.near(edges)
        case "sin" | "cos" | "tan" | "sinpi" | "cospi":
            eighths = np.rint(s.magnitudes(0, 44).astype(L)) * (
                0.25 if "pi" in function else PI / 4
            )
            return small, wide, s.uniform(-7, 7), s.near(eighths), eighths
        case "asin" | "acos" | "atan":
            return small, wide, s.uniform(-1, 1), s.near([-1, -0.5, 0.5, 1])
        case "erf" | "erfc":
            return small, s.uniform(-6, 6), s.uniform(0, (-ends[0]) ** 0.5 + 1), s.near([1, 4, 6])
        case "pow" | "powr":
            bases = np.abs(wide), s.uniform(0.5, 2), s.near([1, 2**0.5])
            spanning = [(x, s.uniform(*(ends[::2] * 1.05)) / np.log(x)) for x in bases]
            return (
                *spanning,
                (small, np.rint(s.uniform(-9, 9))),
                (s.uniform(0, 9), s.uniform(-9, 9)),
            )
        case "atan2" | "hypot" | "fmod":
            x = s.anything()
            multiples = small * np.rint(s.magnitudes(0, info.nmant + 2))
            return (
                (small, wide),
                (s.uniform(-9, 9), s.uniform(-2, 2)),
                (x, x * s.uniform(-1, 1)),
                (multiples, small),
            )


def apply(reference, arguments):
    return reference(*(argument.astype(L) for argument in arguments))


def elementary(dtype):
    s = Sampler(dtype)
    for function, (reference, ulps) in ELEMENTARY.items():
        arguments = s.mix(*domain(function, s))
        yield Case(function, arguments, dtype, apply(reference, arguments), ulps)
    (x,) = s.mix(s.uniform(-2, 2), s.near([-1, 1]))
    n = np.rint(Sampler(np.float64).magnitudes(-2, 31) ** 3 / 2**62 + s.magnitudes(-2, 11)).astype(
        np.int32
    )
    yield Case("pown", [x, n], dtype, x.astype(L) ** n.astype(L), 16)
    yield Case("ldexp", [x, n], dtype, np.ldexp(x.astype(L), n))


def expected_exactly(dtype):
    """Results that the type can hold, and that a user would be surprised to see rounded."""
    s, info = Sampler(dtype), np.finfo(dtype)

    def case(function, result, *arguments):
        result, *arguments = (np.resize(np.asarray(a, L), COUNT) for a in (result, *arguments))
        return Case(function, [a.astype(dtype) for a in arguments], dtype, result)

    k = np.arange(info.minexp - info.nmant, info.maxexp)
    twos = np.ldexp(L(1), k)
    powers = [
        (b, e, b**e) for b in range(-99, 100) for e in range(34) if 0 < abs(b**e) < 2**info.nmant
    ]
    base, exponent, power = np.array(powers).T
    d = np.arange(11 if dtype == np.float32 else 23)
    tens = [float(10 ** int(i)) for i in d]
    x, n = s.anything(), np.arange(-255, 256)
    yield from (case(f, 1, 0) for f in ("exp", "cos", "cosh", "erfc"))
    yield case("erf", 1, s.uniform(6, 99))
    yield case("tanh", 1, s.uniform(20, 99))
    yield case("sin", 1, PI / 2)
    yield case("acos", [PI, PI / 2], [-1, 0])
    yield case("atan2", [PI, PI / 2, PI / 4], [0, 1, 1], [-1, 0, 1])
    yield case("exp2", twos, k)
    yield case("log2", k, twos)
    yield case("exp10", tens, d)
    yield case("log10", d, tens)
    yield case("pow", twos, 2, k)
    yield case("pow", tens, 10, d)
    yield case("pow", power, base, exponent)
    yield case("pow", x * x, x, 2)
    yield case("pow", x, x, 1)
    yield case("pow", np.arange(4096), np.arange(4096) ** 2, 0.5)
    yield case("cbrt", n, n**3)
    yield case("hypot", np.abs(5 * n), 3 * n, 4 * n)


def variants():
    s = Sampler(np.float32)
    others = {"sqrt": np.sqrt, "recip": np.reciprocal, "divide": np.divide}
    for function in (
        "cos",
        "exp",
        "exp2",
        "exp10",
        "log",
        "log2",
        "log10",
        "powr",
        "rsqrt",
        "sin",
        "tan",
        *others,
    ):
        reference, ulps = ELEMENTARY.get(function) or (others[function], 3)
        arguments = [s.uniform(0.1, 9) for _ in range(2 if function in ("powr", "divide") else 1)]
        for prefix in ("native_", "half_"):
            yield Case(prefix + function, arguments, np.float32, apply(reference, arguments), ulps)


def common(dtype):
    s = Sampler(dtype)
    (x,) = s.mix(s.uniform(-9, 9), s.near([-2.5, -0.5, 0.5, 1, 1.5]))
    a, b = s.mix((s.uniform(-9, 9), s.uniform(-9, 9)))
    low, high, share = s.uniform(-3, -1), s.uniform(1, 3), s.uniform(0, 1)
    wide_x, wide_low = x.astype(L), low.astype(L)
    for function in ("fmin", "fmax", "min", "max"):
        yield Case(
            function, [a, b], dtype, getattr(np, "f" + function[-3:])(a, b), signed_zero=False
        )
    yield Case("clamp", [x, low, high], dtype, np.fmin(np.fmax(x, low), high))
    yield Case("step", [a, b], dtype, np.where(b < a, 0.0, 1.0))
    yield Case("sign", [x], dtype, np.where(np.isnan(x), 0, np.copysign(np.sign(x), x)))
    yield Case("copysign", [a, b], dtype, np.copysign(a, b))
    yield Case("fdim", [a, b], dtype, np.where(a <= b, 0, a - b))
    yield Case("degrees", [x], dtype, wide_x * 180 / PI, 2)
    yield Case("radians", [x], dtype, wide_x * PI / 180, 2)
    yield Case("ceil", [x], dtype, np.ceil(x))
    yield Case("trunc", [x], dtype, np.trunc(x))
    yield Case(
        "round",
        [x],
        dtype,
        np.copysign(np.trunc(x) + (np.abs(np.modf(x)[0]) >= 0.5) * np.sign(x), x),
    )
    yield Case("mad", [low, high, share], dtype, wide_low * high + share, 1, low * high - share)
    yield Case("mix", [low, high, share], dtype, low + (high - wide_low) * share, 2, high - low)
    inside = s.uniform(-4, 4)
    t = np.clip((inside - wide_low) / (high - wide_low), 0, 1)
    yield Case("smoothstep", [low, high, inside], dtype, 3 * t**2 - 2 * t**3, 3, np.ones(COUNT))

    unordered = np.isnan(a) | np.isnan(b)
    relations = {
        "isequal": a == b,
        "isnotequal": a != b,
        "isgreater": a > b,
        "isgreaterequal": a >= b,
        "isless": a < b,
        "islessequal": a <= b,
        "islessgreater": (a != b) & ~unordered,
        "isordered": ~unordered,
        "isunordered": unordered,
    }
    yield from (Case(f, [a, b], np.int32, value) for f, value in relations.items())
    yield from (
        Case(f, [x], np.int32, getattr(np, f)(x)) for f in ("isnan", "isinf", "isfinite", "signbit")
    )
    yield Case("isnormal", [x], np.int32, np.isfinite(x) & (np.abs(x) >= np.finfo(dtype).tiny))
    yield from selections(a, b, x)


def selections(a, b, c):
    bits_a, bits_b, bits_c = (v.view(f"u{v.itemsize}") for v in (a, b, c))
    dtype = a.dtype.type
    yield Case("bitselect", [a, b, c], dtype, (bits_a ^ (bits_a ^ bits_b) & bits_c).view(dtype))
    for kind in "iu":
        choice = (bits_c * (bits_c >> 3 & 1)).view(f"{kind}{c.itemsize}")
        yield Case("select", [a, b, choice], dtype, np.where(choice != 0, b, a))


def wrapped(values, dtype):
    """Python's integers, cut to a type."""
    return (values % 2**64).astype(np.uint64).astype(dtype)


def integer(dtype):
    s, info = Sampler(dtype), np.iinfo(dtype)
    arguments = s.mix(
        tuple(s.anything() >> s.rng.integers(info.bits, size=COUNT).astype(dtype) for _ in range(3))
    )
    a, b, c = (argument.astype(object) for argument in arguments)
    unsigned = np.dtype(f"u{info.bits // 8}").type
    rotated = (a % 2**info.bits) << (b % info.bits)

    def case(function, arity, value, result=dtype):
        return Case(function, arguments[:arity], result, wrapped(value, result))

    yield case("min", 2, np.minimum(a, b))
    yield case("max", 2, np.maximum(a, b))
    yield case("abs", 1, abs(a), unsigned)
    yield case("abs_diff", 2, abs(a - b), unsigned)
    yield case("add_sat", 2, np.clip(a + b, info.min, info.max))
    yield case("sub_sat", 2, np.clip(a - b, info.min, info.max))
    yield case("hadd", 2, (a + b) // 2)
    yield case("rhadd", 2, (a + b + 1) // 2)
    yield case("rotate", 2, rotated | rotated >> info.bits)
    yield case("mul_hi", 2, a * b >> info.bits)
    yield case("mad_hi", 3, (a * b >> info.bits) + c)
    x, low, high = arguments[0], np.minimum(*arguments[1:]), np.maximum(*arguments[1:])
    yield Case("clamp", [x, low, high], dtype, np.clip(x, low, high))
    yield from selections(*arguments)
    if info.bits < 64:
        twice = np.dtype(f"{np.dtype(dtype).kind}{info.bits // 4}").type
        joined = wrapped(a * 2**info.bits + b % 2**info.bits, twice)
        yield Case("upsample", [x, arguments[1].view(unsigned)], twice, joined)
    if info.bits == 32:
        short, product = [x >> 8, arguments[1] >> 8], (a >> 8) * (b >> 8)
        yield Case("mul24", short, dtype, wrapped(product, dtype))
        yield Case("mad24", [*short, arguments[2]], dtype, wrapped(product + c, dtype))


def conversions(dtype):
    s = Sampler(dtype)
    if dtype in REALS.values():
        edges = [sign * 2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64) for sign in (1, -1)]
        (x,) = s.mix(s.near(edges), s.magnitudes(-2, 66), np.rint(s.uniform(-600, 600)) / 2)
        modes = {"": np.trunc, "_rtz": np.trunc, "_rte": np.rint, "_rtn": np.floor, "_rtp": np.ceil}
    else:
        (x,) = s.mix(s.anything() >> s.rng.integers(np.iinfo(dtype).bits, size=COUNT).astype(dtype))
        modes = {"": np.trunc}
    for name, target in REALS.items():
        yield Case(f"convert_{name}", [x], target, x.astype(L))
    for (name, target), (mode, to_integer) in itertools.product(INTEGERS.items(), modes.items()):
        whole, info = to_integer(x.astype(L)), np.iinfo(target)
        saturated = np.where(np.isnan(whole), 0, np.clip(whole, L(info.min), L(info.max)))
        yield Case(f"convert_{name}_sat{mode}", [x], target, saturated)
        if dtype in REALS.values():
            fits = saturated == whole
            yield Case(
                f"convert_{name}{mode}", [np.where(fits, x, 0)], target, np.where(fits, whole, 0)
            )
        else:
            yield Case(f"convert_{name}", [x], target, x)


def geometric(dtype):
    s = Sampler(dtype)
    for width in (1, 2, 3, 4):

        def case(function, arguments, exact, ulps, scale=None):
            flat = [np.squeeze(a) if a is not None else a for a in (exact, scale, *arguments)]
            return Case(function, flat[2:], dtype, flat[0], ulps, flat[1])

        def length(v):
            return np.sqrt((v.astype(L) ** 2).sum(axis=1, keepdims=True))

        def direction(v):
            endless = np.isinf(v).any(axis=1, keepdims=True) & ~np.isnan(v)
            v = np.where(endless, np.copysign(np.isinf(v), v), v)
            return v / np.where(length(v) == 0, 1, length(v))

        p, q = (np.stack([s.uniform(-9, 9) for _ in range(width)], axis=1) for _ in "pq")
        p[0] = 0
        extreme = p * s.anything()[:, None]
        extreme[: COUNT // 4] = s.rng.choice(s.special(), (COUNT // 4, width))
        products = p.astype(L) * q
        yield case("dot", [p, q], products.sum(axis=1), width, np.abs(products).sum(axis=1))
        for prefix, v in [("", extreme)] + [("fast_", p)] * (dtype == np.float32):
            yield case(prefix + "length", [v], length(v), 2)
            yield case(prefix + "distance", [p, q], length(p.astype(L) - q), 3)
            yield case(prefix + "normalize", [v], direction(v), 2 + width, np.ones(v.shape))
        if width >= 3:
            cross = np.zeros(p.shape, L)
            cross[:, :3] = np.cross(p[:, :3].astype(L), q[:, :3].astype(L))
            yield case("cross", [p, q], cross, 2, np.full(p.shape, 81.0))


def cases(generator, *types):
    with np.errstate(all="ignore"):
        return (
            [case for name in types for case in generator(TYPES[name])]
            if types
            else list(generator())
        )


# Each value gives a list of Cases when it is called.
GROUPS = {
    **{
        f"{generator.__name__}-{name}": partial(cases, generator, name)
        for generator in (elementary, expected_exactly, common, geometric, conversions)
        for name in REALS
    },
    "variants": partial(cases, variants),
    "integer": partial(cases, integer, *INTEGERS),
    "conversions-integer": partial(cases, conversions, *INTEGERS),
}
