#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "clyoke/array.h"

namespace clyoke {

using Half = _Float16;

inline constexpr std::array<std::string_view, 12> scalar_names = {
    "char", "uchar", "short", "ushort", "int",    "uint",
    "long", "ulong", "half",  "float",  "double", "bool"};

/// The type's name in OpenCL C.
constexpr std::string_view name_of(Scalar type) {
  return scalar_names[static_cast<std::size_t>(type)];
}

constexpr bool is_float(Scalar type) {
  return type >= Scalar::f16 && type <= Scalar::f64;
}

/// Calls `visitor` with a zero of the C++ type that holds `type`.
template <class Visitor>
constexpr decltype(auto) visit_scalar(Scalar type, Visitor&& visitor) {
  switch (type) {
    case Scalar::i8:
      return visitor(std::int8_t{});
    case Scalar::u8:
    case Scalar::boolean:
      return visitor(std::uint8_t{});
    case Scalar::i16:
      return visitor(std::int16_t{});
    case Scalar::u16:
      return visitor(std::uint16_t{});
    case Scalar::i32:
      return visitor(std::int32_t{});
    case Scalar::u32:
      return visitor(std::uint32_t{});
    case Scalar::i64:
      return visitor(std::int64_t{});
    case Scalar::u64:
      return visitor(std::uint64_t{});
    case Scalar::f16:
      return visitor(Half{});
    case Scalar::f32:
      return visitor(float{});
    case Scalar::f64:
      break;
  }
  return visitor(double{});
}

constexpr std::size_t size_of(Scalar type) {
  return visit_scalar(type, [](auto zero) { return sizeof(zero); });
}

}  // namespace clyoke
