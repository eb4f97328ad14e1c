#pragma once

#include "compiler/helper/cuda/tokens.h"

namespace clyoke::compiler::cuda {

/// Removes what clyoke's headers declare under a name that the program never reaches. Parsing all
/// of that would take longer than the rest of the analysis.
void drop_unused_headers(TokenList& list);

}  // namespace clyoke::compiler::cuda
