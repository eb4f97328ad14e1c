"""Runs the built package on a PoCL CPU and on a second device that plays a GPU.

PYTHONPATH names build/python, and CLYOKE the program, beside which the layer lies.
"""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CLYOKE", ROOT / "build" / "clyoke")).parent

# The drivers read these when the first test opens them. PoCL skips the names that it does not know.
os.environ |= {
    "POCL_DEVICES": "pthread pthread cpu cpu",
    "OCL_ICD_VENDORS": "pocl.icd",
    "OPENCL_LAYERS": str(BUILD / "libtest_layer.so"),
    "LAYER_DEVICE": "1",
    "LAYER_GPU": "1",
    "CLYOKE_CACHE": "",
}

KERNELS = """
kernel void scale(global const float* x, global float* y, float factor) {
  y[get_global_id(0)] = factor * x[get_global_id(0)];
}
kernel void next(global const int* x, global int* y) {
  y[get_global_id(0)] = x[get_global_id(0)] + 1;
}
kernel void change(global const int* x, global int* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] - (i > 0 ? x[i - 1] : 0);
}
kernel void both(global const int* a, global const int* b, global int* sum, global int* product) {
  size_t i = get_global_id(0);
  sum[i] = a[i] + b[i];
  product[i] = a[i] * b[i];
}
kernel void tally(global const uchar* x, global int* doubled, global int* counts) {
  doubled[get_global_id(0)] = 2 * x[get_global_id(0)];
  atomic_inc(&counts[x[get_global_id(0)] % 8]);
}
kernel void lengths(global const uchar* text, global const uint2* text_spans, global int* y) {
  y[get_global_id(0)] = text_spans[get_global_id(0)].y;
}
"""


@pytest.fixture(scope="session")
def kernels():
    """Gives one of KERNELS by its name, with the options for `on`."""
    import clyoke

    assert [it.type for it in clyoke.devices()] == ["cpu", "gpu"]
    source = clyoke.kernel(KERNELS)
    return lambda name, **options: source.on(kernel=name, **options)


class Script:
    """Runs code in an interpreter of its own, where `clyoke`, `np` and `KERNELS` are known."""

    def __init__(self, folder):
        self.folder = folder

    def start(self, code, env=None, **options):
        path = self.folder / "script.py"
        head = f"import clyoke, numpy as np\nKERNELS = {KERNELS!r}\n"
        path.write_text(head + textwrap.dedent(code))
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.Popen(
            [sys.executable, "-Bu", path],
            cwd=self.folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            text=True,
            **streams,
        )

    def run(self, code, **options):
        """The standard output of code that must succeed."""
        process = self.start(code, **options)
        try:
            output, errors = process.communicate(timeout=200)
        finally:
            process.kill()
        assert process.returncode == 0, errors
        return output


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path)
