#pragma once

#include <filesystem>
#include <optional>

namespace clyoke {

/// Of the program or shared library that this code is part of.
const std::filesystem::path& own_folder();

/// Where a file that is installed with clyoke lies, such as the compiler's helper.
std::optional<std::filesystem::path> find_companion(const char* name);

}  // namespace clyoke
