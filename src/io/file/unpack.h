#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "io/file/stream.h"

namespace clyoke::io {

/// Raw values may begin like an archive by chance, so they are never unpacked a second time.
enum class Packed : std::uint8_t { formatted, raw_values };

/// What `packed` holds if its first bytes say gzip, zstd, xz or lzma, else null. `packed` must
/// outlive the result. Throws for the other common archives, also inside one of these.
/// Release 0.1 took lzma, most skippable frames of zstd and an inner archive for text.
std::unique_ptr<Stream> unpack(Stream& packed, Packed content = Packed::formatted,
                               std::atomic<bool>* was_once_misread = nullptr);

/// `path` without a final .gz, .zst, .xz or .lzma.
std::string_view without_archive_extension(std::string_view path);

}  // namespace clyoke::io
