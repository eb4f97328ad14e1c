#include "exec/stream/in_place.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/pages.h"
#include "exec/stream/source.h"

namespace clyoke::exec {
namespace {

std::vector<std::uint64_t> alignments_in_place(const DeviceJob& job) {
  const job::Plan& plan = job.plan();
  if (!job.device().shares_host_memory() || plan.spec->is_unchecked || plan.options.unchecked) {
    return {};
  }
  std::vector<std::uint64_t> alignments;
  alignments.reserve(plan.buffers.size());
  for (const job::Buffer& buffer : plan.buffers) {
    alignments.push_back(std::gcd(buffer.element_size, buffer_alignment));
  }
  for (const ReadyKernel& kernel : job.run_kernels()) {
    const auto& footprint = kernel.bound().signature.footprint;
    if (!footprint) return {};
    // A kernel may cast its pointer to a wider type.
    for (const compiler::MemoryAccess& access : footprint->accesses) {
      const job::BufferArgument* argument = buffer_accessed(kernel.bound(), access);
      if (argument == nullptr) continue;
      std::uint64_t& alignment = alignments[argument->target.buffer];
      alignment = std::max(alignment, std::gcd(access.bytes, buffer_alignment));
    }
  }
  return alignments;
}

}  // namespace

InPlace::InPlace(const DeviceJob& job, ResultPlaces results)
    : alignments_(alignments_in_place(job)), results_(std::move(results)) {}

bool InPlace::suits(std::size_t buffer, const std::byte* address) const {
  return !alignments_.empty() &&
         reinterpret_cast<std::uintptr_t>(address) % alignments_[buffer] == 0;
}

InPlace::Lent InPlace::lend(std::size_t buffer, std::uint64_t offset, std::uint64_t size,
                            ThreadPool& pool) const {
  const auto found = results_.places.find(buffer);
  if (found == results_.places.end() || size == 0) return {};
  const auto& [whole, is_fresh] = found->second;
  if (offset + size > whole.size) return {};
  std::byte* const memory = &whole.writable()[offset];
  const bool is_lent = results_.are_exclusive && suits(buffer, memory);
  // A page that the kernel faults in itself is still in the cache when it is written.
  const bool has_pages_for_all = size >= 2 * huge_page_bytes * pool.size();
  if (is_fresh && !(is_lent && has_pages_for_all)) fault_in({memory, size}, PageUse::writing, pool);
  if (!is_lent) return {};
  return {{whole.memory, memory}, is_fresh};
}

}  // namespace clyoke::exec
