#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clyoke::io {

/// The descriptor of this process that a path such as "-" or /dev/fd/63 stands for.
std::optional<int> inherited_descriptor(std::string_view path);

enum class PathKind : std::uint8_t {
  /// Any process finds the same by this name: a file, or nothing.
  ordinary,
  /// A file that only this process knows by this name, as after `< FILE`.
  redirected,
  /// A pipe, socket or device, whose bytes can be read only once.
  pipe,
};

PathKind kind_of_input(const std::string& path);

}  // namespace clyoke::io
