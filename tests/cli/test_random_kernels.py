"""Random kernels against plain launches. docs/testing.md describes them, and the long run."""

import json
import subprocess
import sys

from conftest import PROGRAM, ROOT, WITH_GPU

SEEDS = 24


def test_runs_and_footprints_agree_with_plain_launches(tmp_path, two_devices, clyoke):
    # Without optimisation, PoCL 7.1 gets even the oracle's plain launches wrong.
    is_old = json.loads(clyoke.call("devices", "--json").stdout)[0]["driver"].startswith("3.")
    options = ["--clyoke", PROGRAM, *["--quick"] * is_old, "--workers", "1", "--keep", tmp_path]
    command = [sys.executable, "-B", ROOT / "tests" / "random_kernels", f"0:{SEEDS}", *options]
    done = subprocess.run(
        command, env=two_devices | WITH_GPU, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    rows = (line.split(maxsplit=1) for line in done.stdout.splitlines())
    counts = {what: int(count) for count, what in rows if count.isdigit()}
    assert counts["footprints that hold"] == SEEDS
    assert counts["meant to stream, but whole"] == 0, done.stdout
    assert counts["from files: in chunks"] >= SEEDS / 2
    assert counts["from pipe: in chunks"] >= SEEDS / 2
    assert counts["stray accesses named"] >= SEEDS / 6
