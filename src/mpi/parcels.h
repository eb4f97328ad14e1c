#pragma once

#include <map>
#include <mutex>

#include "run/stream/source.h"

namespace clyoke::mpi {

/// Stands in for an input that only rank 0 can read: it loads the chunks that were sent.
class Parcels : public run::Loader {
 public:
  /// Keeps a chunk until the range that it was cut from is loaded.
  void add(run::Range dealt, run::Chunk chunk);
  run::Chunk load(run::Range range, const run::LoadRequest& request) override;

 private:
  std::mutex mutex_;
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, run::Chunk> waiting_;
};

}  // namespace clyoke::mpi
