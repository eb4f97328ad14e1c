"""<clyoke/random.h> against published vectors and a Philox in NumPy."""

import math

import numpy as np
import pytest
from conftest import ONE_DEVICE, WITH_GPU
from numpy.testing import assert_allclose, assert_array_equal

# Counter, key and result of philox4x32 with 10 rounds, from Random123's tests/kat_vectors.
KNOWN_ANSWERS = np.array(
    [
        [int(word, 16) for word in line.split()]
        for line in """
00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8
ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd
243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1
""".strip().splitlines()
    ],
    np.uint64,
)
SEED = 0x123456789ABCDEF


def philox(counter, key):
    x, key = [np.asarray(word, np.uint64) for word in counter], [int(word) for word in key]
    for _ in range(10):
        high0, low0 = np.divmod(x[0] * np.uint64(0xD2511F53), np.uint64(2**32))
        high1, low1 = np.divmod(x[2] * np.uint64(0xCD9E8D57), np.uint64(2**32))
        x = [high1 ^ x[1] ^ np.uint64(key[0]), low1, high0 ^ x[3] ^ np.uint64(key[1]), low0]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return x


class Reference:
    """The draws of many records at once, as the manual describes them."""

    def __init__(self, records, step=0):
        counter = (step, records % 2**32, records // 2**32)
        key = (SEED % 2**32, SEED // 2**32)
        self.words = (word for block in range(99) for word in philox((block, *counter), key))
        self.spare = {}

    def uint(self):
        return next(self.words).astype(np.int64)

    def uniform(self):
        return (self.uint() // 2**9 + 0.5) / 2**23

    def uniform_double(self):
        return (self.uint() // 2**6 * 2**26 + self.uint() // 2**6 + 0.5) / 2**52

    def pair(self, name, tail, share):
        if name in self.spare:
            return self.spare.pop(name)
        point = np.sqrt(-2 * np.log(tail())) * np.exp(2j * np.pi * share())
        self.spare[name] = point.imag
        return point.real

    def normal(self):
        return self.pair("float", lambda: (self.uint() // 4 + 0.5) / 2**30, self.uniform)

    def normal_double(self):
        return self.pair("double", self.uniform_double, self.uniform_double)


def run(clyoke, source, x, *options, name="k.cl", preamble="", **settings):
    np.save(clyoke.folder / "x.npy", x)
    clyoke.write(name, preamble + "#include <clyoke/random.h>\n" + source)
    clyoke.run(name, "x.npy", "-o", "y.npy", *options, **settings)
    return np.load(clyoke.folder / "y.npy").ravel()


def test_known_answers(clyoke):
    source = """kernel void k(global const ulong* x, global uint* y) {
      const size_t i = get_global_id(0);
      Random random = random_start(x[3 * i + 2], x[3 * i + 1]);
      random.block = x[3 * i];
      for (int j = 0; j < 4; j++) y[4 * i + j] = random_uint(&random);
    }"""
    x = KNOWN_ANSWERS[:, :6].astype("<u4").ravel().view("<u8")
    got = run(clyoke, source, x, "--grid", 3, "--block", 1, "--length", "y=12", *ONE_DEVICE)
    assert_array_equal(got.reshape(3, 4), KNOWN_ANSWERS[:, 6:])
    for row in KNOWN_ANSWERS:
        assert_array_equal(philox(row[:4], row[4:6]), row[6:])


# Pairs and doubles straddle blocks here, and other draws come between the halves of a pair.
DRAWS = "uint normal uniform_double uniform normal_double normal uint normal_double normal uint"
TOLERANCES = {"normal": 3e-4, "normal_double": 1e-13}


def assert_draws(got, reference):
    for draw, column in zip(DRAWS.split(), got.reshape(-1, len(DRAWS.split())).T, strict=True):
        want = getattr(reference, draw)()
        assert_allclose(column, want, rtol=0, atol=TOLERANCES.get(draw, 0), err_msg=draw)


def draws_into_y():
    names = DRAWS.split()
    return "".join(f"y[{len(names)} * i + {j}] = random_{d}(&random);" for j, d in enumerate(names))


@pytest.mark.parametrize(("device", "chunk"), [("0:0", 1000), ("0:1", 333), ("all", 37)])
def test_draws_depend_only_on_seed_record_and_step(clyoke, device, chunk):
    source = f"""kernel void k(global const ulong* x, global double* y, ulong seed) {{
      const size_t i = get_global_id(0);
      Random random = random_start_step(seed, x[i] + i, 7);
      {draws_into_y()}
    }}"""
    x = np.random.default_rng(1).integers(2**62, size=5000)
    options = [f"seed={SEED}", "--length", f"y={10 * len(x)}", "--chunk", chunk, "--device", device]
    got = run(clyoke, source, x.astype(np.uint64), *options, env=WITH_GPU)
    assert_draws(got, Reference(x + np.arange(len(x)), step=7))


def test_floats_have_their_distributions_on_a_device_without_fp64(clyoke):
    source = """kernel void k(global const uchar* x, global float* y, ulong seed) {
      const size_t i = get_global_id(0);
      Random random = random_start(seed, i + x[i]);
      for (int j = 0; j < 2; j++) {
        y[4 * i + j] = random_uniform(&random);
        y[4 * i + 2 + j] = random_normal(&random);
      }
    }"""
    n = 200_000
    options = [f"seed={SEED}", "--length", f"y={4 * n}", *ONE_DEVICE]
    no_fp64 = "#undef cl_khr_fp64\n#define double no_such_type\n"
    y = run(clyoke, source, np.zeros(n, np.uint8), *options, preamble=no_fp64)
    y = y.reshape(n, 4).astype(float)
    assert 0 < y[:, :2].min() and y[:, :2].max() < 1
    shares = np.hstack([y[:, :2], 0.5 * np.vectorize(math.erfc)(-y[:, 2:] / 2**0.5)])
    # Kolmogorov and Smirnov's statistic passes 2 in one sample of 1,500.
    assert np.abs(np.sort(shares, axis=0).T - np.arange(n) / n).max() < 2 / n**0.5
    assert_allclose(y[:, 2:].var(axis=0), 1, atol=4 * (2 / n) ** 0.5)
    with_next_record = np.hstack([y[:-1], y[1:]])
    assert_allclose(np.corrcoef(with_next_record.T), np.eye(8), atol=4 / n**0.5)
