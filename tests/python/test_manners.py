"""How the package behaves towards the interpreter, its threads and its signals."""

import os
import pty
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor

import clyoke
import numpy as np
import pytest

# With two devices that share the process's cores, this keeps both busy for hours.
SLOW = """
slow = clyoke.kernel('''
    kernel void slow(global const uint* x, global uint* y, uint rounds) {
      uint v = x[get_global_id(0)];
      for (uint k = 0; k < rounds; k++) v = (v ^ (v >> 7)) * 3u + k;
      y[get_global_id(0)] = v | 1;
    }''')
endless = np.broadcast_to(np.uint32(1), 10**9)
"""


def test_a_bad_kernel_names_its_line_and_the_next_one_runs(kernels):
    with pytest.raises(clyoke.Error, match=r"kernel.cl:2:.*'z'\n +2 \| y\[0\] = z") as raised:
        clyoke.kernel("kernel void k(global const int* x, global int* y) {\n y[0] = z; }")([1])
    assert raised.value.kind == "job"
    stray = clyoke.kernel("""kernel void k(global const int* x, global int* y) {
        y[x[get_global_id(0)]] = 1; }""")
    with pytest.raises(clyoke.Error, match=r"kernel.cl:2: .*1000000000"):
        stray(np.full(100_000, 10**9))
    assert list(kernels("next")([1])) == [2]


def test_threads_share_a_job(kernels):
    def work(number):
        x = np.arange(100 + number)
        return all(np.array_equal(kernels("next")(x + it), x + it + 1) for it in range(20))

    # More than the engine runs at once.
    with ThreadPoolExecutor(40) as threads:
        assert all(threads.map(work, range(40)))


def test_a_call_keeps_no_hold_on_its_arrays(kernels):
    x = np.ones(1 << 20, np.int32)
    kept = weakref.ref(x)
    y = kernels("next", device="cpu")(x)
    del x
    assert kept() is None and (y == 2).all()


@pytest.mark.parametrize("start", [0, 1, 3])
def test_a_cpu_works_in_place_at_any_alignment(start):
    sums = clyoke.kernel("""
        kernel void sums(global const float* x, global float* y) {
          size_t i = get_global_id(0);
          if (i % 4 == 0) y[i] = dot(((global const float4*)x)[i / 4], (float4)1);
        }""").on(device="cpu")
    # Its result is large enough for pages of its own, which are not cleared again.
    x = (np.arange(9 << 20, dtype=np.float32) % 1000)[start : start + (8 << 20) + 4096]
    expected = np.zeros_like(x)
    expected[::4] = x.reshape(-1, 4).sum(axis=1)
    assert np.array_equal(sums(x), expected)


def test_importing_opens_no_driver(script):
    output = script.run("""
        job = clyoke.kernel(KERNELS, name="next").on(device="cpu")
        print("pocl" in open("/proc/self/maps").read())
        job([1])
        print("pocl" in open("/proc/self/maps").read())
    """)
    assert output.split() == ["False", "True"]


def test_a_machine_without_a_driver_is_told_how_to_get_one(script, tmp_path):
    code = """
        try:
            clyoke.kernel(KERNELS, name="next")([1])
        except clyoke.Error as error:
            print(error)
    """
    assert "pocl-opencl-icd" in script.run(code, env={"OCL_ICD_VENDORS": str(tmp_path)})


def test_signal_handlers_stay_and_a_division_by_zero_is_survived(script):
    script.run("""
        import ctypes, signal

        def handlers():
            actions = [ctypes.create_string_buffer(256) for _ in range(32)]
            for number, action in enumerate(actions):
                ctypes.CDLL(None).sigaction(number, None, action)
            return [it.raw[:8] for it in actions], signal.pthread_sigmask(signal.SIG_BLOCK, [])

        signal.signal(signal.SIGTERM, print)
        before = handlers()
        divide = clyoke.kernel('''kernel void k(global const int* x, global int* y) {
            y[get_global_id(0)] = 12 / x[get_global_id(0)]; }''')
        for device in "gpu", "cpu":
            assert divide.on(device=device)([3, 0])[0] == 4
            assert handlers() == before
    """)


