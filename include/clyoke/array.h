#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// Arrays in memory, described as NumPy and DLPack describe them.
namespace clyoke {

/// OpenCL's scalar types. A `boolean` is a byte that holds 0 or 1.
enum class Scalar : std::uint8_t { i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, boolean };

template <class Number>
  requires(std::is_arithmetic_v<Number> && sizeof(Number) <= 8)
constexpr Scalar scalar_of() {
  if (std::is_same_v<Number, bool>) return Scalar::boolean;
  if (std::is_floating_point_v<Number>) return sizeof(Number) == 4 ? Scalar::f32 : Scalar::f64;
  return static_cast<Scalar>(2 * std::countr_zero(sizeof(Number)) + std::is_unsigned_v<Number>);
}

/// Row-major, as in NumPy. A single value has no dimensions.
using Shape = std::vector<std::uint64_t>;

/// Values of one type, in any layout. Copies share the memory.
struct ArrayView {
  template <class Number>
  static ArrayView of(const Number* data, Shape shape, std::vector<std::int64_t> strides = {}) {
    return {data, scalar_of<Number>(), std::move(shape), std::move(strides)};
  }

  /// The value whose indices are all 0.
  const void* data = nullptr;
  Scalar type = Scalar::u8;
  Shape shape;
  /// The bytes from one value to the next along each dimension, which may be 0 or negative. Empty
  /// for values that follow each other in row-major order.
  std::vector<std::int64_t> strides;
  /// Keeps the memory alive, and may be dropped by any thread, even after the run has ended. A CPU
  /// reads an input that has one where it lies.
  std::shared_ptr<const void> owner;
  /// For inputs: the bytes of each value are in the opposite order to this machine's.
  bool is_swapped = false;
  /// For inputs: the values are `long double`, whatever `type` says.
  bool is_long_double = false;
};

/// An array of known shape that is fetched a block of rows at a time, such as an HDF5 dataset.
struct ArrayBlocks {
  Shape shape;
  /// Every block but the last has this many rows. A few megabytes are best.
  std::uint64_t block_rows = 1;
  /// Gives those rows, with an owner. Several threads may call it at once, in any order.
  std::function<ArrayView(std::uint64_t first_row, std::uint64_t rows)> read;
};

/// Gives the next rows of an input, which stay valid until the next call, or nothing at its end.
/// One thread calls it.
using ArrayPieces = std::function<std::optional<ArrayView>()>;

/// A result, or some of its rows, in row-major memory that its owners keep and that may be changed.
struct ResultArray {
  std::string name;
  /// For text, the bytes of all its rows.
  ArrayView values;
  /// For text: where each row begins in `values`, and then where the last ends, as `Scalar::u64`.
  std::optional<ArrayView> offsets;
  /// If some rows of a table's column are missing: a `Scalar::boolean` that is false for each.
  std::optional<ArrayView> valid;
  /// Its rows follow the input's, as those of a total do not.
  bool is_streamed = false;
};

/// Called by one thread of the run at a time. An exception fails the run.
using ArrayReceiver = std::function<void(ResultArray)>;

}  // namespace clyoke
