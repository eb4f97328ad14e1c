#include "exec/reduce/total.h"

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "clyoke/error.h"

namespace clyoke::exec {
namespace {

constexpr std::uint32_t no_record = std::numeric_limits<std::uint32_t>::max();

template <class Number>
using Widened =
    std::conditional_t<std::is_integral_v<Number>,
                       std::conditional_t<std::is_signed_v<Number>, std::int64_t, std::uint64_t>,
                       double>;

Scalar widened(Scalar type) {
  if (is_float(type)) return Scalar::f64;
  return visit_scalar(
      type, [](auto zero) { return std::is_signed_v<decltype(zero)> ? Scalar::i64 : Scalar::u64; });
}

bool seeks_least(const job::Buffer& total) {
  return total.spec->combine == job::Combine::min || total.spec->combine == job::Combine::argmin;
}

template <class Number>
bool is_nan(Number value) {
  return std::isnan(static_cast<double>(value));
}

template <class Wide>
bool add_overflows(Wide& sum, Wide value) {
  if constexpr (std::is_integral_v<Wide>) {
    return __builtin_add_overflow(sum, value, &sum);
  } else {
    const bool were_finite = std::isfinite(sum) && std::isfinite(value);
    sum += value;
    return were_finite && !std::isfinite(sum);
  }
}

}  // namespace

std::vector<std::byte> identity_of(const job::Buffer& total) {
  return visit_scalar(total.type.scalar, [&](auto value) {
    using Number = decltype(value);
    if (total.spec->combine != job::Combine::sum) {
      if constexpr (std::is_integral_v<Number>) {
        using Limits = std::numeric_limits<Number>;
        value = seeks_least(total) ? Limits::max() : Limits::min();
      } else {
        value = static_cast<Number>(seeks_least(total) ? HUGE_VAL : -HUGE_VAL);
      }
    }
    std::vector<std::byte> bytes(sizeof(value));
    std::memcpy(bytes.data(), &value, sizeof(value));
    return bytes;
  });
}

Total::Total(const job::Buffer& buffer, std::size_t values)
    : buffer_(&buffer),
      size_(values),
      type_(buffer.spec->combine == job::Combine::sum ? widened(buffer.type.scalar)
                                                      : buffer.type.scalar),
      values_(values * size_of(type_)),
      winners_(job::picks_a_record(*buffer.spec) ? values : 0, -1) {
  if (buffer.spec->combine == job::Combine::sum) return;
  const std::vector<std::byte> identity = identity_of(buffer);
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = identity[i % identity.size()];
}

void Total::merge(const std::byte* values, const std::uint32_t* at, std::uint64_t first,
                  std::uint64_t count, const OnWin& on_win) {
  visit_scalar(buffer_->type.scalar, [&](auto zero) {
    const auto* typed = reinterpret_cast<const decltype(zero)*>(values);
    if (buffer_->spec->combine == job::Combine::sum) {
      add(typed);
    } else {
      keep_extremes(typed, at, first, count, on_win);
    }
  });
}

void Total::save_to(io::Checkpoint& checkpoint) const {
  checkpoint.set("total/" + name(), values_);
  if (!winners_.empty()) checkpoint.set("at/" + name(), std::as_bytes(std::span(winners_)));
}

void Total::restore_from(const io::Checkpoint& checkpoint) {
  checkpoint.copy_to("total/" + name(), values_);
  if (winners_.empty()) return;
  checkpoint.copy_to("at/" + name(), std::as_writable_bytes(std::span(winners_)));
}

template <class Number>
void Total::add(const Number* values) {
  auto* sums = reinterpret_cast<Widened<Number>*>(values_.data());
  for (std::size_t index = 0; index < size_; ++index) {
    if (!add_overflows(sums[index], static_cast<Widened<Number>>(values[index]))) continue;
    throw Error(ErrorKind::result, fmt::format("the total {}[{}] overflows a {}", buffer_->name(),
                                               index, name_of(type_)));
  }
}

template <class Number>
void Total::keep_extremes(const Number* values, const std::uint32_t* at, std::uint64_t first,
                          std::uint64_t count, const OnWin& on_win) {
  auto* best = reinterpret_cast<Number*>(values_.data());
  const bool least = seeks_least(*buffer_);
  for (std::size_t index = 0; index < size_; ++index) {
    const Number value = values[index];
    // A NaN that a kernel lets through must win, or the result would depend on the chunks. Strict
    // comparison gives a tie to the earlier chunk.
    const bool is_better = is_nan(value) ? !is_nan(best[index])
                           : least       ? value < best[index]
                                         : value > best[index];
    if (at == nullptr) {
      if (is_better) best[index] = value;
      continue;
    }
    if (at[index] == no_record ? is_better : at[index] >= count) {
      throw Error(ErrorKind::result,
                  fmt::format("the kernel left {}_at[{}] at {} in a chunk of {} records; it must "
                              "hold the winning record within the chunk",
                              buffer_->name(), index, at[index], count));
    }
    if (at[index] == no_record || (!is_better && winners_[index] >= 0)) continue;
    best[index] = value;
    winners_[index] = static_cast<std::int64_t>(first + at[index]);
    on_win(index, at[index]);
  }
}

}  // namespace clyoke::exec
