"""Which drivers a run loads, and what it says of those that do not load."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import ONE_DEVICE, layer

OCLGRIND = next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"))
TWICE = """kernel void twice(global const int* x, global int* y) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)];
}"""


@pytest.fixture
def machine(clyoke):
    """PoCL, and a second driver whose only device passes for a GPU."""
    clyoke.write("k.cl", TWICE)
    clyoke.write("x.txt", "1\n2\n")
    (clyoke.folder / "vendors").mkdir()
    shutil.copy("/etc/OpenCL/vendors/pocl.icd", clyoke.folder / "vendors")
    shutil.copy(OCLGRIND, clyoke.folder / "libgpu.so")
    clyoke.write("vendors/gpu.icd", f"{clyoke.folder}/libgpu.so\n")
    clyoke.env |= layer(oclgrind_as_gpu=True) | {
        "OCL_ICD_VENDORS": str(clyoke.folder / "vendors"),
        "CLYOKE_CACHE": str(clyoke.folder / "cache"),
        "LD_DEBUG": "files",
    }
    return clyoke


def run(machine, *options):
    """The drivers that were loaded, and the report."""
    done = machine.call("run", "k.cl", "x.txt", *options, "--report", "report.json")
    assert (done.returncode, done.stdout) == (0, b"2\n4\n")
    started = [it for it in done.stderr.decode().splitlines() if "calling init" in it]
    loaded = {name for name in ("pocl", "gpu") if any(f"/lib{name}." in it for it in started)}
    return loaded, json.loads((machine.folder / "report.json").read_text())


def ids(report):
    return [(it["id"], it["name"]) for it in report["devices"]]


@pytest.mark.parametrize(("device", "driver"), [("cpu", "pocl"), ("gpu", "gpu")])
def test_only_the_selected_driver_loads_once_the_devices_are_known(machine, device, driver):
    loaded, first = run(machine, "--device", device)
    assert loaded == {"pocl", "gpu"}
    loaded, second = run(machine, "--device", device)
    assert (loaded, ids(second)) == ({driver}, ids(first))


def test_a_small_run_leaves_the_gpus_driver_alone(machine):
    # A first compile may take long enough for the GPU to start after all.
    first = run(machine)[1]
    assert "gpu" in {it["type"] for it in first["devices"]}
    later = [run(machine) for _ in range(4)]
    assert {"pocl"} in [loaded for loaded, _ in later]
    assert all(ids(report) == ids(first) for _, report in later)


def test_a_driver_loads_when_its_device_opens(machine):
    machine.env |= {"LAYER_DEVICE": "0", "POCL_DEVICES": machine.env["POCL_DEVICES"].split()[0]}
    run(machine, "--device", "cpu")
    # Only the GPU has doubles.
    machine.write("k.cl", TWICE.replace("int* x", "double* x"))
    machine.env |= {"LAYER_NO_FP64": "1"}
    loaded, report = run(machine)
    assert loaded == {"pocl", "gpu"}
    assert [it["type"] for it in report["devices"] if it["records"]] == ["gpu"]


def test_a_driver_that_has_gone_costs_no_run_and_is_forgotten(machine):
    run(machine, "--device", "cpu")
    (machine.folder / "libgpu.so").unlink()
    machine.write("k.cl", TWICE + "\n// Another kernel, whose first build leaves the GPU time.")
    reports = [run(machine, "--chunk", "1")[1] for _ in range(2)]
    assert {it["type"] for it in reports[1]["devices"]} == {"cpu"}


def test_a_driver_that_does_not_load_says_why(machine):
    del machine.env["LD_DEBUG"]
    (machine.folder / "libgpu.so").unlink()
    machine.write("vendors/other.icd", "libm.so.6\n")
    causes = ["gpu.icd does not load: ", "libgpu.so: cannot open", "other.icd offers no platform"]
    listed = machine.call("devices")
    assert listed.returncode == 0
    messages = [listed.stderr.decode(), machine.error("k.cl", "x.txt", "--device", "gpu")]
    (machine.folder / "vendors/pocl.icd").unlink()
    messages.append(machine.error("k.cl", "x.txt"))
    assert all(cause in message for cause in causes for message in messages), messages


def test_drivers_may_be_named_in_the_environment(machine):
    for file in (machine.folder / "vendors").iterdir():
        file.rename(machine.folder / file.name)
    names = [(machine.folder / it).read_text().strip() for it in ("pocl.icd", "gpu.icd")]
    # A loader that finds no driver itself leaves out its layers too.
    machine.env |= {"OCL_ICD_FILENAMES": ":".join(names), "OPENCL_LAYERS": ""}
    (_, first), (loaded, second) = (run(machine, "--device", "oclgrind") for _ in range(2))
    assert (loaded, ids(second)) == ({"gpu"}, ids(first))
    assert first["devices"][0]["id"] == "1:0"


def test_a_cpu_that_reports_no_vectors_is_not_taken_for_a_gpu(clyoke):
    a, b = np.arange(12, dtype="f4").reshape(3, 4), np.arange(8, dtype="f4").reshape(4, 2)
    np.save(clyoke.folder / "a.npy", a)
    np.save(clyoke.folder / "b.npy", b)
    args = ["gemm", "a.npy", "b=b.npy", *ONE_DEVICE, "--cpu-threads", 1, "-o", "c.npy"]
    clyoke.run(*args, env=layer(scalar=True))
    np.testing.assert_array_equal(np.load(clyoke.folder / "c.npy"), a @ b)
