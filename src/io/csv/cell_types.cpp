#include "io/csv/cell_types.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "clyoke/error.h"
#include "data/rows.h"
#include "io/csv/number_text.h"
#include "io/csv/rows.h"

namespace clyoke::io {
namespace {

constexpr unsigned bit_of(Scalar type) {
  return 1U << static_cast<unsigned>(type);
}

/// `cell` is not missing.
unsigned types_holding(std::string_view cell, const NumberStyle& style) {
  if (truth_of(cell)) return bit_of(Scalar::boolean);
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  const std::string_view size = cell.substr(cell.starts_with('-') ? 1 : 0);
  const bool is_padded =
      size.size() > 1 && size[0] == '0' && (is_digit(size[1]) || (size[1] | ' ') == 'x');
  if (is_padded || cell.starts_with('+')) return 0;
  std::array<std::byte, 8> number{};
  const auto is_a = [&](Scalar type) {
    return parse_number(cell, style, type, number.data()) == NumberStatus::parsed;
  };
  if (size.empty() || !std::ranges::all_of(size, is_digit))
    return is_a(Scalar::f64) ? bit_of(Scalar::f64) : 0;
  constexpr std::size_t digits_of_double = 15;
  if (size.size() <= digits_of_double) return bit_of(Scalar::i64) | bit_of(Scalar::f64);
  return is_a(Scalar::i64) ? bit_of(Scalar::i64) : 0;
}

class TypingSink final : public Sink {
 public:
  TypingSink(std::vector<PickedColumn> columns, const std::vector<std::optional<Scalar>>& types,
             std::size_t batch_width, const MakeSink& make, std::shared_ptr<ThreadPool> pool)
      : pool_(std::move(pool)) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!types[i]) continue;
      typed_.emplace_back(columns[i], *types[i]);
      columns[i] = {{columns[i].name, false, *types[i]}, batch_width++};
    }
    sink_ = make(columns);
  }

  void write(const RecordBatch& batch) override { write_all({&batch, 1}); }
  void write_all(std::span<const RecordBatch> batches) override {
    std::vector<RecordBatch> typed(batches.begin(), batches.end());
    pool_->for_each(typed.size(), [&](std::size_t index) {
      std::vector<Column>& columns = typed[index].columns;
      for (const auto& [field, type] : typed_)
        columns.push_back(numbers_of(columns[field.index], field, type));
    });
    sink_->write_all(typed);
  }
  void go_on_after(std::uint64_t records) override { sink_->go_on_after(records); }
  std::string flush() override { return sink_->flush(); }
  void restore(std::string_view saved) override { sink_->restore(saved); }
  void finish() override { sink_->finish(); }

 private:
  static Column numbers_of(const Column& cells, const Field& field, Scalar type) {
    const std::uint64_t rows = rows_in(cells);
    std::vector<std::byte> values(rows * size_of(type));
    std::vector<std::uint8_t> valid(rows);
    for (std::uint64_t row = 0; row < rows; ++row) {
      const std::string_view cell = trim_cell(cells.text(row));
      if (is_missing(cell)) continue;
      valid[row] = 1;
      if (parse_number(cell, field.style, type, &values[row * size_of(type)]) !=
          NumberStatus::parsed) {
        throw Error(ErrorKind::input, "the input changed while it was read");
      }
    }
    return {type, 1, Bytes::owning(std::move(values)), {}, Bytes::owning(std::move(valid))};
  }

  std::vector<std::pair<PickedColumn, Scalar>> typed_;
  std::unique_ptr<Sink> sink_;
  std::shared_ptr<ThreadPool> pool_;
};

}  // namespace

void CellTypes::add(const Column& cells, const NumberStyle& style) {
  const std::uint64_t rows = rows_in(cells);
  for (std::uint64_t row = 0; row < rows && possible_ != 0; ++row) {
    const std::string_view cell = trim_cell(cells.text(row));
    if (is_missing(cell)) continue;
    has_value_ = true;
    possible_ &= types_holding(cell, style);
  }
}

void CellTypes::add(const CellTypes& other) {
  possible_ &= other.possible_;
  has_value_ = has_value_ || other.has_value_;
}

std::optional<Scalar> CellTypes::best() const {
  for (const Scalar type : {Scalar::i64, Scalar::f64, Scalar::boolean}) {
    if (has_value_ && (possible_ & bit_of(type)) != 0) return type;
  }
  return std::nullopt;
}

std::unique_ptr<Sink> make_typing_sink(std::vector<PickedColumn> columns,
                                       const std::vector<std::optional<Scalar>>& types,
                                       std::size_t batch_width, const MakeSink& make,
                                       std::shared_ptr<ThreadPool> pool) {
  if (std::ranges::none_of(types, [](const auto& type) { return type.has_value(); }))
    return make(columns);
  return std::make_unique<TypingSink>(std::move(columns), types, batch_width, make,
                                      std::move(pool));
}

}  // namespace clyoke::io
