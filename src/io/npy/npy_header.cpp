#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

#include "io/npy/binary_array.h"

namespace clyoke::io {
namespace {

constexpr std::size_t most_header_bytes = std::size_t{1} << 20;
constexpr std::size_t most_dimensions = 64;
constexpr int most_values_log = 48;
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

std::optional<Scalar> scalar_of_code(std::string_view code) {
  for (std::size_t index = 0; index < scalar_names.size(); ++index) {
    const auto scalar = static_cast<Scalar>(index);
    if (npy_type_code(scalar) == code) return scalar;
  }
  return std::nullopt;
}

/// The Python dictionary in a header.
class NpyDictionary {
 public:
  NpyDictionary(std::string_view text, std::string_view name) : text_(text), name_(name) {}

  StoredType type() const {
    std::string_view code = value_of("descr");
    if (code.starts_with('[')) refuse_type("records with named fields");
    const std::size_t close = code.find_first_of("'\"", 1);
    if (close == std::string_view::npos || close < 3) refuse_as_damaged("descr");
    const char order = code[1];
    code = code.substr(2, close - 2);

    StoredType type;
    type.is_swapped = order == (native_order == '<' ? '>' : '<');
    if (const std::optional<Scalar> scalar = scalar_of_code(code)) {
      type.scalar = *scalar;
    } else if (code == fmt::format("f{}", sizeof(long double))) {
      type.is_long_double = true;
    } else if (code.starts_with('c')) {
      refuse_type("complex numbers");
    } else if (code.starts_with('O')) {
      refuse_type("Python objects");
    } else {
      refuse_type(fmt::format("values of dtype '{:.20}'", code));
    }
    return type;
  }

  bool is_fortran_order() const {
    const std::string_view value = value_of("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) {
      refuse_as_damaged("fortran_order");
    }
    return value.starts_with("True");
  }

  Shape shape() const {
    std::string_view rest = value_of("shape");
    if (!rest.starts_with('(')) refuse_as_damaged("shape");
    Shape shape;
    // Python 2 wrote an L after long integers.
    for (rest = skip(rest.substr(1), " "); !rest.starts_with(')'); rest = skip(rest, "L, ")) {
      const auto [end, error] = std::from_chars(rest.begin(), rest.end(), shape.emplace_back());
      if (error == std::errc::result_out_of_range) refuse_as_too_large();
      if (error != std::errc() || shape.size() > most_dimensions) refuse_as_damaged("shape");
      rest = {end, rest.end()};
    }
    std::uint64_t room = std::uint64_t{1} << most_values_log;
    for (const std::uint64_t length : shape) room /= std::max<std::uint64_t>(length, 1);
    if (room == 0) refuse_as_too_large();
    return shape;
  }

 private:
  static std::string_view skip(std::string_view text, std::string_view letters) {
    return text.substr(std::min(text.find_first_not_of(letters), text.size()));
  }

  std::string_view value_of(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    if (colon == std::string_view::npos) refuse_as_damaged(key);
    return skip(text_.substr(colon + 1), " ");
  }

  [[noreturn]] void refuse_as_damaged(std::string_view key) const {
    refuse_input(name_, "the .npy header is damaged: it has no valid '{}'", key);
  }

  [[noreturn]] void refuse_as_too_large() const {
    refuse_input(name_, "the .npy header claims a shape beyond the limit of 2^{} values",
                 most_values_log);
  }

  [[noreturn]] void refuse_type(std::string_view what) const {
    refuse_input(name_, "holds {}; save it as plain integers, floats or bools", what);
  }

  std::string_view text_;
  std::string_view name_;
};

/// Valid until the stream is next read.
std::string_view take_header_bytes(Stream& stream, std::size_t size) {
  const std::string_view ahead = stream.peek(size);
  if (ahead.size() < size) refuse_input(stream.name(), "the file is cut off in its .npy header");
  stream.skip(size);
  return ahead.substr(0, size);
}

}  // namespace

NpyHeader read_npy_header(Stream& stream) {
  if (!stream.starts_with(npy_file_magic) && !npy_file_magic.starts_with(stream.peek(0))) {
    refuse_input(stream.name(), "is not a NumPy .npy file; name its format with --input-format");
  }
  constexpr std::size_t lead_bytes = npy_file_magic.size() + 2;
  const int version = static_cast<std::uint8_t>(take_header_bytes(stream, lead_bytes).end()[-2]);
  if (version < 1 || version > 3) {
    refuse_input(stream.name(), "the .npy version is {}, not 1, 2 or 3", version);
  }
  const std::string_view length_bytes = take_header_bytes(stream, version == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_bytes.size(); ++i) {
    length |= std::size_t{static_cast<std::uint8_t>(length_bytes[i])} << 8 * i;
  }
  if (length > most_header_bytes) {
    refuse_input(stream.name(), "the .npy header is longer than the limit of 1 MiB");
  }

  const NpyDictionary dictionary(take_header_bytes(stream, length), stream.name());
  NpyHeader header = {.type = dictionary.type(),
                      .shape = dictionary.shape(),
                      .size = lead_bytes + length_bytes.size() + length};
  header.values = values_in(header.shape);
  header.is_fortran_order = dictionary.is_fortran_order() && header.values > 1 &&
                            header.values != std::ranges::max(header.shape);
  return header;
}

std::string npy_header(Scalar type, std::optional<std::uint64_t> rows, const Shape& row_shape) {
  const std::string outer = rows ? fmt::format("{},", *rows) : "";
  std::string inner;
  for (const std::uint64_t size : row_shape) inner += fmt::format(" {},", size);
  const std::string fields =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(type) == 1 ? '|' : native_order, npy_type_code(type), outer, inner);

  constexpr std::size_t preamble = 10;
  constexpr std::size_t widest_outer = 22;
  // Kernels on a CPU read a mapped file in place if its values begin on such a boundary.
  constexpr std::size_t boundary = 128;
  const std::size_t longest = preamble + fields.size() - outer.size() + widest_outer;
  const std::size_t length = (longest / boundary + 1) * boundary - preamble;
  // Version 1.0, and the length as two bytes.
  return fmt::format("{}{:c}{:c}{:c}{:c}{:<{}}\n", npy_file_magic, 1, 0,
                     static_cast<char>(length & 0xff), static_cast<char>(length >> 8), fields,
                     length - 1);
}

}  // namespace clyoke::io
