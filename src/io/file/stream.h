#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/interrupt.h"
#include "base/thread_pool.h"
#include "io/file/input_file.h"

namespace clyoke::io {

/// Bytes that are read once, in order, with a look ahead.
class Stream {
 public:
  explicit Stream(std::string name) : name_(std::move(name)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  const std::string& name() const { return name_; }

  /// Takes what has arrived, and waits only if that is nothing. Returns 0 at the end.
  std::size_t read_some(std::span<std::byte> into);

  /// The bytes ahead, without taking them: at least `size`, unless the stream ends first.
  std::string_view peek(std::size_t size);

  /// Takes bytes that `peek` has shown.
  void skip(std::size_t size) { taken_ += size; }

  /// Waits only while what has arrived could still become `prefix`.
  bool starts_with(std::string_view prefix);

  /// False if reading would have to wait for a writer.
  bool has_arrived() const { return taken_ < ahead_.size() || can_fetch(); }
  /// The same for looking beyond what `peek` has shown.
  virtual bool can_fetch() const = 0;

 private:
  virtual std::size_t fetch(std::span<std::byte> into) = 0;

  std::string name_;
  std::string ahead_;
  std::size_t taken_ = 0;
  std::size_t peek_bytes_ = 4096;
  bool ended_ = false;
};

/// What ends a stream's wait: the run's interrupt, or the stream's owner going away.
class StopSignal {
 public:
  explicit StopSignal(std::shared_ptr<const Interrupt> run) : run_(std::move(run)) {}

  void raise() { own_.raise(); }

  /// Throws ErrorKind::cancelled if either has happened.
  void check() const;

  /// Waits until `descriptor` can be read, or `check` throws.
  void wait_for(int descriptor) const;

 private:
  std::shared_ptr<const Interrupt> run_;
  Interrupt own_;
};

/// The bytes of one file, pipe or device, as they are.
class FileStream final : public Stream {
 public:
  /// `stop` may be null for a plain file, which never makes its reader wait.
  explicit FileStream(std::shared_ptr<const InputFile> file, const StopSignal* stop = nullptr);

  /// Has the pool's threads share large reads of a plain file.
  void read_with(ThreadPool& pool) { pool_ = &pool; }

  /// How much has been fetched from the file, including the look ahead.
  std::uint64_t fetched() const { return fetched_; }

 private:
  std::size_t fetch(std::span<std::byte> into) override;
  bool can_fetch() const override;

  std::shared_ptr<const InputFile> file_;
  const StopSignal* stop_;
  ThreadPool* pool_ = nullptr;
  std::shared_ptr<const Descriptor> descriptor_;
  std::uint64_t fetched_ = 0;
};

}  // namespace clyoke::io
