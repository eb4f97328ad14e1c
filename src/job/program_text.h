#pragma once

#include <string>

#include "job/parameters.h"

namespace clyoke::job {

/// The whole text for the compiler: definitions, then the sources with their includes expanded and
/// `#line` marks that lead back to the user's files. `scope` has been through `set_tuning`.
std::string program_text(const Plan& plan, const Target& target, const Scope& scope);

/// The same for a bare kernel's outline, whose parameters are not yet known.
std::string program_text(const Spec& outline, const Target& target);

}  // namespace clyoke::job
