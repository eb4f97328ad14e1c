"""Stepping, probes and sweeps, against the `loop` starter written in NumPy."""

import signal
import threading

import clyoke
import numpy as np
import pytest

SIZES = {"nx": 12, "ny": 8, "rod_cells": 4}

DECAY = """
kernel void decay(global double* v, global double* largest, global float3* place,
                  global const int* index, double rate) {
  const size_t i = get_global_id(0);
  v[index[i]] *= 1 - rate;
  place[i] += (float3)(1, 2, 3);
  if (i == 0) *largest = v[0];
}
kernel void double_it(global double* v) { v[get_global_id(0)] *= 2; }
"""
DECAY_JOB = """
[params]
rate = 0.5
steps = 100
[buffers]
v = { role = "state", type = "double", save = true }
largest = { role = "state", type = "double", fill = 0 }
place = { role = "state", type = "float3", shape = [2] }
index = { role = "table", type = "int", default = [0, 1] }
[[run]]
kernel = "decay"
global = [2]
[[finish]]
kernel = "double_it"
global = [2]
[loop]
steps = "steps"
until = "largest < 1"
"""


class Heat:
    def __init__(self, spread=0.2, contact=0.1):
        self.spread, self.contact = spread, contact
        self.plate, self.rod = np.zeros((8, 12)), np.full(4, 100.0)
        self.first_of_rod = []

    def step(self, count):
        for _ in range(count):
            p, r = np.pad(self.plate, 1, "edge"), np.pad(self.rod, 1, "edge")
            around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
            self.plate = self.plate + self.spread * (around - 4 * self.plate)
            self.rod = self.rod + self.spread * (r[:-2] + r[2:] - 2 * self.rod)
            flow = self.contact * (self.rod - self.plate[2:6, 0])
            self.rod -= flow
            self.plate[2:6, 0] += flow
            self.first_of_rod.append(self.rod[0])
        return self


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


@pytest.fixture(scope="module")
def loop():
    return clyoke.job("loop")


@pytest.fixture(scope="module")
def decay():
    return clyoke.kernel(DECAY, job_file=DECAY_JOB)


@pytest.mark.parametrize("device", ["cpu", "gpu"])
def test_a_steered_simulation_follows_numpy(loop, device):
    sim, heat = loop.on(device=device, probe="rod[0]").start(**SIZES), Heat()
    assert sim.device.type == device
    assert sim.step(7) == 7
    assert_close(sim["plate"], heat.step(7).plate)

    heat.plate = np.random.default_rng(1).integers(50, size=(12, 8)).T
    sim["plate"] = heat.plate
    sim.step(3)
    heat.step(3)
    sim.set(rod=20, contact=0.4)
    sim["spread"] = np.float32(0.125)
    heat.rod[:], heat.contact, heat.spread = 20, 0.4, 0.125
    sim.step(30)
    heat.step(30)

    assert (sim.steps, sim["contact"], sim.parameters["nx"]) == (40, 0.4, 12)
    assert sim["plate"].dtype == np.float32
    assert_close(sim["plate"], heat.plate)
    assert sim.probes["step"].tolist() == list(range(1, 41))
    assert_close(sim.probes["rod[0]"], heat.first_of_rod)


def test_steps_in_pieces_give_the_bits_of_a_run():
    job = clyoke.job("fiber-tissue").on(device="cpu")
    sizes = {"nx": 21, "ny": 9, "fiber_nx": 8, "steps": 600}
    sim = job.start(**sizes)
    sim.step(33)
    sim.set(gx=0.1, tissue_v=sim["tissue_v"])
    sim.set(gx=0.5)
    assert sim.step() == 567
    whole = job(**sizes)
    assert whole["tissue_v"].max() > 0.5
    for name, expected in whole.items():
        assert np.array_equal(sim[name], expected)
    for name, value, reason in [
        ("nx", 22, "sets the shape of 'tissue_v'"),
        ("precision", "float", "sets the type"),
        ("model", "beeler-reuter", "picks a source file"),
        ("GROUP", 32, "compiled into the kernels"),
        ("dt", 0, "dt must be above 0"),
    ]:
        with pytest.raises(clyoke.Error, match=reason):
            sim[name] = value


def test_it_lives_on_a_gpu_that_can_run_it(loop, script):
    assert loop.start().device.type == "gpu"
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            sim = clyoke.job("fiber-tissue").start(nx=21, ny=9, fiber_nx=8)
        print(sim.device.type, sim.step(2), "no fp64" in str(caught[0].message))
    """
    assert script.run(code, env={"LAYER_NO_FP64": "1"}) == "cpu 2 True\n"


def test_it_warns_of_its_drivers_limits(script):
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            clyoke.job("fiber-tissue").on(cpu_threads=1).start(nx=21, ny=9, fiber_nx=8)
        print(*(it.message for it in caught))
    """
    one_cpu = {"LAYER_DEVICE": "0", "LAYER_GPU": "0", "LAYER_SCALAR": "1"}
    env = one_cpu | {"POCL_DEVICES": "pthread cpu", "POCL_MAX_PTHREAD_COUNT": "2"}
    assert "uses all its cores" in script.run(code, env=env)


