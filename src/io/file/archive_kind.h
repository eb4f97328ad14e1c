#pragma once

#include <string>
#include <string_view>

#include "io/file/stream.h"

namespace clyoke::io {

/// The usual extension, such as ".gz", of the archive that the bytes ahead begin, or an empty
/// string. Like `has_tar_header`, it never holds back a whole line of text from a slow pipe.
std::string_view kind_of_archive(Stream& stream);

/// Where the first bytes tell nothing, the name may: of a kind that has no signature, or of an
/// archive that ends within it, for which this throws.
std::string kind_of_file(Stream& file);

bool has_tar_header(Stream& stream);

}  // namespace clyoke::io
