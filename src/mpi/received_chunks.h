#pragma once

#include <map>
#include <mutex>

#include "exec/stream/source.h"

namespace clyoke::mpi {

/// Stands in for an input that only rank 0 can read: it loads the chunks that were sent.
class ReceivedChunks : public exec::Loader {
 public:
  /// Keeps a chunk until the range that it was cut from is loaded.
  void add(exec::Range dispatched, exec::Chunk chunk);
  exec::Chunk load(exec::Range range, const exec::LoadRequest& request) override;

 private:
  std::mutex mutex_;
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, exec::Chunk> waiting_;
};

}  // namespace clyoke::mpi
