#pragma once

#include <string>
#include <string_view>

namespace clyoke::job {

/// For each piece of CUDA that a compiler's `log` quotes, a line on what OpenCL C has in its place.
/// Each begins with a line feed.
std::string cuda_advice(std::string_view log);

}  // namespace clyoke::job
