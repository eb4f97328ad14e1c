#include "mpi/received_chunks.h"

#include <algorithm>

#include "device/status.h"

namespace clyoke::mpi {

void ReceivedChunks::add(exec::Range dispatched, exec::Chunk chunk) {
  const std::scoped_lock lock(mutex_);
  waiting_.emplace(std::pair(dispatched.begin, dispatched.end), std::move(chunk));
}

exec::Chunk ReceivedChunks::load(exec::Range range, const exec::LoadRequest& request) {
  std::unique_lock lock(mutex_);
  exec::Chunk chunk = std::move(waiting_.extract({range.begin, range.end}).mapped());
  lock.unlock();
  // Rank 0 answers this with smaller chunks.
  if (chunk.size.count > 1 && !request.fits(chunk.size)) {
    throw device::MemoryRefused("a chunk that rank 0 sent is too large for the device");
  }
  for (auto& [part, input] : chunk.inputs) {
    const std::uint64_t size = chunk.sizes.at(part);
    const device::HostMemory memory = request.borrow(size);
    std::copy_n(input.get(), size, memory.get());
    input = memory;
  }
  return chunk;
}

}  // namespace clyoke::mpi
