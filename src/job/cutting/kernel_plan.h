#pragma once

#include <optional>
#include <set>

#include "job/cutting/usage.h"

namespace clyoke::job {

/// What one kernel asks of the cut.
struct KernelPlan {
  Cut cut;
  /// Empty for a kernel that the compiler cannot follow.
  std::optional<KernelCut> range;
  Usage usage;
  /// The plan would be another if the number of records were known.
  bool needs_length = false;
};

/// The buffers that any of the kernels may write.
std::set<std::size_t> written_buffers(const std::vector<BoundKernel>& kernels);

/// Whether the job counts on seeing one chunk at a time.
bool is_written_for_chunks(const Plan& plan, const std::vector<BoundKernel>& kernels,
                           const Scope& scope);

/// A length with many divisors, for asking about an input that has none yet.
inline constexpr std::uint64_t any_length = std::uint64_t{45} << 18;

/// For a job that is not written for chunks.
KernelPlan plan_kernel(const Plan& plan, const BoundKernel& kernel, const Scope& scope,
                       const std::set<std::size_t>& written, std::optional<std::uint64_t> records);

/// For one that is: the sizes of chunks that its kernels cover and stay within.
Cut limit_chunks(const Plan& plan, const std::vector<BoundKernel>& kernels, const Scope& scope);

}  // namespace clyoke::job
