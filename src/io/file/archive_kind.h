#pragma once

#include <string_view>

#include "io/file/stream.h"

namespace clyoke::io {

/// The usual extension, such as ".gz", of the archive that the bytes ahead begin, or an empty
/// string. Like `has_tar_header`, it never holds back a whole line of text from a slow pipe.
std::string_view kind_of_archive(Stream& stream);

bool has_tar_header(Stream& stream);

/// Whether `bytes` are no more than a part of what archives with this extension begin with.
bool is_start_of_signature(std::string_view bytes, std::string_view extension);

}  // namespace clyoke::io
