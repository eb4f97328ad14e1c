"""Just enough of OpenCL, through ctypes, to launch a kernel without clyoke."""

import ctypes as c
from contextlib import contextmanager

import numpy as np

DEVICE_TYPE_ALL, PROGRAM_BUILD_LOG, MEM_COPY_HOST_PTR = 0xFFFFFFFF, 0x1183, 1 << 5


class DriverError(Exception):
    pass


class Device:
    """The device with clyoke's id `P:D`."""

    def __init__(self, id):
        self.library = c.CDLL("libOpenCL.so.1")
        platform, device = map(int, id.split(":"))
        platforms, devices = (c.c_void_p * 64)(), (c.c_void_p * 64)()
        self.call("clGetPlatformIDs", 64, platforms, None)
        kinds = c.c_uint64(DEVICE_TYPE_ALL)
        self.call("clGetDeviceIDs", c.c_void_p(platforms[platform]), kinds, 64, devices, None)
        self.id = c.c_void_p(devices[device])
        self.context = self.create("clCreateContext", None, 1, c.byref(self.id), None, None)
        self.queue = self.create("clCreateCommandQueue", self.context, self.id, c.c_uint64(0))

    def call(self, name, *arguments):
        if status := getattr(self.library, name)(*arguments):
            raise DriverError(f"{name} gave {status}")

    def create(self, name, *arguments):
        function, status = getattr(self.library, name), c.c_int()
        function.restype = c.c_void_p
        handle = c.c_void_p(function(*arguments, c.byref(status)))
        if status.value:
            raise DriverError(f"{name} gave {status.value}")
        return handle

    @contextmanager
    def program(self, source):
        text = c.c_char_p(source.encode())
        program = self.create("clCreateProgramWithSource", self.context, 1, c.byref(text), None)
        try:
            if self.library.clBuildProgram(program, 0, None, b"-cl-std=CL1.2 -w", None, None):
                log = c.create_string_buffer(1 << 20)
                query = (program, self.id, PROGRAM_BUILD_LOG, c.c_size_t(len(log)), log, None)
                self.call("clGetProgramBuildInfo", *query)
                raise DriverError(log.value.decode(errors="replace"))
            yield program
        finally:
            self.call("clReleaseProgram", program)

    @contextmanager
    def buffer(self, data):
        flags, size = c.c_uint64(MEM_COPY_HOST_PTR), c.c_size_t(data.nbytes)
        buffer = self.create("clCreateBuffer", self.context, flags, size, address(data))
        try:
            yield buffer
        finally:
            self.call("clReleaseMemObject", buffer)

    def read(self, buffer, dtype, count):
        data = np.empty(count, dtype)
        self.transfer("clEnqueueReadBuffer", buffer, data)
        return data

    def write(self, buffer, data):
        self.transfer("clEnqueueWriteBuffer", buffer, data)

    def transfer(self, name, buffer, data):
        span = (c.c_size_t(0), c.c_size_t(data.nbytes), address(data))
        self.call(name, self.queue, buffer, 1, *span, 0, None, None)

    def launch(self, program, name, arguments, size, group):
        """Each argument is a buffer, a NumPy scalar, or an int of bytes of local memory."""
        kernel = self.create("clCreateKernel", program, name.encode())
        for index, argument in enumerate(arguments):
            if isinstance(argument, int):
                self.call("clSetKernelArg", kernel, index, c.c_size_t(argument), None)
                continue
            value = argument.tobytes() if isinstance(argument, np.generic) else bytes(argument)
            self.call("clSetKernelArg", kernel, index, c.c_size_t(len(value)), value)
        sizes = c.c_size_t * len(size)
        geometry = (len(size), None, sizes(*size), sizes(*group) if group else None)
        self.call("clEnqueueNDRangeKernel", self.queue, kernel, *geometry, 0, None, None)
        self.call("clFinish", self.queue)
        self.call("clReleaseKernel", kernel)


def address(data):
    return c.c_void_p(data.ctypes.data)
