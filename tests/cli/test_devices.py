"""Choosing devices, sharing work among them, and carrying on without one."""

import json
import random
import re

import pytest
from conftest import WITH_GPU, layer
from jobs import COMMAS, KERNELS, bare, column_of, job

LINES = b"".join(b"," * (i % 13) + b"\n" for i in range(400))
SIZES = column_of(i % 13 for i in range(400))
MEASURE = [job("measure"), "--columns", "size"]


def devices(clyoke, env=None):
    return json.loads(clyoke.call("devices", "--json", env=env).stdout)


def chunks_of(report):
    return {device["id"]: device["chunks"] for device in report["devices"]}


def once_compiled(clyoke, *args, **options):
    """The output and report of a second run. A slow first launch may be taken for a hang."""
    clyoke.run(*args, **options)
    return clyoke.report(*args, **options)


def test_the_layer_is_loaded(clyoke):
    assert [(device["id"], device["type"]) for device in devices(clyoke, WITH_GPU)] == [
        ("0:0", "cpu"),
        ("0:1", "gpu"),
    ]


def test_the_table_of_devices(clyoke):
    env = layer(device=1, gpu=True, no_fp64=True)
    lines = clyoke.call("devices", env=env).stdout.decode().splitlines()
    header, *rows = (re.split(r"  +", line) for line in lines)
    table = [dict(zip(header, row)) for row in rows]
    assert [[row[key] for key in ("id", "type", "fp64", "default")] for row in table] == [
        ["0:0", "cpu", "yes", "yes"],
        ["0:1", "gpu", "no", "yes"],
    ]
    for row, device in zip(table, devices(clyoke)):
        assert (row["name"], int(row["units"])) == (device["name"], device["units"])
        assert row["memory"].endswith("GiB")


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ([], ["0:0", "0:1"]),
        (["--device", "all"], ["0:0", "0:1"]),
        (["--device", "gpu,0:0,cpu"], ["0:0", "0:1"]),
        (["--device", "cpu"], ["0:0"]),
        (["--device", "gpu"], ["0:1"]),
        (["--platform", "0", "--device", "1"], ["0:1"]),
        (["--platform", "portable"], ["0:0", "0:1"]),
    ],
)
def test_selection(clyoke, options, ids):
    args = [*MEASURE, "--chunk", 200, *options]
    output, report = once_compiled(clyoke, *args, stdin=LINES, env=WITH_GPU)
    assert output == SIZES
    assert chunks_of(report) == dict.fromkeys(ids, 2 // len(ids))


def test_selection_by_part_of_a_name(clyoke):
    part = devices(clyoke)[0]["name"][1:6].upper()
    assert list(chunks_of(clyoke.report(*MEASURE, "--device", part)[1])) == ["0:0", "0:1"]


@pytest.mark.parametrize(
    "options",
    [["--device", "gpu"], ["--device", "0:0,0:2"], ["--platform", "7"], ["--platform", "acme"]],
)
def test_a_selection_that_matches_nothing_lists_what_exists(clyoke, options):
    message = clyoke.error(*MEASURE, *options)
    for device in devices(clyoke):
        assert re.search(f"{device['id']} .*{re.escape(device['name'])}", message)


def test_cpu_threads_caps_the_compute_units(clyoke):
    clyoke.write(
        "units.toml",
        f"""source = '{KERNELS}'
        [buffers]
        x = {{ role = "input", type = "long" }}
        y = {{ role = "output", type = "long" }}
        [[run]]
        kernel = "add_position"
        args = {{ first = "device_units" }}""",
    )
    units = devices(clyoke)[0]["units"]
    for cap, expected in [(1, 1), (units + 1, units)]:
        assert clyoke.run("units.toml", "--cpu-threads", cap, stdin=b"0\n") == column_of([expected])


def test_each_kind_of_device_builds_its_own_variant(clyoke):
    args = [*bare("describe_launch"), "--columns", "on_gpu", "--chunk", 256]
    output, _ = once_compiled(clyoke, *args, stdin=b"0\n" * 512, env=WITH_GPU)
    assert sorted(output.split()) == [b"0"] * 256 + [b"1"] * 256


def test_a_device_without_doubles_is_left_out(clyoke):
    args = [job("difference"), "lag=3", "--columns", "energy", "--chunk", 1]
    output, report = clyoke.report(*args, stdin=b"3\n4\n", env=layer(device=0, no_fp64=True))
    assert output == b"25\n"
    assert chunks_of(report) == {"0:0": 0, "0:1": 2}
    assert "fp64" in report["devices"][0]["note"]
    assert "fp64" in clyoke.error(*args, stdin=b"3\n4\n", env=layer(no_fp64=True))


def test_a_device_too_small_for_a_table_is_left_out(clyoke):
    clyoke.write("table.txt", column_of(range(1, 50_000)))
    args = [*bare("look_up"), "table=table.txt", "--chunk", 1]
    done = clyoke.call("run", *args, stdin=b"0\n49998\n", env=layer(device=1, memory=100_000))
    assert (done.returncode, done.stdout) == (0, b"1\n49999\n")
    assert re.search(rb"0:1.*left out.*'table'", done.stderr)
    assert "table" in clyoke.error(*args, stdin=b"0\n", env=layer(memory=100_000))


def test_chunks_shrink_to_fit_a_small_device(clyoke):
    output, report = clyoke.report(*MEASURE, stdin=LINES * 50, env=layer(memory=4096))
    assert output == SIZES * 50
    assert report["warnings"] == []


@pytest.mark.parametrize("launch", [1, 3])
@pytest.mark.parametrize("gpu", [False, True], ids=["cpu", "gpu"])
def test_a_device_that_fails_is_retired(clyoke, launch, gpu):
    env = layer(device=1, gpu=gpu, fail_at=launch)
    done = clyoke.call("run", *MEASURE, "--chunk", 5, stdin=LINES, env=env)
    assert (done.returncode, done.stdout) == (0, SIZES)
    assert re.search(rb"0:1.*CL_OUT_OF_RESOURCES", done.stderr)


def test_the_chunks_of_a_device_that_hangs_are_run_elsewhere(clyoke):
    env = layer(device=1, gpu=True, hang_at=3)
    output, report = clyoke.report(*MEASURE, "--chunk", 5, stdin=LINES, env=env)
    assert output == SIZES
    assert chunks_of(report)["0:1"] < 3


@pytest.mark.parametrize("fault", ["fail_at", "hang_at"])
@pytest.mark.parametrize("device", [0, 1])
def test_a_bare_kernel_outlives_a_device_that_never_works(clyoke, fault, device):
    path = clyoke.write("in.log", LINES)
    process = clyoke.start(
        "run", COMMAS, path, "-o", "out.tsv", env=layer(device=device, **{fault: 1})
    )
    try:
        assert process.wait(30) == 0
    finally:
        process.kill()
    assert (clyoke.folder / "out.tsv").read_bytes() == SIZES


@pytest.mark.parametrize("fault", ["fail_at", "hang_at"])
def test_a_chunk_that_is_run_again_counts_once_in_a_total(clyoke, fault):
    args = [job("summary"), "--columns", "sum,high_at", "--chunk", 5]
    output = clyoke.run(*args, stdin=column_of(range(200)), env=layer(device=0, **{fault: 2}))
    assert output == f"{sum(range(200))}\t199\n".encode()


def test_the_run_fails_with_its_last_device(clyoke):
    options = ["--chunk", 5, "-o", "out.tsv"]
    message = clyoke.error(*MEASURE, *options, stdin=LINES, env=layer(fail_at=9), status=1)
    assert "CL_OUT_OF_RESOURCES" in message
    assert list(clyoke.folder.iterdir()) == []


def test_chunks_that_grow_on_both_devices_at_once(clyoke):
    assert clyoke.run(*MEASURE, clyoke.write("in.log", LINES * 5000)) == SIZES * 5000


@pytest.mark.parametrize("seed", range(12))
def test_any_chunking_over_any_devices_gives_the_same_rows(clyoke, seed):
    rng = random.Random(seed)
    names, expected = [], b""
    for index in range(rng.randint(1, 4)):
        lines = [
            bytes(rng.choices(b"abc \xe9", k=1 + int(rng.expovariate(1 / rng.choice([3, 300])))))
            for _ in range(rng.choice([1, 20, 700]))
        ]
        end = rng.choice([b"\n", b"\r\n"])
        names.append(clyoke.write(f"{index}.log", end.join(lines) + rng.choice([b"", end])).name)
        for number, line in enumerate(lines, 1):
            expected += b"%d.log\t%d\t%s\n" % (index, number, line[::-1])
    piped = rng.randrange(2 * len(names))
    stdin = b""
    if piped < len(names):
        stdin = (clyoke.folder / names[piped]).read_bytes()
        (clyoke.folder / names[piped]).unlink()
        (clyoke.folder / names[piped]).symlink_to("/dev/stdin")
    options = ["--device", rng.choice(["cpu", "gpu", "all", "all"]), "--columns", "file,line,out"]
    options += rng.choice([[], ["--chunk", rng.randint(1, 9)], ["--chunk", rng.randint(10, 999)]])
    assert clyoke.run(job("reverse"), *names, *options, stdin=stdin, env=WITH_GPU) == expected
