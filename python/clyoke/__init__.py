"""Runs an OpenCL C or CUDA kernel over arrays of any size, on every GPU and CPU at once.

    scale = clyoke.kernel('''
        kernel void scale(global const float* x, global float* y, float factor) {
          size_t i = get_global_id(0);
          y[i] = factor * x[i];
        }''')
    y = scale(numpy.arange(5), factor=2.5)

Importing opens no driver. The first call does, and compiles the kernel.
"""

from . import _core
from ._engine import Device, devices
from ._errors import Error, RunWarning
from ._job import Job, job, kernel
from ._simulation import Simulation
from ._tables import Table

__all__ = [
    "Device",
    "Error",
    "Job",
    "RunWarning",
    "Simulation",
    "Table",
    "devices",
    "job",
    "kernel",
]
__version__: str = _core.version
