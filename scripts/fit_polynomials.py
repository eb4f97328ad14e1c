"""Prints the coefficients of src/compiler/helper/library/: fit_polynomials.py [NAME...]. Needs mpmath.

Lawson's reweighted least squares approaches the minimax fit. The coefficients are rounded one at
a time, and the rest are fitted again to make up for it.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from mpmath import mp, mpf

mp.dps = 90
Function = Callable[[mpf], mpf]
T = TypeVar("T")


@dataclass
class Fit:
    """P(x) / (1 + x Q(x)) for `target`, whose error times `weight` is the result's relative error."""

    target: Function
    weight: Function
    low: float
    high: float
    terms: int
    denominator_terms: int = 0

    def nodes(self, count: int) -> list[mpf]:
        shares = [(1 - mp.cospi(mpf(2 * i + 1) / (2 * count))) / 2 for i in range(count)]
        power = 2 if self.denominator_terms else 1  # a quotient's error swings fastest near 0
        return [self.low + (self.high - self.low) * share**power for share in shares]

    def denominator(self, c: list[mpf], x: mpf) -> mpf:
        return mp.polyval([*c[self.terms :][::-1], 1], x)

    def error(self, c: list[mpf], x: mpf, target: mpf) -> mpf:
        return abs(mp.polyval(c[: self.terms][::-1], x) / self.denominator(c, x) - target)

    def solve(self, bits: int) -> list[mpf]:
        size = self.terms + self.denominator_terms
        xs = self.nodes(6 * size)
        targets, weights = [self.target(x) for x in xs], [self.weight(x) for x in xs]
        rows = [
            [x**i for i in range(self.terms)]
            + [-y * x ** (i + 1) for i in range(self.denominator_terms)]
            for x, y in zip(xs, targets)
        ]
        c, emphasis = [mpf(0)] * size, [mpf(1)] * len(xs)
        for fixed in range(size):
            for step in range(1 if fixed else 16):
                scales = [
                    mp.sqrt(e) * w / self.denominator(c, x)
                    for e, w, x in zip(emphasis, weights, xs)
                ]
                columns = [[s * row[j] for s, row in zip(scales, rows)] for j in range(fixed, size)]
                rest = [
                    s * (y - mp.fdot(row[:fixed], c[:fixed]))
                    for s, y, row in zip(scales, targets, rows)
                ]
                gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
                c[fixed:] = mp.lu_solve(gram, [mp.fdot(a, rest) for a in columns])
                if step > 2:
                    errors = [
                        e * w * self.error(c, x, y)
                        for e, w, x, y in zip(emphasis, weights, xs, targets)
                    ]
                    emphasis = [e / max(errors) for e in errors]
            with mp.workprec(bits):
                c[fixed] = +c[fixed]
        return c


def odd_series(f: Function, high: float, terms: int) -> Fit:
    """f(x) = x + x z P(z), with z = x^2."""
    return Fit(
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        0,
        high**2,
        terms,
    )


def fits(single: bool) -> dict[str, Fit]:
    def pick(for_float: T, for_double: T) -> T:
        return for_float if single else for_double

    def erf_ratio(z: mpf) -> mpf:
        return mp.erf(mp.sqrt(z)) / mp.sqrt(z)

    def scaled_erfc(x: mpf) -> mpf:
        return mp.erfc(x) * mp.exp(x * x)

    def atanh_rest(z: mpf) -> mpf:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    angle = pick(0.83, 0.786)
    return {
        "exp": Fit(
            lambda r: (mp.expm1(r) - r) / r**2,
            lambda r: abs(r**2 / mp.expm1(r)),
            -0.347,
            0.347,
            pick(5, 11),
        ),
        "log": pick(
            Fit(
                lambda f: (mp.log1p(f) - f) / f**2,
                lambda f: abs(f**2 / mp.log1p(f)),
                -0.293,
                0.4143,
                9,
            ),
            Fit(atanh_rest, lambda z: z / 2, 0, 0.02944, 7),
        ),
        "pow": pick(
            Fit(atanh_rest, lambda z: z / 2, 0, 0.02944, 4),
            Fit(lambda z: (atanh_rest(z) - mpf(2) / 3) / z, lambda z: z * z / 2, 0, 0.02944, 7),
        ),
        "sin": odd_series(mp.sin, angle, pick(3, 6)),
        "cos": Fit(
            lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
            lambda z: z / mp.cos(mp.sqrt(z)),
            0,
            angle**2,
            pick(4, 7),
        ),
        "atan": odd_series(mp.atan, 1, pick(8, 20)),
        "asin": odd_series(mp.asin, 0.5, pick(5, 12)),
        "erf": Fit(lambda z: erf_ratio(z) - 1, lambda z: 1 / erf_ratio(z), 0, 1, pick(7, 12)),
        "erf_tail": Fit(
            lambda t: mp.log(mp.erfc(t + 1)),
            lambda t: mp.erfc(t + 1) + pick(1e-6, 1e-15),
            0,
            pick(3, 5),
            pick(7, 17),
        ),
        "erfc": Fit(
            scaled_erfc, lambda x: 1 / scaled_erfc(x), 0, pick(10.1, 27.3), pick(5, 10), pick(5, 10)
        ),
    }


if __name__ == "__main__":
    for single in (True, False):
        for name, fit in fits(single).items():
            if name in sys.argv[1:] or len(sys.argv) == 1:
                c = fit.solve(24 if single else 53)
                worst = max(fit.weight(x) * fit.error(c, x, fit.target(x)) for x in fit.nodes(500))
                print(f"{name}, {'float' if single else 'double'}: 2^{float(mp.log(worst, 2)):.1f}")
                print(", ".join(f"{float(v):.9g}f" if single else repr(float(v)) for v in c))
