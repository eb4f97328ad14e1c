#include "io/array/convert.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

#include "io/file/input_file.h"

namespace clyoke::io {
namespace {

/// By bits, since the compiler's own conversion is a library call for each value.
float half_to_float(std::uint16_t half) {
  const std::uint32_t magnitude = (half & 0x7fffU) << 13;
  const auto finite = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  const std::uint32_t special = magnitude >= 0x7c00U << 13 ? 0x7f800000U : 0;
  return std::bit_cast<float>(finite | special | (half & 0x8000U) << 16);
}

template <class Stored>
auto load_value(const std::byte* values, std::size_t index) {
  if constexpr (std::is_same_v<Stored, Half>) {
    return half_to_float(load_value<std::uint16_t>(values, index));
  } else {
    Stored value{};
    std::memcpy(&value, values + index * sizeof value, sizeof value);
    return value;
  }
}

/// By bits, because the compiler turns a plain choice between floats into a branch.
template <class Real>
Real value_or_zero(Real value, bool keeps_value) {
  if constexpr (sizeof(Real) > sizeof(std::uint64_t)) {
    return keeps_value ? value : 0;
  } else {
    using Bits = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<Real>(std::bit_cast<Bits>(value) & -static_cast<Bits>(keeps_value));
  }
}

/// Whether `to` holds `from`, exactly for an integer type and within rounding for a float type.
/// It has no branches, so that loops over it are vectorised.
template <class From, class To>
bool convert_value(From from, To& to) {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    to = static_cast<To>(from);  // NOLINT(bugprone-signed-char-misuse): these are numbers
    return std::in_range<To>(from);
  } else if constexpr (std::is_integral_v<To>) {
    constexpr auto least = static_cast<From>(std::numeric_limits<To>::min());
    constexpr auto beyond = 2 * static_cast<From>(To{1} << (std::numeric_limits<To>::digits - 1));
    to = static_cast<To>(value_or_zero(from, (from >= least) & (from < beyond)));
    return static_cast<From>(to) == from;
  } else {
    to = static_cast<To>(from);
    if constexpr (std::is_same_v<To, Half>) {
      return !std::isinf(half_to_float(std::bit_cast<std::uint16_t>(to))) || std::isinf(from);
    } else if constexpr (std::is_floating_point_v<From> && sizeof(To) < sizeof(From)) {
      return (std::abs(to) != std::numeric_limits<To>::infinity()) | (to == from);
    } else {
      return true;
    }
  }
}

/// Returns the index of the first value that does not fit, or `count`.
template <class Stored, class To>
std::size_t convert_values(const std::byte* __restrict stored, std::byte* __restrict into,
                           std::size_t count) {
  unsigned misfits = 0;
  To value{};
  for (std::size_t i = 0; i < count; ++i) {
    misfits |= convert_value(load_value<Stored>(stored, i), value) ? 0 : 1;
    std::memcpy(into + i * sizeof value, &value, sizeof value);
  }
  if (misfits == 0) return count;
  std::size_t index = 0;
  while (convert_value(load_value<Stored>(stored, index), value)) ++index;
  return index;
}

#ifdef __x86_64__
template <class Stored, class To>
[[gnu::target("avx2,f16c"), gnu::flatten]] std::size_t convert_values_with_avx2(
    const std::byte* __restrict stored, std::byte* __restrict into, std::size_t count) {
  return convert_values<Stored, To>(stored, into, count);
}
#endif

template <class Stored, class To>
auto fastest_loop() {
#ifdef __x86_64__
  // Baseline x86-64 has no vector compares of 64-bit integers, and no instruction for halves.
  if constexpr ((sizeof(Stored) == 8 && std::is_integral_v<To>) || std::is_same_v<To, Half>) {
    if (__builtin_cpu_supports("avx2")) return &convert_values_with_avx2<Stored, To>;
  }
#endif
  return &convert_values<Stored, To>;
}

template <class Word>
void swap_words(std::span<std::byte> bytes, Word (*swapped)(Word)) {
  for (std::size_t i = 0; i < bytes.size() / sizeof(Word); ++i) {
    const Word word = swapped(load_value<Word>(bytes.data(), i));
    std::memcpy(&bytes[i * sizeof word], &word, sizeof word);
  }
}

void swap_byte_order(std::span<std::byte> bytes, std::size_t size) {
  if (size == 2) {
    swap_words<std::uint16_t>(bytes, [](auto word) { return __builtin_bswap16(word); });
  } else if (size == 4) {
    swap_words<std::uint32_t>(bytes, [](auto word) { return __builtin_bswap32(word); });
  } else if (size == 8) {
    swap_words<std::uint64_t>(bytes, [](auto word) { return __builtin_bswap64(word); });
  } else {
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      std::ranges::reverse(bytes.subspan(at, size));
    }
  }
}

template <class Visitor>
auto visit_stored(StoredType type, const Visitor& visitor) {
  return type.is_long_double ? visitor(0.0L) : visit_scalar(type.scalar, visitor);
}

std::string describe_index(std::uint64_t index, const Shape& shape) {
  if (shape.size() < 2) return std::to_string(index);
  Shape place(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
    place[axis] = index % shape[axis];
  }
  return fmt::format("[{}]", fmt::join(place, ", "));
}

}  // namespace

std::size_t Converter::convert_fitting(std::span<const std::byte> stored, std::byte* into) const {
  const std::size_t count = stored.size() / from.size();
  const auto loop = visit_stored(from, [this]<class Stored>(Stored) {
    return visit_scalar(to, []<class To>(To) { return fastest_loop<Stored, To>(); });
  });
  std::size_t misfit = loop(stored.data(), into, count);
  if (to == Scalar::boolean) {
    misfit =
        std::find_if(into, into + misfit, [](std::byte it) { return it > std::byte{1}; }) - into;
  }
  return misfit;
}

std::string Converter::value_text(std::span<const std::byte> stored, std::size_t index) const {
  return visit_stored(from, [&]<class Stored>(Stored) {
    return fmt::format("{}", load_value<Stored>(stored.data(), index));
  });
}

void Converter::convert(std::span<std::byte> stored, std::byte* into, std::uint64_t first) const {
  if (from.is_swapped) swap_byte_order(stored, from.size());
  const std::size_t misfit = convert_fitting(stored, into);
  if (misfit == stored.size() / from.size()) return;
  refuse_input(name, "the value {} at index {} does not fit the type {}",
               value_text(stored, misfit), describe_index(first + misfit, shape), name_of(to));
}

}  // namespace clyoke::io
