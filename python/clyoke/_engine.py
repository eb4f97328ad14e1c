"""The process's devices, which all jobs and threads share."""

import atexit
from typing import NamedTuple

from . import _core


class Device(NamedTuple):
    """An OpenCL device of this machine, as `clyoke devices` lists it."""

    id: str
    """What `Job.on(device=...)` takes: the platform's number and the device's, as in "0:1"."""
    name: str
    type: str
    """One of "gpu", "cpu" and "accelerator"."""
    platform: str
    driver: str
    units: int
    memory_bytes: int
    fp64: bool
    is_default: bool
    """Whether it takes part when no device is selected."""


def described(device: _core.Device) -> Device:
    return Device(*(getattr(device, name) for name in Device._fields))


def devices() -> list[Device]:
    """Lists every OpenCL device of this machine."""
    return [described(it) for it in _core.all_devices()]


_engines: dict[tuple[str, str, int], _core.Engine] = {}


def _engine(platform: str, device: str, cpu_threads: int) -> _core.Engine:
    key = (platform, device, cpu_threads)
    # Of two threads that make one at once, both get the first. It has opened no device yet.
    return _engines.get(key) or _engines.setdefault(key, _core.Engine(*key))


def select(platform: str, device: str, cpu_threads: int) -> tuple[_core.Engine, str]:
    """An engine that has those devices, and the list that narrows it down to them, or ""."""
    own = _engine(platform, device, cpu_threads)
    if not (platform or device) or not all(it.is_default for it in own.devices()):
        return own, ""
    # Runs share a device fairly only within one engine.
    return _engine("", "", cpu_threads), ",".join(it.id for it in own.devices())


@atexit.register
def _close_engines() -> None:
    """Cancels the runs of daemon threads, and lets drivers finish before they are unloaded."""
    for engine in list(_engines.values()):
        engine.close()
