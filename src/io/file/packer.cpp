#include "io/file/packer.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "data/array.h"

namespace clyoke::io {
namespace {

constexpr std::size_t member_bytes = std::size_t{4} << 20;

// With room for the worst case, both libraries can only fail for lack of memory.
std::vector<std::byte> gzip_member(std::span<const std::byte> plain) {
  constexpr int with_gzip_header = 16;
  constexpr int usual_memory_level = 8;
  z_stream state = {};
  if (deflateInit2(&state, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                   usual_memory_level, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end(&state, deflateEnd);
  std::vector<std::byte> packed(deflateBound(&state, plain.size()));
  state.next_in = reinterpret_cast<const Bytef*>(plain.data());
  state.avail_in = static_cast<uInt>(plain.size());
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&state, Z_FINISH) != Z_STREAM_END) throw std::bad_alloc();
  packed.resize(state.total_out);
  return packed;
}

std::vector<std::byte> zstd_frame(std::span<const std::byte> plain) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state(ZSTD_createCCtx(),
                                                                   ZSTD_freeCCtx);
  if (!state) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(state.get(), ZSTD_c_checksumFlag, 1);
  std::vector<std::byte> packed(ZSTD_compressBound(plain.size()));
  const std::size_t size =
      ZSTD_compress2(state.get(), packed.data(), packed.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

}  // namespace

std::optional<Packing> packing_of_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".gz") return Packing::gzip;
  return extension == ".zst" ? std::optional(Packing::zstd) : std::nullopt;
}

Packer::Packer(Packing packing, std::size_t threads, Write write)
    : packing_(packing), write_(std::move(write)), members_(threads) {}

void Packer::add(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const auto part = bytes.first(std::min(bytes.size(), member_bytes - block_.size()));
    block_.reserve(member_bytes);
    block_.insert(block_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (block_.size() == member_bytes) end_block();
  }
}

void Packer::end_block() {
  while (members_.is_full() || members_.has_result()) write_(members_.pop());
  members_.push([packing = packing_, plain = std::exchange(block_, {})] {
    return packing == Packing::gzip ? gzip_member(plain) : zstd_frame(plain);
  });
}

void Packer::flush() {
  if (!block_.empty()) end_block();
  while (!members_.empty()) write_(members_.pop());
}

}  // namespace clyoke::io
