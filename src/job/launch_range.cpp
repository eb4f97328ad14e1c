#include "job/launch_range.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "job/cutting/chunk_view.h"
#include "job/messages.h"

namespace clyoke::job {
namespace {

using Sizes = std::array<std::size_t, 3>;

constexpr std::size_t widest_default_group = 256;
constexpr std::size_t narrow_gpu_group = 128;
constexpr std::size_t narrow_cpu_group = 16;
constexpr std::size_t large_range = 65'536;
constexpr std::size_t groups_per_core = 4;
/// The threads of a GPU that read neighbouring memory together.
constexpr std::size_t gpu_tile_width = 32;
constexpr std::size_t gpu_tile_depth = 8;
constexpr double most_work_items = 0x1p48;
/// No expression can spell these names.
constexpr const char* preferred_size_name = "(preferred group)";
constexpr const char* preferred_from_name = "(preferred from)";

double volume_of(const Sizes& sizes) {
  return static_cast<double>(sizes[0]) * static_cast<double>(sizes[1]) *
         static_cast<double>(sizes[2]);
}

std::string shown_sizes(const Sizes& sizes, std::size_t dimensions) {
  std::string text = std::to_string(sizes[0]);
  for (std::size_t i = 1; i < 3; ++i) {
    if (i < dimensions || sizes[i] != 1) text += fmt::format(" x {}", sizes[i]);
  }
  return text;
}

Sizes evaluate_sizes(const std::vector<Expression>& expressions, const Scope& scope) {
  Sizes sizes{1, 1, 1};
  for (std::size_t i = 0; i < expressions.size(); ++i) sizes[i] = expressions[i].size(scope);
  return sizes;
}

bool is_rounded(const BoundKernel& kernel, std::size_t dimension) {
  return dimension < kernel.spec->global.size() &&
         (kernel.spec->round_up || (dimension == 0 && kernel.takes_count));
}

/// The work-items of one launch, and the dimensions in which there may be more.
struct Extent {
  Sizes global;
  std::array<bool, 3> may_round{};
};

bool group_fits(const Extent& extent, const Sizes& local) {
  for (std::size_t i = 0; i < 3; ++i) {
    if (!extent.may_round[i] && extent.global[i] % local[i] != 0) return false;
  }
  return true;
}

/// The most work-items in a work-group of clyoke's choosing. A CPU's driver keeps the private
/// memory of them all on one thread's stack, and does not lower its own limit for that.
std::size_t group_room(const BoundKernel& kernel, const Target& target) {
  constexpr std::uint64_t stack_room = std::uint64_t{2} << 20;
  const KernelSignature& signature = kernel.signature;
  if (!target.is_cpu) return signature.largest_group;
  return std::min(signature.largest_group, stack_room / std::max(signature.private_bytes, 1UL));
}

std::size_t widest_group_for(const BoundKernel& kernel) {
  return std::bit_floor(
      std::clamp<std::size_t>(kernel.signature.largest_group, 1, widest_default_group));
}

/// PoCL compiles a kernel again for each size, so there are only three.
Sizes default_cpu_group(const BoundKernel& kernel, const Extent& extent, const Target& target) {
  const Sizes& global = extent.global;
  const std::size_t items = global[0] * global[1] * global[2];
  const auto suits = [&](std::size_t size, std::size_t fewest_items) {
    return items >= fewest_items && size <= global[0] && size <= group_room(kernel, target) &&
           group_fits(extent, {size, 1, 1});
  };
  if (suits(widest_default_group, large_range)) return {widest_default_group, 1, 1};
  // Few work-items may each be heavy, and must still spread over the cores.
  if (suits(narrow_cpu_group, narrow_cpu_group * groups_per_core * target.units)) {
    return {narrow_cpu_group, 1, 1};
  }
  return {1, 1, 1};
}

/// A work-group of at most `room` work-items, if the range allows one.
std::optional<Sizes> gpu_group(const BoundKernel& kernel, const Extent& extent, std::size_t room) {
  const Sizes& global = extent.global;
  Sizes local{room, 1, 1};
  if (kernel.spec->global.size() > 1) {
    // A tile is a warp wide and then as deep as the range allows; what is left widens it.
    local[0] = std::min({room, gpu_tile_width, std::bit_ceil(global[0])});
    local[2] = std::min({room / local[0], std::size_t{2}, std::bit_ceil(global[2])});
    local[1] = std::min(room / local[0] / local[2], std::bit_ceil(global[1]));
    local[0] = std::min(room / local[1] / local[2], std::bit_ceil(global[0]));
  }
  if (!group_fits(extent, local)) return std::nullopt;
  return local;
}

/// What `prefer_group` has set, or 0.
std::size_t preference(const Scope& scope, const char* name) {
  const Value* value = scope.find(name);
  return value != nullptr ? std::get<std::uint64_t>(*value) : 0;
}

std::optional<Sizes> preferred_group(const BoundKernel& kernel, const Extent& extent,
                                     const Scope& scope, const Target& target) {
  const Sizes& global = extent.global;
  const std::size_t size = preference(scope, preferred_size_name);
  if (size == 0 || size > group_room(kernel, target) ||
      global[0] * global[1] * global[2] < preference(scope, preferred_from_name)) {
    return std::nullopt;
  }
  if (!target.is_cpu) return gpu_group(kernel, extent, size);
  const Sizes row{size, 1, 1};
  return group_fits(extent, row) ? std::optional(row) : std::nullopt;
}

std::optional<Sizes> choose_group(const BoundKernel& kernel, const Extent& extent,
                                  const Scope& scope, const Target& target,
                                  std::optional<std::size_t> user_local) {
  const Sizes& global = extent.global;
  const std::optional<Sizes> fixed = kernel.cut ? kernel.cut->group : fixed_group(kernel, scope);
  if (fixed || user_local) {
    const Sizes local = fixed ? *fixed : Sizes{*user_local, 1, 1};
    if (local[0] == 0) throw Error(ErrorKind::arguments, "--local must be at least 1");
    // NVIDIA's driver says 256 of every kernel, and launches as many as the registers allow.
    const std::size_t most = fixed && target.compute_capability > 0
                                 ? widest_nvidia_group
                                 : kernel.signature.largest_group;
    if (volume_of(local) > static_cast<double>(most)) {
      fail_as(ErrorKind::device,
              "kernel '{}' asks for work-groups of {}, but this device allows it at most {}",
              kernel.signature.name, shown_sizes(local, 1), most);
    }
    if (group_fits(extent, local)) return local;
    // --local is a wish, which the odd remainder of a stream need not meet.
    if (fixed || !kernel.follows_chunk[0]) {
      const std::size_t dimensions = kernel.spec->global.size();
      fail_at(kernel.spec->origin,
              "work-groups of {} do not divide the range {} of kernel '{}'; if it checks its "
              "bounds, {}set round_up = true",
              shown_sizes(local, dimensions), shown_sizes(global, dimensions),
              kernel.signature.name, kernel.follows_chunk[0] ? "let it take 'count' or " : "");
    }
  }
  if (const auto preferred = preferred_group(kernel, extent, scope, target)) return preferred;
  if (target.is_cpu) return default_cpu_group(kernel, extent, target);
  const std::size_t most =
      volume_of(global) < large_range ? narrow_gpu_group : widest_default_group;
  return gpu_group(kernel, extent, std::min(widest_group_for(kernel), most));
}

/// Narrows the range to the chunk's part of it.
void take_slice(const KernelCut& cut, const Scope& scope, Extent& extent, LaunchRange& range) {
  const ChunkIds ids = chunk_ids(cut, extent.global[cut.dimension], scope);
  extent.global[cut.dimension] = ids.end - ids.begin;
  extent.may_round[cut.dimension] = ids.may_round_up;
  if (ids.is_shifted) range.slice = {cut.dimension, ids.begin, ids.whole_size};
}

/// Whether to run the work-items that do not fill a group on their own, since a prime number of
/// them would leave only groups of one. That takes a rewritten kernel.
bool may_split(const BoundKernel& kernel, const Extent& extent, const Scope& scope,
               const Target& target) {
  if (!kernel.cut || kernel.cut->group || !kernel.cut->follows_length || extent.may_round[0] ||
      kernel.spec->global.size() > 1) {
    return false;
  }
  const auto is_spans = [](const Argument& argument) {
    const auto* buffer = std::get_if<BufferArgument>(&argument);
    return buffer != nullptr && buffer->target.part == Part::spans;
  };
  // Rebased chunks are cut to whole groups, unless they are cut by their bytes of text.
  if (cutting_of(scope) == Cutting::rebased &&
      (target.is_cpu || std::ranges::none_of(kernel.arguments, is_spans))) {
    return false;
  }
  return extent.global[0] >= (target.is_cpu ? large_range : widest_default_group);
}

}  // namespace

std::array<LaunchRange, 2> split_off_remainder(const LaunchRange& range) {
  const std::size_t left = range.global[0] % range.local.value()[0];
  const std::size_t filled = range.global[0] - left;
  LaunchRange::Slice later = range.slice.value();
  later.first_id += filled;
  return {LaunchRange{1, {filled, 1, 1}, range.local, range.slice},
          LaunchRange{1, {left, 1, 1}, Sizes{range.remainder_group.value(), 1, 1}, later}};
}

std::optional<Sizes> fixed_group(const BoundKernel& kernel, const Scope& scope) {
  const KernelSpec& entry = *kernel.spec;
  const Sizes& required = kernel.signature.required_local;
  const bool is_required = required[0] != 0;
  if (entry.local.empty()) return is_required ? std::optional(required) : std::nullopt;
  const Sizes local = evaluate_sizes(entry.local, scope);
  if (volume_of(local) == 0) fail_at(entry.local.front().origin(), "'local' cannot be 0");
  if (is_required && local != required) {
    fail_at(entry.origin, "kernel '{}' requires work-groups of {}, but 'local' is {}",
            kernel.signature.name, shown_sizes(required, entry.local.size()),
            shown_sizes(local, entry.local.size()));
  }
  return local;
}

void prefer_group(Scope& scope, std::uint64_t size, std::uint64_t fewest_items) {
  scope.set(preferred_size_name, size);
  scope.set(preferred_from_name, fewest_items);
}

bool fixes_group(const BoundKernel& kernel) {
  return !kernel.spec->local.empty() || kernel.signature.required_local[0] != 0 ||
         (kernel.cut && kernel.cut->group);
}

std::uint64_t local_bytes(const BoundKernel& kernel, const Scope& scope) {
  std::uint64_t bytes = kernel.signature.local_bytes;
  for (const Argument& argument : kernel.arguments) {
    const auto* local = std::get_if<LocalBytes>(&argument);
    if (local != nullptr) bytes += std::min(local->bytes.size(scope), UINT64_MAX - bytes);
  }
  return bytes;
}

std::optional<LaunchRange> launch_range(const BoundKernel& kernel, const Scope& scope,
                                        const Target& target,
                                        std::optional<std::size_t> user_local) {
  const KernelSpec& entry = *kernel.spec;
  if (entry.condition && !entry.condition->holds(scope)) return std::nullopt;
  LaunchRange range{static_cast<unsigned>(entry.global.size())};
  Extent extent{evaluate_sizes(entry.global, scope)};
  for (std::size_t i = 0; i < 3; ++i) extent.may_round[i] = is_rounded(kernel, i);
  if (kernel.cut) take_slice(*kernel.cut, scope, extent, range);
  range.global = extent.global;
  if (volume_of(range.global) == 0) return std::nullopt;
  if (volume_of(range.global) > most_work_items) {
    fail_at(entry.origin, "the range {} of kernel '{}' has more than 2^48 work-items",
            shown_sizes(range.global, range.dimensions), kernel.signature.name);
  }
  if (const std::uint64_t bytes = local_bytes(kernel, scope); bytes > target.local_memory) {
    fail_at(entry.origin, "kernel '{}' takes {} bytes of local memory, and the device has {}",
            kernel.signature.name, bytes, target.local_memory);
  }
  const bool splits = may_split(kernel, extent, scope, target) && user_local <= range.global[0];
  extent.may_round[0] = extent.may_round[0] || splits;
  range.local = choose_group(kernel, extent, scope, target, user_local);
  if (splits && range.local && range.global[0] % range.local->front() != 0) {
    if (!range.slice) range.slice = {0, 0, range.global[0]};
    range.remainder_group = target.is_cpu ? 1 : range.global[0] % range.local->front();
    return range;
  }
  for (std::size_t i = 0; range.local && i < 3; ++i) {
    const std::size_t group = (*range.local)[i];
    range.global[i] = (range.global[i] + group - 1) / group * group;
  }
  return range;
}

std::uint64_t chunk_multiple(const BoundKernel& kernel, const Scope& scope, const Target& target,
                             std::optional<std::size_t> user_local) {
  const auto is_known = [&](const Expression& size) { return size.is_known(scope); };
  if (!std::ranges::all_of(kernel.spec->local, is_known)) return 1;
  const std::size_t widest =
      std::max(widest_group_for(kernel), preference(scope, preferred_size_name));
  Sizes local = target.is_cpu ? Sizes{widest, 1, 1} : Sizes{widest, widest, widest};
  if (user_local) local = {std::max<std::size_t>(*user_local, 1), 1, 1};
  local = fixed_group(kernel, scope).value_or(local);

  if (const std::optional<KernelCut>& cut = kernel.cut) {
    // The cut's own multiple makes whole groups of a fixed size.
    if (cut->group || (target.is_cpu && cut->dimension > 0)) return 1;
    const std::uint64_t ids = cut->dimension == 0 ? local[0] : gpu_tile_depth;
    return ids / std::gcd(ids, cut->ids) * cut->records;
  }
  std::uint64_t multiple = 1;
  for (std::size_t i = 0; i < 3; ++i) {
    if (kernel.follows_chunk[i] && !is_rounded(kernel, i)) multiple = std::lcm(multiple, local[i]);
  }
  return multiple;
}

}  // namespace clyoke::job