@pytest.mark.parametrize(
    "call",
    [
        "slow(endless[: 10**7], rounds=10**5, y=out)",
        "list(slow.stream((endless[:1000] for _ in endless), rounds=10**5))",
        "slow('pipe', rounds=10**5)",
    ],
)
def test_ctrl_c_ends_a_call_and_nothing_is_written_after_it(script, call):
    os.mkfifo(script.folder / "pipe")
    process = script.start(f"""{SLOW}
import threading, time
slow([1] * 5000, rounds=10**5)
out = np.zeros(10**7, np.uint32)
try:
    # This prints only if the call releases the GIL.
    threading.Timer(0.3, print, ["running"]).start()
    {call}
except KeyboardInterrupt:
    written = np.count_nonzero(out)
    print(slow([1], rounds=0)[0], np.count_nonzero(out) == written)
""")
    assert process.stdout.readline() == "running\n", process.stderr.read()
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60) == ("1 True\n", "")


def test_a_fork_gets_an_error_and_the_parent_goes_on(script):
    output = script.run("""
        import os, sys
        job = clyoke.kernel(KERNELS, name="next")
        for _ in range(2):
            if os.fork() == 0:
                try:
                    print(job([1]))
                except clyoke.Error as error:
                    print(error)
                sys.exit()
            print(os.wait()[1], job([2]))
    """)
    before, first, after, second = output.splitlines()
    assert (before, first, second) == ("[2]", "0 [3]", "0 [3]")
    assert "forked" in after and "spawn" in after


@pytest.mark.parametrize("env", [{}, {"LAYER_HANG_AT": "2"}], ids=["busy", "hung"])
def test_exit_waits_for_no_run(script, env):
    code = f"""{SLOW}
import threading, time
slow = slow.on(device="gpu")
slow([1], rounds=1000)
for work in slow, lambda *x, **values: list(slow.stream(*x, **values)):
    threading.Thread(target=work, args=[endless[: 10**8]], kwargs={{"rounds": 1000}}, daemon=True).start()
time.sleep(0.3)
print("done")
"""
    assert script.run(code, env=env) == "done\n"


def test_a_failed_device_is_a_warning_at_the_callers_line(script):
    code = """
        import warnings
        with warnings.catch_warnings(record=True) as seen:
            y = clyoke.kernel(KERNELS, name="next").on(chunk=10)(np.arange(100))
        assert list(y) == list(range(1, 101))
        print(seen[0].category is clyoke.RunWarning, seen[0].filename, seen[0].message)
    """
    output = script.run(code, env={"LAYER_FAIL_CALL": "clBuildProgram", "LAYER_FAIL_AT": "1"})
    assert output.startswith("True ") and "script.py" in output and "was left out" in output


def test_a_long_run_shows_a_bar_in_a_terminal_only(script):
    code = """
        import time
        def batches():
            for _ in range(15):
                time.sleep(0.1)
                yield [1, 2]
        clyoke.kernel(KERNELS, name="next")(batches())
    """
    assert script.start(code).communicate(timeout=200) == ("", "")
    screen, terminal = pty.openpty()
    script.run(code, stderr=terminal)
    shown = os.read(screen, 1 << 16).decode()
    assert " records, " in shown and shown.endswith(" \r")
    for end in screen, terminal:
        os.close(end)


def test_a_large_memory_map_streams_in_bounded_memory(script):
    output = script.run("""
        import resource
        job = clyoke.kernel(KERNELS, name="next").on(device="cpu")
        def peak_after(values):
            x = np.memmap("x", np.int32, "w+", shape=values)
            assert sum(int(part.sum()) for part in job.stream(x)) == values
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        print(peak_after(96 << 20), peak_after(320 << 20))
    """)
    small, large = map(int, output.split())
    assert large < small + 300
