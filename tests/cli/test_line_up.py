"""What earlier runs leave in the cache decides which devices a later one starts."""

import pytest
from conftest import WITH_GPU, Clyoke

DATA = bytes(range(256)) * 4096


@pytest.fixture
def clyoke(tmp_path, two_devices):
    made = Clyoke(tmp_path, two_devices | WITH_GPU | {"CLYOKE_CACHE": str(tmp_path / "cache")})
    made.write("in.bin", DATA)
    closed_devices(made)
    return made


def closed_devices(clyoke):
    output, report = clyoke.report("xor", "in.bin", "key=7")
    assert output == bytes(byte ^ 7 for byte in DATA)
    return [d["type"] for d in report["devices"] if (d["note"] or "").startswith("not started")]


def stored(clyoke):
    [path] = (clyoke.folder / "cache" / "rates").iterdir()
    return path


def pretend(clyoke, cpu_seconds, gpu_seconds, had_head_start):
    """As if the devices had needed that long for DATA, and the GPU had been rested."""
    key = stored(clyoke).read_text().split()[0]
    cpu, gpu = len(DATA) / cpu_seconds, len(DATA) / gpu_seconds
    stored(clyoke).write_text(f"{key}\n{cpu} 1 0\n{gpu} 1 1\n{int(had_head_start)}\n")


@pytest.mark.parametrize(("cpu", "gpu", "closed"), [(2.5, 9, "gpu"), (9, 2.5, "cpu")])
def test_the_slower_of_two_rivals_stays_closed(clyoke, cpu, gpu, closed):
    pretend(clyoke, cpu, gpu, had_head_start=True)
    assert closed_devices(clyoke) == [closed]


def test_a_rested_gpu_gets_a_head_start_which_is_remembered(clyoke):
    pretend(clyoke, 2.5, 9, had_head_start=False)
    _, report = clyoke.report("xor", "in.bin", "key=7")
    cpu = report["devices"][0]
    assert cpu["ready_s"] is None or cpu["ready_s"] > 0.7
    assert stored(clyoke).read_text().split()[-1] == "1"


def test_a_damaged_memory_starts_every_device(clyoke):
    stored(clyoke).write_bytes(b"\xff no numbers")
    assert closed_devices(clyoke) == []
