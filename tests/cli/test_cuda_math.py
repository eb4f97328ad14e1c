"""CUDA's math library, intrinsics and 16-bit floats, against NumPy and exact arithmetic."""

import math
import os
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pytest

RANDOM = np.random.default_rng(18)
FLOATS = RANDOM.uniform(-4, 4, 2048).astype(np.float32)

ONE = ("--chunk", 4096)


def columns(cuda, expressions, a, b, given, result, head=""):
    """Each expression of `a` and `b`, for all their values."""
    body = "".join(f"y[i][{k}] = {text};\n" for k, text in enumerate(expressions))
    source = f"""{head}
        __global__ void f(const {given}* p, const {given}* q, {result} (*y)[{len(expressions)}]) {{
          INDEX const {given} a = p[i], b = q[i];
          {body}
        }}"""
    return dict(zip(expressions, cuda(source, *ONE, p=a, q=b).T, strict=True))


def each(function):
    return np.vectorize(function, otypes=[float])


@pytest.mark.parametrize(("real", "f", "tolerance"), [("float", "f", 4e-6), ("double", "", 1e-13)])
def test_the_math_library(cuda, real, f, tolerance):
    dtype = np.float32 if f else np.float64
    p, q = RANDOM.uniform(0.001, 0.999, 256).astype(dtype), FLOATS[:256].astype(dtype)
    a, b = p.astype(float), q.astype(float)
    normal = NormalDist()
    expected = {
        f"exp{f}(b)": np.exp(b),
        "std::log(a)": np.log(a),
        f"rsqrt{f}(a)": a**-0.5,
        f"pow{f}(a, b)": a**b,
        "pow(b, 3)": b**3,
        "sqrt(i)": np.sqrt(np.arange(256)),
        f"atan2{f}(a, b)": np.arctan2(a, b),
        "std::abs(b) + max(a, b)": abs(b) + np.maximum(a, b),
        f"[&] {{ {real} s, c; sincospi{f}(a, &s, &c); return s + 2 + c; }}()": (
            np.sin(np.pi * a) + 2 + np.cos(np.pi * a)
        ),
        f"[&] {{ int e; return frexp{f}(b, &e) + 8 * e; }}()": np.frexp(b)[0] + 8 * np.frexp(b)[1],
        f"lround{f}(b)": np.round(b),
        f"norm3d{f}(a, b, 2)": np.sqrt(a * a + b * b + 4),
        f"normcdf{f}(b)": each(lambda x: math.erfc(-x / math.sqrt(2)) / 2)(b),
        f"normcdfinv{f}(a)": each(normal.inv_cdf)(a),
        f"erfcinv{f}(a / 1099511627776)": -each(normal.inv_cdf)(a / 2**41) / math.sqrt(2),
        f"erf{f}(erfinv{f}(b / 5))": b / 5,
        "isnan(log(b)) + 2 * std::isinf(b / 0) + 4 * signbit(b)": 2 + 5 * (b < 0),
    }
    for text, found in columns(cuda, expected, p, q, real, real).items():
        assert np.allclose(found, expected[text], rtol=tolerance, atol=0), text


def test_fast_approximations(cuda):
    a, b = abs(FLOATS[:256]) + np.float32(0.1), FLOATS[256:512]
    expected = {
        "__expf(b)": np.exp(b),
        "__log2f(a)": np.log2(a),
        "__sinf(b)": np.sin(b),
        "__powf(a, b)": a**b,
        "__fdividef(b, a)": b / a,
        "__saturatef(b)": b.clip(0, 1),
    }
    for text, found in columns(cuda, expected, a, b, "float", "float").items():
        assert np.allclose(found, expected[text], rtol=1e-4, atol=1e-5), text


def rounded(exact, mode):
    nearest = np.float32(float(exact))
    low = (
        nearest if Fraction(float(nearest)) <= exact else np.nextafter(nearest, np.float32(-np.inf))
    )
    high = (
        nearest if Fraction(float(nearest)) >= exact else np.nextafter(nearest, np.float32(np.inf))
    )
    return {"rn": nearest, "rd": low, "ru": high, "rz": low if exact > 0 else high}[mode]


def test_stated_roundings_are_exact(cuda):
    a, b = FLOATS[:128].copy(), FLOATS[128:256].copy()
    a[:3], b[:3] = [1e-30, 1e-41, 1.5], [1e-20, 3, 0.5]
    operations = {"add": Fraction.__add__, "mul": Fraction.__mul__, "div": Fraction.__truediv__}
    pairs = [(Fraction(float(x)), Fraction(float(y))) for x, y in zip(a, b, strict=True)]
    expected = {
        f"__f{name}_{mode}(a, b)": [rounded(operation(x, y), mode) for x, y in pairs]
        for name, operation in operations.items()
        for mode in ("rn", "rz", "ru", "rd")
    }
    expected["__fsqrt_ru(fabsf(b))"] = [rounded(Fraction(math.sqrt(abs(y))), "ru") for y in b]
    expected["__fadd_rn(__fmul_rn(a, b), a)"] = a * b + a
    expected["a / b + sqrtf(fabsf(b))"] = a / b + np.sqrt(abs(b))
    expected["__float2int_rd(b) + int(__float2uint_rn(b))"] = np.floor(b) + np.rint(b).clip(0)
    for text, found in columns(cuda, expected, a, b, "float", "float").items():
        assert np.array_equal(found, expected[text]), text


