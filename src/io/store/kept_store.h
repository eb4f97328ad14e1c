#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "base/descriptor.h"
#include "io/store/byte_store.h"

namespace clyoke::io {

/// The start of an input that can be read only once is needed again, and is gone.
struct InputLost : Error {
  explicit InputLost(const std::string& why) : Error(ErrorKind::input, why) {}

  static InputLost beyond(std::uint64_t kept_bytes);
};

/// For the copy of an input, in $TMPDIR. These throw ErrorKind::input.
Descriptor nameless_file();
void append_to_copy(const Descriptor& file, std::span<const std::byte> bytes);
/// A copy that may never be needed must leave room for the results, and for other programs.
void check_room_for_copy(const Descriptor& file, std::uint64_t copied_bytes);
[[noreturn]] void fail_to_keep(int error_number);

/// Makes a spooled store readable twice. Once asked to, it keeps what is released: the head in
/// memory, and the rest in a nameless file in $TMPDIR. Any other store is passed through.
class KeptStore final : public ByteStore {
 public:
  static constexpr std::uint64_t head_bytes = std::uint64_t{64} << 20;

  explicit KeptStore(std::unique_ptr<ByteStore> store) : store_(std::move(store)) {}

  void keep_up_to(std::uint64_t bytes) override;
  void keep_all() override;
  bool has_lost_any() const { return loss_.has_value(); }

  bool is_spooled() const override { return store_->is_spooled(); }
  Extent extent() const override { return store_->extent(); }
  void read(std::uint64_t offset, std::span<std::byte> into) const override;
  std::shared_ptr<const std::byte> map(std::uint64_t offset, std::size_t size) const override {
    return store_->map(offset, size);
  }
  std::optional<std::uint64_t> file_offset(std::uint64_t offset) const override {
    return store_->file_offset(offset);
  }
  std::shared_ptr<const std::byte> share(std::uint64_t offset, std::size_t size) const override {
    return store_->share(offset, size);
  }
  void release_before(std::uint64_t offset) override;
  void demand(std::uint64_t offset) override { store_->demand(offset); }
  void wait_beyond(std::uint64_t ready) const override { store_->wait_beyond(ready); }

 private:
  void keep_before(std::uint64_t offset);
  void append_to_file(std::span<const std::byte> bytes);
  void forget(std::string why);

  const std::unique_ptr<ByteStore> store_;
  std::uint64_t most_bytes_ = 0;
  bool is_required_ = false;
  /// Why the start of the input is gone, if it is.
  std::optional<std::string> loss_;

  /// All before this is kept here.
  std::atomic<std::uint64_t> kept_ = 0;
  mutable std::shared_mutex mutex_;
  std::vector<std::byte> head_;
  Descriptor file_;
};

}  // namespace clyoke::io
