"""Compiles for AMD's and Intel's GPUs what clyoke gives to a GPU that the test layer plays.

usage: other_gpus.py OCLOC LIBRARIES, where LIBRARIES holds ocloc's and ROCm's device libraries.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from ready_jobs import CASES, ROOT, run, write_inputs

OCLOC, LIBRARIES = map(Path, sys.argv[1:])
AMD = [
    "clang-19",
    "--target=amdgcn-amd-amdhsa",
    f"--rocm-device-lib-path={LIBRARIES}/amdgcn/bitcode",
]
AMD += ["-mcode-object-version=4", "-O3", "-c", "-o", os.devnull]
# Waves of 64 and of 32 lanes, and an Intel GPU with doubles.
COMPILERS = {
    "gfx90a": [*AMD, "-mcpu=gfx90a"],
    "gfx1030": [*AMD, "-mcpu=gfx1030"],
    "skl": [OCLOC, "compile", "-device", "skl", "-file"],
}


def collect(folder, pool):
    sources = folder / "sources"
    sources.mkdir()
    layer = Path(os.environ["CLYOKE"]).with_name("libtest_layer.so")
    env = {"OPENCL_LAYERS": str(layer), "LAYER_GPU": "1", "LAYER_SOURCES": str(sources)}
    env["OCL_ICD_VENDORS"] = "pocl.icd"
    write_inputs(folder)
    for done in pool.map(lambda it: run(it[1], folder, it[0], env), enumerate(CASES)):
        assert done.returncode == 0, done.stderr
    pytest = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    subprocess.check_call([*pytest, ROOT / "tests/cli/test_printer.py"], env=os.environ | env)
    return sorted(sources.iterdir())


def failure(source, target):
    done = subprocess.run(
        [*COMPILERS[target], source],
        cwd=source.parents[1],
        env=os.environ | {"LD_LIBRARY_PATH": str(LIBRARIES)},
        capture_output=True,
        text=True,
        check=False,
    )
    return f"{target} rejects {source}:\n{done.stdout}{done.stderr}" if done.returncode else None


def main():
    # What fails is kept, to be looked at.
    folder = Path(tempfile.mkdtemp(prefix="clyoke-gpus-"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sources = collect(folder, pool)
        assert len(sources) > len(CASES)
        failures = [it for it in pool.map(failure, *zip(*product(sources, COMPILERS))) if it]
    print(*failures, f"{len(sources)} sources, {len(failures)} failures", sep="\n")
    if failures:
        sys.exit(1)
    shutil.rmtree(folder)


main()
