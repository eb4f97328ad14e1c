"""What the compiler prints, against the untouched source on the same driver."""

import ctypes
import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import PROGRAM, ROOT

sys.path.insert(0, str(ROOT / "tests" / "random_kernels"))
from opencl import Device

SOURCES = ROOT / "tests" / "cli" / "printer"
FAULT = np.dtype([("access", "u4"), ("tag", "u4"), ("offset", "i8")])
TAG, GROUP, ROW = 77, 8, 64


@dataclass
class Local:
    """An argument of local memory."""

    nbytes: int


SCRATCH = Local(128)


def compiler(*words):
    command = [PROGRAM.parent / "clyoke-compiler", *words]
    return subprocess.run(command, cwd=SOURCES, capture_output=True, text=True, check=False)


def every_access(file, kernel):
    text = compiler("--dump-ir", file, kernel).stdout
    body = re.search(rf"^define [^@]*@{kernel}\(.*?^}}", text, re.MULTILINE | re.DOTALL)[0]
    single = re.findall(r"= load |  store |= atomicrmw |= cmpxchg |@llvm\.mem(?:set|cpy)", body)
    return list(range(len(single) + body.count("@llvm.memcpy")))


@pytest.fixture(scope="module")
def device():
    """PRINTER_DEVICE tries another driver."""
    return Device(os.environ.get("PRINTER_DEVICE", "0:0"))


def launch(device, program, name, arguments, size, group):
    """Arrays are buffers, and are updated."""
    with ExitStack() as stack:
        values = [
            stack.enter_context(device.buffer(value)) if isinstance(value, np.ndarray) else value
            for value in arguments
        ]
        values = [value.nbytes if isinstance(value, Local) else value for value in values]
        device.launch(program, name, values, (size,), (group,))
        for array, buffer in zip(arguments, values):
            if isinstance(array, np.ndarray):
                array[:] = device.read(buffer, array.dtype, array.size)


class Printed:
    """A rewritten kernel, whose hidden arguments go by their names."""

    def __init__(self, device, stack, file, kernel, **rewrite):
        done = compiler("--print", file, kernel, json.dumps(rewrite))
        assert done.returncode == 0, done.stderr
        self.device, self.text = device, done.stdout
        self.name, parameters = re.search(r"kernel void (\w+)\((.*)\)", self.text).groups()
        self.hidden = re.findall(r"clyoke_(\w+)", parameters)
        self.program = stack.enter_context(device.program(self.text))

    def run(self, arguments, size, group, **hidden):
        """Returns the fault."""
        fault = np.zeros(1, FAULT)
        sizes = {f"window_size_{k}": value.nbytes for k, value in enumerate(arguments)}
        values = sizes | hidden | {"fault": fault, "fault_tag": np.uint32(TAG)}
        extra = [values[name] for name in self.hidden]
        extra = [np.uint64(value) if isinstance(value, int) else value for value in extra]
        launch(self.device, self.program, self.name, [*arguments, *extra], size, group)
        return fault[0].tolist()


@pytest.fixture
def printed(device):
    with ExitStack() as stack:
        yield lambda *words, **rewrite: Printed(device, stack, *words, **rewrite)


def random_words(count):
    return np.random.default_rng(1).integers(0, 1 << 32, count, "u4")


@pytest.mark.parametrize(
    "file", ["arithmetic.cl", "builtins.cl", "memory.cl", "control.cl", "group.cl", "unfused.cl"]
)
def test_results_equal_those_of_the_source(device, printed, file):
    items, cut = 32 * GROUP, 5 * GROUP
    words, expected = random_words(items * ROW), np.zeros(items * ROW, "u4")
    with device.program((SOURCES / file).read_text()) as program:
        launch(device, program, "run", [words, expected, SCRATCH], items, GROUP)
    assert len(np.unique(expected)) > items / 2

    plain, found = printed(file, "run"), np.zeros_like(expected)
    assert plain.hidden == []
    plain.run([words, found, SCRATCH], items, GROUP)
    np.testing.assert_array_equal(found.reshape(-1, ROW), expected.reshape(-1, ROW))

    checked = every_access(file, "run")
    sliced = printed(file, "run", shifted_dimension=0, windows=[0, 1], checked=checked)
    found[:] = 0
    for begin, end in (0, cut), (cut, items):
        part = slice(begin * ROW, end * ROW)
        windows = {"window_begin_0": 4 * part.start, "window_begin_1": 4 * part.start}
        arguments = [words[part], found[part], SCRATCH]
        fault = sliced.run(
            arguments, end - begin, GROUP, first_id=begin, whole_size=items, **windows
        )
        assert fault == (0, 0, 0)
    np.testing.assert_array_equal(found.reshape(-1, ROW), expected.reshape(-1, ROW))


