#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/interrupt.h"
#include "base/thread_pool.h"
#include "clyoke/error.h"
#include "io/memory/borrowed_buffer.h"

namespace clyoke::io {

/// How much of an input can be read now.
struct Extent {
  std::uint64_t ready = 0;
  /// No more will come.
  bool complete = false;
  /// Nothing more is read until some is released.
  bool full = false;
  /// A guess at the final size, such as from the share of an archive that has been unpacked.
  std::optional<std::uint64_t> expected;
};

/// All the files of one input as a single run of decoded bytes, which any thread may read at any
/// offset. Plain files are read where they lie. Pipes, archives and text that needs parsing are
/// read ahead by a thread into a bounded window.
class ByteStore {
 public:
  virtual ~ByteStore() = default;

  virtual bool is_spooled() const { return false; }

  /// Its final size, if that is known before all of it is ready.
  virtual std::optional<std::uint64_t> stated_size() const { return {}; }

  /// Never blocks. Throws the Error that stopped the reading thread, if one did.
  virtual Extent extent() const = 0;

  /// Copies bytes that are ready and not yet released.
  virtual void read(std::uint64_t offset, std::span<std::byte> into) const = 0;

  /// The same bytes in a read-only mapping, or null where they do not lie in one file
  /// just as they are, followed by at least a page of it.
  virtual std::shared_ptr<const std::byte> map(std::uint64_t, std::size_t) const { return {}; }

  /// Where the byte at `offset` lies in its file, if the store can map it.
  virtual std::optional<std::uint64_t> file_offset(std::uint64_t /*offset*/) const { return {}; }

  /// The same bytes in the caller's memory, or null unless they lie there just as they are and it
  /// may be kept.
  virtual std::shared_ptr<const std::byte> share(std::uint64_t, std::size_t) const { return {}; }

  /// Lets go of everything before `offset`. Reading it afterwards throws.
  virtual void release_before(std::uint64_t /*offset*/) {}

  /// Widens the window, if need be, until everything before `offset` can be ready at once.
  virtual void demand(std::uint64_t /*offset*/) {}

  /// Keeps what is released readable, for as long as that is at most `bytes` and takes no more
  /// than half of the disk's free space. A Spool needs a KeptStore for this.
  virtual void keep_up_to(std::uint64_t /*bytes*/) {}
  /// Keeps all of it, so that a release throws ErrorKind::input if the disk is full. Throws
  /// InputLost if some is gone already.
  virtual void keep_all() {}

  /// Blocks until more than `ready` bytes are ready, or the store is complete, full or has failed.
  virtual void wait_beyond(std::uint64_t /*ready*/) const {}
};

/// What a reader borrows from the run that opens it.
struct ReadContext {
  /// ThreadPool::for_each, which the interrupt cuts short.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& piece) const {
    pool->for_each(count, [&](std::size_t index) {
      interrupt->throw_if_raised();
      piece(index);
    });
  }

  std::shared_ptr<ThreadPool> pool;
  std::shared_ptr<Interrupt> interrupt;
  /// Called from the reading thread, with no lock held, whenever the extent changes.
  std::function<void()> on_change = [] {};
  BorrowedBuffers borrowed_buffers;
  /// Set by a reader that meets a layout which release 0.1 misread, as its journals must know.
  std::shared_ptr<std::atomic<bool>> was_once_misread = std::make_shared<std::atomic<bool>>();
};

}  // namespace clyoke::io
