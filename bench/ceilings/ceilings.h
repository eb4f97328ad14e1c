// What the hardware allows, measured without any of clyoke's code.
#pragma once

#include "../plain_opencl.h"

/// Bytes a second for a cached file: through plain threads on a CPU, or to a GPU and back.
void measure_stream(const OpenDevice& on, const std::string& path);
/// Bytes a second into a new file of 1 GiB, in each of several ways. It is not flushed.
void measure_writing(const std::string& path);
/// Multiply-adds of floats a second.
void measure_arithmetic(const OpenDevice& on);
/// The time of each of a chain of launches that read and write `bytes` in place.
void measure_update(const OpenDevice& on, std::size_t bytes);
/// The time to fetch the values that a file of 32-bit indices names.
void measure_gather(const OpenDevice& on, const std::string& path, std::size_t value_bytes);
/// The time of a trivial upload, launch and download, and how much eight queues gain over one on
/// small kernels.
void measure_queues(const OpenDevice& on);
