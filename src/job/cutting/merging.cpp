#include "job/cutting/merging.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/cutting/lengths.h"

namespace clyoke::job {
namespace {

using compiler::AccessKind;

bool merges_as(const compiler::MemoryAccess& access, Combine combine, Scalar type) {
  const bool is_extreme = combine == Combine::min || combine == Combine::max;
  // As for a plain store, the job's word that it keeps an extreme has to do.
  if (access.swap_loop == compiler::SwapLoop::other) return is_extreme;
  const AccessKind kind = access.kind;
  if (kind == AccessKind::write) return is_extreme;
  if (access.bytes != size_of(type)) return false;
  if (access.swap_loop == compiler::SwapLoop::adds_float || kind == AccessKind::add_float)
    return combine == Combine::sum && is_float(type);
  const bool is_signed = !name_of(type).starts_with('u');
  switch (combine) {
    case Combine::sum:
      return kind == AccessKind::add && !is_float(type);
    case Combine::min:
      return kind == (is_signed ? AccessKind::smin : AccessKind::umin);
    case Combine::max:
      return kind == (is_signed ? AccessKind::smax : AccessKind::umax);
    case Combine::bit_and:
      return kind == AccessKind::bit_and;
    case Combine::bit_or:
      return kind == AccessKind::bit_or;
    default:
      return kind == AccessKind::bit_xor;
  }
}

}  // namespace

std::string why_unmergeable(const Plan& plan, const BoundKernel& kernel,
                            const compiler::MemoryAccess& access, const Scope& scope,
                            const std::set<std::size_t>& written) {
  const auto target = target_of(kernel, access);
  if (!target || row_bytes(plan, *target, scope)) return "";
  const Buffer& buffer = plan.buffers[target->buffer];
  if (std::ranges::any_of(buffer.spec->shape, [&](auto& it) { return follows_length(plan, it); })) {
    return fmt::format(
        "'{}' has no known length{}", buffer.name(),
        plan.spec->is_bare ? fmt::format("; give it with --length {}=N", buffer.name()) : "");
  }
  if (!written.contains(target->buffer)) return "";
  if (buffer.role() != Role::total) {
    return fmt::format("it shares '{}' with other work-items that write there", buffer.name());
  }
  const bool is_plain = access.swap_loop == compiler::SwapLoop::none;
  if (is_plain && (access.kind == AccessKind::read || access.uses_result)) {
    return fmt::format("it reads the total '{}'", buffer.name());
  }
  if (merges_as(access, buffer.spec->combine, buffer.type.scalar)) return "";
  return fmt::format("it changes the total '{}' other than by its 'combine'", buffer.name());
}

}  // namespace clyoke::job
