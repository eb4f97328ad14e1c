"""Reads journals as docs/resume.md describes them, and stops runs that keep one."""

import signal
import subprocess
import time
import zlib
from contextlib import contextmanager

from conftest import PROGRAM, layer

OFTEN = ("--checkpoint-every", 0.001)


def disk(**settings):
    """Environment that puts tests/disk before the C library. Its source lists the settings."""
    return {f"DISK_{name.upper()}": str(value) for name, value in settings.items()} | {
        "LD_PRELOAD": str(PROGRAM.parent / "libtest_disk.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }


def files_in(folder):
    """The content of every file, by its path in the folder."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def fields_of(path):
    """Nothing if there is no journal."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return {}
    assert content[-15:] == b"crc32 %08x\n" % zlib.crc32(content[:-15])
    title, rest = content[:-15].split(b"\n", 1)
    assert title == b"clyoke journal 1"
    fields = {}
    while rest:
        sizes, rest = rest.split(b"\n", 1)
        name, size = map(int, sizes.split())
        fields[rest[:name].decode()] = rest[name + 1 : name + 1 + size]
        rest = rest[name + size + 2 :]
    return fields


def progress_in(path):
    """The records, steps or members that a journal vouches for."""
    fields = fields_of(path)
    members = sum(name.endswith("/steps") for name in fields)
    return int(fields.get("records") or fields.get("step") or members)


def wait_for_progress(process, journal, beyond=0):
    deadline = time.monotonic() + 300
    while process.poll() is None and progress_in(journal) <= beyond:
        assert time.monotonic() < deadline
        time.sleep(0.003)


@contextmanager
def stalled(clyoke, args, journal, launch=12):
    """A run that has a checkpoint, and whose device hangs at that launch. It is killed afterwards."""
    with clyoke.start(
        *["run", *args, *OFTEN, "--device", "0:0"],
        env=layer(slow=3000, hang_at=launch),
        stderr=subprocess.PIPE,
        # A shell starts a background job with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_for_progress(process, clyoke.folder / journal)
            assert process.poll() is None, process.stderr.read()
            yield process
        finally:
            process.kill()


def kill_and_resume(clyoke, args, journal, kills, rng, check):
    """Kills the command that often, at random moments and on random devices, and each time starts it
    again with --resume. Whenever it gets to its end, `check` is called and it starts over."""
    journal = clyoke.folder / journal
    command = ["run", *args, *OFTEN, "--resume"]
    env = layer(slow=2000) | disk()
    reached = resumed = 0
    while kills > 0:
        device = rng.choice(["0:0", "0:1", "all"])
        with clyoke.start(*command, "--device", device, env=env) as process:
            # Starting takes longer than the rest, so most kills wait for the work to be under way.
            if rng.random() < 0.8:
                wait_for_progress(process, journal, reached)
                time.sleep(rng.uniform(0, 0.02))
            else:
                time.sleep(rng.uniform(0, 0.25))
            process.kill()
        if process.returncode == 0:
            check()
        else:
            assert process.returncode == -signal.SIGKILL
            kills -= 1
        before, reached = reached, progress_in(journal)
        resumed += 0 < before < reached
    assert resumed > 0
    clyoke.run(*command[1:])
    check()


def as_of_first_release(path, **changes):
    """Rewrites a journal as 0.1 would have left it, with other values for some fields."""
    fields = fields_of(path) | changes
    newer = {"revision", "cut", "include", "built-in"}
    write_journal(path, {name: fields[name] for name in fields if name.split("/")[0] not in newer})


def write_journal(path, fields):
    content = b"clyoke journal 1\n" + b"".join(
        b"%d %d\n%s\n%s\n" % (len(name.encode()), len(value), name.encode(), value)
        for name, value in fields.items()
    )
    path.write_bytes(content + b"crc32 %08x\n" % zlib.crc32(content))
