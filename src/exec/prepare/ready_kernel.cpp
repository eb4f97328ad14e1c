#include "exec/prepare/ready_kernel.h"

#include <algorithm>

#include "compiler/structure.h"
#include "device/quirks.h"
#include "exec/prepare/compile.h"

namespace clyoke::exec {
namespace {

bool reads_step(const job::Expression& formula) {
  return formula.reads("step");
}

bool is_sized_by_step(const job::Argument& argument) {
  const auto* local = std::get_if<job::LocalBytes>(&argument);
  return local != nullptr && reads_step(local->bytes);
}

bool repeats_a_buffer(const std::vector<job::BufferArgument>& arguments) {
  return std::ranges::any_of(arguments, [&](const job::BufferArgument& argument) {
    return argument.writable &&
           std::ranges::count(arguments, argument.target, &job::BufferArgument::target) > 1;
  });
}

}  // namespace

ReadyKernel::ReadyKernel(const job::Plan& plan, job::BoundKernel bound, const device::Info& device,
                         bool is_checked, KernelVariants::Build build)
    : bound_(std::move(bound)),
      target_(target_of(device)),
      user_local_(plan.options.local),
      proof_(std::make_unique<AccessProof>(plan, bound_, is_checked)),
      variants_(std::make_unique<KernelVariants>(std::move(build), proof_->watched())) {
  const job::KernelSpec& spec = *bound_.spec;
  size_reads_step_ = std::ranges::any_of(spec.global, reads_step) ||
                     std::ranges::any_of(spec.local, reads_step) ||
                     std::ranges::any_of(bound_.arguments, is_sized_by_step);
  condition_reads_step_ = spec.condition && reads_step(*spec.condition);
  widening_ = choose_widening(bound_.signature, device);
  const auto& footprint = bound_.signature.footprint;
  const bool is_in_loop =
      footprint && plan.spec->loop &&
      std::ranges::any_of(plan.spec->run, [&](const auto& it) { return &it == &spec; });
  // Groups meet through PTX's acquire and release, or else through a CPU's coherent caches.
  has_fusable_device_ =
      is_in_loop &&
      (device.compute_capability >= 70 ||
       (fusing() == Wish::always && device::quirks::compiles_for_host(device.platform)));
  // A barrier may also order the accesses through two names for one buffer.
  sees_group_ = footprint && (compiler::Queries(*footprint).sees_group() ||
                              repeats_a_buffer(buffer_arguments()));
}

bool ReadyKernel::may_be_fused(const std::optional<job::LaunchRange>& range) const {
  // A launch of more takes a GPU long enough to hide the next one's cost.
  constexpr std::uint64_t most_items = std::uint64_t{1} << 21;
  return has_fusable_device_ && range && range->items() <= most_items;
}

std::optional<compiler::TaskRequest> ReadyKernel::tasks_for(
    const std::optional<job::LaunchRange>& range, const job::Scope& scope) const {
  if (widening_.register_lanes == 0) return std::nullopt;
  if (!sees_group_) return compiler::TaskRequest{widening_.register_lanes};
  const auto is_steady = [&](const job::Expression& size) {
    return size.is_known(scope) && !reads_step(size);
  };
  if (!range && !std::ranges::all_of(bound_.spec->local, is_steady)) return std::nullopt;
  const auto group = range ? range->local : job::fixed_group(bound_, scope);
  if (!group) return std::nullopt;
  compiler::GroupSize size{};
  std::ranges::transform(*group, size.begin(),
                         [](std::size_t items) { return static_cast<std::uint32_t>(items); });
  return compiler::TaskRequest{widening_.register_lanes, size};
}

std::vector<job::BufferArgument> ReadyKernel::buffer_arguments() const {
  std::vector<job::BufferArgument> buffers;
  for (const job::Argument& argument : bound_.arguments) {
    if (const auto* buffer = std::get_if<job::BufferArgument>(&argument)) {
      buffers.push_back(*buffer);
    }
  }
  return buffers;
}

void ReadyKernel::describe_arguments(const job::Scope& scope, const WindowMap& windows,
                                     Occasion occasion, LaunchFacts& launch) const {
  const bool is_step_known = occasion != Occasion::every_step;
  for (std::size_t index = 0; index < bound_.arguments.size(); ++index) {
    const job::Argument& argument = bound_.arguments[index];
    if (const auto* buffer = std::get_if<job::BufferArgument>(&argument)) {
      launch.windows[index] = windows.at(buffer->target);
    } else if (const auto* local = std::get_if<job::LocalBytes>(&argument)) {
      if (is_step_known || !reads_step(local->bytes))
        launch.windows[index] = Window::whole(local->bytes.size(scope));
    } else if (const auto& value = std::get<job::ValueArgument>(argument);
               is_step_known || !value.reads("step")) {
      launch.values[index] = value.bytes(scope);
    }
  }
}

std::optional<LaunchFacts> ReadyKernel::facts(const job::Scope& scope, const WindowMap& windows,
                                              Occasion occasion,
                                              const job::BoundKernel& build) const {
  const bool is_loop = occasion == Occasion::every_step;
  const bool ignores_condition = is_loop ? condition_reads_step_ : occasion == Occasion::regardless;
  LaunchFacts launch;
  launch.values.resize(bound_.arguments.size());
  launch.windows.resize(bound_.arguments.size());
  try {
    if (!is_loop || !size_reads_step_) {
      if (ignores_condition && build.spec->condition) {
        job::KernelSpec entry = *build.spec;
        entry.condition.reset();
        job::BoundKernel unconditional = build;
        unconditional.spec = &entry;
        launch.range = range(scope, unconditional);
      } else {
        launch.range = range(scope, build);
      }
      if (!launch.range) return std::nullopt;
    }
    describe_arguments(scope, windows, occasion, launch);
  } catch (const Error&) {
    // Its `if` may be there to prevent just that. If not, the step that it runs in says so.
    if (!is_loop || !range_reads_step()) throw;
    for (std::size_t index = 0; index < bound_.arguments.size(); ++index) {
      const auto* buffer = std::get_if<job::BufferArgument>(&bound_.arguments[index]);
      if (buffer != nullptr) launch.windows[index] = windows.at(buffer->target);
    }
  }
  return launch;
}

KernelReport ReadyKernel::report() const {
  KernelReport report{bound_.signature.name};
  const KernelVariant* variant = variants_->latest();
  if (variant != nullptr && variant->tasks) {
    report.lanes = variant->tasks->lanes();
    report.is_widened = variant->tasks->is_widened_form_used();
    report.gain = variant->tasks->gain();
  }
  if (report.lanes > 1 || variant == nullptr) return report;
  if (widening_.register_lanes <= 1) {
    report.obstacle = widening_.obstacle;
  } else {
    report.obstacle =
        variant->rewrite.tasks ? variant->obstacle : "its work-group changes with the step";
  }
  return report;
}

void ReadyKernel::foresee(const compiler::Rewrite& needed) {
  bound_ = variants_->covering(needed).bound;
}

}  // namespace clyoke::exec
