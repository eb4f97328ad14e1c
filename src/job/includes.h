#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/folder.h"

namespace clyoke::job {

/// The files `sources` of `folder` as one text, with the includes that can be found expanded and
/// `#line` marks that lead back to each file. `origin` is where the sources were named.
std::string expand_sources(const Folder& folder, const std::vector<std::string>& sources,
                           std::string_view origin);

}  // namespace clyoke::job
