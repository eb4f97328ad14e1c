#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "io/file/stream.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

class SpoolWriter;

/// Input that can only be read in order. A thread reads it ahead into a bounded window.
class Spool final : public ByteStore {
 public:
  static constexpr std::uint64_t window_bytes = std::uint64_t{128} << 20;

  using Produce = std::function<void(const InputFile&, Stream&, SpoolWriter&)>;
  /// Its thread calls `produce` for each file. The `lookback` bytes before a release stay readable.
  Spool(InputFiles files, Produce produce, const ReadContext& context, std::uint64_t lookback = 0);
  /// The same for any other source of bytes. Its thread calls `fill` once.
  Spool(std::function<void(SpoolWriter&)> fill, const ReadContext& context,
        std::uint64_t lookback = 0);
  ~Spool() override;

  bool is_spooled() const override { return true; }
  Extent extent() const override;
  void read(std::uint64_t offset, std::span<std::byte> into) const override;
  void release_before(std::uint64_t offset) override;
  void demand(std::uint64_t offset) override;
  void wait_beyond(std::uint64_t ready) const override;

 private:
  friend class SpoolWriter;

  static constexpr std::size_t block_bytes = std::size_t{1} << 20;
  using Block = std::shared_ptr<std::array<std::byte, block_bytes>>;

  void read_files(const InputFiles& files, const Produce& produce, SpoolWriter& writer);
  std::span<std::byte> add_block();
  void announce() const;
  bool has_room() const;
  bool is_full() const { return awaits_room_ && !has_room(); }

  const std::function<void()> on_change_;
  const std::uint64_t lookback_;
  StopSignal stop_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::condition_variable room_made_;
  std::deque<Block> blocks_;
  std::vector<Block> spare_blocks_;
  /// The number, within the whole input, of the first of `blocks_`.
  std::uint64_t first_block_ = 0;
  Extent extent_;
  std::uint64_t released_ = 0;
  std::uint64_t demanded_ = 0;
  bool awaits_room_ = false;
  bool closing_ = false;
  std::exception_ptr error_;
  std::thread thread_;
};

/// The reading thread's side of a Spool.
class SpoolWriter {
 public:
  std::uint64_t written() const { return written_; }

  /// Adds what has arrived in `stream`, and returns it. Empty at the stream's end.
  std::span<const std::byte> append_some(Stream& stream);

  void append(std::span<const std::byte> bytes);

  /// Some free bytes, of which `advance` then adds the first few.
  std::span<std::byte> room();
  void advance(std::size_t size);

  /// Makes everything before `offset` ready.
  void publish(std::uint64_t offset);

  /// Says how many bytes the current file will add, in place of the guess from the share read.
  void expect(std::uint64_t bytes) { expected_ = written_ + bytes; }

 private:
  friend class Spool;

  explicit SpoolWriter(Spool& spool) : spool_(spool) {}

  Spool& spool_;
  std::span<std::byte> room_;
  std::uint64_t written_ = 0;
  /// The share of all the files that has been read, where their sizes are known.
  std::function<double()> share_read_;
  std::optional<std::uint64_t> expected_;
};

}  // namespace clyoke::io
