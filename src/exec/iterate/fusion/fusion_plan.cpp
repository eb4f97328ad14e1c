#include "exec/iterate/fusion/fusion_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "exec/iterate/fusion/until_ranges.h"
#include "job/spec.h"

namespace clyoke::exec {
namespace {

using compiler::Fusion;
using Kind = Fusion::Argument::Kind;

constexpr std::uint64_t divided_upward(std::uint64_t number, std::uint64_t divisor) {
  return (number + divisor - 1) / divisor;
}

[[noreturn]] void refuse(const Launches::Entry& entry, std::string_view cause) {
  const job::BoundKernel& kernel = entry.variant->bound;
  throw Unfusable(
      fmt::format("{}: kernel '{}' {}", kernel.spec->origin, kernel.signature.name, cause));
}

/// The blocks that some work reads and writes.
struct Touched {
  std::set<std::uint32_t> read;
  std::set<std::uint32_t> written;

  bool conflicts_with(const Touched& other) const {
    const auto overlap = [](const auto& one, const auto& two) {
      return std::ranges::any_of(one, [&](std::uint32_t block) { return two.contains(block); });
    };
    return overlap(written, other.read) || overlap(written, other.written) ||
           overlap(read, other.written);
  }
};

class FusionPlanner {
 public:
  FusionPlanner(const Stepper& stepper, FusionPlan& plan)
      : stepper_(stepper), job_(stepper.job()), plan_(plan), fusion_(plan.fusion) {}

  void plan() {
    if (entries().empty()) throw Unfusable("it runs no kernel");
    for (const Launches::Entry& entry : entries()) require_fusable(entry);
    fusion_.compute_capability = job_.device().info().compute_capability;
    if (!entries().front().variant->rewrite.tasks) fusion_.group_items = choose_group();

    // The probes of the step before may still be reading.
    for (const Probe& probe : stepper_.probes())
      pending_.read.insert(block_of(job::BufferPart{probe.buffer}));
    for (const std::size_t buffer : stepper_.resets()) add_reset(buffer);
    for (const Launches::Entry& entry : entries()) add_call(entry);
    fusion_.actions.emplace_back(Fusion::Meeting{true});
    for (const auto& [one, other] : stepper_.swaps())
      fusion_.actions.emplace_back(Fusion::Swap{block_of(one), block_of(other)});
    for (std::size_t i = 0; i < stepper_.probes().size(); ++i) add_probe(i);
    for (const auto& [buffer, range] : until_ranges(job_.plan(), job_.scope())) {
      fusion_.tests.push_back(
          {block_of(job::BufferPart{buffer}), job_.plan().buffers[buffer].type.scalar});
      plan_.ranges.push_back(range);
    }
    fusion_.blocks = static_cast<std::uint32_t>(plan_.blocks.size());
    fusion_.columns = static_cast<std::uint32_t>(plan_.columns.size());
    choose_member_counts();
  }

 private:
  const std::vector<Launches::Entry>& entries() const { return stepper_.launches().entries(); }

  static std::optional<compiler::GroupSize> group_of(const Launches::Entry& entry) {
    if (!entry.kernel->sees_group()) return std::nullopt;
    const auto [x, y, z] = entry.facts.range.value().local.value();
    return compiler::GroupSize{static_cast<std::uint32_t>(x), static_cast<std::uint32_t>(y),
                               static_cast<std::uint32_t>(z)};
  }

  void require_fusable(const Launches::Entry& entry) const {
    const KernelVariant& variant = *entry.variant;
    if (!variant.bound.signature.footprint) throw Unfusable(variant.bound.signature.obstacle);
    if (!entry.facts.range) refuse(entry, "has a range that changes with the step");
    if (!variant.rewrite.carries.empty()) refuse(entry, "adds to a sum that may wrap");
    if (entry.kernel->sees_group() && !entry.facts.range->local)
      refuse(entry, "leaves its work-group to the driver");
    if (variant.rewrite.tasks.has_value() != entries().front().variant->rewrite.tasks.has_value())
      refuse(entry, "is left to the driver");
    if (variant.rewrite.tasks) return;
    if (!entry.kernel->has_fusable_device())
      throw Unfusable("the device's driver is not known to allow it");
    if (!variant.rewrite.is_repeatable) refuse(entry, "has too many work-items to gain");
    if (!variant.obstacle.empty()) throw Unfusable(variant.obstacle);
  }

  /// That of the kernels that see theirs, or else one that leaves few members to meet.
  std::uint32_t choose_group() const {
    std::uint32_t fixed = 0;
    std::uint64_t most_items = 0;
    for (const Launches::Entry& entry : entries()) {
      most_items = std::max(most_items, entry.facts.range->items());
      const auto group = group_of(entry);
      if (!group) continue;
      const std::uint32_t items = (*group)[0] * (*group)[1] * (*group)[2];
      if (fixed != 0 && items != fixed) refuse(entry, "needs another work-group than the others");
      fixed = items;
    }
    if (fixed != 0) return fixed;
    std::uint32_t items = 128;
    while (items < 512 && divided_upward(most_items, items) > job_.device().info().units)
      items *= 2;
    return items;
  }

