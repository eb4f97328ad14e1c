#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "base/thread_pool.h"
#include "exec/prepare/device_job.h"
#include "io/sink.h"

namespace clyoke::exec {

/// The memory in which some outputs will be handed to the library's caller.
struct ResultPlaces {
  /// By the index of each output's buffer.
  std::map<std::size_t, io::ResultPlace> places;
  /// No range is ever run by two attempts at once, so a kernel may write there.
  bool are_exclusive = false;
};

/// Spares a CPU the copies of arrays in memory: its kernels read the caller's, and write the
/// results where they will stay. No spare page surrounds such memory and other chunks lie beside
/// it, so that is only for kernels whose every access is proven or checked.
class InPlace {
 public:
  InPlace(const DeviceJob& job, ResultPlaces results);

  /// Whether the kernels may take memory at that address for a buffer.
  bool suits(std::size_t buffer, const std::byte* address) const;

  bool is_for_results() const { return results_.are_exclusive && !results_.places.empty(); }

  struct Lent {
    /// Null if the kernels cannot write there.
    device::HostMemory memory;
    bool holds_zeros = false;
  };
  /// The final place of some bytes of an output. The pool faults their pages in if they
  /// would otherwise hold up the writer, or have several cores wait for one huge page.
  Lent lend(std::size_t buffer, std::uint64_t offset, std::uint64_t size, ThreadPool& pool) const;

 private:
  /// What each buffer's address must be a multiple of. Empty if no memory suits the kernels.
  std::vector<std::uint64_t> alignments_;
  ResultPlaces results_;
};

}  // namespace clyoke::exec
