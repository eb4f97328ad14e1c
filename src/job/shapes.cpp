#include "job/shapes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "job/messages.h"

namespace clyoke::job {
namespace {

/// Under which a scope keeps one dimension of a file's shape. No expression can spell it.
std::string dimension_name(const std::string& buffer, std::size_t axis) {
  return fmt::format("{}[{}]", buffer, axis);
}

/// X_nx is the last dimension, and X_nz all before the last two.
void name_axis_sizes(const Buffer& buffer, const Shape& shape, Scope& scope) {
  std::array<std::uint64_t, 3> sizes = {1, 1, 1};
  for (std::size_t back = 0; back < shape.size(); ++back) {
    std::uint64_t& size = sizes.at(std::min<std::size_t>(back, 2));
    size = checked_product(size, shape[shape.size() - 1 - back], buffer);
  }
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::string& name = buffer.spec->axis_names.at(axis);
    if (!name.empty()) scope.set(name, sizes.at(axis));
  }
}

}  // namespace

std::uint64_t checked_product(std::uint64_t a, std::uint64_t b, const Buffer& buffer) {
  constexpr std::uint64_t absurd = std::uint64_t{1} << 60;
  std::uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product > absurd) {
    fail_at(buffer.spec->origin, "the size of '{}' overflows: {} x {}", buffer.name(), a, b);
  }
  return product;
}

Shape shape_of(const Buffer& buffer, const Scope& scope) {
  const std::string& like = buffer.spec->like;
  Shape shape;
  while (!like.empty() && scope.find(dimension_name(like, shape.size())) != nullptr)
    shape.push_back(named_size(scope, dimension_name(like, shape.size())));
  if (!shape.empty()) return shape;
  return transformed(buffer.spec->shape, [&](const Expression& size) { return size.size(scope); });
}

std::uint64_t bytes_of(const Buffer& buffer, const Shape& shape) {
  std::uint64_t bytes = buffer.element_size;
  for (const std::uint64_t size : shape) bytes = checked_product(bytes, size, buffer);
  return bytes;
}

std::optional<std::uint64_t> flat_index(const std::vector<std::uint64_t>& index,
                                        const Shape& shape) {
  const Shape sizes = index.size() == 1 ? Shape{values_in(shape)} : shape;
  if (index.size() != sizes.size()) return std::nullopt;
  std::uint64_t flat = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (index[axis] >= sizes[axis]) return std::nullopt;
    flat = flat * sizes[axis] + index[axis];
  }
  return flat;
}

std::string outside_message(const Buffer& buffer, const std::vector<std::uint64_t>& index,
                            const Shape& shape) {
  return fmt::format("[{}] is not within '{}', whose shape is ({})", fmt::join(index, ","),
                     buffer.name(), fmt::join(shape, ", "));
}

void name_shape(const Buffer& buffer, const Shape& shape, Scope& scope) {
  std::uint64_t width = 1;
  for (std::size_t i = 1; i < shape.size(); ++i) width = checked_product(width, shape[i], buffer);
  scope.set(buffer.name() + "_count", shape.empty() ? std::uint64_t{1} : shape.front());
  scope.set(buffer.name() + "_width", width);
  name_axis_sizes(buffer, shape, scope);
  if (buffer.is_cut() || !buffer.spec->shape.empty()) return;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    scope.set(dimension_name(buffer.name(), axis), shape[axis]);
}

void name_known_shapes(const Plan& plan, Scope& scope) {
  const auto is_known = [&](const Expression& size) { return size.is_known(scope); };
  // One shape may name another that is declared later.
  for (bool found = true; found;) {
    found = false;
    for (const Buffer& buffer : plan.buffers) {
      if (buffer.is_cut() || !buffer.files.empty() ||
          !std::ranges::all_of(buffer.spec->shape, is_known))
        continue;
      if (scope.find(buffer.name() + "_count") != nullptr) continue;
      name_shape(buffer, shape_of(buffer, scope), scope);
      found = true;
    }
  }
}

std::uint64_t named_size(const Scope& scope, const std::string& name) {
  return std::get<std::uint64_t>(*scope.find(name));
}

Halo halo_of(const Buffer& input, const Scope& scope) {
  if (input.access != Access::neighbourhood) return {};
  return {checked_product(input.spec->halo[0].size(scope), 1, input),
          checked_product(input.spec->halo[1].size(scope), 1, input)};
}

std::size_t scalars_per_element(const Buffer& buffer) {
  return buffer.content == Content::structs ? buffer.element_size : buffer.type.lanes;
}

std::optional<std::uint64_t> stated_width(const Buffer& buffer, const Scope& scope) {
  if (buffer.spec->width) return buffer.spec->width->size(scope);
  if (buffer.spec->columns.empty()) return std::nullopt;
  return std::max(buffer.spec->columns.size() / buffer.type.lanes, 1UL);
}

std::uint64_t width_for_file(const Buffer& buffer, const Shape& row_shape, const Scope& scope) {
  const auto stated = stated_width(buffer, scope);
  const std::uint64_t lanes = scalars_per_element(buffer);
  const std::uint64_t in_row = values_in(row_shape);
  const std::uint64_t width = stated.value_or(std::max(in_row / lanes, 1UL));
  const bool fits = row_shape.empty() || in_row == checked_product(width, lanes, buffer);
  if (width == 0 || !fits) {
    const std::string wanted = stated      ? std::to_string(width * lanes)
                               : lanes > 1 ? fmt::format("a multiple of {}", lanes)
                                           : "at least 1";
    fail_as(ErrorKind::input, "{} has {} values in a row, but '{}' takes {}", buffer.files.front(),
            in_row, buffer.name(), wanted);
  }
  return buffer.spec->single_values ? 1 : width;
}

void pad_triples(const Buffer& buffer, std::byte* elements, std::uint64_t count) {
  if (!buffer.type.is_padded()) return;
  const std::size_t scalar = size_of(buffer.type.scalar);
  for (std::uint64_t i = count; i-- > 0;) {
    std::memmove(elements + 4 * scalar * i, elements + 3 * scalar * i, 3 * scalar);
    std::memset(elements + 4 * scalar * i + 3 * scalar, 0, scalar);
  }
}

void pack_triples(const Buffer& buffer, std::byte* elements, std::uint64_t count) {
  if (!buffer.type.is_padded()) return;
  const std::size_t scalar = size_of(buffer.type.scalar);
  for (std::uint64_t i = 0; i < count; ++i) {
    std::memmove(elements + 3 * scalar * i, elements + 4 * scalar * i, 3 * scalar);
  }
}

}  // namespace clyoke::job
