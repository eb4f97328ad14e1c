#include "exec/reduce/total.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

#include "clyoke/error.h"
#include "exec/reduce/whole_output.h"

namespace clyoke::exec {
namespace {

template <class Number>
using Widened = std::conditional_t<
    std::is_integral_v<Number>,
    std::conditional_t<std::is_same_v<Number, std::uint64_t>, std::uint64_t, std::int64_t>, double>;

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

Error overflow_of(const job::Buffer& total, std::size_t index) {
  return {ErrorKind::result, fmt::format("the total {}[{}] overflows a {}", total.name(), index,
                                         name_of(combined_type(total)))};
}

bool seeks_least(const job::Buffer& total) {
  return total.spec->combine == job::Combine::min || total.spec->combine == job::Combine::argmin;
}

bool combines_bits(const job::Buffer& total) {
  const job::Combine how = total.spec->combine;
  return how == job::Combine::bit_and || how == job::Combine::bit_or ||
         how == job::Combine::bit_xor;
}

/// A NaN that a kernel lets through must win, or the result would depend on the chunks. Strict
/// comparison gives a tie to the earlier chunk.
template <class Number>
bool beats(Number value, Number best, bool least) {
  if (std::isnan(static_cast<double>(value))) return !std::isnan(static_cast<double>(best));
  return least ? value < best : value > best;
}

/// A sum, a minimum, a maximum or a combination of bits, value by value.
class Total : public Reducer {
 public:
  Total(const job::Buffer& buffer, const std::vector<Result>& results, std::size_t result)
      : buffer_(buffer),
        result_(result),
        type_(combined_type(buffer)),
        width_(results[result].column.values),
        size_(*results[result].rows * width_),
        values_(size_ * size_of(type_)) {
    if (buffer.spec->combine == job::Combine::sum) return;
    const std::vector<std::byte> identity = identity_of(buffer);
    for (std::size_t i = 0; i < values_.size(); ++i) values_[i] = identity[i % identity.size()];
  }

  void combine(const RecordBatch& results, std::uint64_t /*first*/) override {
    const Column& own = results.columns[result_];
    visit_scalar(own.type, [&](auto zero) {
      const auto values = own.values.view<decltype(zero)>();
      if (buffer_.spec->combine == job::Combine::sum) return add(values);
      combines_bits(buffer_) ? combine_bits(own.values.view()) : keep_extremes(values);
    });
  }

  void finalize(std::vector<Column>& columns) const override {
    if (is_sum_of_uints()) refuse_negative_sums();
    columns[result_] = {type_, width_, Bytes::borrowing(values_)};
  }

  void save_to(io::Checkpoint& checkpoint) const override {
    checkpoint.set(field("total"), values_);
  }

  void restore_from(const io::Checkpoint& checkpoint) override {
    checkpoint.copy_to(field("total"), values_);
  }

  std::uint64_t state_bytes() const override { return values_.size(); }

 protected:
  std::string field(const std::string& kind) const { return kind + '/' + buffer_.name(); }

  const job::Buffer& buffer_;
  const std::size_t result_;
  const Scalar type_;
  const std::size_t width_;
  const std::size_t size_;
  std::vector<std::byte> values_;

 private:
  /// A chunk may subtract more from one than it adds, so these are signed until the end.
  bool is_sum_of_uints() const {
    return buffer_.spec->combine == job::Combine::sum && buffer_.type.scalar == Scalar::u32;
  }

  void refuse_negative_sums() const {
    const auto* sums = reinterpret_cast<const std::int64_t*>(values_.data());
    for (std::size_t index = 0; index < size_; ++index) {
      if (sums[index] >= 0) continue;
      throw Error(
          ErrorKind::result,
          fmt::format("the total {}[{}] comes to {}, which a uint cannot hold; make it an int",
                      buffer_.name(), index, sums[index]));
    }
  }

