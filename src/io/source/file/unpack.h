#pragma once

#include <memory>
#include <string_view>

#include "io/source/file/stream.h"

namespace clyoke::io {

/// What `packed` holds if its first bytes say gzip, zstd or xz, else null. `packed` must outlive
/// the result. Throws for the other common archives.
std::unique_ptr<Stream> unpack(Stream& packed);

/// `path` without a final .gz, .zst or .xz.
std::string_view without_archive_extension(std::string_view path);

}  // namespace clyoke::io
