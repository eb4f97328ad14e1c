#include "io/png/slice.h"

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <string_view>
#include <vector>

#include "clyoke/error.h"

namespace clyoke::io {
namespace {

/// One for each dimension, and empty for a colon.
using SliceIndices = std::vector<std::optional<std::uint64_t>>;

std::optional<SliceIndices> parse_slice(std::string text) {
  std::erase(text, ' ');
  SliceIndices indices;
  std::string_view rest = text;
  while (rest.starts_with(indices.empty() ? '[' : ',')) {
    rest.remove_prefix(1);
    std::optional<std::uint64_t>& index = indices.emplace_back();
    if (rest.starts_with(':')) {
      rest.remove_prefix(1);
      continue;
    }
    const auto [end, status] = std::from_chars(rest.begin(), rest.end(), index.emplace());
    if (status != std::errc()) return std::nullopt;
    rest = {end, rest.end()};
  }
  return rest == "]" ? std::optional(indices) : std::nullopt;
}

std::string middle_plane(const Shape& shape) {
  std::vector<std::string> indices;
  indices.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    indices.push_back(axis + 2 < shape.size() ? std::to_string(shape[axis] / 2) : ":");
  return fmt::format("[{}]", fmt::join(indices, ","));
}

}  // namespace

Slice::Slice(const std::string& name, const std::string& text, const Shape& shape) {
  const auto refusal = [&](const std::string& why) {
    return Error(ErrorKind::arguments,
                 fmt::format("cannot draw '{}{}': {}; draw a slice, such as -o '{}{}=FILE.png'",
                             name, text, why, name, middle_plane(shape)));
  };
  const std::optional<SliceIndices> indices =
      text.empty() ? SliceIndices(shape.size()) : parse_slice(text);
  if (!indices || indices->size() != shape.size())
    throw refusal(fmt::format("each of its {} dimensions needs an index or a colon", shape.size()));
  std::vector<Axis> free;
  std::uint64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    const std::optional<std::uint64_t> index = (*indices)[axis];
    if (index >= shape[axis])
      throw refusal(fmt::format("its shape is ({})", fmt::join(shape, ", ")));
    if (!index) free.push_back({shape[axis], stride});
    first += index.value_or(0) * stride;
  }
  if (free.size() > 2)
    throw refusal(fmt::format("it has {} dimensions, and a picture has 2", free.size()));
  free.resize(2);
  columns = free[0];
  rows = free[1];
}

}  // namespace clyoke::io
