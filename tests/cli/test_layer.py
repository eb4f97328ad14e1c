"""The layer plays what it claims to, so that tests which rely on it prove something."""

import json
import subprocess
import sys

import pytest
from conftest import layer
from jobs import column_of, job

MEASURE = [job("measure"), "--columns", "size", "--chunk", 5]
LINES = b"abc\n" * 50
SIZES = column_of([3] * 50)

# A client that does what clyoke never should.
CLIENT = """
import time
from ctypes import *
cl = CDLL("libOpenCL.so.1")
platform, device, status = c_void_p(), c_void_p(), c_int()
cl.clGetPlatformIDs(1, byref(platform), None)
cl.clGetDeviceIDs(platform, c_long(0xFFFFFFFF), 1, byref(device), None)

def create(kind, *arguments):
    function = getattr(cl, "clCreate" + kind)
    function.restype = c_void_p
    return c_void_p(function(*arguments, byref(status)))

def context(): return create("Context", None, 1, byref(device), None, None)
def queue(): return create("CommandQueue", context(), device, c_long(0))
def buffer(within, size, flags=1): return create("Buffer", within, c_long(flags), c_long(size), None)

def marker(within):
    event = c_void_p()
    cl.clEnqueueMarkerWithWaitList(within, 0, None, byref(event))
    return event

def is_complete(event):
    cl.clGetEventInfo(event, 0x11D3, c_long(4), byref(status), None)
    return status.value == 0
"""


@pytest.fixture
def client(two_devices):
    def printed_by(code, **settings):
        env = two_devices | layer(**settings)
        output = subprocess.check_output([sys.executable, "-c", CLIENT + code], env=env, timeout=60)
        return output.decode().split()

    return printed_by


def test_a_lazy_queue_waits_for_a_flush(client):
    code = """
q = queue(); event = marker(q); time.sleep(0.1); print(is_complete(event)); cl.clFlush(q)
while not is_complete(event): time.sleep(0.001)"""
    assert client(code, lazy=True) == ["False"]


def test_only_foreign_events_are_rejected(client):
    code = """
q = queue()
for owner in (q, queue()): print(cl.clEnqueueMarkerWithWaitList(q, 1, byref(marker(owner)), None))"""
    assert client(code, strict_events=True) == ["0", "-34"]


def test_a_lost_context_stays_lost_and_a_new_one_works(client):
    code = "q = queue(); print(cl.clFlush(q), cl.clFlush(q), cl.clFinish(q), cl.clFlush(queue()))"
    settings = {"fail_call": "clFlush", "fail_at": 2, "fail_status": -6}
    assert client(code, **settings) == ["0", "-6", "0", "-6"]
    assert client(code, **settings, fail_count=1) == ["0", "-6", "0", "0"]
    assert client(code, **settings, context_lost=True) == ["0", "-6", "-6", "0"]


def test_memory_is_refused_until_some_is_released(client):
    code = """
c = context(); first = buffer(c, 600); print(bool(first), bool(buffer(c, 600)), status.value)
cl.clReleaseMemObject(first)
# PoCL 7.1 frees it on another thread.
while not buffer(c, 600): time.sleep(0.001)
print(bool(buffer(c, 1, flags=16)))"""
    expected = ["True", "False", "-4", "False"]
    assert client(code, total_memory=1000, no_pinning=True) == expected


def test_an_empty_platform_comes_first(clyoke):
    listed = json.loads(clyoke.call("devices", "--json", env=layer(empty_platform=True)).stdout)
    assert [device["id"] for device in listed] == ["1:0", "1:1"]


def test_the_log_has_each_call_on_the_device(clyoke):
    args = [*MEASURE, "--device", "0:0"]
    calls = clyoke.calls(*args, stdin=LINES, settings={"device": 0})
    assert (calls.count("clCreateContext"), calls.count("clEnqueueNDRangeKernel")) == (1, 10)


def test_a_failed_event_ends_a_run(clyoke):
    env = layer(fail_call="event", fail_at=2, fail_status=-6)
    assert "CL_OUT_OF_HOST_MEMORY" in clyoke.error(*MEASURE, stdin=LINES, env=env, status=1)


@pytest.mark.parametrize(("slow", "least_seconds"), [(20_000, 0.2), ("3x", 0)])
def test_a_slow_lazy_strict_device_still_gives_the_rows(clyoke, slow, least_seconds):
    env = layer(slow=slow, lazy=True, strict_events=True)
    output, report = clyoke.report(*MEASURE, "--device", "0:0", stdin=LINES, env=env)
    assert output == SIZES
    assert report["wall_s"] > least_seconds
