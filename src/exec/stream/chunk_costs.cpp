#include "exec/stream/chunk_costs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "exec/stream/layout.h"
#include "job/launch_range.h"

namespace clyoke::exec {
namespace {

using Records = schedule::ChunkLimits::Records;

Records records_of(const job::Plan& plan) {
  for (const job::Buffer& buffer : plan.buffers) {
    if (buffer.role() != job::Role::input) continue;
    if (buffer.content == job::Content::lines) return Records::lines;
    if (buffer.content == job::Content::bytes) return Records::bytes;
  }
  return Records::values;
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
      kernel.range(Layout(job, ChunkSize{count, count, 1}).scope);
    return true;
  } catch (const Error&) {
    return false;
  }
}

schedule::Multiple multiple_for(const DeviceJob& job) {
  const std::optional<std::size_t> user_local = job.plan().options.local;
  // The source keeps to the cut's own multiple, which a mere preference must not make much larger.
  constexpr std::uint64_t most_preferred = std::uint64_t{1} << 16;
  const job::Cut& cut = job.plan().cut;
  schedule::Multiple all;
  if (cut.how == job::Cutting::whole) return all;
  for (const ReadyKernel& kernel : job.run_kernels()) {
    const std::uint64_t records = job::chunk_multiple(kernel.bound(), job.scope(),
                                                      target_of(job.device().info()), user_local);
    const bool is_required = records > 1 && (user_local || job::fixes_group(kernel.bound()));
    if (!is_required && std::lcm(records, cut.multiple) > most_preferred) continue;
    if (!is_required || !takes_any_count(job, kernel)) all = all.with({records, is_required});
  }
  return all;
}

}  // namespace

ChunkCosts::ChunkCosts(const DeviceJob& job) : job_(job) {
  const ChunkSize one{1, 1, 0};
  const Layout least(job, one);
  for (const Block& block : least.blocks) job.check_size(block.part, block.size, ErrorKind::job);
  for (const ReadyKernel& kernel : job.run_kernels()) {
    // It says why, and so leaves out just this device.
    if (!fits_local_memory(job, kernel, least)) kernel.range(least.scope);
  }
  const device::Info& info = job.device().info();
  limits_ = {info.is_cpu(),          info.units,   info.memory_bytes,
             records_of(job.plan()), cost_of(one), multiple_for(job)};
}

bool ChunkCosts::tolerates(const ChunkSize& size, bool in_place) const {
  if (in_place) return limits_.for_chunks_in_place().tolerates(cost_of(size));
  const std::scoped_lock lock(mutex_);
  if (tolerated_ != size && limits_.tolerates(cost_of(size))) tolerated_ = size;
  return tolerated_ == size;
}

schedule::ChunkCost ChunkCosts::cost_of(const ChunkSize& size) const {
  const job::Cut& cut = job_.plan().cut;
  const std::uint64_t most = std::min(cut.most_records, cut.most_countable);
  if (size.count > std::max<std::uint64_t>(most, 1)) return {.is_allowed = false};
  const Layout layout(job_, size);
  const auto has_room = [&](const ReadyKernel& it) { return fits_local_memory(job_, it, layout); };
  const auto fits = [&](const Block& block) { return block.size <= job_.size_limit(block.part); };
  return {layout.bytes(Flow::up) + layout.bytes(Flow::down) + layout.bytes(Flow::up_and_down),
          layout.bytes(Flow::stays),
          std::ranges::all_of(job_.run_kernels(), has_room) &&
              std::ranges::all_of(layout.blocks, fits)};
}

schedule::Capacity ChunkCosts::capacity(double units_per_record, bool in_place) const {
  const auto units_in = [&](std::uint64_t count) {
    return static_cast<std::uint64_t>(std::ceil(static_cast<double>(count) * units_per_record));
  };
  const auto cost = [&](std::uint64_t count) {
    return cost_of({count, units_in(count), units_in(1)});
  };
  if (in_place) return limits_.for_chunks_in_place().capacity(cost, units_per_record);
  const std::scoped_lock lock(mutex_);
  if (!capacity_ || std::abs(capacity_->units_per_record / units_per_record - 1) > 0.1) {
    capacity_ = limits_.capacity(cost, units_per_record);
  }
  return *capacity_;
}

schedule::WarmStart ChunkCosts::warm_start() const {
  const std::scoped_lock lock(mutex_);
  return warm_start_;
}

void ChunkCosts::note_chunk(schedule::Size size, schedule::Time seconds) const {
  const std::scoped_lock lock(mutex_);
  warm_start_.observe(size, seconds);
}

}  // namespace clyoke::exec
