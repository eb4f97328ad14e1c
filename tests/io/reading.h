#pragma once

#include <doctest/doctest.h>
#include <lzma.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include <array>
#include <string>
#include <string_view>

#include "io/store/bytes.h"
#include "support.h"

#define CHECK_REFUSED(expression, cause)                               \
  do {                                                                 \
    const std::string message = test::error_of([&] { (expression); }); \
    CHECK_MESSAGE(message.find(cause) != std::string::npos, message);  \
  } while (false)

namespace clyoke::test {

inline io::ReadContext read_context() {
  static const auto pool = std::make_shared<ThreadPool>(3);
  return {pool, std::make_shared<Interrupt>()};
}

inline std::string read_range(const io::ByteStore& store, std::uint64_t offset, std::size_t size) {
  std::string text(size, '?');
  store.read(offset, std::as_writable_bytes(std::span(text)));
  return text;
}

inline std::string read_to_end(io::ByteStore& store) {
  const std::vector<std::byte> bytes = io::read_all(store, "test", 1 << 30, read_context());
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A pipe as process substitution passes it.
class InputPipe {
 public:
  InputPipe() {
    std::array<int, 2> ends = {};
    REQUIRE(pipe(ends.data()) == 0);
    reading_ = Descriptor(ends[0]);
    writing_ = Descriptor(ends[1]);
  }

  /// One that holds `bytes` and is finished.
  explicit InputPipe(std::string_view bytes) : InputPipe() {
    send(bytes);
    finish();
  }

  std::string path() const { return "/dev/fd/" + std::to_string(reading_.get()); }
  void send(std::string_view bytes) const {
    REQUIRE(write(writing_.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  }
  void finish() { writing_ = Descriptor(); }

 private:
  Descriptor reading_;
  Descriptor writing_;
};

/// `text` as an archive of the kind that `extension` names.
inline std::string pack(std::string text, std::string_view extension) {
  std::string packed(text.size() * 2 + 256, '\0');
  auto* const from = reinterpret_cast<std::uint8_t*>(text.data());
  auto* const into = reinterpret_cast<std::uint8_t*>(packed.data());
  std::size_t size = 0;
  if (extension == ".zst") {
    size = ZSTD_compress(into, packed.size(), from, text.size(), 1);
  } else if (extension == ".xz") {
    lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, nullptr, from, text.size(), into, &size,
                            packed.size());
  } else {
    z_stream state = {.next_in = from,
                      .avail_in = static_cast<uInt>(text.size()),
                      .next_out = into,
                      .avail_out = static_cast<uInt>(packed.size())};
    deflateInit2(&state, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    deflate(&state, Z_FINISH);
    size = state.total_out;
    deflateEnd(&state);
  }
  return packed.substr(0, size);
}

}  // namespace clyoke::test
