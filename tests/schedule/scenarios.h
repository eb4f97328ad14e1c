#pragma once

#include <string>
#include <vector>

#include "simulation.h"

namespace clyoke::schedule::simulation {

struct NamedScenario {
  std::string name;
  Scenario scenario;
};

/// Devices with a latency of 1 ms that would together need `seconds`, in the given ratio of speeds.
Scenario with_speeds(const std::vector<double>& speeds, Time seconds = 10);

/// Bytes of text on a CPU, and on a GPU that is 30 times faster and opens after `gpu_joins`.
Scenario nearest(double lines, Time gpu_joins = 0.3);

/// Light work on bytes. The rates are in GB/s: of each device alone, and of both together.
Scenario light_bytes(double cpu, double gpu, double together, double gigabytes);

/// A CPU and a GPU of about the same rate, where one work-item takes `gpu_latency` on the GPU.
Scenario serial_kernel(Time gpu_latency, Latency kind);

/// The 8,192 rows of a matrix product, where the GPU alone would need `seconds`.
Scenario matrix_rows(Time seconds);

/// Runs of 10 s or more, in which devices do not compete.
std::vector<NamedScenario> long_runs();

/// 256 workers of speeds from 1 to 10, with messages that add 0.2 ms to each chunk.
Scenario many_ranks();

}  // namespace clyoke::schedule::simulation
