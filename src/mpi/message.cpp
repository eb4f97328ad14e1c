#include "mpi/message.h"

#include "clyoke/error.h"

namespace clyoke::mpi {
namespace {

/// Blocks are read in place, as values of any type.
std::size_t padding_after(std::size_t size) {
  return -size % alignof(std::max_align_t);
}

}  // namespace

void Message::put_block(const Bytes& block) {
  put(block.size);
  bytes_->append(padding_after(bytes_->size()), '\0');
  bytes_->append(block.view<char>().data(), block.size);
}

Bytes Message::take_block() {
  const auto size = take<std::size_t>();
  advance(padding_after(taken_));
  return {{bytes_, reinterpret_cast<std::byte*>(advance(size))}, size};
}

char* Message::advance(std::size_t size) {
  if (size > bytes_->size() - taken_) {
    throw Error(ErrorKind::device, "a message is too short; do all ranks run the same build?");
  }
  taken_ += size;
  return bytes_->data() + taken_ - size;
}

}  // namespace clyoke::mpi
