#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/helper/cuda/tokens.h"

namespace clyoke::compiler::cuda {

/// The part of CUDA that explains an error at that token, if that is one which clyoke lacks.
std::optional<std::string_view> unsupported_feature(const std::vector<Token>& tokens,
                                                    std::size_t at);

/// The cause in the message for a kernel that uses `feature`.
std::string refusal_of(std::string_view feature);

}  // namespace clyoke::compiler::cuda
