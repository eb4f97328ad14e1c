#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// The names of a table's columns.
namespace clyoke {

/// Which of the `names` are `wanted` exactly, or else in another letter case.
std::vector<std::size_t> matching_names(const std::vector<std::string>& names,
                                        std::string_view wanted);

/// The first few, for a message.
std::string some_names(const std::vector<std::string>& names);

}  // namespace clyoke
