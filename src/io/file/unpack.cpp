#include "io/file/unpack.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <new>
#include <string>
#include <utility>

#include "data/array.h"
#include "io/file/archive_kind.h"

namespace clyoke::io {
namespace {

using namespace std::string_view_literals;

/// An archive may ask for a window of up to 2 GiB, as `zstd --long=31` does.
constexpr int largest_window_log = 31;

/// An archive can be made to hold itself.
constexpr int most_archive_layers = 4;

/// Drives a decompression library through any number of concatenated members.
class Unpacker : public Stream {
 public:
  Unpacker(Stream& packed, std::string_view format)
      : Stream(packed.name()), packed_(packed), format_(format) {}

  /// Takes over the outer layer, from which this one reads.
  void keep(std::unique_ptr<Stream> outer) { outer_ = std::move(outer); }

 protected:
  struct Step {
    std::size_t taken;
    std::size_t made;
    bool ends_member;
  };

  [[noreturn]] void refuse_as_corrupt(std::string_view reason) const {
    refuse_input(name(), "the {} archive is corrupt ({})", format_, reason);
  }

 private:
  virtual void start_member() = 0;
  virtual Step decode(std::string_view from, std::span<std::byte> into) = 0;

  std::size_t fetch(std::span<std::byte> into) final {
    while (true) {
      if (!in_member_ && !find_member()) return 0;
      // The library may hold more output, which must not wait for more input.
      const bool draining = output_was_full_;
      const std::string_view from = packed_.peek(draining ? 0 : 1);
      const Step step = decode(from, into);
      packed_.skip(step.taken);
      in_member_ = !step.ends_member;
      output_was_full_ = in_member_ && step.made == into.size();
      if (step.made > 0) return step.made;
      if (in_member_ && from.empty() && !draining) {
        refuse_input(name(), "the {} archive is cut off", format_);
      }
    }
  }

  bool can_fetch() const final { return output_was_full_ || packed_.has_arrived(); }

  /// Members may be padded with zeros.
  bool find_member() {
    while (has_begun_ && packed_.starts_with("\0"sv)) packed_.skip(1);
    has_begun_ = true;
    if (packed_.peek(1).empty()) return false;
    start_member();
    return true;
  }

  std::unique_ptr<Stream> outer_;
  Stream& packed_;
  std::string_view format_;
  bool has_begun_ = false;
  bool in_member_ = false;
  bool output_was_full_ = false;
};

class GzipUnpacker final : public Unpacker {
 public:
  explicit GzipUnpacker(Stream& packed) : Unpacker(packed, "gzip") {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&state_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  ~GzipUnpacker() override { inflateEnd(&state_); }

 private:
  void start_member() override { inflateReset(&state_); }

  Step decode(std::string_view from, std::span<std::byte> into) override {
    state_.next_in = reinterpret_cast<const Bytef*>(from.data());
    state_.avail_in = static_cast<uInt>(from.size());
    state_.next_out = reinterpret_cast<Bytef*>(into.data());
    state_.avail_out = static_cast<uInt>(into.size());
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      refuse_as_corrupt(state_.msg != nullptr ? state_.msg : zError(status));
    }
    return {from.size() - state_.avail_in, into.size() - state_.avail_out, status == Z_STREAM_END};
  }

  z_stream state_ = {};
};

class ZstdUnpacker final : public Unpacker {
 public:
  explicit ZstdUnpacker(Stream& packed) : Unpacker(packed, "zstd"), state_(ZSTD_createDCtx()) {
    if (state_ == nullptr) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(state_, ZSTD_d_windowLogMax, largest_window_log);
  }
  ~ZstdUnpacker() override { ZSTD_freeDCtx(state_); }

 private:
  void start_member() override { ZSTD_DCtx_reset(state_, ZSTD_reset_session_only); }

  Step decode(std::string_view from, std::span<std::byte> into) override {
    ZSTD_inBuffer in = {from.data(), from.size(), 0};
    ZSTD_outBuffer out = {into.data(), into.size(), 0};
    const std::size_t status = ZSTD_decompressStream(state_, &out, &in);
    if (ZSTD_isError(status) != 0) refuse_as_corrupt(ZSTD_getErrorName(status));
    return {in.pos, out.pos, status == 0};
  }

  ZSTD_DCtx* state_;
};

class XzUnpacker final : public Unpacker {
 public:
  XzUnpacker(Stream& packed, bool is_xz) : Unpacker(packed, is_xz ? "xz" : "lzma"), is_xz_(is_xz) {}
  ~XzUnpacker() override { lzma_end(&state_); }

 private:
  void start_member() override {
    constexpr std::uint64_t memory = std::uint64_t{1} << largest_window_log;
    const lzma_ret status =
        is_xz_ ? lzma_stream_decoder(&state_, memory, 0) : lzma_alone_decoder(&state_, memory);
    if (status != LZMA_OK) throw std::bad_alloc();
  }

  Step decode(std::string_view from, std::span<std::byte> into) override {
    state_.next_in = reinterpret_cast<const std::uint8_t*>(from.data());
    state_.avail_in = from.size();
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = into.size();
    const lzma_ret status = lzma_code(&state_, LZMA_RUN);
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
      refuse_as_corrupt(status == LZMA_MEMLIMIT_ERROR ? "it needs over 2 GiB" : "invalid data");
    }
    return {from.size() - state_.avail_in, into.size() - state_.avail_out,
            status == LZMA_STREAM_END};
  }

  bool is_xz_;
  lzma_stream state_ = {};
};

/// Null if `extension` is empty.
std::unique_ptr<Unpacker> make_unpacker(Stream& packed, std::string_view extension, bool is_inner) {
  if (extension.empty()) return nullptr;
  if (extension == ".gz") return std::make_unique<GzipUnpacker>(packed);
  if (extension == ".zst") return std::make_unique<ZstdUnpacker>(packed);
  if (extension == ".xz" || extension == ".lzma") {
    return std::make_unique<XzUnpacker>(packed, extension == ".xz");
  }
  refuse_input(packed.name(), "{} a {} archive; unpack it first, or {}", is_inner ? "holds" : "is",
               extension,
               extension == ".tar" ? "pipe its files in with tar -xOf" : "use gzip, zstd or xz");
}

}  // namespace

std::unique_ptr<Stream> unpack(Stream& packed, Packed content,
                               std::atomic<bool>* was_once_misread) {
  const std::string outer = kind_of_file(packed);
  std::unique_ptr<Unpacker> stream = make_unpacker(packed, outer, false);
  const bool is_rare = outer == ".lzma" || (outer == ".zst" && packed.peek(1)[0] > 0x50);
  for (int layers = 1; stream; ++layers) {
    const std::string_view kind = content == Packed::raw_values
                                      ? (has_tar_header(*stream) ? ".tar" : "")
                                      : kind_of_archive(*stream);
    std::unique_ptr<Unpacker> inner = make_unpacker(*stream, kind, true);
    if (was_once_misread != nullptr && (is_rare || inner)) *was_once_misread = true;
    if (!inner) break;
    if (layers == most_archive_layers) {
      refuse_input(packed.name(), "is packed more than {} times over; unpack it first", layers);
    }
    inner->keep(std::move(stream));
    stream = std::move(inner);
  }
  return stream;
}

std::string_view without_archive_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  const bool is_archive =
      extension == ".gz" || extension == ".zst" || extension == ".xz" || extension == ".lzma";
  return is_archive ? path.substr(0, path.size() - extension.size()) : path;
}

}  // namespace clyoke::io
