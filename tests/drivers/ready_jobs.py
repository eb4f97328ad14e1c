"""Runs every ready job on Mesa's rusticl, which must give what it gives on Debian's PoCL."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "bench"))
from parts.check import CASES, write_inputs


def run(case, folder, name, env):
    """Into a folder of that name, with a file for each output."""
    steps = ["steps=40"] if case.startswith(("fiber-tissue", "loop")) else []
    words = [*case.split(), *steps, "--device", "0:0", "-q", "-o", f"{name}/"]
    return subprocess.run(
        [os.environ["CLYOKE"], "run", *words],
        cwd=folder,
        env=os.environ | {"CLYOKE_CACHE": ""} | env,
        capture_output=True,
        text=True,
        check=False,
    )


def are_alike(expected, found):
    if expected.suffix != ".npy":
        return expected.read_bytes() == found.read_bytes()
    values = np.load(expected)
    tolerance = 1e-4 * np.abs(values).max() if values.dtype.kind == "f" else 0
    return np.allclose(np.load(found), values, rtol=0, atol=tolerance, equal_nan=True)


def outcome(number, case, folder):
    if case.startswith("nearest"):
        return "left out, since rusticl 22.3 gets it wrong"
    done = run(case, folder, f"found{number}", {})
    if done.returncode != 0:
        return "lacks doubles" if "has no fp64" in done.stderr else f"FAILS: {done.stderr}"
    run(case, folder, f"expected{number}", {"OCL_ICD_VENDORS": "pocl.icd"}).check_returncode()
    files = list((folder / f"expected{number}").iterdir())
    assert files
    is_right = all(are_alike(it, folder / f"found{number}" / it.name) for it in files)
    return "ok" if is_right else "FAILS: its results differ"


def main():
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(os.cpu_count()) as pool:
        write_inputs(Path(name))
        outcomes = list(pool.map(lambda it: outcome(*it, Path(name)), enumerate(CASES)))
    for case, said in zip(CASES, outcomes, strict=True):
        print(f"{case}: {said}")
    sys.exit(any(said.startswith("FAILS") for said in outcomes))


if __name__ == "__main__":
    main()
