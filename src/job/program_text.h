#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/parameters.h"

namespace clyoke::job {

/// The files `sources` of `folder` as one text, with the includes that can be found expanded and
/// `#line` marks that lead back to each file. `origin` is where the sources were named.
std::string expand_sources(const Folder& folder, const std::vector<std::string>& sources,
                           std::string_view origin);

/// The whole text for the compiler: definitions, then the expanded sources.
/// `scope` has been through `set_tuning`.
std::string program_text(const Plan& plan, const Target& target, const Scope& scope);

/// The same for a bare kernel's outline, whose parameters are not yet known.
std::string program_text(const Spec& outline, const Target& target);

}  // namespace clyoke::job
