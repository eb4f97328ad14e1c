#include "io/csv/column_store.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <numeric>
#include <utility>

namespace clyoke::io {
namespace {

struct SharedRows {
  std::unique_ptr<ByteStore> store;
  std::size_t stride = 0;
  std::mutex mutex;
  /// The rows that each column has let go of.
  std::vector<std::uint64_t> released;
};

class ColumnStore final : public ByteStore {
 public:
  ColumnStore(std::shared_ptr<SharedRows> rows, std::size_t index, std::size_t start,
              std::size_t size)
      : rows_(std::move(rows)), index_(index), start_(start), size_(size) {}

  bool is_spooled() const override { return rows_->store->is_spooled(); }

  Extent extent() const override {
    Extent extent = rows_->store->extent();
    extent.ready = extent.ready / stride_ * size_;
    if (extent.expected) *extent.expected = *extent.expected / stride_ * size_;
    return extent;
  }

  void read(std::uint64_t offset, std::span<std::byte> into) const override {
    constexpr std::size_t cached_bytes = std::size_t{64} << 10;
    std::vector<std::byte> block;
    while (!into.empty()) {
      std::size_t within = offset % size_;
      const std::size_t rows =
          std::min((within + into.size() - 1) / size_, cached_bytes / stride_) + 1;
      block.resize(rows * stride_);
      rows_->store->read(offset / size_ * stride_, block);
      for (std::size_t row = 0; row < rows; ++row, within = 0) {
        const std::size_t size = std::min(size_ - within, into.size());
        std::memcpy(into.data(), &block[row * stride_ + start_ + within], size);
        into = into.subspan(size);
        offset += size;
      }
    }
  }

  void release_before(std::uint64_t offset) override {
    const std::scoped_lock lock(rows_->mutex);
    rows_->released[index_] = offset / size_;
    rows_->store->release_before(std::ranges::min(rows_->released) * stride_);
  }

  void demand(std::uint64_t offset) override {
    rows_->store->demand((offset + size_ - 1) / size_ * stride_);
  }

  void wait_beyond(std::uint64_t ready) const override {
    rows_->store->wait_beyond(ready / size_ * stride_);
  }

 private:
  std::shared_ptr<SharedRows> rows_;
  std::size_t index_;
  std::size_t start_;
  std::size_t size_;
  std::size_t stride_ = rows_->stride;
};

}  // namespace

std::vector<std::unique_ptr<ByteStore>> split_columns(std::unique_ptr<ByteStore> rows,
                                                      const std::vector<std::size_t>& sizes) {
  const auto shared = std::make_shared<SharedRows>();
  shared->store = std::move(rows);
  shared->stride = std::reduce(sizes.begin(), sizes.end());
  shared->released.resize(sizes.size());
  std::vector<std::unique_ptr<ByteStore>> columns(sizes.size());
  for (std::size_t index = 0, start = 0; index < sizes.size(); start += sizes[index++]) {
    columns[index] = std::make_unique<ColumnStore>(shared, index, start, sizes[index]);
  }
  return columns;
}

}  // namespace clyoke::io
