#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <vector>

#include "io/npy/binary_array.h"

namespace clyoke::io {
namespace {

constexpr std::size_t tile_bytes = std::size_t{256} << 10;
/// Up to this size, reading whole columns together costs less than a call for a part of each.
constexpr std::size_t short_column_bytes = 4096;
constexpr std::size_t least_tile_columns = 64;

/// Part of some neighbouring columns, on its way to the rows.
struct Tile {
  const std::byte* values;
  std::size_t column_stride;
  std::size_t rows;
  /// Each column's index within a row.
  std::vector<std::size_t> places;
};

template <std::size_t Size>
void scatter_tile(const Tile& tile, std::byte* into, std::size_t row_bytes) {
  const std::span places(tile.places);
  const std::size_t stride = tile.column_stride;
  for (std::size_t row = 0; row < tile.rows; ++row, into += row_bytes) {
    const std::byte* from = tile.values + row * Size;
    for (const std::size_t place : places) {
      std::memcpy(into + place * Size, from, Size);
      from += stride;
    }
  }
}

/// By the logarithm of a value's size.
constexpr std::array scatters = {scatter_tile<1>, scatter_tile<2>, scatter_tile<4>, scatter_tile<8>,
                                 scatter_tile<16>};

/// Where the file's `column` belongs within a row-major row.
std::size_t place_in_row(std::uint64_t column, const Shape& shape) {
  if (shape.size() == 2) return column;
  std::size_t place = 0;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    place = place * shape[axis] + column % shape[axis];
    column /= shape[axis];
  }
  return place;
}

}  // namespace

void FortranArray::read_rows(std::uint64_t first_row, std::span<std::byte> into,
                             ThreadPool& pool) const {
  const std::size_t width = values_in(shape) / shape[0];
  const std::size_t row_bytes = width * value_size;
  const std::size_t rows = into.size() / row_bytes;
  const std::uint64_t column_bytes = shape[0] * value_size;
  const bool reads_whole_columns = column_bytes <= short_column_bytes;

  const std::size_t tile_columns =
      std::min(width, reads_whole_columns ? tile_bytes / column_bytes : least_tile_columns);
  const std::size_t tile_rows = std::min(rows, tile_bytes / (tile_columns * value_size));
  const std::size_t tiles_across = (width + tile_columns - 1) / tile_columns;
  const std::size_t tiles_down = (rows + tile_rows - 1) / tile_rows;

  pool.for_each(tiles_across * tiles_down, [&](std::size_t index) {
    const std::size_t left = index % tiles_across * tile_columns;
    const std::size_t top = index / tiles_across * tile_rows;
    const std::size_t columns = std::min(tile_columns, width - left);
    // The padding keeps the columns out of each other's cache sets.
    Tile tile = {.column_stride = reads_whole_columns ? column_bytes : tile_rows * value_size + 64,
                 .rows = std::min(tile_rows, rows - top)};
    thread_local std::vector<std::byte> scratch;
    scratch.resize(columns * tile.column_stride);
    const std::uint64_t start = file_offset + left * column_bytes;
    const std::uint64_t within_column = (first_row + top) * value_size;
    if (reads_whole_columns) file->read(start, scratch);
    tile.values = scratch.data() + (reads_whole_columns ? within_column : 0);
    for (std::size_t column = 0; column < columns; ++column) {
      tile.places.push_back(place_in_row(left + column, shape));
      if (reads_whole_columns) continue;
      file->read(start + column * column_bytes + within_column,
                 std::span(scratch).subspan(column * tile.column_stride, tile.rows * value_size));
    }
    scatters.at(std::countr_zero(value_size))(tile, &into[top * row_bytes], row_bytes);
  });
}

}  // namespace clyoke::io
