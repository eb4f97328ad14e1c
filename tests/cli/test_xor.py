"""The xor job against NumPy."""

from pathlib import Path

import numpy as np
import pytest

JOB = Path(__file__).resolve().parents[2] / "cl_kernels" / "xor"
GPU_TUNING = ["LANES=4", "SPAN=16", "GROUP=256", "BYPASS_CACHE=0"]


def random_bytes(size, seed=1):
    return np.random.default_rng(seed).bytes(size)


def xored(data, key):
    values = np.frombuffer(data, np.uint8)
    return (values ^ np.resize(np.frombuffer(key, np.uint8), len(values))).tobytes()


def listed(key):
    return "key=" + ",".join(map(str, key))


def test_one_hexadecimal_byte_from_file_to_file(clyoke):
    data = random_bytes(3_000_001)
    clyoke.write("in", data)
    clyoke.run(JOB, "in", "key=0x5a", "-o", "out")
    assert (clyoke.folder / "out").read_bytes() == xored(data, b"\x5a")


@pytest.mark.parametrize("tuning", [[], GPU_TUNING], ids=["cpu", "gpu"])
@pytest.mark.parametrize("key_size", [3, 64, 65, 1000])
def test_the_key_carries_on_across_chunks_and_devices(clyoke, key_size, tuning):
    data, key = random_bytes(500_003), random_bytes(key_size, seed=2)
    clyoke.write("in", data)
    output, report = clyoke.report(
        JOB, "in", listed(key), *tuning, "--device", "all", "--chunk", 70_001
    )
    assert output == xored(data, key)
    assert sum(device["records"] > 0 for device in report["devices"]) == 2


@pytest.mark.parametrize("chunk", [1, 7, 64])
def test_chunks_shorter_than_the_key_from_a_pipe(clyoke, chunk):
    data, key = random_bytes(301), random_bytes(100, seed=2)
    output = clyoke.run(JOB, listed(key), "--device", "all", "--chunk", chunk, stdin=data)
    assert output == xored(data, key)


def test_the_key_carries_on_across_files(clyoke):
    data, key = random_bytes(1000), b"\x01\x02\xff"
    clyoke.write("one", data[:100])
    clyoke.write("two", data[100:])
    assert clyoke.run(JOB, "one", "two", listed(key)) == xored(data, key)


def test_a_key_file_longer_than_the_input(clyoke):
    data, key = random_bytes(1000), random_bytes(5000, seed=2)
    clyoke.write("key.bin", key)
    assert clyoke.run(JOB, "key=key.bin", stdin=data) == xored(data, key)


def test_a_key_file_of_text_is_taken_as_bytes_on_request(clyoke):
    data, key = random_bytes(100), b"open sesame\n"
    clyoke.write("key.bin", key)
    assert "raw to take its bytes" in clyoke.error(JOB, "key=key.bin", stdin=data)
    assert clyoke.run(JOB, "key=key.bin", "--input-format", "raw", stdin=data) == xored(data, key)


def test_empty_input(clyoke):
    clyoke.write("in", b"")
    clyoke.run(JOB, "in", "key=1", "-o", "out")
    assert (clyoke.folder / "out").read_bytes() == b""


def test_bad_keys_are_refused(clyoke):
    clyoke.write("empty.bin", b"")
    assert "key" in clyoke.error(JOB, stdin=b"abc")
    assert "256" in clyoke.error(JOB, "key=1,256", stdin=b"abc")
    assert "empty" in clyoke.error(JOB, "key=empty.bin", stdin=b"abc")
