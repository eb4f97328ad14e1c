"""Numbers keep their types in conditions and definitions, and built-in names keep to their jobs."""

import operator

import pytest

COMPARISONS = {"<": operator.lt, "==": operator.eq, ">=": operator.ge}


def test_where_compares_each_column_in_its_own_type(clyoke):
    clyoke.write(
        "k.cl",
        """kernel void k(global const float* x, global float2* y, global ulong* id, float limit) {
          size_t i = get_global_id(0);
          y[i] = (float2)(0, x[i]);
          id[i] = ULONG_MAX - (ulong)(x[i] * 10 + 0.5f);
        }""",
    )
    clyoke.write("x.txt", "".join(f"{tenths / 10}\n" for tenths in range(10)))
    for symbol, compare in COMPARISONS.items():
        wanted = [str(tenths + 1) for tenths in range(10) if compare(tenths, 7)]
        for condition in (f"y_1 {symbol} limit", f"{2**64 - 8} {symbol} id"):
            args = ("limit=0.7", "--chunk", 3, "--columns", "line", "--where", condition)
            assert clyoke.run("k.cl", "x.txt", *args).decode().split() == wanted


def test_until_compares_a_state_in_its_own_type(clyoke):
    clyoke.write("k.cl", "kernel void k(global float* t, int step) { *t = (step + 1) / 10.0; }")
    clyoke.write(
        "job.toml",
        """buffers.t = { role = "state", type = "float", fill = 0, save = true }
        run = [{ kernel = "k", global = [1] }]
        loop = { steps = 20, until = "t >= 0.7" }""",
    )
    assert clyoke.run("job.toml") == b"0.7\n"


def test_a_definition_from_a_float_divides_as_a_float(clyoke):
    clyoke.write(
        "k.cl",
        """kernel void k(global const float* x, global float* y) {
          float part[QUARTER] = {1 / VARIANCE};
          y[get_global_id(0)] = x[get_global_id(0)] * part[0];
        }""",
    )
    clyoke.write(
        "job.toml",
        """params = { sigma = 1.5, tile = 16 }
        defines = { VARIANCE = "sigma * sigma", QUARTER = "tile / 4" }
        buffers.x = { role = "input", type = "float" }
        buffers.y = { role = "output", type = "float" }
        run = [{ kernel = "k" }]""",
    )
    assert clyoke.run("job.toml", "sigma=2", stdin=b"1\n") == b"0.25\n"


@pytest.mark.parametrize("name", ["step", "count", "first"])
def test_a_job_without_loop_or_input_has_no_built_in_counter(clyoke, name):
    clyoke.write(
        "k.cl",
        f"""kernel void k(global int* y, int {name}) {{
          y[get_global_id(0)] += {name} * get_global_id(0);
        }}""",
    )
    job = """buffers.y = { role = "state", type = "int", shape = [3], save = true }
    [[run]]
    kernel = "k"
    global = [3]
    """
    clyoke.write("job.toml", job)
    assert f"argument '{name}' of kernel 'k' has no value: declare" in clyoke.error("job.toml")
    clyoke.write(
        "job.toml",
        f"""{job}
        [[finish]]
        kernel = "k"
        global = [3]
        args = {{ {name} = "10 * {name}" }}
        [params]
        {name} = 2""",
    )
    assert clyoke.run("job.toml").split() == [b"0", b"22", b"44"]


def test_first_beside_lines_is_still_a_parameter_if_it_is_given(clyoke):
    clyoke.write(
        "k.cl",
        """kernel void k(global const uchar* t, global const uint2* t_spans, global uchar* y,
                         uint first) {
          y[get_global_id(0)] = t[t_spans[get_global_id(0)].x + first];
        }""",
    )
    clyoke.write("t.txt", "abc\ndef\n")
    args = "k.cl", "t.txt", "--chunk", 1, "--columns", "y"
    assert bytes(map(int, clyoke.run(*args).split())) == b"ae"
    assert bytes(map(int, clyoke.run(*args, "first=1").split())) == b"be"
