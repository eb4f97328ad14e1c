"""Kernels in vectors on a CPU, against the untouched source in a plain launch."""

import platform
import resource
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from conftest import ONE_DEVICE, ROOT
from math_cases import COUNT, GROUPS, type_name

sys.path.insert(0, str(ROOT / "tests" / "random_kernels"))
from opencl import Device

HERE = ROOT / "tests" / "cli"
ALWAYS = {"CLYOKE_WIDEN": "always"}
# Debian's PoCL then compiles for older processors, which take other routines.
OLDER = [{"POCL_KERNELLIB_NAME": name} for name in ("avx2", "sse41")]
PROCESSORS = [{}, *OLDER] if platform.machine() == "x86_64" else [{}]


@pytest.fixture(scope="module")
def device():
    return Device("0:0")


def random_words(count):
    return np.random.default_rng(1).integers(0, 1 << 32, count, "u4")


def plain_launch(device, source, kernel, words, out_size, more, size, group=None):
    with ExitStack() as stack:
        program = stack.enter_context(device.program(source))
        buffers = [stack.enter_context(device.buffer(a)) for a in (words, np.zeros(out_size, "u4"))]
        device.launch(program, kernel, [*buffers, *more], size, group)
        return device.read(buffers[1], "u4", out_size)


def launch(clyoke, source, kernel, words, out_size, size, *options, more="", env=ALWAYS):
    """Runs a kernel of `in` and `out` once. Returns `out`, and how the kernel ran."""
    clyoke.write("k.cl", source)
    clyoke.write(
        "job.toml",
        f"""source = "k.cl"
        [params]
        n = {size[0]}
        [buffers]
        in = {{ role = "state", type = "uint", shape = [{words.size}] }}
        out = {{ role = "state", type = "uint", shape = [{out_size}], fill = 0, save = true }}
        [[run]]
        kernel = "{kernel}"
        global = {list(size)}
        {more}""",
    )
    np.save(clyoke.folder / "in.npy", words)
    arguments = ("job.toml", "in=in.npy", "-o", "out.npy", *ONE_DEVICE, *options)
    _, report = clyoke.report(*arguments, env=env)
    return np.load(clyoke.folder / "out.npy"), report["devices"][0]["kernels"][0]


@pytest.mark.parametrize("processor", PROCESSORS, ids=lambda env: "".join(env.values()))
@pytest.mark.parametrize("kernel", ["idle_lanes", "strides", "loops", "masks"])
def test_lanes_give_the_results_of_work_items(clyoke, device, kernel, processor):
    source, n = (HERE / "widening" / "lanes.cl").read_text(), 9 * 122
    words = random_words(n)
    expected = plain_launch(device, source, kernel, words, 8 * n, [np.int32(n)], (n,))
    options = ["--unchecked"] * bool(processor)
    found, ran = launch(
        clyoke, source, kernel, words, 8 * n, (n,), *options, env=ALWAYS | processor
    )
    assert ran["widened"]
    assert len(np.unique(expected)) > n / 2
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("file", ["arithmetic.cl", "memory.cl", "control.cl", "group.cl"])
def test_the_printers_kernels_run_as_tasks(clyoke, device, file):
    source, items = (HERE / "printer" / file).read_text(), 256
    source = source.replace("__attribute__((vec_type_hint(uint4)))", "")
    words = random_words(64 * items)
    expected = plain_launch(device, source, "run", words, words.size, [128], (items,), (8,))
    more = "local = [8]\nargs = { scratch = { local_bytes = 128 } }"
    found, _ = launch(clyoke, source, "run", words, words.size, (items,), more=more)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("group", [None, (5, 2, 3), (20, 3, 1)])
