#include "job/bare_roles.h"

#include <algorithm>

#include "compiler/bounds.h"
#include "compiler/structure.h"
#include "job/bare_launch.h"
#include "job/cutting/merging.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

using compiler::AccessKind;

/// Nothing unless the access could be one to a total.
std::optional<Combine> total_of(const compiler::MemoryAccess& access,
                                const ArgumentSignature& argument) {
  const bool sees_value = access.uses_result && access.swap_loop != compiler::SwapLoop::adds_float;
  if (!argument.type || argument.type->lanes > 1 || sees_value) return std::nullopt;
  return combine_of(access, argument.type->scalar);
}

bool is_integer_value(const ArgumentSignature& argument) {
  return argument.passing == Passing::value && argument.type && !is_float(argument.type->scalar);
}

/// Nothing if it does not fit.
std::vector<std::byte> integer_bytes(const ArgumentSignature& argument, const Value& value) {
  try {
    return encode(value, argument.type->scalar, argument.name);
  } catch (const Error&) {
    return {};
  }
}

/// A launch of that many work-items, with the integers that the user has set.
compiler::LaunchValues launch_with_values(const compiler::KernelInfo& kernel,
                                          std::uint64_t work_items, const RunOptions& options) {
  std::uint64_t group = options.block.empty() ? usual_block : options.block.front();
  if (kernel.required_local[0] != 0) group = kernel.required_local[0];
  compiler::LaunchValues launch;
  work_items += group - 1 - (work_items - 1) % group;
  launch.dimensions[0] = {0, work_items, work_items, options.local.value_or(group)};
  for (std::size_t i = 1; i < options.grid.size(); ++i) {
    const std::uint64_t size = i < options.block.size() ? options.block[i] : 1;
    launch.dimensions.at(i) = {0, options.grid[i] * size, options.grid[i] * size, size};
  }
  for (const ArgumentSignature& argument : kernel.arguments) {
    std::vector<std::byte>& bytes = launch.arguments.emplace_back();
    for (const auto& [name, text] : options.values) {
      const auto number =
          name == argument.name && is_integer_value(argument) ? parse_number(text) : std::nullopt;
      if (number) bytes = integer_bytes(argument, *number);
    }
  }
  return launch;
}

/// A multiple of what work-items usually take together. A miss here is a failed check at worst.
constexpr std::uint64_t trial_step = std::uint64_t{15} << 12;
constexpr std::uint64_t other_value = 3;

/// A launch with more work-items than the `records` that the argument `bound` is set to.
compiler::LaunchValues launch_past_bound(const compiler::KernelInfo& kernel, std::size_t bound,
                                         std::uint64_t records, const RunOptions& options) {
  compiler::LaunchValues launch = launch_with_values(kernel, records + trial_step, options);
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const ArgumentSignature& argument = kernel.arguments[i];
    if (!is_integer_value(argument) || !launch.arguments[i].empty()) continue;
    // Another bound, such as `count`, must not be what stops the kernel.
    const std::uint64_t unset = argument.name == "count" ? records + trial_step : other_value;
    launch.arguments[i] = integer_bytes(argument, i == bound ? records : unset);
  }
  return launch;
}

/// The end of the bytes of that argument that the launch may touch.
std::int64_t end_of(const compiler::Footprint& footprint,
                    const std::vector<compiler::AccessBounds>& bounds, std::size_t argument) {
  std::int64_t end = 0;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    if (footprint.objects[footprint.accesses[i].object].argument == argument)
      end = std::max(end, bounds[i].end);
  }
  return end;
}

}  // namespace

std::vector<PointerUse> pointer_uses(const compiler::KernelInfo& kernel) {
  std::vector<PointerUse> uses(kernel.arguments.size());
  if (const auto& footprint = kernel.footprint) {
    const compiler::Queries queries(*footprint);
    for (const compiler::MemoryAccess& access : footprint->accesses) {
      const auto argument = footprint->objects[access.object].argument;
      if (!argument) continue;
      PointerUse& use = uses.at(*argument);
      const std::optional<Combine> combine = total_of(access, kernel.arguments[*argument]);
      use.combine = !use.is_known || use.combine == combine ? combine : std::nullopt;
      use.is_known = true;
      use.is_read = use.is_read || access.kind != AccessKind::write;
      use.is_written = use.is_written || access.kind != AccessKind::read;
      use.follows_id =
          use.follows_id || queries.grows_with_id(access.offset, queries.last_dimension());
    }
  }
  for (std::size_t i = 0; i < uses.size(); ++i) {
    if (uses[i].is_known) continue;
    const ArgumentSignature& argument = kernel.arguments[i];
    const bool is_const = argument.is_const || argument.passing == Passing::constant_pointer;
    uses[i] = {.is_read = is_const, .is_written = !is_const, .follows_id = true};
  }
  return uses;
}

std::optional<std::uint64_t> elements_reached(const compiler::KernelInfo& kernel,
                                              std::size_t argument, const RunOptions& options) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 24;
  const auto launch = launch_with_values(kernel, std::uint64_t{1} << 30, options);
  const std::int64_t end =
      end_of(*kernel.footprint, compiler::bounds_of(*kernel.footprint, launch), argument);
  const auto size = static_cast<std::int64_t>(kernel.arguments[argument].size);
  if (end > most_elements * size) return std::nullopt;
  return std::max<std::int64_t>((end + size - 1) / size, 1);
}

bool is_bound_of_inputs(const compiler::KernelInfo& kernel, std::size_t bound,
                        const std::vector<std::size_t>& inputs, const RunOptions& options) {
  if (!kernel.footprint || !is_integer_value(kernel.arguments[bound])) return false;
  for (const std::uint64_t records : {7 * trial_step, 11 * trial_step}) {
    const compiler::LaunchValues launch = launch_past_bound(kernel, bound, records, options);
    const auto bounds = compiler::bounds_of(*kernel.footprint, launch);
    bool is_reached = false;
    for (const std::size_t input : inputs) {
      const ArgumentSignature& pointer = kernel.arguments[input];
      const bool has_rows = find_named(kernel.arguments, pointer.name + "_width") != nullptr;
      const auto size =
          static_cast<std::int64_t>(records * pointer.size * (has_rows ? other_value : 1));
      const std::int64_t end = end_of(*kernel.footprint, bounds, input);
      if (end > size) return false;
      // A kernel may read just some fields or lanes of its last element.
      is_reached = is_reached || size - end < static_cast<std::int64_t>(pointer.size);
    }
    if (!is_reached) return false;
  }
  return true;
}

}  // namespace clyoke::job
