"""The package as others get it: built by pip from a git URL, and installed in a fresh environment."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from conftest import BUILD, ROOT

SOURCES = "CMakeLists.txt LICENSE README.md pyproject.toml cl_kernels cmake include python src third_party"
SETTINGS = dict(
    re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE)
)
ENV = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PYTHON", "CLYOKE_COMPILER"))
}


def sh(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-8000:]
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    # A repository of the files as they are now, committed or not.
    origin = tmp_path_factory.mktemp("origin")
    for name in SOURCES.split():
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, origin / name)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    sh(*git, "init", "--quiet")
    sh(*git, "add", ".")
    sh(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot")

    shared = ["CMAKE_CXX_COMPILER", "CMAKE_UNITY_BUILD", "CLYOKE_PYARROW"]
    defines = {name: SETTINGS.get(name, "") for name in shared}
    defines["CMAKE_CXX_COMPILER_LAUNCHER"] = Path(__file__).with_name("reuse_object.sh")
    out = tmp_path_factory.mktemp("wheel")
    sh(
        *(sys.executable, "-m", "pip", "wheel", f"git+file://{origin}", "--wheel-dir", out),
        *("--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir"),
        *(f"--config-settings=cmake.define.{name}={value}" for name, value in defines.items()),
        env=os.environ | {"CLYOKE_BUILD": str(BUILD), "CLYOKE_SAME_PYTHON": "1"},
    )
    (made,) = out.iterdir()
    return made


@pytest.fixture(scope="module")
def prefix(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    sh(sys.executable, "-m", "venv", "--without-pip", folder)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    sh(*pip, "install", "--no-deps", "--no-index", wheel, env=ENV)
    (packages,) = folder.glob("lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    return folder


def test_the_package_runs_cuda_and_a_simulation(prefix):
    code = """if True:
        import clyoke
        twice = clyoke.kernel("__global__ void twice(const int* x, int* y) { if (threadIdx.x < 2) y[threadIdx.x] = 2 * x[threadIdx.x]; }")
        print(twice([1, 2]), clyoke.job("loop").start().step(3), clyoke.__file__)
    """
    printed = sh(prefix / "bin" / "python", "-c", code, cwd=prefix, env=ENV)
    assert printed.startswith(f"[2 4] 3 {prefix}")


def test_the_command_behaves_as_the_program(prefix, tmp_path):
    command = [prefix / "bin" / "clyoke", "run", "window-sum", "before=1", "after=0"]
    assert sh(*command, input="1\n2\n4\n", env=ENV) == "1\n3\n6\n"
    wrong = [
        subprocess.run([it, "run"], capture_output=True, check=False)
        for it in (command[0], BUILD / "clyoke")
    ]
    assert (wrong[0].returncode, wrong[0].stderr) == (wrong[1].returncode, wrong[1].stderr)
    if SETTINGS.get("CLYOKE_PYARROW"):
        sh(*command, "-o", tmp_path / "sums.parquet", input="1\n2\n4\n", env=ENV)
        assert sh(*command, tmp_path / "sums.parquet", env=ENV) == "1\n4\n9\n"


def test_it_takes_only_the_language_runtimes_from_the_system(prefix):
    (package,) = prefix.glob("lib/*/site-packages/clyoke")
    binaries = [package / "clyoke", package / "clyoke-compiler", *package.glob("*.so*")]
    found = re.findall(r"(\S+)\.so\S* => (.+)", sh("ldd", *binaries, env=ENV))
    outside = {name for name, path in found if not path.startswith(str(package))}
    assert "libOpenCL" in {name for name, _ in found}
    assert outside <= {"libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++"}


def test_a_machine_without_a_driver_is_told_how_to_get_one(prefix, tmp_path):
    env = ENV | {"OCL_ICD_VENDORS": str(tmp_path), "OPENCL_LAYERS": ""}
    for command in (["clyoke", "devices"], ["python", "-c", "import clyoke; clyoke.devices()"]):
        command[0] = prefix / "bin" / command[0]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode > 0 and "apt install pocl-opencl-icd" in done.stderr


def test_it_has_its_types_and_licences(wheel):
    names = {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    assert {"py.typed", "_core.pyi", "LICENSE", "llvm-19-dev.copyright"} <= names
    required = tomllib.loads((ROOT / "pyproject.toml").read_text())["build-system"]["requires"]
    assert (ROOT / "third_party" / "pyarrow.txt").read_text().strip() in required
