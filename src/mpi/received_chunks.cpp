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
  for (Column& column : chunk.inputs.columns) {
    for (Bytes* bytes : {&column.values, &column.spans}) {
      if (bytes->size == 0) continue;
      const device::HostMemory memory = request.borrow(bytes->size);
      std::ranges::copy(bytes->view(), memory.get());
      bytes->memory = memory;
    }
  }
  return chunk;
}

}  // namespace clyoke::mpi
