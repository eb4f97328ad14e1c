"""The kernels and contenders of the part `simd`."""