def test_integer_intrinsics(cuda):
    p, q = RANDOM.integers(0, 2**32, (2, 128), np.uint32)
    p[:2] = 0, 2**31

    def signed(x, bits):
        return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

    expected = {
        "__popc(a) + __popcll(~0ULL * b)": lambda a, b: a.bit_count() + (-b % 2**64).bit_count(),
        "__clz(a) + 100 * __clzll(a)": lambda a, b: 3232 + 3200 - 101 * a.bit_length(),
        "__ffs(a)": lambda a, b: (a & -a).bit_length(),
        "__brev(a)": lambda a, b: int(f"{a:032b}"[::-1], 2),
        "__umulhi(a, b)": lambda a, b: a * b >> 32,
        "__mul24(a, b)": lambda a, b: signed(a, 24) * signed(b, 24),
        "__funnelshift_r(a, b, b)": lambda a, b: (b << 32 | a) >> b % 32,
        "__byte_perm(a, b, 0x0527)": lambda a, b: (
            b >> 24 | (a >> 16 & 255) << 8 | (b >> 8 & 255) << 16 | (a & 255) << 24
        ),
        "__usad(a, b, 1)": lambda a, b: abs(a - b) + 1,
        "__dp4a(int(a), int(b), 5)": lambda a, b: (
            5 + sum(signed(a >> k, 8) * signed(b >> k, 8) for k in (0, 8, 16, 24))
        ),
        "min(int(a), b)": min,
        "__float_as_uint(-__uint_as_float(a >> 2))": lambda a, b: a >> 2 | 2**31,
        "std::numeric_limits<int16_t>::min() + UINT8_MAX": lambda a, b: -32768 + 255,
    }
    for text, found in columns(cuda, expected, p, q, "unsigned", "unsigned").items():
        wanted = [expected[text](int(a), int(b)) % 2**32 for a, b in zip(p, q, strict=True)]
        assert found.tolist() == wanted, text


def test_halves(cuda):
    a, b = FLOATS[:512].astype(np.float16), FLOATS[512:1024].astype(np.float16)
    wide = a.astype(float)
    expected = {
        "a + b * a": a + b * a,
        "__hdiv(a, b)": a / b,
        "__hfma(a, b, a)": wide * b + wide,
        "a < b ? hsqrt(__habs(a)) : half(0.1)": np.where(a < b, np.sqrt(abs(a)), 0.1),
        "__float2half(__half2float(a) * 1e-6f)": np.float32(a) * np.float32(1e-6),
        "__high2half(__hmul2(make_half2(a, b), __float2half2_rn(3)))": b * np.float16(3),
    }
    found = columns(cuda, expected, a, b, "half", "half", "#include <cuda_fp16.h>")
    for text, values in found.items():
        assert values.dtype == np.float16
        assert np.array_equal(values, expected[text].astype(np.float16)), text


def test_bfloat16_and_complex_numbers(cuda):
    a, b = FLOATS[:256], FLOATS[256:512]
    fraction, exponent = np.frexp(a)
    quotient = (a + 1j * b) / (b + 2j)
    expected = {
        "__bfloat162float(__float2bfloat16(a))": np.ldexp(np.rint(fraction * 256) / 256, exponent),
        "cuCimagf(cuCdivf(make_cuComplex(a, b), make_cuComplex(b, 2)))": quotient.imag,
        "CUDART_PI_F * a": np.pi * a,
    }
    head = "#include <cuda_bf16.h>\n#include <cuComplex.h>\n#include <math_constants.h>"
    for text, found in columns(cuda, expected, a, b, "float", "float", head).items():
        assert np.allclose(found, expected[text], rtol=1e-6, atol=1e-6), text


@pytest.mark.skipif("TEST_DRIVER" in os.environ, reason="C++ leaves it open, as other drivers do")
def test_casts_to_integers_saturate(cuda):
    a = np.array([-np.inf, -3e9, -1.5, 0.9, 2e9, 3e9, 5e9, np.inf, np.nan] * 8, np.float32)
    found = columns(cuda, ["(int)a", "(unsigned)a"], a, a, "float", "long long")
    whole = np.trunc(np.nan_to_num(a.astype(float)))
    np.testing.assert_array_equal(found["(int)a"], np.clip(whole, -(2**31), 2**31 - 1))
    np.testing.assert_array_equal(found["(unsigned)a"], np.clip(whole, 0, 2**32 - 1))
