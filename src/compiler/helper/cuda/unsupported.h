#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clyoke::compiler::cuda {

/// The part of CUDA that a token belongs to, if that is one which clyoke lacks.
std::optional<std::string_view> unsupported_feature(std::string_view name);

/// The cause in the message for a kernel that uses `feature`.
std::string refusal_of(std::string_view feature);

}  // namespace clyoke::compiler::cuda
