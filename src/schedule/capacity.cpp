#include "schedule/capacity.h"

#include <algorithm>
#include <cmath>

namespace clyoke::schedule {
namespace {

/// Larger chunks move no faster, and pinning memory for them takes longer.
constexpr std::uint64_t most_host_bytes = std::uint64_t{32} << 20;
constexpr std::uint64_t most_cpu_scratch_bytes = std::uint64_t{64} << 20;
/// So that `count` fits an `int`.
constexpr std::uint64_t most_records = std::uint64_t{1} << 30;
constexpr std::uint64_t least_first_bytes = std::uint64_t{64} << 10;

}  // namespace

void WarmStart::observe(Size size, Time seconds) {
  constexpr Time moment = 0.002;
  constexpr double most_growth = 4;
  const double fitting =
      static_cast<double>(size) * std::min(moment / std::max(seconds, 1e-9), most_growth);
  // A quick chunk may just have been a small one.
  size_ = seconds > moment ? fitting : std::max(size_, fitting);
}

Capacity WarmStart::applied_to(Capacity cold) const {
  Size& first = cold.traits.first_size;
  first = std::max(first, std::min(static_cast<Size>(size_), cold.largest));
  return cold;
}

ChunkLimits ChunkLimits::for_chunks_in_place() const {
  ChunkLimits wider = *this;
  // Each core then gets whole huge pages, and the launch is a small part of the time.
  wider.discount = 8;
  return wider;
}

unsigned ChunkLimits::queues(bool is_cpu) {
  // Two chunks keep the cores busy, and a third covers the wait for the feeder. Over a bus, one
  // goes up, one computes and one comes down while the feeder refills a fourth queue.
  return is_cpu ? 3 : 4;
}

bool ChunkLimits::fits(const ChunkCost& cost, std::uint64_t slack) const {
  const std::uint64_t most_scratch = is_cpu ? most_cpu_scratch_bytes : memory_bytes / 16;
  // A chunk may always grow to twice its fixed part, or a wide halo would be most of the work.
  const std::uint64_t most_host = std::max(discount * most_host_bytes, least.host_bytes);
  return cost.is_allowed && cost.host_bytes <= least.host_bytes + slack * most_host &&
         cost.scratch_bytes <= least.scratch_bytes + slack * most_scratch;
}

Capacity ChunkLimits::capacity(const std::function<ChunkCost(std::uint64_t)>& cost_of,
                               double units_per_record) const {
  const auto in_units = [&](std::uint64_t count) {
    return static_cast<Size>(std::ceil(static_cast<double>(count) * units_per_record));
  };
  std::uint64_t count = 1;
  while (count < most_records && fits(cost_of(2 * count))) count *= 2;
  for (std::uint64_t step = count / 2, last = count / 16; step > last; step /= 2) {
    if (count < most_records && fits(cost_of(count + step))) count += step;
  }
  const Size most = in_units(count);

  std::uint64_t first = std::uint64_t{compute_units} * (is_cpu ? 16 : 256);
  // A kernel over bytes gives many of them to each work-item.
  if (records == Records::bytes) first = std::max(16 * first, least_first_bytes);
  // Keeping up with a bus takes nearly all cores, and so one more read at a time.
  const unsigned read_ahead = is_cpu ? 2 : 3;
  const WorkerTraits traits{std::min(in_units(first), most), queues(is_cpu),
                            queues(is_cpu) + read_ahead, !is_cpu};

  // Unless records are large, less will do: lines have small results, and what is read for a GPU
  // should still be in the cache when it goes up.
  const Size divisor = (records == Records::lines ? 2UL : 1UL) * (is_cpu ? 1UL : 2UL);
  return {traits, std::clamp(2 * traits.first_size, (most + divisor - 1) / divisor, most),
          static_cast<double>(cost_of(count).host_bytes) / static_cast<double>(most * discount),
          multiple, units_per_record};
}

}  // namespace clyoke::schedule