  void combine_bits(std::span<const std::byte> bits) {
    const job::Combine how = buffer_.spec->combine;
    for (std::size_t i = 0; i < bits.size(); ++i) {
      if (how == job::Combine::bit_and) values_[i] &= bits[i];
      if (how == job::Combine::bit_or) values_[i] |= bits[i];
      if (how == job::Combine::bit_xor) values_[i] ^= bits[i];
    }
  }

  template <class Number>
  void add(std::span<const Number> values) {
    auto* sums = reinterpret_cast<Widened<Number>*>(values_.data());
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (!add_overflows(sums[index], static_cast<Widened<Number>>(values[index]))) continue;
      throw overflow_of(buffer_, index);
    }
  }

  template <class Number>
  void keep_extremes(std::span<const Number> values) {
    auto* best = reinterpret_cast<Number*>(values_.data());
    const bool least = seeks_least(buffer_);
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (beats(values[index], best[index], least)) best[index] = values[index];
    }
  }
};

/// An argmin or argmax: also the record that won each value, and where it stood if that is read.
class TotalWithWinners : public Total {
 public:
  TotalWithWinners(const job::Buffer& buffer, const std::vector<Result>& results,
                   std::size_t result, const Origins* origins)
      : Total(buffer, results, result),
        at_(*find_result(results, buffer.name() + "_at", {})),
        origins_(origins),
        read_(results, buffer.name()),
        winners_(size_, -1),
        lines_(read_.any() ? size_ : 0),
        files_(read_.file ? size_ : 0),
        texts_(read_.text ? size_ : 0) {}

  void combine(const RecordBatch& results, std::uint64_t first) override {
    visit_scalar(type_, [&](auto zero) { keep_winners<decltype(zero)>(results, first); });
  }

  void finalize(std::vector<Column>& columns) const override {
    Total::finalize(columns);
    columns[at_] = {Scalar::i64, width_, Bytes::borrowing(winners_)};
    if (read_.line) columns[*read_.line] = {Scalar::u64, 1, Bytes::borrowing(lines_)};
    if (read_.file) columns[*read_.file] = text_column(files_);
    if (read_.text) columns[*read_.text] = text_column(texts_);
  }

  void save_to(io::Checkpoint& checkpoint) const override {
    Total::save_to(checkpoint);
    if (!winners_.empty()) checkpoint.set(field("at"), std::as_bytes(std::span(winners_)));
    if (!lines_.empty()) checkpoint.set(field("line"), std::as_bytes(std::span(lines_)));
    for (std::size_t i = 0; i < files_.size(); ++i) checkpoint.set(field_of("file", i), files_[i]);
    for (std::size_t i = 0; i < texts_.size(); ++i) checkpoint.set(field_of("text", i), texts_[i]);
  }

  void restore_from(const io::Checkpoint& checkpoint) override {
    Total::restore_from(checkpoint);
    if (!winners_.empty())
      checkpoint.copy_to(field("at"), std::as_writable_bytes(std::span(winners_)));
    if (!lines_.empty())
      checkpoint.copy_to(field("line"), std::as_writable_bytes(std::span(lines_)));
    for (std::size_t i = 0; i < files_.size(); ++i)
      files_[i] = checkpoint.text(field_of("file", i));
    for (std::size_t i = 0; i < texts_.size(); ++i)
      texts_[i] = checkpoint.text(field_of("text", i));
  }

 private:
  std::string field_of(std::string_view origin, std::size_t winner) const {
    return fmt::format("winning-{}/{}/{}", origin, buffer_.name(), winner);
  }

