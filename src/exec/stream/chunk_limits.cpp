#include "exec/stream/chunk_limits.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "job/launch_range.h"

namespace clyoke::exec {
namespace {

/// Inputs plus results. Larger chunks move no faster, and pinning memory for them takes longer.
constexpr std::uint64_t most_host_bytes = std::uint64_t{32} << 20;
constexpr std::uint64_t most_cpu_scratch_bytes = std::uint64_t{64} << 20;
/// So that `count` fits an `int`.
constexpr std::uint64_t most_records = std::uint64_t{1} << 30;
constexpr std::uint64_t least_first_bytes = std::uint64_t{64} << 10;

std::uint64_t host_bytes(const Layout& layout) {
  return layout.bytes(Flow::up) + layout.bytes(Flow::down);
}

std::uint64_t scaled(std::uint64_t count, double factor) {
  return static_cast<std::uint64_t>(std::ceil(static_cast<double>(count) * factor));
}

bool fits_local_memory(const DeviceJob& job, const ReadyKernel& kernel, const Layout& layout) {
  const std::optional<job::Expression>& condition = kernel.bound().spec->condition;
  return (condition && !condition->holds(layout.scope)) ||
         job::local_bytes(kernel.bound(), layout.scope) <= job.device().info().local_memory;
}

/// A range such as `count * GROUP` is whole work-groups for any count, though it is not rounded.
bool takes_any_count(const DeviceJob& job, const ReadyKernel& kernel) {
  try {
    for (const std::uint64_t count : {1, 3, 1021})
      kernel.range(Layout(job, 0, {count, count, 1}).scope);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

ChunkLimits::ChunkLimits(const DeviceJob& job, bool is_lines) : job_(job), is_lines_(is_lines) {
  const Layout least(job, 0, {1, 1, 0});
  for (const Block& block : least.blocks) job.check_size(block.part, block.size, ErrorKind::job);
  for (const ReadyKernel& kernel : job.run_kernels()) {
    // It says why, and so leaves out just this device.
    if (!fits_local_memory(job, kernel, least)) kernel.range(least.scope);
  }
  least_host_bytes_ = host_bytes(least);
  least_scratch_bytes_ = least.bytes(Flow::stays);
}

bool ChunkLimits::fits(const ChunkSize& size, std::uint64_t slack) const {
  const device::Device& device = job_.device();
  const Layout layout(job_, 0, size);
  const std::uint64_t scratch_limit =
      device.shares_host_memory() ? most_cpu_scratch_bytes : device.info().memory_bytes / 16;
  // A chunk may always grow to twice its fixed part, or a wide halo would be most of the work.
  return host_bytes(layout) <=
             least_host_bytes_ + slack * std::max(most_host_bytes, least_host_bytes_) &&
         layout.bytes(Flow::stays) <= least_scratch_bytes_ + slack * scratch_limit &&
         std::ranges::all_of(
             job_.run_kernels(),
             [&](const ReadyKernel& kernel) { return fits_local_memory(job_, kernel, layout); }) &&
         std::ranges::all_of(layout.blocks, [this](const Block& block) {
           return block.size <= job_.size_limit(block.part);
         });
}

Multiple ChunkLimits::multiple() const {
  const std::optional<std::size_t> user_local = job_.plan().options.local;
  Multiple all;
  for (const ReadyKernel& kernel : job_.run_kernels()) {
    const std::uint64_t records = job::chunk_multiple(kernel.bound(), job_.scope(),
                                                      target_of(job_.device().info()), user_local);
    const bool is_fixed = user_local || !kernel.bound().spec->local.empty() ||
                          kernel.bound().signature.required_local[0] != 0;
    if (is_fixed && records > 1 && takes_any_count(job_, kernel)) continue;
    all = {std::lcm(all.records, records), all.is_required || (is_fixed && records > 1)};
  }
  return all;
}

Capacity ChunkLimits::capacity(double units_per_record) const {
  const auto size_of_chunk = [&](std::uint64_t count) {
    if (!is_lines_) return ChunkSize{count};
    return ChunkSize{count, scaled(count, units_per_record), scaled(1, units_per_record)};
  };
  std::uint64_t records = 1;
  while (records < most_records && fits(size_of_chunk(2 * records), 1)) records *= 2;
  for (std::uint64_t step = records / 2, last = records / 16; step > last; step /= 2) {
    if (records < most_records && fits(size_of_chunk(records + step), 1)) records += step;
  }

  Capacity capacity;
  capacity.largest = scaled(records, units_per_record);
  capacity.bytes_per_unit =
      static_cast<double>(host_bytes(Layout(job_, 0, size_of_chunk(records)))) /
      static_cast<double>(capacity.largest);
  capacity.multiple = multiple();

  const device::Info& info = job_.device().info();
  std::uint64_t first = std::uint64_t{info.units} * (info.is_cpu() ? 16 : 256);
  const auto is_bytes = [](const job::Buffer& buffer) {
    return buffer.role() == job::Role::input && buffer.content == job::Content::bytes;
  };
  // A kernel over bytes gives many of them to each work-item.
  if (std::ranges::any_of(job_.plan().buffers, is_bytes)) {
    first = std::max(16 * first, least_first_bytes);
  }
  capacity.traits.first_size = std::min(scaled(first, units_per_record), capacity.largest);
  // Unless records are large, less will do: lines have small results, and what is read for a GPU
  // should still be in the cache when it goes up.
  const std::uint64_t divisor = (is_lines_ ? 2UL : 1UL) * (info.is_cpu() ? 1UL : 2UL);
  capacity.largest = std::clamp(2 * capacity.traits.first_size,
                                (capacity.largest + divisor - 1) / divisor, capacity.largest);
  return capacity;
}

}  // namespace clyoke::exec
