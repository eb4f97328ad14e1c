#include "analyze/rehearsal.h"

#include <algorithm>

#include "analyze/examination.h"

namespace clyoke::analyze {
namespace {

/// A simulator takes about a microsecond an instruction.
constexpr std::uint64_t tiny_records = 401;
constexpr std::uint64_t fewest_tiny_records = 5;
constexpr double tiny_bytes = 8192;
constexpr std::uint64_t tiny_steps = 2;
constexpr std::uint32_t common_cpu_lanes = 8;

std::uint64_t tiny_size(const Workload& workload) {
  if (!workload.is_stream()) return tiny_steps;
  const auto fitting = static_cast<std::uint64_t>(tiny_bytes / workload.record_bytes()) | 1;
  if (workload.streams_bytes()) return fitting;
  return std::clamp(fitting, fewest_tiny_records, tiny_records);
}

}  // namespace

void rehearse(Workload& workload, device::Info simulator, DeviceType role,
              std::optional<std::uint64_t> sample) {
  simulator.type = role;
  simulator.lanes = simulator.is_cpu() ? common_cpu_lanes : 1;
  Trial trial(workload, std::make_shared<device::Device>(std::move(simulator), 0),
              {.tuning = exec::Tuning(), .poison = std::nullopt});
  trial.run(
      cut_two_ways(workload, sample.value_or(tiny_size(workload)), trial.chunk_rules()).uneven);
}

}  // namespace clyoke::analyze