  void choose_member_counts() {
    const std::uint64_t units = job_.device().info().units;
    std::set<std::uint64_t> counts;
    if (fusion_.group_items == 0) {
      // Half of a CPU's threads may share cores with the others.
      counts = {1, divided_upward(units, 4), divided_upward(units, 2), units};
    } else {
      // A multiprocessor holds 2,048 work-items if they need few registers.
      const std::uint64_t most_resident = units * std::max(2048U / fusion_.group_items, 1U);
      counts = {units, divided_upward(most_resident, 2), most_resident};
      if (widest_ <= 8) counts.insert(1);
    }
    for (const std::uint64_t count : counts) {
      const auto useful = static_cast<std::uint32_t>(std::min(count, widest_));
      if (std::ranges::count(plan_.member_counts, useful) == 0)
        plan_.member_counts.push_back(useful);
    }
  }

  std::uint32_t block_of(const FusionPlan::Block& block) {
    if (std::ranges::count(plan_.blocks, block) == 0) plan_.blocks.push_back(block);
    return static_cast<std::uint32_t>(std::ranges::find(plan_.blocks, block) -
                                      plan_.blocks.begin());
  }

  std::uint32_t add_column(const Launches::Entry& entry, const job::ValueArgument* value) {
    plan_.columns.push_back({&entry, value});
    return static_cast<std::uint32_t>(plan_.columns.size() - 1);
  }

  /// Has the members meet first if the work depends on any since they last did.
  void add(Fusion::Action action, const Touched& touched) {
    if (touched.conflicts_with(pending_)) {
      fusion_.actions.emplace_back(Fusion::Meeting{});
      pending_ = {};
      groups_pending_ = 0;
    }
    fusion_.actions.push_back(std::move(action));
    pending_.read.insert(touched.read.begin(), touched.read.end());
    pending_.written.insert(touched.written.begin(), touched.written.end());
  }

  void add_reset(std::size_t buffer) {
    const Fusion::Copy copy{block_of(FusionPlan::Filled{buffer}),
                            block_of(job::BufferPart{buffer})};
    add(copy, {.written = {copy.to}});
    plan_.copies.push_back({.bytes = job_.bytes_in(buffer)});
  }

  void add_probe(std::size_t index) {
    const Probe& probe = stepper_.probes()[index];
    fusion_.actions.emplace_back(
        Fusion::Copy{block_of(job::BufferPart{probe.buffer}), block_of(FusionPlan::Series{index})});
    plan_.copies.push_back({probe.offset, probe.size, probe.size});
  }

  bool ever_changes(const job::BufferPart& part) const {
    const auto is_swapped = [&](const auto& pair) {
      return pair.first == part || pair.second == part;
    };
    return job_.is_written(part) || std::ranges::count(stepper_.resets(), part.buffer) > 0 ||
           std::ranges::any_of(stepper_.swaps(), is_swapped);
  }

  Fusion::Argument source_of(const Launches::Entry& entry, std::size_t index, Touched& touched) {
    const job::BoundKernel& kernel = entry.variant->bound;
    const job::Argument& argument = kernel.arguments[index];
    if (const auto* buffer = std::get_if<job::BufferArgument>(&argument)) {
      if (!ever_changes(buffer->target)) return {};
      if (kernel.signature.arguments[index].passing == Passing::constant_pointer)
        refuse(entry, "reads constant memory that the loop changes");
      const std::uint32_t block = block_of(buffer->target);
      (may_write(kernel, index) ? touched.written : touched.read).insert(block);
      return {Kind::block, block};
    }
    const auto* value = std::get_if<job::ValueArgument>(&argument);
    if (value == nullptr || !entry.facts.values[index].empty()) return {};
    if (!kernel.signature.arguments[index].type || value->size > sizeof(std::uint64_t))
      refuse(entry, "takes a struct that changes with the step");
    const job::ValueArgument::Field& first = value->fields.front();
    if (!first.value.is_name() || is_float(first.type) || size_of(first.type) != value->size)
      return {Kind::column, add_column(entry, value)};
    plan_.step_arguments.push_back(value);
    return {Kind::step};
  }

  compiler::TaskPlan tasks_of(const Launches::Entry& entry, const Fusion::Call& call) const {
    const job::LaunchRange& range = entry.facts.range.value();
    if (entry.variant->tasks) return entry.variant->tasks->plan_within_launch(range);
    compiler::TaskPlan tasks = plan_units(range, call.group.value_or(compiler::GroupSize{1, 1, 1}));
    if (fusion_.group_items > 0) tasks.task_units = groups_pending_;
    return tasks;
  }

  void add_call(const Launches::Entry& entry) {
    Fusion::Call call{.rewrite = entry.variant->rewrite,
                      .dimensions = entry.facts.range->dimensions,
                      .group = group_of(entry)};
    Touched touched;
    for (std::size_t index = 0; index < entry.variant->bound.arguments.size(); ++index)
      call.arguments.push_back(source_of(entry, index, touched));
    if (entry.kernel->range_reads_step()) call.condition = add_column(entry, nullptr);
    add(call, touched);

    const compiler::TaskPlan tasks = tasks_of(entry, call);
    plan_.calls.push_back({&entry, tasks});
    groups_pending_ +=
        call.group ? tasks.units : divided_upward(tasks.units, std::max(fusion_.group_items, 1U));
    widest_ = std::max(widest_, groups_pending_);
  }

  const Stepper& stepper_;
  const DeviceJob& job_;
  FusionPlan& plan_;
  Fusion& fusion_;
  /// Since the last meeting.
  Touched pending_;
  std::uint64_t groups_pending_ = 0;
  /// The most members that there is work for between two meetings.
  std::uint64_t widest_ = 1;
};

}  // namespace

FusionPlan::FusionPlan(const Stepper& stepper) {
  FusionPlanner(stepper, *this).plan();
}

}  // namespace clyoke::exec
