"""Kernels that know nothing of chunks, and ways to run them on NumPy's arrays."""

import io

import numpy as np

RANDOM = np.random.default_rng(16)
X = RANDOM.integers(-999, 999, 1009, dtype="i4")
LINES = [bytes(RANDOM.choice(list(b"ab, "), n).tolist()) for n in RANDOM.integers(0, 30, 1009)]
TEXT = b"".join(line + b"\n" for line in LINES)

STENCIL = """kernel void k(global int* x, global int* y, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = x[max(i - 3, 0)] + 2 * x[min(i + 5, n - 1)];
}"""

# Most records point to themselves, so its reads leave the chunk only where the input says so.
GATHER = """kernel void k(global const int* x, global int* y, global int* sum) {
  size_t i = get_global_id(0);
  int own = x[i];
  y[i] = own + x[i - (own >= 1000 ? own - 1000 : 0)];
  atomic_add(sum, own);
}"""

SCATTER = """kernel void k(global const int* x, global int* y) {
  size_t i = get_global_id(0);
  y[x[i]] = i;
}"""

# Its outputs differ in length.
SAMPLES = """kernel void k(global const int* x, global int* y, global int* fourth) {
  size_t i = get_global_id(0);
  y[i] = x[i - (x[i] >= 1000 ? x[i] - 1000 : 0)];
  if (i % 4 == 0) fourth[i / 4] = x[i];
}"""

# Each line's length, less that of the line before, and its number.
LINE_STEPS = """kernel void k(global const uchar* t, global const uint2* t_spans, global long* y) {
  size_t i = get_global_id(0);
  y[i] = 1000 * i + t_spans[i].y - (i > 0 ? t_spans[i - 1].y + t[t_spans[i - 1].x] : 0);
}"""


def stencil(x):
    i = np.arange(len(x))
    return x[np.maximum(i - 3, 0)] + 2 * x[np.minimum(i + 5, len(x) - 1)]


def with_jump(x, at):
    """An input for GATHER whose record `at` reads record 1."""
    x = x.copy()
    x[at] = 1000 + at - 1
    return x


def gather(x):
    return x + x[np.arange(len(x)) - np.maximum(x - 1000, 0)]


def line_steps(lines):
    before = [0] + [len(line) + (line + b"\n")[0] for line in lines[:-1]]
    return 1000 * np.arange(len(lines)) + [len(line) for line in lines] - before


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def as_text(array):
    file = io.BytesIO()
    np.savetxt(file, array, "%d")
    return file.getvalue()


def numbers(output):
    return np.array(output.split(), dtype="i8")


def chunks_of(report):
    return sum(device["chunks"] for device in report["devices"])


def streamed(clyoke, *args, chunk=37, **options):
    """The output of a run that must go in chunks, over both devices."""
    output, report = clyoke.report(*args, "--chunk", chunk, **options)
    assert report["whole_reason"] == ""
    assert all(device["chunks"] > 0 for device in report["devices"])
    return output


def from_file_and_pipe(clyoke, content, *args, **options):
    """The numbers that such a run gives either way. The content is an array or text."""
    is_text = isinstance(content, bytes)
    file = clyoke.write("x.log", content) if is_text else clyoke.write("x.npy", npy(content))
    output = streamed(clyoke, *args, file, **options)
    piped = content if is_text else as_text(content)
    assert streamed(clyoke, *args, stdin=piped, **options) == output
    return numbers(output)
