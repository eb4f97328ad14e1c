"""The compiler's library of built-in functions, called by its own names in plain launches."""

import sys

import numpy as np
import pytest
from conftest import ROOT
from math_cases import COUNT, GROUPS, type_name

sys.path.insert(0, str(ROOT / "tests" / "random_kernels"))
from opencl import Device

LIBRARY = ROOT / "src" / "compiler" / "helper" / "library"


@pytest.fixture(scope="module")
def device():
    return Device("0:0")


def results(device, cases):
    """Runs all cases in one kernel, since each build compiles the whole library."""
    memory = bytearray()

    def place(values):
        """Appends an array to the buffer, and names its element i there."""
        element = f"((global {type_name(values)}*)(memory + {len(memory)}))[i]"
        is_padded = values.shape[1:] == (3,)
        memory.extend((np.pad(values, ((0, 0), (0, 1))) if is_padded else values).tobytes())
        return element

    calls, starts = [], []
    for index, case in enumerate(cases):
        arguments = ", ".join(map(place, case.arguments))
        starts.append(len(memory))
        result = place(np.full(case.exact.shape, 77, case.dtype))
        calls.append(f"case {index}: {result} = clyoke_{case.function}({arguments}); break;\n")
    # As static functions, those that are not called cost the driver little.
    library = "".join(file.read_text() for file in sorted(LIBRARY.glob("*.cl")))
    library = library.replace(
        "__attribute__((overloadable))", "static __attribute__((overloadable))"
    )
    source = f"""{library}
        kernel void run(global uchar* memory) {{
          const size_t i = get_global_id(0);
          switch (get_global_id(1)) {{ {"".join(calls)} }}
        }}"""
    with device.program(source) as program, device.buffer(np.frombuffer(memory, "u1")) as buffer:
        device.launch(program, "run", [buffer], (COUNT, len(cases)), (1, 1))
        after = device.read(buffer, "u1", len(memory))
    for case, start in zip(cases, starts):
        width = case.exact[0].size
        got = np.frombuffer(after, case.dtype, COUNT * (width + (width == 3)), start)
        yield got.reshape(COUNT, -1)[:, :width].reshape(case.exact.shape)


@pytest.mark.parametrize("group", GROUPS)
def test_results_are_within_their_bounds(device, group):
    cases = GROUPS[group]()
    faults = [case.fault(got) for case, got in zip(cases, results(device, cases), strict=True)]
    assert faults
    assert not any(faults), "\n".join(filter(None, faults))
