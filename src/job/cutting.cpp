#include "job/cutting.h"

namespace clyoke::job {

std::optional<Cut> plan_cut(const Plan&, std::span<const DeviceKernels>,
                            std::optional<std::uint64_t>) {
  return Cut{};
}

void fit_to_cut(const Plan&, std::vector<BoundKernel>&, const Scope&) {}

bool needs_first(const Plan&) {
  return false;
}

std::uint64_t enter_chunk(const Plan& plan, const ChunkPlace& place, Scope& scope) {
  scope.set("count", place.count);
  set_built_in(*plan.spec, scope, "first", place.first);
  for (const Buffer& buffer : plan.buffers) {
    if (buffer.is_cut()) scope.set(buffer.name() + "_count", place.count);
  }
  return place.first;
}

std::vector<std::string> describe_patterns(const Plan& plan, const DeviceKernels&) {
  return std::vector<std::string>(plan.buffers.size());
}

}  // namespace clyoke::job