def test_every_work_item_of_a_range_in_three_dimensions_runs_once(clyoke, group):
    where = "get_local_id(1) + 10 * get_group_id(2) + 100 * get_num_groups(0)" if group else "0"
    source = f"""kernel void k(global const uint* in, global uint* out) {{
      size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
      size_t i = (z * get_global_size(1) + y) * get_global_size(0) + x;
      out[i] += in[i] + get_work_dim() + {where};
    }}"""
    size = (100, 6, 9)
    words = random_words(np.prod(size))
    more = f"local = {list(group)}" if group else ""
    found, ran = launch(clyoke, source, "k", words, words.size, size, more=more)
    z, y, _ = np.indices(size[::-1]).reshape(3, -1)
    seen = y % group[1] + 10 * (z // group[2]) + 100 * (100 // group[0]) if group else 0
    assert ran["widened"]
    np.testing.assert_array_equal(found, (words + 3 + seen).astype("u4"))


SCAN_IN_BRANCHES = """kernel void k(global const uint* in, global uint* out, int n) {
  local uint sums[96];
  const int t = get_local_id(0);
  uint kept[3] = {0};
  kept[in[t] % 3] = in[t];
  sums[t] = 1;
  if (t >= 64) return;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (n == 96) {
    for (int s = 2; s <= 64; s *= 2) { if ((t + 1) % s == 0) sums[t] += sums[t - s / 2]; barrier(CLK_LOCAL_MEM_FENCE); }
  } else {
    for (int s = 2; s <= n; s *= 2) { if ((t + 1) % s == 0) sums[t] -= sums[t - s / 2]; barrier(CLK_LOCAL_MEM_FENCE); }
  }
  out[t] = sums[63 - t] + kept[0];
}"""


@pytest.mark.parametrize("widen", ["always", "never"])
def test_barriers_may_stand_in_branches_and_after_a_return(clyoke, widen):
    words, more, env = random_words(96), "local = [96]", {"CLYOKE_WIDEN": widen}
    found, _ = launch(clyoke, SCAN_IN_BRANCHES, "k", words, 64, (96,), more=more, env=env)
    places, kept = 64 - np.arange(64), np.where(words % 3 == 0, words, 0)[:64]
    np.testing.assert_array_equal(found, (places & -places) + kept)


def test_private_arrays_of_a_group_need_no_room_on_the_stack(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      local int first;
      const size_t i = get_global_id(0);
      int work[40000];
      for (int k = 0; k <= (x[i] & 7); k++) work[k * 5000] = k;
      if (get_local_id(0) == 0) first = x[i];
      barrier(CLK_LOCAL_MEM_FENCE);
      y[i] = work[(x[i] & 7) * 5000] + first;
    }"""
    x = np.arange(4096, dtype="i4")
    np.save(clyoke.folder / "x.npy", x)

    def leave_small_stacks():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))

    arguments = ("run", clyoke.write("k.cl", source), "x.npy", "-o", "y.npy", *ONE_DEVICE)
    process = clyoke.start(*arguments, preexec_fn=leave_small_stacks, stderr=subprocess.PIPE)
    assert process.wait() == 0, process.stderr.read()
    np.testing.assert_array_equal(np.load(clyoke.folder / "y.npy"), x % 8 + x // 256 * 256)


def test_atomics_give_each_work_item_a_turn_of_its_own(clyoke):
    source = """kernel void k(global const uint* in, global uint* out) {
      const uint v = in[get_global_id(0)];
      if (v % 3 == 0) out[8 + atomic_inc(&out[0])] = v;
      atomic_max(&out[1], v);
      atomic_sub(&out[2], v % 10);
      atomic_xor(&out[4 + v % 4], v);
      uint seen = out[3], expected;
      do {
        expected = seen;
        seen = atomic_cmpxchg(&out[3], expected, expected + v % 7);
      } while (seen != expected);
    }"""
    words = random_words(1001)
    found, ran = launch(clyoke, source, "k", words, 1009, words.shape)
    kept, sums = words[words % 3 == 0], [int(np.sum(words % k)) for k in (10, 7)]
    mixed = [np.bitwise_xor.reduce(words[words % 4 == k]) for k in range(4)]
    assert ran["widened"]
    assert found[:8].tolist() == [kept.size, words.max(), 2**32 - sums[0], sums[1], *mixed]
    assert sorted(found[8 : 8 + kept.size]) == sorted(kept)


LOCK = """kernel void k(global const uint* in, global volatile uint* out) {
  const uint v = in[get_global_id(0)] % 9;
  while (atomic_cmpxchg(&out[0], 0, 1) != 0) {}
  out[1] += v;
  atomic_xchg(&out[0], 0);
}"""


def test_a_kernel_with_a_lock_is_not_widened_and_bench_names_the_line(clyoke):
    words = random_words(500)
    found, ran = launch(clyoke, LOCK, "k", words, 2, words.shape)
    assert found.tolist() == [0, np.sum(words % 9)]
    assert (ran["lanes"], ran["widened"]) == (1, False)
    text = clyoke.call("bench", "job.toml", "--repeats", 1, *ONE_DEVICE).stdout.decode()
    assert "kernel 'k' was not widened: k.cl:3: a loop that may wait for another work-item" in text


@pytest.mark.parametrize(
    "waiting",
    [
        "if (get_local_id(0) == 0) out[0] = 1; else while (out[0] == 0) {}",
        "while (atomic_inc(&out[0]) != 0) atomic_dec(&out[0]); atomic_dec(&out[0]);",
    ],
)
def test_other_waiting_loops_are_not_widened(clyoke, waiting):
    source = f"kernel void k(global const uint* in, global volatile uint* out) {{ {waiting} }}"
    words = random_words(64)
    _, ran = launch(
        clyoke, source, "k", words, 1, words.shape, "--timeout", 30, more="local = [64]"
    )
    assert ran["obstacle"] == "k.cl:1: a loop that may wait for another work-item"


def test_a_barrier_orders_two_names_for_one_buffer_and_the_turns_of_a_loop(clyoke):
    source = """kernel void names(global uint* in, global const uint* same, global uint* out) {
      const size_t i = get_global_id(0);
      in[i] = i;
      barrier(CLK_GLOBAL_MEM_FENCE);
      out[i] = same[i ^ 127];
    }
    kernel void turns(global const uint* in, global uint* out, int n) {
      for (int k = 0; k < n / 128; k++) {
        out[get_global_id(0) ^ k * 127] = k;
        barrier(CLK_GLOBAL_MEM_FENCE);
      }
    }"""
    words, more = random_words(256), "local = [128]"
    named = more + '\nargs = { same = "in" }'
    found, _ = launch(clyoke, source, "names", words, 256, words.shape, more=named)
    np.testing.assert_array_equal(found, np.arange(256) ^ 127)
    found, _ = launch(clyoke, source, "turns", words, 256, words.shape, more=more)
    assert (found == 1).all()


@pytest.mark.parametrize("processor", PROCESSORS[:2], ids=lambda env: "".join(env.values()))
def test_both_forms_agree_where_opencl_leaves_the_result_open(clyoke, processor):
    source = """kernel void k(global const uint* in, global uint* out, int n) {
      const int i = get_global_id(0);
      const float x = (int)in[i] * 3.0f;
      float sum = i % 3;
      for (int k = 0; k < 12; k++) sum += k * 0.1f;
      out[i] = as_uint(sum);
      out[n + i] = in[(uchar)x] + (short)x;
      out[2 * n + i] = (uint)x;
      out[3 * n + i] = in[i] / (in[i] % 2);
    }"""
    words = random_words(1 << 13)
    arguments = (clyoke, source, "k", words, 4 * words.size, words.shape)
    widened, _ = launch(*arguments, env=ALWAYS | processor)
    mixed, ran = launch(*arguments, env=processor)
    assert ran["gain"] is not None
    np.testing.assert_array_equal(mixed, widened)
    x = words.view("i4").astype("f4") * np.float32(3)
    fits = (x >= 0) & (x < 2**32)
    np.testing.assert_array_equal(widened.reshape(4, -1)[2][fits], x[fits].astype("u4"))


def test_printf_prints_once_for_each_active_lane(clyoke):
    source = """kernel void k(global const int* x, global int* y) {
      const int v = y[get_global_id(0)] = x[get_global_id(0)];
      if (v % 30 == 1) printf("<%d %s %.1f>\\n", v, "at", v * 0.5f);
      if (v < 3) printf("<same>\\n");
    }"""
    numbers = "".join(f"{k}\n" for k in range(100)).encode()
    done = clyoke.call("run", clyoke.write("k.cl", source), *ONE_DEVICE, stdin=numbers, env=ALWAYS)
    printed = [line for line in done.stderr.decode().splitlines() if line.startswith("<")]
    assert done.stdout == numbers
    assert sorted(printed) == sorted(
        [f"<{k} at {k / 2}>" for k in range(1, 100, 30)] + ["<same>"] * 3
    )


def math_kernel(cases):
    """The source that calls each case by its ordinary name, its input, and where results lie."""
    words, calls, starts, end = bytearray(), [], [], 0
    for case in cases:
        arguments = []
        for values in case.arguments:
            arguments.append(f"((global const {type_name(values)}*)(in + {len(words) // 4}))[i]")
            words.extend(values.tobytes())
        place = f"((global {type_name(case.rounded())}*)(out + {end}))[i]"
        calls.append(f"{place} = {case.function}({', '.join(arguments)});\n")
        starts.append(end)
        end += COUNT * 2
    head = "kernel void k(global const uint* in, global uint* out)"
    return f"{head} {{ size_t i = get_global_id(0);\n{''.join(calls)} }}", words, starts, end


@pytest.mark.parametrize("real", ["float", "double"])
def test_math_is_within_its_bounds_and_the_same_in_both_forms(clyoke, real):
    names = {"exp", "log", "sin", "cos", "pow", "erf", "erfc", "tanh"}
    cases = [case for case in GROUPS[f"elementary-{real}"]() if case.function in names]
    assert {case.function for case in cases} == names
    source, words, starts, size = math_kernel(cases)
    arguments = (clyoke, source, "k", np.frombuffer(words, "u4"), size, (COUNT,))
    found, ran = launch(*arguments)
    assert ran["widened"]
    faults = [case.fault(found[at:].view(case.dtype)[:COUNT]) for case, at in zip(cases, starts)]
    assert not any(faults), "\n".join(filter(None, faults))

    mixed, ran = launch(*arguments, env={})
    assert ran["gain"] is not None
    np.testing.assert_array_equal(mixed.view(cases[0].dtype), found.view(cases[0].dtype))


def test_the_timings_of_both_forms_are_remembered(clyoke):
    source = """kernel void k(global const uint* in, global uint* out) {
      uint h = in[get_global_id(0)];
      for (int k = 0; k < 200; k++) h = (h ^ h >> 15) * 2246822519u + k;
      out[get_global_id(0)] = h;
    }"""
    words, env = random_words(1 << 14), {"CLYOKE_CACHE": str(clyoke.folder / "cache")}
    expected = words.copy()
    for k in range(200):
        expected = (expected ^ expected >> 15) * np.uint32(2246822519) + np.uint32(k)
    arguments = (clyoke, source, "k", words, words.size, words.shape)
    for _ in range(3):
        found, ran = launch(*arguments, env=env)
        np.testing.assert_array_equal(found, expected)
    (kept,) = (clyoke.folder / "cache" / "forms").iterdir()
    before = kept.stat().st_mtime_ns
    assert launch(*arguments, env=env)[1]["gain"] is not None
    assert kept.stat().st_mtime_ns == before

    text = clyoke.call("bench", "job.toml", "--repeats", 1, *ONE_DEVICE, env=env).stdout.decode()
    assert f"kernel 'k' was widened to {ran['lanes']} work-items at a time" in text


def test_an_unknown_setting_is_refused(clyoke):
    source = clyoke.write("k.cl", "kernel void k(global int* x) { x[get_global_id(0)] += 1; }")
    message = clyoke.error(source, *ONE_DEVICE, stdin=b"1\n", env={"CLYOKE_WIDEN": "off"})
    assert "CLYOKE_WIDEN is 'off'; it may be always or never" in message
