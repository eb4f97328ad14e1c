#include "analyze/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace clyoke::analyze {
namespace {

template <class Number>
Number number_at(const Answer& answer, std::uint64_t index) {
  Number value{};
  std::memcpy(&value, &answer.bytes[index * sizeof(Number)], sizeof(Number));
  return value;
}

bool is_identical(const Answer& one, const Answer& other, std::uint64_t index) {
  if (one.is_text) return one.lines[index] == other.lines[index];
  const std::size_t size = size_of(one.type);
  return std::memcmp(&one.bytes[index * size], &other.bytes[index * size], size) == 0;
}

double real_at(const Answer& answer, std::uint64_t index) {
  return visit_scalar(answer.type, [&](auto zero) {
    return static_cast<double>(number_at<decltype(zero)>(answer, index));
  });
}

/// A median, since a mistake may have left a few huge values.
double typical_size(const Answer& answer) {
  constexpr std::uint64_t most_looked_at = 4096;
  std::vector<double> sizes;
  for (std::uint64_t i = 0; i < answer.size(); i += (answer.size() / most_looked_at) | 1) {
    const double size = std::abs(real_at(answer, i));
    if (size > 0 && std::isfinite(size)) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

double usual_rounding(Scalar precision) {
  if (precision == Scalar::f16) return 1e-2;
  return precision == Scalar::f32 ? 1e-4 : 1e-9;
}

/// Tells rounding from a real difference between two floats.
bool are_close(double a, double b, double relative, double absolute) {
  if (!std::isfinite(a) || !std::isfinite(b)) return a == b || (std::isnan(a) && std::isnan(b));
  return std::abs(a - b) <= absolute + relative * std::max(std::abs(a), std::abs(b));
}

Difference difference_in(const Answers& ones, const Answers& others, std::size_t which,
                         const Tolerance& tolerance) {
  const Answer& one = ones[which];
  const Answer& other = others[which];
  Difference found{which};
  const std::uint64_t size = std::min(one.size(), other.size());
  const bool is_same = one.is_text ? one.lines == other.lines
                                   : size == 0 || std::memcmp(one.bytes.data(), other.bytes.data(),
                                                              size * size_of(one.type)) == 0;
  if (is_same) return found;

  const bool is_real = is_float(one.type);
  const double relative = tolerance.relative.value_or(usual_rounding(one.precision));
  // What is left where large terms cancel has the error of those terms.
  const double scale = is_real ? std::min(typical_size(one), typical_size(other)) : 0;
  const double absolute = tolerance.absolute.value_or(relative * scale);
  // Where rounding has moved a best score, another record may have won by a hair.
  const bool follows_floats = one.part.part == job::Part::at && is_float(ones[which - 1].type);
  for (std::uint64_t i = 0; i < size; ++i) {
    if (is_identical(one, other, i)) continue;
    if (is_real && are_close(real_at(one, i), real_at(other, i), relative, absolute)) continue;
    if (follows_floats && i < std::min(ones[which - 1].size(), others[which - 1].size()) &&
        !is_identical(ones[which - 1], others[which - 1], i)) {
      continue;
    }
    if (found.count++ == 0) found.index = i;
  }
  return found;
}

}  // namespace

std::string Answer::value_at(std::uint64_t index) const {
  constexpr std::size_t most_shown = 100;
  if (is_text) {
    const std::string& line = lines[index];
    return fmt::format("{:?}{}", line.substr(0, most_shown), line.size() > most_shown ? "..." : "");
  }
  if (type == Scalar::f32) return fmt::to_string(number_at<float>(*this, index));
  return job::to_text(job::decode(&bytes[index * size_of(type)], type));
}

std::string Answer::place_of(std::uint64_t index) const {
  if (is_streamed) {
    return fmt::format("'{}' at record {}{}", name, index / width,
                       width > 1 ? fmt::format(", value {}", index % width) : "");
  }
  if (width == 1) return fmt::format("{}[{}]", name, index);
  return fmt::format("{}[{},{}]", name, index / width, index % width);
}

std::optional<std::uint64_t> Answer::record_of(std::uint64_t index) const {
  return is_streamed ? std::optional(index / width) : std::nullopt;
}

std::vector<Difference> differences(const Answers& one, const Answers& other,
                                    const Tolerance& tolerance) {
  std::vector<Difference> found;
  for (std::size_t which = 0; which < one.size(); ++which) {
    const Difference difference = difference_in(one, other, which, tolerance);
    if (difference.count > 0) found.push_back(difference);
  }
  return found;
}

}  // namespace clyoke::analyze
