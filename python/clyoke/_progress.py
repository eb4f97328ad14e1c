"""The progress bar, in a terminal or a notebook."""

import shutil
import sys
import threading
import time

from . import _core

_QUIET_SECONDS = 1.0
_SECONDS_BETWEEN_DRAWINGS = 0.2
_WIDTH = 20


def _is_watched() -> bool:
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return is_notebook or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty())


def _brief(number: float) -> str:
    for unit in ("", "k", "M", "G"):
        if number < 999.5:
            return f"{number:.3g}{unit}"
        number /= 1000
    return f"{number:.3g}T"


def _line(progress: _core.Progress) -> str:
    report, fraction = progress.so_far, progress.fraction
    done, unit = report.records, "records"
    if report.steps is not None:
        done, unit = max((it.steps for it in report.devices), default=0), "steps"
    text = f"{_brief(done)} {unit}, {_brief(done / max(report.wall_s, 1e-9))}/s"
    if fraction is None:
        return f"{report.job}: {text}"
    left = f", {report.wall_s * (1 - fraction) / fraction:.0f} s left" if fraction > 0 else ""
    return f"{report.job}: [{'#' * int(fraction * _WIDTH):{_WIDTH}}] {fraction:4.0%}  {text}{left}"


class ProgressBar:
    """Appears on standard error once a run has lasted a second, and is wiped by `close`."""

    # Several bars would overwrite each other.
    _screen = threading.Lock()

    def __init__(self, wanted: bool | None = None) -> None:
        self._wanted = wanted
        self._due = time.monotonic() + _QUIET_SECONDS
        self._shown = 0

    def is_due(self) -> bool:
        if time.monotonic() < self._due:
            return False
        self._due = time.monotonic() + _SECONDS_BETWEEN_DRAWINGS
        return _is_watched() if self._wanted is None else self._wanted

    def draw(self, progress: _core.Progress) -> None:
        if self._shown == 0 and not self._screen.acquire(blocking=False):
            return
        line = _line(progress)[: max(shutil.get_terminal_size().columns - 1, 1)]
        self._shown = max(self._shown, len(line))
        print(f"\r{line:{self._shown}}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._shown > 0:
            blank, self._shown = " " * self._shown, 0
            self._screen.release()
            print(f"\r{blank}\r", end="", file=sys.stderr, flush=True)
