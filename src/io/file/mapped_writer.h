#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "base/thread_pool.h"
#include "data/array.h"
#include "io/file/mapping.h"

namespace clyoke::io {

/// Writes a new file of known size on several threads. Linux lets one thread at a time `write` to a
/// file, but any number fault its pages in.
///
/// A full disk must not raise SIGBUS. So room is reserved, and each page faulted in by a call that
/// can fail, before it is touched. Where either fails, a plain write takes over and gives the
/// cause.
class MappedWriter {
 public:
  /// Null where plain writes are as fast. The descriptor must outlive the writer.
  static std::unique_ptr<MappedWriter> if_faster(int descriptor, std::uint64_t final_size,
                                                 std::size_t threads);
  MappedWriter(const MappedWriter&) = delete;
  MappedWriter& operator=(const MappedWriter&) = delete;

  /// Each call follows on from the last. Unless the bytes are borrowed, it may return before they
  /// are written, and then holds on to them. Both return 0, or the number of the first error so
  /// far.
  int write(std::uint64_t offset, const Bytes& bytes);
  int wait() { return wait_until(0); }

 private:
  MappedWriter(int descriptor, std::uint64_t final_size, std::size_t threads, bool is_in_memory)
      : descriptor_(descriptor),
        final_size_(final_size),
        is_in_memory_(is_in_memory),
        threads_(threads) {}

  void hand_over(std::uint64_t offset, const Bytes& bytes);
  bool can_map(std::uint64_t offset, std::size_t size);
  int write_piece(const Mapping& mapping, std::uint64_t offset, const Bytes& piece) const;
  void piece_ended(std::size_t size, int error);
  int wait_until(std::size_t most_pending);

  int descriptor_;
  std::uint64_t final_size_;
  /// The file is in tmpfs.
  bool is_in_memory_;
  std::shared_ptr<const Mapping> mapping_;
  bool has_given_up_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t pending_bytes_ = 0;
  int error_ = 0;
  /// Last, so that its tasks end before what they use.
  ThreadPool threads_;
};

}  // namespace clyoke::io
