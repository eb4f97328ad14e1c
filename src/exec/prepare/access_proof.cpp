#include "exec/prepare/access_proof.h"

#include <algorithm>

namespace clyoke::exec {
namespace {

/// Several such additions together still wrap no total.
constexpr std::uint64_t harmless_sum = INT32_MAX / 16;

bool is_integer_sum(const job::Buffer& buffer) {
  return buffer.access == job::Access::reduction && buffer.spec->combine == job::Combine::sum &&
         !is_float(buffer.type.scalar);
}

}  // namespace

compiler::LaunchValues values_of(const LaunchFacts& launch) {
  compiler::LaunchValues values{.arguments = launch.values};
  if (!launch.range) {
    values.dimensions.fill({0, compiler::any_id_end, std::nullopt, std::nullopt});
    return values;
  }
  const job::LaunchRange& range = *launch.range;
  for (unsigned i = 0; i < range.dimensions; ++i) {
    values.dimensions[i] = {0, range.global[i], range.global[i], std::nullopt};
    if (range.local) values.dimensions[i].local_size = (*range.local)[i];
  }
  if (range.slice) {
    compiler::LaunchValues::Dimension& cut = values.dimensions.at(range.slice->dimension);
    cut.begin += range.slice->first_id;
    cut.end += range.slice->first_id;
    cut.global_size = range.slice->whole_size;
  }
  return values;
}

Window LaunchFacts::window_of(const compiler::MemoryObject& object) const {
  if (!object.argument) return Window::whole(object.bytes);
  const std::optional<Window>& known = windows.at(*object.argument);
  if (known) return *known;
  return {};
}

const job::BufferArgument* buffer_accessed(const job::BoundKernel& kernel,
                                           const compiler::MemoryAccess& access) {
  const auto argument = kernel.signature.footprint->objects.at(access.object).argument;
  return argument ? std::get_if<job::BufferArgument>(&kernel.arguments.at(*argument)) : nullptr;
}

bool is_signed_sum(const job::Buffer& total) {
  return total.type.scalar == Scalar::i32 || total.type.scalar == Scalar::i64;
}

bool may_write(const job::BoundKernel& kernel, std::size_t argument) {
  const auto& footprint = kernel.signature.footprint;
  if (!footprint) return std::get<job::BufferArgument>(kernel.arguments[argument]).writable;
  return std::ranges::any_of(footprint->accesses, [&](const compiler::MemoryAccess& access) {
    return access.kind != compiler::AccessKind::read &&
           footprint->objects[access.object].argument == argument;
  });
}

AccessProof::AccessProof(const job::Plan& plan, const job::BoundKernel& kernel, bool is_checked)
    : footprint_(kernel.signature.footprint), cache_(footprint_) {
  if (!footprint_) return;
  const bool are_windows_at_stake = plan.cut.may_escape || plan.cut.how == job::Cutting::shifted;
  for (std::uint32_t index = 0; index < footprint_->accesses.size(); ++index) {
    const compiler::MemoryAccess& access = footprint_->accesses[index];
    const job::BufferArgument* argument = buffer_accessed(kernel, access);
    const job::Buffer* buffer =
        argument != nullptr ? &plan.buffers[argument->target.buffer] : nullptr;
    const bool is_to_input = buffer != nullptr && buffer->role() == job::Role::input;
    if (is_checked || (are_windows_at_stake && is_to_input)) watched_.push_back(index);
    if (access.kind == compiler::AccessKind::add && buffer != nullptr && is_integer_sum(*buffer) &&
        access.bytes == size_of(buffer->type.scalar)) {
      additions_.push_back({index, argument->target.buffer, is_signed_sum(*buffer)});
    }
  }
}

Doubts AccessProof::doubts(const LaunchFacts& launch) const {
  Doubts found;
  if (watched_.empty() && additions_.empty()) return found;
  const compiler::LaunchValues values = values_of(launch);
  const auto is_inside = [&](std::uint32_t index, const compiler::AccessBounds& bounds) {
    const Window window = launch.window_of(footprint_->objects[footprint_->accesses[index].object]);
    return bounds.is_within(static_cast<std::int64_t>(window.begin),
                            static_cast<std::int64_t>(window.begin + window.size));
  };
  const auto sum_of = [&](const Addition& addition, const compiler::AccessBounds& bounds) {
    return values.times_work_items(addition.is_signed ? bounds.most_moved : bounds.most_added);
  };
  const auto suffices = [&](std::uint32_t index, const compiler::AccessBounds& bounds) {
    const auto addition = std::ranges::find(additions_, index, &Addition::access);
    return (addition == additions_.end() || sum_of(*addition, bounds) <= harmless_sum) &&
           (is_inside(index, bounds) || !std::ranges::binary_search(watched_, index));
  };

  const std::vector<compiler::AccessBounds> bounds = cache_.bounds(values, suffices);
  for (const std::uint32_t index : watched_) {
    if (!is_inside(index, bounds[index])) found.accesses.push_back(index);
  }
  for (const Addition& addition : additions_) {
    std::uint64_t& sum = found.most_added[addition.buffer];
    sum += std::min(sum_of(addition, bounds[addition.access]), UINT64_MAX - sum);
  }
  return found;
}

}  // namespace clyoke::exec
