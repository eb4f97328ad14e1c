#include "io/store/borrowed_buffer.h"

#include <algorithm>
#include <mutex>

#include "clyoke/error.h"

namespace clyoke::io {

void BorrowedBuffer::read(std::uint64_t offset, std::span<std::byte> into) const {
  const std::shared_lock lock(mutex_);
  if (has_ended_) throw Error(ErrorKind::cancelled, "cancelled");
  std::ranges::copy(bytes_.subspan(offset, into.size()), into.begin());
}

void BorrowedBuffer::end() {
  const std::scoped_lock lock(mutex_);
  has_ended_ = true;
}

}  // namespace clyoke::io
