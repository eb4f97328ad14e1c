#include "job/cutting/merging.h"

#include <fmt/core.h>

#include <algorithm>

#include "job/cutting/lengths.h"

namespace clyoke::job {
namespace {

using compiler::AccessKind;

bool merges_as(AccessKind kind, Combine combine, Scalar type) {
  const bool is_signed = !name_of(type).starts_with('u');
  switch (combine) {
    case Combine::sum:
      return kind == AccessKind::add;
    case Combine::min:
      return kind == AccessKind::write || kind == (is_signed ? AccessKind::smin : AccessKind::umin);
    case Combine::max:
      return kind == AccessKind::write || kind == (is_signed ? AccessKind::smax : AccessKind::umax);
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
  // A loop of compare-and-swap is how OpenCL adds floats, and the job says that chunks merge.
  const bool swaps =
      std::ranges::any_of(kernel.signature.footprint->accesses, [&](const auto& other) {
        return other.object == access.object && other.kind == AccessKind::exchange;
      });
  if (swaps) return "";
  if (access.kind == AccessKind::read || access.uses_result) {
    return fmt::format("it reads the total '{}'", buffer.name());
  }
  if (merges_as(access.kind, buffer.spec->combine, buffer.type.scalar)) return "";
  return fmt::format("it changes the total '{}' other than by its 'combine'", buffer.name());
}

}  // namespace clyoke::job
