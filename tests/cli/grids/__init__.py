"""Simulations as other programs write them, and what NumPy makes of the same."""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent
HEAT, JACOBI, FDTD, BURGERS = (
    FOLDER / f"{name}.toml" for name in ("heat", "jacobi", "fdtd", "burgers")
)


def heat(steps=45, shape=(70, 7, 9)):
    z, y, x = np.indices(shape)
    u = ((7 * x + 13 * y + 29 * z) % 31).astype(float)
    for _ in range(steps):
        around = sum(np.roll(u, shift, axis) for shift in (-1, 1) for axis in range(3))
        u[:, 1:-1, 1:-1] = (0.4 * u + 0.1 * around)[:, 1:-1, 1:-1]
    return u


def jacobi(f, steps=1000, every=7):
    """The grid, and the cells that moved in each step. Its float arithmetic is the kernel's."""
    a, b, moved = 2 * f, 2 * f, []
    while len(moved) < steps and (not moved or moved[-1] > 0 or len(moved) % every > 0):
        b[1:-1, 1:-1] = (
            a[1:-1, :-2] + a[1:-1, 2:] + a[:-2, 1:-1] + a[2:, 1:-1] + f[1:-1, 1:-1]
        ) / 4
        moved.append(int((abs(b - a)[1:-1, 1:-1] > 0.0625).sum()))
        a, b = b, a
    return a, moved


def fdtd(steps=130, ny=150, nx=21):
    ez, hx, hy = np.zeros((3, ny, nx))
    for step in range(steps):
        hx[:-1, :-1] -= 0.6 * np.diff(ez, axis=0)[:, :-1]
        hy[:-1, :-1] += 0.6 * np.diff(ez, axis=1)[:-1]
        ez[1:-1, 1:-1] += 0.6 * (np.diff(hy, axis=1)[1:-1, :-1] - np.diff(hx, axis=0)[:-1, 1:-1])
        ez[ny // 2, nx // 2] += step % 8 - 3.5
    return ez


def burgers(u, steps=40):
    for _ in range(steps):
        u = u - 0.25 / u.max() * np.diff(u**2, prepend=u[0] ** 2)
    return u


def plate(steps, ny, nx, cells, spread=0.2, contact=0.1):
    """The `loop` starter."""
    sheet, rod = np.zeros((ny, nx)), np.full(cells, 100.0)
    touched = slice((ny - cells) // 2, (ny - cells) // 2 + cells)
    for _ in range(steps):
        p, r = np.pad(sheet, 1, "edge"), np.pad(rod, 1, "edge")
        sheet += spread * (p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1] - 4 * sheet)
        rod += spread * (r[:-2] + r[2:] - 2 * rod)
        flow = contact * (rod - sheet[touched, 0])
        rod -= flow
        sheet[touched, 0] += flow
    return sheet
