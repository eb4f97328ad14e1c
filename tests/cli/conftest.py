"""Runs the built program as a user would, on two PoCL devices. CLYOKE names the program."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("CLYOKE", ROOT / "build" / "clyoke"))


def layer(**settings):
    """Environment that puts tests/layer before the driver. Its settings.h lists the settings."""
    names = {
        f"LAYER_{name.upper()}": str(int(value) if isinstance(value, bool) else value)
        for name, value in settings.items()
    }
    return names | {"OPENCL_LAYERS": str(PROGRAM.parent / "libtest_layer.so")}


# The second device plays a GPU: its data is copied, and it runs the kernels' GPU variants.
WITH_GPU = layer(device=1, gpu=True)
# Each device compiles for itself, so a costly variant of a kernel is best tried on one.
ONE_DEVICE = ("--device", "0:0")


class Clyoke:
    """Calls the program in a folder of its own."""

    def __init__(self, folder, env):
        self.folder = folder
        self.env = env

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def start(self, *args, env=None, **options):
        return subprocess.Popen(
            [PROGRAM, *map(str, args)], cwd=self.folder, env=self.env | (env or {}), **options
        )

    def call(self, *args, stdin=b"", env=None):
        return subprocess.run(
            [PROGRAM, *map(str, args)],
            cwd=self.folder,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            timeout=300,
            check=False,
        )

    def run(self, *args, **options):
        """The standard output, as bytes, of a `clyoke run` that must succeed."""
        done = self.call("run", *args, **options)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout

    def rows(self, *args, **options):
        """The same as lists of cells."""
        lines = self.run(*args, **options).decode(errors="surrogateescape").split("\n")
        assert lines.pop() == ""
        return [line.split("\t") for line in lines]

    def report(self, *args, **options):
        """The standard output and the report."""
        output = self.run(*args, "--report", "report.json", **options)
        return output, json.loads((self.folder / "report.json").read_text())

    def calls(self, *args, settings=None, **options):
        """The names of the OpenCL functions that a run calls on the layer's device, in order."""
        log = self.write("calls.log", "")
        self.run(*args, env=layer(log=log, **(settings or {})), **options)
        names = log.read_text().split()
        assert names, "the layer did not load"
        return names

    def error(self, *args, status=2, **options):
        """The message of a `clyoke run` that must fail."""
        done = self.call("run", *args, **options)
        assert done.returncode == status, done.stderr.decode(errors="replace")
        return done.stderr.decode(errors="replace")


@pytest.fixture(scope="session")
def two_devices():
    """An environment with two PoCL devices, under whichever name this PoCL gives its driver.

    TEST_DRIVER may name the .icd file of another driver, whose one device the layer shows twice.
    """
    choices = [
        {"POCL_DEVICES": f"{name} {name}", "OCL_ICD_VENDORS": "pocl.icd"}
        for name in ("pthread", "cpu")
    ]
    if other := os.environ.get("TEST_DRIVER"):
        choices = [choices[0] | layer(twins=True) | {"OCL_ICD_VENDORS": other}]
    for choice in choices:
        env = os.environ | choice
        listed = subprocess.run(
            [PROGRAM, "devices", "--json"], env=env, capture_output=True, check=False
        )
        if listed.returncode == 0 and len(json.loads(listed.stdout)) == 2:
            return env
    pytest.fail("the driver does not give two devices")


@pytest.fixture
def clyoke(tmp_path, two_devices):
    return Clyoke(tmp_path, two_devices | {"CLYOKE_CACHE": ""})


@pytest.fixture
def cuda(clyoke):
    """Runs a CUDA source on arrays, given by name, and returns the outputs that are asked for.

    INDEX in the source declares `i`, the thread's place in the grid.
    """

    def run(source, *args, outputs="y", env=None, **inputs):
        clyoke.write(
            "k.cu", source.replace("INDEX", "int i = blockIdx.x * blockDim.x + threadIdx.x;")
        )
        for name, values in inputs.items():
            np.save(clyoke.folder / f"{name}.npy", values)
        given = [f"{name}={name}.npy" for name in inputs]
        wanted = [word for name in outputs.split() for word in ("-o", f"{name}=out-{name}.npy")]
        clyoke.run("k.cu", *given, *wanted, *args, env=env)
        found = [np.load(clyoke.folder / f"out-{name}.npy") for name in outputs.split()]
        return found if len(found) > 1 else found[0]

    return run