def test_until_finish_and_each_kind_of_state(decay, tmp_path):
    start = np.array([20.0, 40.0])
    sim = decay.start(start)
    assert (sim.step(2), sim.converged) == (2, False)
    assert (sim.step(50), sim.converged) == (3, True)
    assert sim["largest"].tolist() == [0.625]
    sim.finish()
    assert sim["v"].tolist() == [1.25, 2.5]
    assert start.tolist() == [20, 40]

    np.save(tmp_path / "v.npy", [8, 16])
    sim.set(v=tmp_path / "v.npy", largest=9, place=sim["place"] * [[1], [10]], steps=6)
    sim.probe("place[1]", "largest")
    with pytest.warns(clyoke.RunWarning, match=r"did not hold within 6 steps \(largest = 4"):
        sim.step()
    assert {name: it.tolist() for name, it in sim.probes.items()} == {
        "step": [6],
        "place[1]": [[51, 102, 153]],
        "largest": [4],
    }
    assert list(dict(sim)) == ["v", "largest", "place", "index"]


def test_a_refused_change_changes_nothing(decay):
    sim = decay.start(v=[20, 40])
    for change, message in [
        ({"v": [1, 2, 3]}, r"has shape \(3\), but 'v' takes \(2\)"),
        ({"index": [0, 0.5]}, "0.5"),
        ({"index": 2**31}, "2147483648"),
        ({"rat": 1}, "did you mean 'rate'"),
        ({"steps": -1}, "-1"),
    ]:
        with pytest.raises(clyoke.Error, match=message):
            sim.set(rate=0.25, **change)
    with pytest.raises(clyoke.Error, match="no state or table 'w'"):
        sim["w"]
    with pytest.raises(clyoke.Error, match="cannot make -1 steps"):
        sim.step(-1)
    sim.step(1)
    assert sim["v"].tolist() == [10, 20]


def test_a_bad_access_names_its_line_and_ends_only_that_simulation(decay):
    sim, other = decay.start(v=[20, 40]), decay.start(v=[20, 40])
    sim["index"] = [0, 2]
    for use in (lambda: sim.step(3), lambda: sim["v"]):
        with pytest.raises(clyoke.Error, match=r"kernel.cl:5"):
            use()
    assert other.step(1) == 1


def test_a_stream_has_no_state(kernels):
    with pytest.raises(clyoke.Error, match="no state to step"):
        kernels("next").start()


def test_other_threads_run_meanwhile_and_may_close_it(loop):
    errors = []

    def step_for_ever():
        with pytest.raises(clyoke.Error) as caught:
            sim.step(10**15)
        errors.append(caught.value.kind)

    with loop.start(**SIZES) as sim:
        early = sim["rod"]
        thread = threading.Thread(target=step_for_ever)
        thread.start()
        while sim.steps == 0:
            thread.join(0.01)
        assert_close(loop.on(device="gpu")(**SIZES, steps=5)["rod"], Heat().step(5).rod)
    thread.join()
    assert errors == ["cancelled"]
    with pytest.raises(clyoke.Error, match="closed"):
        sim.step(1)
    assert early.tolist() == [100] * 4


def test_ctrl_c_leaves_a_whole_step_and_shows_progress(script):
    process = script.start("""
        job = clyoke.job("loop").on(progress=True)
        sim = job.start(nx=2000, spread=1e-3)
        try:
            sim.step(10**15)
        except KeyboardInterrupt:
            sim.step(3)
        other = job.on(progress=False).start(nx=2000, spread=1e-3)
        other.step(sim.steps)
        print(np.array_equal(sim["plate"], other["plate"]))
    """)
    try:
        assert "loop: [" in process.stderr.read(8)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=200)[0] == "True\n"
    finally:
        process.kill()


def test_fork_is_an_error_and_exit_does_not_wait_for_steps(script):
    code = """
        import os, sys, threading, time
        sim = clyoke.job("loop").start()
        threading.Thread(target=sim.step, args=[10**15], daemon=True).start()
        while sim.steps == 0:
            time.sleep(0.01)
        if os.fork() == 0:
            try:
                sim["rod"]
            except clyoke.Error as error:
                print("forked" in str(error))
            sys.exit()
        print(os.wait()[1])
    """
    assert script.run(code) == "True\n0\n"


def test_a_call_gives_its_probes(loop, capfd):
    results, heat = loop.on(probe=["rod[0]"])(**SIZES, steps=9), Heat().step(9)
    assert_close(results["plate"], heat.plate)
    assert_close(results["probes"]["rod[0]"], heat.first_of_rod)
    assert results["probes"]["step"].tolist() == list(range(1, 10))
    assert capfd.readouterr().out == ""


def test_a_sweep_has_an_axis_for_each_name(loop):
    spreads, contacts = np.linspace(0.05, 0.25, 4), [0.1, 0.2, 0.3]
    job = loop.on(sweep={"spread": spreads, "contact": contacts}, probe="rod[0]")
    results = job(**SIZES, steps=9)
    assert results["plate"].shape == (4, 3, 8, 12)
    for i, j in np.ndindex(4, 3):
        heat = Heat(spreads[i], contacts[j]).step(9)
        assert_close(results["plate"][i, j], heat.plate)
        assert_close(results["probes"]["rod[0]"][i, j], heat.first_of_rod)


def test_members_of_unequal_shapes_stay_apart(decay):
    results = decay.on(sweep={"rate": [0.5, 0.75]}, probe="largest")(v=[6, 8])
    assert results["v"].tolist() == [[1.5, 2], [0.75, 1]]
    assert [it.tolist() for it in results["probes"]["largest"]] == [[3, 1.5, 0.75], [1.5, 0.375]]
    assert decay.on(sweep={"rate": [0.5]})(v=[6, 8]).tolist() == [[1.5, 2]]
    for values in ([], "0.5,0.75"):
        with pytest.raises(clyoke.Error, match="takes a list of values"):
            decay.on(sweep={"rate": values})
