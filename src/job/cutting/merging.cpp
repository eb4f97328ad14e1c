#include "job/cutting/merging.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/cutting/lengths.h"

namespace clyoke::job {
namespace {

using compiler::AccessKind;

bool merges_as(const compiler::MemoryAccess& access, Combine combine, Scalar type) {
  // For these, the job's word that it keeps an extreme has to do.
  if (access.swap_loop == compiler::SwapLoop::other || access.kind == AccessKind::write)
    return combine == Combine::min || combine == Combine::max;
  return combine_of(access, type) == combine;
}

}  // namespace

std::optional<Combine> combine_of(const compiler::MemoryAccess& access, Scalar type) {
  if (access.bytes != size_of(type)) return std::nullopt;
  const AccessKind kind = access.kind;
  if (is_float(type)) {
    const bool adds =
        access.swap_loop == compiler::SwapLoop::adds_float || kind == AccessKind::add_float;
    return adds ? std::optional(Combine::sum) : std::nullopt;
  }
  const bool is_signed = !name_of(type).starts_with('u');
  if (kind == (is_signed ? AccessKind::smin : AccessKind::umin)) return Combine::min;
  if (kind == (is_signed ? AccessKind::smax : AccessKind::umax)) return Combine::max;
  if (kind == AccessKind::bit_and) return Combine::bit_and;
  if (kind == AccessKind::bit_or) return Combine::bit_or;
  if (kind == AccessKind::bit_xor) return Combine::bit_xor;
  return kind == AccessKind::add ? std::optional(Combine::sum) : std::nullopt;
}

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