  template <class Number>
  void keep_winners(const RecordBatch& results, std::uint64_t first) {
    constexpr std::uint32_t no_record = std::numeric_limits<std::uint32_t>::max();
    const auto values = results.columns[result_].values.view<Number>();
    const auto at = results.columns[at_].values.view<std::uint32_t>();
    auto* best = reinterpret_cast<Number*>(values_.data());
    const bool least = seeks_least(buffer_);
    for (std::size_t index = 0; index < values.size(); ++index) {
      const bool is_better = beats(values[index], best[index], least);
      const std::uint32_t record = at[index];
      if (record == no_record ? is_better : record >= results.rows) {
        throw Error(ErrorKind::result,
                    fmt::format("the kernel left {}_at[{}] at {} in a chunk of {} records; it must "
                                "hold the winning record within the chunk",
                                buffer_.name(), index, record, results.rows));
      }
      if (record == no_record || (!is_better && winners_[index] >= 0)) continue;
      best[index] = values[index];
      winners_[index] = static_cast<std::int64_t>(first + record);
      if (!lines_.empty()) lines_[index] = origins_->line(record);
      if (!files_.empty()) files_[index] = origins_->file(record);
      if (!texts_.empty()) texts_[index] = origins_->text(record);
    }
  }

  const std::size_t at_;
  const Origins* origins_;
  const OriginColumns read_;
  /// Counted in the whole input, or -1 where no record has won.
  std::vector<std::int64_t> winners_;
  std::vector<std::uint64_t> lines_;
  std::vector<std::string> files_;
  std::vector<std::string> texts_;
};

}  // namespace

std::vector<std::byte> identity_of(const job::Buffer& total) {
  if (total.spec->fill) {
    return job::encode(total.spec->fill->evaluate({}), total.type.scalar,
                       fmt::format("the fill of '{}'", total.name()));
  }
  if (combines_bits(total)) {
    const bool starts_set = total.spec->combine == job::Combine::bit_and;
    return {size_of(total.type.scalar), starts_set ? std::byte{0xff} : std::byte{0}};
  }
  if (total.type.scalar == Scalar::boolean && seeks_least(total)) return {std::byte{1}};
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

Scalar combined_type(const job::Buffer& total) {
  if (total.spec->combine != job::Combine::sum) return total.type.scalar;
  if (is_float(total.type.scalar)) return Scalar::f64;
  return visit_scalar(total.type.scalar, [](auto zero) {
    return std::is_signed_v<decltype(zero)> ? Scalar::i64 : Scalar::u64;
  });
}

void add_carries(Column& sums, const job::Buffer& total, const Bytes& carries) {
  if (carries.size == 0) return;
  const Column counted = packed_column(total, {}, carries);
  if (size_of(total.type.scalar) == sizeof(std::int64_t)) {
    const auto wraps = counted.values.view<std::int64_t>();
    const auto wrapped = std::ranges::find_if(wraps, [](std::int64_t it) { return it != 0; });
    if (wrapped != wraps.end()) throw overflow_of(total, wrapped - wraps.begin());
    return;
  }
  const auto high = counted.values.view<std::int32_t>();
  std::vector<std::int64_t> wide(high.size());
  for (std::size_t i = 0; i < wide.size(); ++i) {
    const std::int64_t low = sums.type == Scalar::i32
                                 ? std::int64_t{sums.values.view<std::int32_t>()[i]}
                                 : std::int64_t{sums.values.view<std::uint32_t>()[i]};
    wide[i] = low + high[i] * (std::int64_t{1} << 32);
  }
  sums = {Scalar::i64, sums.width, Bytes::owning(std::move(wide))};
}

std::vector<std::unique_ptr<Reducer>> make_reducers(const job::Plan& plan,
                                                    const std::vector<Result>& results,
                                                    const Origins* origins) {
  std::vector<std::unique_ptr<Reducer>> reducers;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (!result.rows || result.is_optional || result.part.part == job::Part::at) continue;
    const job::Buffer& buffer = plan.buffers[result.part.buffer];
    if (buffer.is_cut()) {
      reducers.push_back(std::make_unique<WholeOutput>(results, index));
      continue;
    }
    reducers.push_back(job::picks_a_record(*buffer.spec)
                           ? std::make_unique<TotalWithWinners>(buffer, results, index, origins)
                           : std::make_unique<Total>(buffer, results, index));
  }
  return reducers;
}

}  // namespace clyoke::exec
