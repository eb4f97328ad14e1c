"""Kernels that many tests share, since a driver takes about a second to compile each source."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
SCALE = FOLDER / "scale.cl"
COMMAS = FOLDER / "commas.cl"
KERNELS = FOLDER / "kernels.cl"


def bare(kernel):
    """The arguments that run one of kernels.cl without a job file."""
    return KERNELS, "--kernel", kernel


def job(name):
    return FOLDER / f"{name}.toml"


def text_of(rows):
    """What the program prints for these rows of integers and strings."""
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def column_of(values):
    return text_of([value] for value in values)
