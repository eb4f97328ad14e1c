"""The program and the library as others get them: installed, packaged, or fetched by git."""

import gzip
import shutil
import subprocess

import pytest
from conftest import PROGRAM, ROOT

BUILD = PROGRAM.parent
EXAMPLE = ROOT / "docs" / "eight-threads"
SUMS = "".join(f"{factor * 100_000 * 100_001 // 2}\n" for factor in range(1, 9)) + "40\n"


def sh(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[:8000]
    return done.stdout


def build(source, folder, *options):
    sh("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options)
    sh("cmake", "--build", folder, "--parallel", "2")


def assert_runs_the_main_job(prefix, clyoke):
    clyoke.write("entries.txt", "kitten\nsaturday\n")
    command = [
        prefix / "bin" / "clyoke",
        "run",
        "nearest",
        "entries=entries.txt",
        "--device",
        "0:0",
    ]
    assert (
        sh(*command, input="sunday\nsitting\n", cwd=clyoke.folder, env=clyoke.env) == "2\t3\n1\t3\n"
    )


def test_an_install_serves_cmake(clyoke):
    prefix = clyoke.folder / "prefix"
    sh("cmake", "--install", BUILD, "--prefix", prefix)
    assert_runs_the_main_job(prefix, clyoke)
    build(EXAMPLE, clyoke.folder / "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert sh(clyoke.folder / "out" / "eight_threads", env=clyoke.env) == SUMS


def test_the_debian_package_serves_cmake_and_pkg_config(clyoke):
    sh("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", clyoke.folder)
    (package,) = clyoke.folder.glob("clyoke_*.deb")
    if (BUILD / "clyoke-mpi").exists():
        (ranks,) = clyoke.folder.glob("clyoke-mpi_*.deb")
        assert "usr/bin/clyoke-mpi" in sh("dpkg-deb", "--contents", ranks)
        assert "clyoke (= " in sh("dpkg-deb", "--field", ranks, "Depends")
        assert "mpi" not in sh("dpkg-deb", "--field", package, "Depends")
    assert "libfmt" in sh("dpkg-deb", "--field", package, "Depends")
    sh("dpkg-deb", "--extract", package, clyoke.folder / "root")
    prefix = clyoke.folder / "root" / "usr"
    assert_runs_the_main_job(prefix, clyoke)
    assert gzip.decompress((prefix / "share/man/man1/clyoke.1.gz").read_bytes()).startswith(b".TH")
    assert "complete -F" in (prefix / "share/bash-completion/completions/clyoke").read_text()
    sh("cmake", "-S", EXAMPLE, "-B", clyoke.folder / "out", f"-DCMAKE_PREFIX_PATH={prefix}")

    (listing,) = prefix.rglob("clyoke.pc")
    env = clyoke.env | {"PKG_CONFIG_PATH": listing.parent, "LD_LIBRARY_PATH": listing.parents[1]}
    flags = sh("pkg-config", "--cflags", "--libs", "clyoke", env=env).split()
    sh("c++", "-std=c++20", EXAMPLE / "main.cpp", *flags, "-o", clyoke.folder / "example")
    assert sh(clyoke.folder / "example", env=env) == SUMS
    sh("c++", "-std=c++20", ROOT / "docs/steering/main.cpp", *flags, "-o", clyoke.folder / "steer")
    assert sh(clyoke.folder / "steer", env=env) == "100 after 1000 steps\n"


@pytest.mark.parametrize("sanitizer", ["thread", "address"])
def test_fetched_by_git_and_clean_under_a_sanitizer(clyoke, sanitizer):
    # A repository of the files as they are now, committed or not.
    origin = clyoke.folder / "origin"
    for name in ("include", "src", "cl_kernels", "cmake", "third_party"):
        shutil.copytree(ROOT / name, origin / name)
    shutil.copy(ROOT / "CMakeLists.txt", origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    sh(*git, "init", "--quiet", "--initial-branch", "main")
    sh(*git, "add", ".")
    sh(*git, "commit", "--quiet", "--no-gpg-sign", "--message", "Snapshot")

    out = clyoke.folder / "out"
    build(
        ROOT / "tests" / "outside",
        out,
        f"-DCLYOKE_GIT_URL=file://{origin}",
        # It is a process of its own, and takes long to build.
        f"-DCLYOKE_COMPILER={BUILD / 'clyoke-compiler'}",
        # A second compiler, which also instruments in little over half of GCC's time.
        "-DCMAKE_CXX_COMPILER=clang++-19",
        f"-DCMAKE_CXX_FLAGS=-fsanitize={sanitizer}",
        "-DCMAKE_UNITY_BUILD=ON",
        "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
    )
    # The driver and its compiler free little before the exit. Nothing of theirs is suppressed,
    # since hiding the driver's locks makes races of all that they guard.
    env = clyoke.env | {"TSAN_OPTIONS": "halt_on_error=1", "ASAN_OPTIONS": "detect_leaks=0"}
    assert sh(out / "example" / "eight_threads", env=env) == SUMS
    assert sh(out / "many_threads", env=env).startswith("2 devices")
