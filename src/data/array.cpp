#include "data/array.h"

#include <fmt/core.h>

#include <string>
#include <type_traits>

#include "base/letter_case.h"
#include "clyoke/error.h"

namespace clyoke {

std::string npy_type_code(Scalar type) {
  if (type == Scalar::boolean) return "b1";
  const bool is_signed =
      visit_scalar(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
  const char integer_kind = is_signed ? 'i' : 'u';
  return fmt::format("{}{}", is_float(type) ? 'f' : integer_kind, size_of(type));
}

ArrayFormat format_named(std::string_view name) {
  if (name == "npy") return ArrayFormat::npy;
  if (name == "csv") return ArrayFormat::csv;
  if (name == "tsv" || name == "txt" || name == "text") return ArrayFormat::tsv;
  if (name == "raw") return ArrayFormat::raw;
  throw Error(
      ErrorKind::arguments,
      fmt::format("unknown format '{}': choose npy, csv, tsv, txt, raw, parquet, arrow or jsonl",
                  name));
}

std::string extension_of(std::string_view path) {
  const std::size_t dot = path.find_last_of("./");
  if (dot == std::string_view::npos || path[dot] != '.') return "";
  return in_lower_case(path.substr(dot));
}

std::optional<ArrayFormat> format_of_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".npy") return ArrayFormat::npy;
  if (extension == ".csv") return ArrayFormat::csv;
  if (extension == ".tsv" || extension == ".txt") return ArrayFormat::tsv;
  if (extension == ".bin" || extension == ".raw" || raw_type_of_extension(path)) {
    return ArrayFormat::raw;
  }
  return std::nullopt;
}

std::optional<Scalar> raw_type_of_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == ".f32") return Scalar::f32;
  if (extension == ".f64") return Scalar::f64;
  return std::nullopt;
}

}  // namespace clyoke