def test_a_stray_access_is_recorded_and_does_not_happen(printed):
    kernel = printed("strays.cl", "alone", windows=[0], checked=every_access("strays.cl", "alone"))

    def run(changes, **hidden):
        positions, out = np.zeros(32, "u4"), np.zeros(64, "u4")
        positions[9] = 12
        for index, value in changes.items():
            positions[index] = value % (1 << 32)
        window = {"window_begin_0": 0, "window_size_1": 64} | hidden
        fault = kernel.run([positions, out, SCRATCH], 1, 1, **window)
        assert not out[16:].any()
        return fault

    assert run({0: 31, 1: 3, 2: 4, 4: 31, 5: 12, 6: 20, 7: 15, 8: -1}) == (0, 0, 0)
    strays = [
        ({0: 32}, 128),
        ({1: 4}, 16),
        ({2: 5}, 20),
        ({3: 1 << 30}, 1 << 32),
        ({4: -1}, -4),
        ({5: 12, 6: 21}, 128),
        ({7: 16, 8: 3}, 64),
        ({9: 13}, 52),
    ]
    faults = [run(changes) for changes, _ in strays]
    assert [fault[1:] for fault in faults] == [(TAG, offset) for _, offset in strays]
    accesses = [fault[0] for fault in faults]
    assert accesses == sorted(set(accesses))
    # A loop whose index wraps, or that ends in bounds, may still stray. So may one that runs down.
    assert run({5: -1, 6: 3}) == (accesses[5], TAG, 4 * (2**32 - 1))
    assert run({5: 2, 6: -1}) == (accesses[5], TAG, 128)
    assert run({7: 3, 8: -2}) == (accesses[6], TAG, -4)
    assert run({}, window_size_0=0) == (accesses[0] - 1, TAG, 0)
    assert run({}, window_begin_0=4) == (accesses[0] - 1, TAG, 0)


def test_a_work_item_that_fails_still_meets_its_group(printed):
    kernel = printed("strays.cl", "together", checked=every_access("strays.cl", "together"))
    positions, out = np.array([8, 8, 8, 9, 8, 8, 8, 8, 7, 100], "u4"), np.zeros(GROUP, "u4")
    assert kernel.run([positions, out, SCRATCH], GROUP, GROUP)[1:] == (TAG, 4 * 109)
    assert np.delete(out, 7 - 3).tolist() == [1000 // 7] * 7


def test_a_check_after_a_barrier_that_some_groups_skip(printed):
    kernel = printed("strays.cl", "last_store", checked=every_access("strays.cl", "last_store"))
    words, out = random_words(GROUP), np.zeros(GROUP, "u4")
    assert kernel.run([words, out, SCRATCH], GROUP, GROUP) == (0, 0, 0)
    assert out.tolist() == [words[1], words[5], *[0] * 6]


def test_one_test_before_a_loop_covers_its_accesses():
    text = compiler("--print", "strays.cl", "scan", '{"checked": [1]}').stdout
    loops = re.findall(r"for \(;;\).*?repeat\d+:", text, re.DOTALL)
    assert sorted("CLYOKE_EXPECT" in loop for loop in loops) == [False, True]


def test_carries_complete_totals_that_wrap(printed):
    carries = [{"argument": 1}, {"argument": 2, "is_signed": True}]
    kernel = printed("strays.cl", "totals", carries=carries)
    words = random_words(1000)
    totals, wraps = [np.zeros(3, "u4"), np.zeros(3, "i4")], np.zeros((2, 3), "i4")
    kernel.run([words, *totals], words.size, GROUP, carry_1=wraps[0], carry_2=wraps[1])
    found = np.array(totals, "i8") + (wraps.astype("i8") << 32)
    plain, signed = words.astype("i8"), words.view("i4").astype("i8")
    assert found.tolist() == [
        [plain.sum(), -plain.sum(), (plain & 1).sum()],
        [(signed | -(1 << 31)).sum(), -signed.sum(), (plain >> 1).sum()],
    ]


def test_arguments_by_value_and_printf(printed, capfd):
    settings = np.array((3, [10, 200, 3000]), np.dtype([("a", "i1"), ("b", "i8", 3)], align=True))
    vector = np.array(([1.5, 0, 0, 40000],), [("lanes", "f4", 4)])
    out = np.zeros(1, "i8")
    printed("strays.cl", "by_value").run([out, np.int8(-7), settings[()], vector[()]], 1, 1)
    ctypes.CDLL(None).fflush(None)
    assert out[0] == -7 + 3 + 200 + 40000
    assert capfd.readouterr().out == '-7,4 below?\t-7 "1.5"\n'


def test_hints_and_lines_reach_the_driver():
    text = compiler("--print", "control.cl", "run").stdout
    assert re.findall(r"#pragma unroll.*", text) == ["#pragma unroll", "#pragma unroll 2"]
    assert "vec_type_hint(uint4)" in text
    assert re.search(r'#line 4 "control.cl"\n.* = \*\(global uint\*\)', text)
    assert "reqd_work_group_size(8, 1, 1)" in compiler("--print", "group.cl", "run").stdout
    assert "FP_CONTRACT" not in text
    unfused = compiler("--print", "unfused.cl", "run").stdout
    assert re.findall(r"FP_CONTRACT (\w+)", unfused) == ["OFF", "ON"]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        ("recursion", "3: recursion"),
        ("assembly", "6: inline assembly"),
        ("unknown", "9: a call of elsewhere"),
        ("image", "11: a call of read_imagef"),
        ("linked", "16: a pointer that is kept in a buffer"),
        ("collective", "18: a call of work_group_reduce_add"),
        ("wide", "20: a value of type i128"),
        ("huge", "25: calls that make the kernel too large to follow"),
    ],
)
def test_an_obstacle_names_its_line(kernel, message):
    done = compiler("--print", "obstacles.cl", kernel)
    assert (done.returncode, done.stderr) == (1, f"obstacles.cl:{message}\n")
