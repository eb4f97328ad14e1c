#include "io/file/input_path.h"

#include <unistd.h>

#include <charconv>
#include <filesystem>

namespace clyoke::io {

std::optional<int> inherited_descriptor(std::string_view path) {
  if (path == "-" || path == "/dev/stdin") return STDIN_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (!path.starts_with(folder)) continue;
    int number = 0;
    const auto [end, error] = std::from_chars(path.begin() + folder.size(), path.end(), number);
    if (error == std::errc() && end == path.end()) return number;
  }
  return std::nullopt;
}

PathKind kind_of_input(const std::string& path) {
  std::error_code is_absent;
  if (std::filesystem::is_other(path == "-" ? "/dev/stdin" : path, is_absent))
    return PathKind::pipe;
  return inherited_descriptor(path) ? PathKind::redirected : PathKind::ordinary;
}

}  // namespace clyoke::io
