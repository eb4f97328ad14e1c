"""A run opens only the devices that pay, by its own progress and by what earlier runs measured."""

import zlib

import pytest
from conftest import WITH_GPU, Clyoke, layer

DATA = bytes(range(256)) * 4096
FLIPPED = bytes(byte ^ 7 for byte in DATA)
FLIP = "kernel void flip(global const uchar* x, global uchar* y) { size_t i = get_global_id(0); y[i] = x[i] ^ 7; }"
JOBS = {"job": ("xor", "in.bin", "key=7"), "bare": ("flip.cl", "in.bin", "--output-format", "raw")}
CPU, GPU = 1, 2


@pytest.fixture
def clyoke(tmp_path, two_devices):
    made = Clyoke(tmp_path, two_devices | WITH_GPU | {"CLYOKE_CACHE": str(tmp_path / "cache")})
    made.write("in.bin", DATA)
    made.write("flip.cl", FLIP)
    return made


def closed_devices(clyoke, *arguments, **options):
    output, report = clyoke.report(*arguments, **options)
    assert output == FLIPPED
    return [d["type"] for d in report["devices"] if (d["note"] or "").startswith("not started")]


def entries(clyoke):
    return set(clyoke.folder.glob("cache/rates/kernels/*"))


def with_checksum(path, text):
    return f"{zlib.crc32((path.name + text).encode()):08x}\n{text}"


def pretend(clyoke, job, winner, seconds=1):
    """As if that device had needed so long for DATA, and the other nine times as long."""
    # The drivers compile in this run, so that no later one has to wait for them.
    closed_devices(clyoke, *job, "--chunk", 4096)
    closed_devices(clyoke, *job)
    [path] = entries(clyoke)
    per_byte = {d: seconds * (1 if d == winner else 9) / len(DATA) for d in (CPU, GPU)}
    rows = [f"{d} 0 {per_byte[d]} {len(DATA)} 1 4 0" for d in (CPU, GPU)]
    path.write_text(with_checksum(path, "\n".join([*rows, f"3 99 0 {len(DATA)} 1 4 0"])))
    return path


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(("winner", "closed"), [(CPU, "gpu"), (GPU, "cpu")])
def test_the_slower_device_is_never_opened(clyoke, job, winner, closed):
    path = pretend(clyoke, JOBS[job], winner)
    log = clyoke.write("calls.log", "")
    assert closed_devices(clyoke, *JOBS[job], env={"LAYER_LOG": str(log)}) == [closed]
    assert ("clBuildProgram" in log.read_text()) == (winner == GPU)
    # The run was quicker than it was said to be, which is believed at once.
    rows = {int(row.split()[0]): row.split()[1:] for row in path.read_text().splitlines()[1:]}
    assert float(rows[winner][1]) != pytest.approx(1 / len(DATA))


def test_the_others_start_when_the_selected_device_fails(clyoke):
    pretend(clyoke, JOBS["job"], GPU)
    failing = layer(device=1, gpu=True, fail_call="clEnqueueNDRangeKernel", fail_at=1)
    assert closed_devices(clyoke, *JOBS["job"], env=failing) == []


def test_the_others_start_when_the_selected_device_hangs(clyoke):
    pretend(clyoke, JOBS["job"], GPU)
    assert closed_devices(clyoke, *JOBS["job"], env={"LAYER_HANG_AT": "1"}) == []


def test_the_others_start_when_the_run_is_much_slower_than_predicted(clyoke):
    pretend(clyoke, JOBS["job"], GPU, seconds=1e-4)
    slowed = {"LAYER_SLOW": "50000"}
    output, report = clyoke.report("xor", *["in.bin"] * 100, "key=7", env=slowed)
    assert output == FLIPPED * 100
    cpu, gpu = (device["ready_s"] for device in report["devices"])
    assert gpu < cpu


def test_input_of_unknown_length_leaves_no_measurement(clyoke):
    closed_devices(clyoke, "xor", "key=7", stdin=DATA)
    assert [path.read_text().splitlines()[1:] for path in entries(clyoke)] == [[]]


def test_naming_devices_overrides_the_selection(clyoke):
    pretend(clyoke, JOBS["job"], GPU)
    assert closed_devices(clyoke, *JOBS["job"], "--device", "cpu,gpu") == []


def test_measurements_follow_the_source_and_not_the_input(clyoke):
    closed_devices(clyoke, *JOBS["bare"])
    keys = entries(clyoke)
    clyoke.write("half.bin", DATA[: len(DATA) // 2])
    closed_devices(clyoke, "flip.cl", "half.bin", "half.bin", *JOBS["bare"][2:])
    assert entries(clyoke) == keys
    clyoke.write("flip.cl", FLIP.replace("x[i] ^ 7", "7 ^ x[i]"))
    closed_devices(clyoke, *JOBS["bare"])
    assert entries(clyoke) - keys


@pytest.mark.parametrize("damage", ["\xff no numbers", "2 -1e308 -1e308 0 0 0 0\n1 1e308 0"])
def test_a_damaged_cache_is_passed_over_and_replaced(clyoke, damage):
    path = pretend(clyoke, JOBS["job"], GPU)
    damaged = with_checksum(path, damage) if damage.isascii() else damage
    path.write_text(damaged)
    closed_devices(clyoke, *JOBS["job"])
    assert path.read_text() == with_checksum(path, path.read_text().partition("\n")[2])
    assert path.read_text() != damaged
