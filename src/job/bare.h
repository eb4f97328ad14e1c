#pragma once

#include <string>
#include <vector>

#include "base/signature.h"
#include "job/spec.h"

namespace clyoke::job {

/// The stream job that a bare kernel's signature implies. `kernel` picks among several.
Spec complete_bare(Spec outline, const std::vector<KernelSignature>& kernels,
                   const std::string& kernel);

}  // namespace clyoke::job
