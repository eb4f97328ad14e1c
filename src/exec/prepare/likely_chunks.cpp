#include "exec/prepare/likely_chunks.h"

#include <numeric>

namespace clyoke::exec {
namespace {

constexpr std::uint64_t likely_line_bytes = 80;
constexpr std::uint64_t most_likely_bytes = std::uint64_t{256} << 20;

std::uint64_t required_multiple(const DeviceJob& job) {
  const std::optional<std::size_t> user_local = job.plan().options.local;
  std::uint64_t multiple = job.plan().cut.multiple;
  for (const ReadyKernel& kernel : job.run_kernels()) {
    if (!user_local && !job::fixes_group(kernel.bound())) continue;
    multiple = std::lcm(multiple, job::chunk_multiple(kernel.bound(), job.scope(),
                                                      target_of(job.device().info()), user_local));
  }
  return multiple;
}

}  // namespace

std::deque<Layout> likely_chunks(const DeviceJob& job) {
  const std::uint64_t multiple = required_multiple(job);
  std::deque<Layout> chunks;
  // Primes, since a range that is rounded up has work-items that the others lack.
  for (const std::uint64_t wanted : {1, 1021, 4'194'301}) {
    const std::uint64_t count = (wanted / multiple | 1) * multiple;
    try {
      Layout layout(job, ChunkSize{count, count * likely_line_bytes, likely_line_bytes});
      if (!chunks.empty() && layout.bytes(Flow::up) + layout.bytes(Flow::down) > most_likely_bytes)
        break;
      chunks.push_back(std::move(layout));
    } catch (const Error&) {
      break;
    }
  }
  return chunks;
}

}  // namespace clyoke::exec
