#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/scalar.h"

namespace clyoke {

inline std::uint64_t values_in(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

/// Host memory that is owned, or else borrowed from something that outlives it.
struct Bytes {
  std::shared_ptr<const std::byte> memory;
  std::size_t size = 0;

  template <class Value>
  static Bytes borrowing(const std::vector<Value>& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return {{std::shared_ptr<void>(), bytes.data()}, bytes.size()};
  }
  template <class Values>
  static Bytes owning(Values values) {
    const auto owner = std::make_shared<const Values>(std::move(values));
    const auto bytes = std::as_bytes(std::span(*owner));
    return {{owner, bytes.data()}, bytes.size()};
  }

  /// Memory of its own that is yet to be written.
  static Bytes allocate(std::size_t size) {
    const auto owner = std::make_shared_for_overwrite<std::max_align_t[]>(
        (size + sizeof(std::max_align_t) - 1) / sizeof(std::max_align_t));
    return {{owner, reinterpret_cast<const std::byte*>(owner.get())}, size};
  }

  /// Shares the memory.
  Bytes part(std::size_t offset, std::size_t count) const {
    return {{memory, memory.get() + offset}, count};
  }
  template <class Value = std::byte>
  std::span<const Value> view() const {
    return {reinterpret_cast<const Value*>(memory.get()), size / sizeof(Value)};
  }
  /// Not for a mapped file or the caller's memory.
  template <class Value = std::byte>
  std::span<Value> writable() const {
    return {reinterpret_cast<Value*>(const_cast<std::byte*>(memory.get())), size / sizeof(Value)};
  }
};

/// A whole array in memory, in this machine's byte order.
struct Array {
  Scalar type = Scalar::u8;
  Shape shape;
  std::vector<std::byte> bytes;
  /// Takes the place of `bytes`, if the values were left where they lay.
  Bytes shared;
};

/// A line's place in a block of text, without its line end. A kernel sees it as a uint2.
struct LineSpan {
  std::uint32_t start;
  std::uint32_t length;
};

inline constexpr std::string_view npy_file_magic = "\x93NUMPY";

/// NumPy's code for a type, such as f4, without a byte order.
std::string npy_type_code(Scalar type);

enum class ArrayFormat : std::uint8_t { npy, csv, tsv, raw };

/// The format that `--input-format` or `--output-format` names: npy, csv, tsv, txt, text or raw.
/// Throws ErrorKind::arguments for another word.
ArrayFormat format_named(std::string_view name);

/// A path's last extension in lower case, with its dot, or an empty string.
std::string extension_of(std::string_view path);

/// The format that a path's extension stands for, in any letter case.
std::optional<ArrayFormat> format_of_extension(std::string_view path);

/// The type that .f32 and .f64 files hold. Other raw files hold their buffer's type.
std::optional<Scalar> raw_type_of_extension(std::string_view path);

}  // namespace clyoke
