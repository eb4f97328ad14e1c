#include "analyze/tune_launches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "compiler/structure.h"
#include "exec/prepare/compile.h"
#include "exec/prepare/tuning.h"
#include "job/bare_launch.h"
#include "job/messages.h"

namespace clyoke::analyze {
namespace {

constexpr std::uint64_t fewest_in_block = 32;
constexpr std::uint64_t most_in_block = 1024;

std::uint64_t threads_in(const std::vector<std::uint64_t>& block) {
  return std::accumulate(block.begin(), block.end(), std::uint64_t{1}, std::multiplies());
}

/// `least`, and its doubles up to `most`.
Axis doubling_axis(std::string name, std::uint64_t least, std::uint64_t most, std::uint64_t usual) {
  Axis axis{std::move(name), {}, static_cast<std::int64_t>(usual)};
  for (std::uint64_t value = least; value <= most; value *= 2) {
    if (value != usual) axis.values.push_back(static_cast<std::int64_t>(value));
  }
  axis.values.insert(std::ranges::lower_bound(axis.values, axis.usual), axis.usual);
  return axis;
}

}  // namespace

std::optional<LaunchChoices> LaunchChoices::of(const job::Plan& plan, const device::Info& device) {
  const RunOptions& given = plan.options;
  if (!plan.spec->is_bare || given.local) return std::nullopt;
  const auto analysis = exec::analysis_for(plan, device, exec::default_scope(plan, device));
  const auto* kernel = job::find_named(analysis->kernels, plan.spec->run.front().kernel);
  // Without a footprint, nothing checks a launch that the kernel was not written for.
  if (kernel == nullptr || !kernel->footprint || kernel->required_local[0] != 0)
    return std::nullopt;
  const compiler::Queries queries(*kernel->footprint);
  // Such a loop gets a work-item for each record, whatever the grid.
  const bool is_free = kernel->footprint->is_grid_stride;
  const bool strides =
      !is_free && given.grid.size() <= 1 &&
      (queries.asks(compiler::Op::global_size, 0) || queries.asks(compiler::Op::num_groups, 0));
  const bool is_given = !given.block.empty() || (!given.grid.empty() && !is_free);
  if (!is_given && !strides && !queries.sees_group()) return std::nullopt;
  return LaunchChoices(given, device, strides);
}

LaunchChoices::LaunchChoices(const RunOptions& given, const device::Info& device, bool strides)
    : given_(given), block_(given.block.empty() ? std::vector{job::usual_block} : given.block) {
  given_.unchecked = false;
  block_.resize(std::max(block_.size(), given.grid.size()), 1);
  if (block_.size() == 1) {
    axes_.push_back(doubling_axis("block", fewest_in_block, most_in_block, block_[0]));
  } else {
    axes_.push_back(doubling_axis("block_x", 4, most_in_block, block_[0]));
    axes_.push_back(doubling_axis("block_y", 1, most_in_block / 4, block_[1]));
  }
  if (!strides || block_.size() > 1) return;
  constexpr std::uint64_t most_per_unit = 64;
  Axis& grid = axes_.emplace_back(doubling_axis("grid", device.units, most_per_unit * device.units,
                                                given.grid.empty() ? 0 : given.grid[0]));
  // A work-item for each record lies beyond the largest grid, and the search goes step by step.
  if (grid.usual == 0) std::ranges::rotate(grid.values, grid.values.begin() + 1);
}

bool LaunchChoices::allows(const TuningValues& values) const {
  const std::vector<std::uint64_t> block = options_for(values).block;
  const std::uint64_t threads = threads_in(block);
  return block == block_ || (threads >= fewest_in_block && threads <= most_in_block);
}

RunOptions LaunchChoices::options_for(const TuningValues& values) const {
  RunOptions options = given_;
  options.block = block_;
  for (std::size_t i = 0; i < std::min<std::size_t>(block_.size(), 2); ++i) {
    options.block[i] = static_cast<std::uint64_t>(values[i].second);
    if (given_.grid.empty()) continue;
    options.grid.resize(block_.size(), 1);
    options.grid[i] = (options.grid[i] * block_[i] + options.block[i] - 1) / options.block[i];
  }
  if (const auto& [name, blocks] = values.back(); name == "grid" && blocks != 0) {
    options.grid = {static_cast<std::uint64_t>(blocks)};
  }
  if (options.shared_bytes) {
    const std::uint64_t usual = threads_in(block_);
    *options.shared_bytes *= (threads_in(options.block) + usual - 1) / usual;
  }
  return options;
}

std::string launch_flags(const RunOptions& options) {
  std::string text = fmt::format("--block {}", fmt::join(options.block, ","));
  if (!options.grid.empty()) text = fmt::format("--grid {} {}", fmt::join(options.grid, ","), text);
  if (options.shared_bytes) text += fmt::format(" --shared-bytes {}", *options.shared_bytes);
  return text;
}

}  // namespace clyoke::analyze
