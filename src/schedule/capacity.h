#pragma once

#include <functional>
#include <numeric>

#include "schedule/types.h"

namespace clyoke::schedule {

/// What a device asks of the number of records in a chunk.
struct Multiple {
  std::uint64_t records = 1;
  /// Any other number is an error, rather than just slower.
  bool is_required = false;

  /// The least that suits both.
  Multiple with(const Multiple& other) const {
    return {std::lcm(records, other.records), is_required || other.is_required};
  }
};

/// How much a worker can take, in the source's unit.
struct Capacity {
  WorkerTraits traits;
  Size largest = 1;
  /// The host memory that a chunk holds for each unit.
  double bytes_per_unit = 1;
  Multiple multiple;
  /// What all this was worked out for.
  double units_per_record = 1;
};

/// Lets a run begin with chunks of the size that the same job has lately finished in a moment, as
/// TCP keeps its window from one connection to the next.
class WarmStart {
 public:
  void observe(Size size, Time seconds);
  Capacity applied_to(Capacity cold) const;

 private:
  double size_ = 0;
};

/// The memory that a chunk takes on one device.
struct ChunkCost {
  /// Inputs plus results.
  std::uint64_t host_bytes = 0;
  std::uint64_t scratch_bytes = 0;
  /// It is within the device's own limits, for each buffer and for local memory.
  bool is_allowed = true;
};

/// The limits that a job's memory sets to its chunks on one device, whatever their speed.
struct ChunkLimits {
  enum class Records : std::uint8_t { values, bytes, lines };

  static unsigned queues(bool is_cpu);

  /// `cost_of` gives the cost of so many records.
  Capacity capacity(const std::function<ChunkCost(std::uint64_t)>& cost_of,
                    double units_per_record) const;
  /// Whether a chunk that was sized by a guess can stay as it turned out.
  bool tolerates(const ChunkCost& cost) const { return fits(cost, 2); }
  /// `slack` multiplies the limits that are clyoke's own rather than the device's.
  bool fits(const ChunkCost& cost, std::uint64_t slack = 1) const;

  /// For a CPU that reads the caller's arrays, and writes the results where they will stay.
  ChunkLimits for_chunks_in_place() const;

  bool is_cpu = false;
  std::uint32_t compute_units = 1;
  std::uint64_t memory_bytes = 0;
  Records records = Records::values;
  /// What even the smallest chunk takes, such as halos and totals.
  ChunkCost least;
  Multiple multiple;
  /// What a chunk's host memory is divided by before it counts.
  std::uint64_t discount = 1;
};

}  // namespace clyoke::schedule
