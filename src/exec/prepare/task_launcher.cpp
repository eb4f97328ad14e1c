#include "exec/prepare/task_launcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "clyoke/error.h"

namespace clyoke::exec {
namespace {

/// The timed tasks of each form after which a choice counts as made.
constexpr std::uint32_t settling_count = 8;

std::uint64_t divided_up(std::uint64_t number, std::uint64_t divisor) {
  return (number + divisor - 1) / divisor;
}

bool is_settled(const compiler::FormTimings& timings) {
  return std::ranges::min(timings.count) >= settling_count;
}

std::optional<double> gain_of(const compiler::FormTimings& timings) {
  return timings.gain > 0 ? std::optional<double>(timings.gain) : std::nullopt;
}

}  // namespace

compiler::TaskPlan plan_units(const job::LaunchRange& range, compiler::GroupSize shape) {
  compiler::TaskPlan plan{{range.global[0], range.global[1], range.global[2]}, range.dimensions};
  plan.columns = divided_up(plan.size[0], shape[0]);
  plan.rows = plan.size[1] / shape[1];
  plan.units = plan.columns * plan.rows * (plan.size[2] / shape[2]);
  return plan;
}

TaskLauncher::TaskLauncher(std::shared_ptr<device::Device> device,
                           const compiler::RewrittenKernel& kernel,
                           std::optional<compiler::GroupSize> group, std::size_t own_arguments)
    : device_(std::move(device)), forms_(kernel.forms.value()), group_(group) {
  using compiler::HiddenArgument;
  const auto plan =
      std::ranges::find(kernel.hidden, HiddenArgument::Kind::task_plan, &HiddenArgument::kind);
  plan_argument_ = static_cast<unsigned>(own_arguments + (plan - kernel.hidden.begin()));
  if (forms_.lanes == 1 || !forms_.has_plain) return;

  Records records;
  const device::Info& info = device_->info();
  if (!is_forced_) {
    // With so few lanes at work, the plain form is the better guess.
    for (std::size_t record = 0; record < records.size(); ++record) {
      if (forms_.lanes >> record < 4) records[record].winner = 0;
    }
    if (!info.cache_folder.empty()) {
      file_ = {std::filesystem::path(info.cache_folder) / "forms",
               Key<Records>::of(kernel.text, info.name, info.platform, info.driver)};
    }
    const std::string kept = file_.load().value_or("");
    if (kept.size() == sizeof records) std::memcpy(&records, kept.data(), sizeof records);
  }
  records_ = device::allocate_pages(sizeof records);
  std::memcpy(records_.get(), &records, sizeof records);
  saved_verdicts_ = verdicts();
}

compiler::TaskPlan TaskLauncher::plan_for(const job::LaunchRange& range) const {
  const std::uint64_t cores = device_->info().units;
  // Few work-items may each be heavy, and must still spread over the cores.
  const std::uint64_t share = is_forced_ ? forms_.lanes : range.items() / (2 * cores);
  const auto unit_items = static_cast<std::uint32_t>(std::bit_floor(
      std::clamp<std::uint64_t>(std::min(share, std::bit_ceil(range.global[0])), 1, forms_.lanes)));
  const compiler::GroupSize shape = group_.value_or(compiler::GroupSize{unit_items, 1, 1});
  compiler::TaskPlan plan = plan_units(range, shape);
  if (!group_) {
    plan.unit_items = unit_items;
    plan.record = static_cast<std::uint32_t>(std::countr_zero(forms_.lanes / unit_items));
  }

  // Many tasks even out the cores' loads, and each costs about as much as 50 light work-items.
  constexpr std::uint64_t most_per_core = 512;
  constexpr std::uint64_t fewest_per_core = 8;
  constexpr std::uint64_t ample_items = 2048;
  const std::uint64_t ample_units = ample_items / shape[0] / shape[1] / shape[2];
  plan.task_units = std::max(divided_up(plan.units, cores * most_per_core),
                             std::min(ample_units, plan.units / (cores * fewest_per_core)));
  if (forms_.frame_bytes > 0) {
    const std::uint64_t room = device_->info().largest_allocation / forms_.frame_bytes;
    plan.task_units = divided_up(plan.units, std::clamp<std::uint64_t>(room, 1, 2 * cores));
  }
  return plan;
}

compiler::TaskPlan TaskLauncher::plan_within_launch(const job::LaunchRange& range) const {
  compiler::TaskPlan plan = plan_for(range);
  // A member runs its units of a row together, so it fills more lanes than such a task did.
  const bool has_more_lanes = plan.unit_items < std::min<std::uint64_t>(plan.size[0], forms_.lanes);
  const bool widens = !group_ && has_more_lanes && plan.size[0] >= 8;
  plan.record = records_ && (widens || timings(plan.record).winner == 1) ? 1 : 0;
  return plan;
}

/// Until the choice is settled, each launch begins with timed tasks. After that the loser gets
/// about 0.5% of the time, so that other data can change the choice.
void TaskLauncher::plan_timing(compiler::TaskPlan& plan, std::uint64_t tasks) {
  const compiler::FormTimings known = timings(plan.record);
  latest_record_ = plan.record;
  plan.timed_phase = tasks_launched_ + 1;
  tasks_launched_ += static_cast<std::uint32_t>(tasks);
  if (!is_settled(known)) {
    plan.timed_first = settling_count;
    plan.timed_period = 512;
  } else if (const auto gain = gain_of(known)) {
    const std::uint64_t cores = device_->info().units;
    // In a launch of few tasks, all cores wait for a slow one.
    const auto waiting = static_cast<double>(tasks < 32 * cores ? cores : 1);
    const double loss = std::max(*gain, 1 / std::max(*gain, 1e-3)) - 1;
    plan.timed_period = 2 * static_cast<std::uint32_t>(std::clamp(100 * loss * waiting, 32.0, 1e6));
  }
}

void TaskLauncher::launch(device::Queue& queue, device::Kernel& kernel,
                          const job::LaunchRange& range, device::Memory& frames) {
  compiler::TaskPlan plan = plan_for(range);
  const std::uint64_t tasks = divided_up(plan.units, plan.task_units);
  unsigned index = plan_argument_;
  if (records_) {
    if (!is_forced_) plan_timing(plan, tasks);
    if (!shared_records_) shared_records_ = device_->wrap({records_.get(), sizeof(Records)}, true);
    kernel.set_memory(++index, shared_records_);
  }
  if (forms_.frame_bytes > 0) {
    const device::Info& info = device_->info();
    if (forms_.frame_bytes > info.largest_allocation) {
      throw Error(
          ErrorKind::job,
          fmt::format("a work-group has {} bytes of private memory, and the device allows {}",
                      forms_.frame_bytes, info.largest_allocation));
    }
    const std::uint64_t most_tasks =
        std::min<std::uint64_t>(info.largest_allocation / forms_.frame_bytes, 2UL * info.units);
    if (!frames) frames = device_->allocate(most_tasks * forms_.frame_bytes);
    kernel.set_memory(++index, frames);
  }
  kernel.set_value(plan_argument_, std::as_bytes(std::span(&plan, 1)));
  queue.launch(kernel, 1, {tasks, 1, 1}, std::array<std::size_t, 3>{1, 1, 1});
}

compiler::FormTimings TaskLauncher::timings(std::uint32_t record) const {
  compiler::FormTimings copy;
  std::memcpy(&copy, records_.get() + record * sizeof copy, sizeof copy);
  return copy;
}

std::uint32_t TaskLauncher::verdicts() const {
  std::uint32_t bits = 0;
  for (std::uint32_t record = 0; record < std::tuple_size_v<Records>; ++record) {
    const compiler::FormTimings known = timings(record);
    // Short runs add up to a settled choice.
    const std::uint32_t progress = std::min(std::ranges::min(known.count), settling_count) / 4;
    bits = 8 * bits + 2 * progress + known.winner;
  }
  return bits;
}

void TaskLauncher::remember() {
  if (!records_ || file_.path().empty()) return;
  const std::uint32_t now = verdicts();
  if (saved_verdicts_.exchange(now) == now) return;
  file_.try_to_save({reinterpret_cast<const char*>(records_.get()), sizeof(Records)});
}

std::optional<double> TaskLauncher::gain() const {
  return records_ ? gain_of(timings(latest_record_)) : std::nullopt;
}

bool TaskLauncher::is_widened_form_used() const {
  return !forms_.has_plain || (records_ && timings(latest_record_).winner == 1);
}

}  // namespace clyoke::exec
