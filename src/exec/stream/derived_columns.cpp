#include "exec/stream/derived_columns.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "job/shapes.h"

namespace clyoke::exec {
namespace {

bool is_operand(const Result& result, const job::DerivedSpec& derived) {
  return !result.is_optional && derived.formula.reads(result.column.name);
}

/// The output whose rows the column follows. Any other has as many values, or one.
Field widest_operand(const job::DerivedSpec& derived, const std::vector<Result>& results) {
  const Field* widest = nullptr;
  for (const Result& result : results) {
    if (!is_operand(result, derived)) continue;
    const Field& column = result.column;
    if (column.is_text || column.values == 0 || result.rows) {
      derived.formula.fail(fmt::format("'{}' has no numbers for each record", column.name));
    }
    if (widest == nullptr || widest->values == 1) widest = &column;
    if (column.values != 1 && column.values != widest->values) {
      derived.formula.fail(
          fmt::format("the rows of '{}' and '{}' differ in width", widest->name, column.name));
    }
  }
  return *widest;  // NOLINT(clang-analyzer-core.NonNullParamChecker): a formula reads an output.
}

job::RowCondition bind_formula(const job::DerivedSpec& derived, std::size_t value,
                               const job::Plan& plan, const std::vector<Result>& results) {
  std::vector<job::RowCondition::Column> operands;
  for (std::size_t index = 0; index < results.size(); ++index) {
    if (!is_operand(results[index], derived)) continue;
    const Field& column = results[index].column;
    operands.push_back({column.name, column.type, index,
                        column.values == 1 ? 0 : value * size_of(column.type),
                        column.record_bytes()});
  }
  return {derived.formula.text(), operands, plan.parameters, derived.formula.origin()};
}

std::size_t table_of(const job::Plan& plan, const job::DerivedSpec& derived) {
  return plan.find_buffer(derived.table).value();
}

Field describe_table_row(const job::Plan& plan, const job::DerivedSpec& derived) {
  const job::Buffer& table = plan.buffers[table_of(plan, derived)];
  if (table.content == job::Content::lines) return {"", true};
  if (table.content != job::Content::numbers) {
    derived.formula.fail(fmt::format("'{}' holds neither lines nor numbers", table.name()));
  }
  return whole_result(table, plan.loaded.at(table_of(plan, derived)).shape).column;
}

/// The rows of a table that have those `numbers`, each of `size` bytes. Others are missing.
Column gather_rows(std::span<const std::byte> table, std::size_t size,
                   const std::vector<double>& numbers) {
  const std::size_t count = size == 0 ? 0 : table.size() / size;
  std::vector<std::byte> rows(numbers.size() * size);
  std::vector<std::uint8_t> valid(numbers.size());
  for (std::size_t row = 0; row < numbers.size(); ++row) {
    const double number = numbers[row];
    const bool is_row =
        number >= 0 && number < static_cast<double>(count) && number == std::floor(number);
    if (!is_row) continue;
    valid[row] = 1;
    std::memcpy(&rows[row * size], &table[static_cast<std::size_t>(number) * size], size);
  }
  if (std::ranges::count(valid, 0) == 0) valid.clear();
  return {.values = Bytes::owning(std::move(rows)), .valid = Bytes::owning(std::move(valid))};
}

Column look_up_rows(const job::Plan& plan, const Result& result,
                    const std::vector<double>& numbers) {
  const job::Buffer& buffer = plan.buffers[table_of(plan, *result.derived)];
  const job::LoadedBuffer& table = plan.loaded.at(table_of(plan, *result.derived));
  const Bytes& data = table.parts.at(job::Part::data).bytes;
  if (result.column.is_text) {
    const Column spans =
        gather_rows(table.parts.at(job::Part::spans).bytes.view(), sizeof(LineSpan), numbers);
    return {.values = data, .spans = spans.values, .valid = spans.valid};
  }
  const std::size_t elements = result.column.values / job::scalars_per_element(buffer);
  const Column rows = gather_rows(data.view(), elements * buffer.element_size, numbers);
  Column column = packed_column(buffer, result.column, rows.values);
  column.valid = rows.valid;
  return column;
}

}  // namespace

void describe_derived(const job::Plan& plan, std::vector<Result>& results) {
  for (const job::DerivedSpec& derived : plan.spec->derived) {
    const Field widest = widest_operand(derived, results);
    Result result{.is_optional = true, .derived = &derived};
    if (derived.table.empty()) {
      result.column = {derived.name,           false, Scalar::f64, widest.values, widest.row_shape,
                       widest.is_single_record};
      results.push_back(result);
      continue;
    }
    result.column = describe_table_row(plan, derived);
    for (; result.derived_value < widest.values; ++result.derived_value) {
      result.column.name = Field{derived.name}.name_of_value(result.derived_value, widest.values);
      results.push_back(result);
    }
  }
}

DerivedColumns::DerivedColumns(const job::Plan& plan, const std::vector<Result>& results,
                               std::shared_ptr<ThreadPool> pool)
    : plan_(plan), results_(results), pool_(std::move(pool)) {
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (result.derived == nullptr || !result.is_read) continue;
    Recipe& recipe = recipes_.emplace_back(Recipe{index});
    const std::size_t values = result.derived->table.empty() ? result.column.values : 1;
    for (std::size_t value = 0; value < values; ++value) {
      recipe.formulas.push_back(
          bind_formula(*result.derived, result.derived_value + value, plan, results));
    }
  }
}

std::vector<double> DerivedColumns::evaluate(const Recipe& recipe, const RecordBatch& batch) const {
  constexpr std::uint64_t piece_rows = std::uint64_t{1} << 14;
  const std::size_t width = recipe.formulas.size();
  std::vector<double> numbers(batch.rows * width);
  pool_->for_each((batch.rows + piece_rows - 1) / piece_rows, [&](std::size_t piece) {
    const std::uint64_t end = std::min((piece + 1) * piece_rows, batch.rows);
    for (std::size_t value = 0; value < width; ++value) {
      job::RowCondition formula = recipe.formulas[value];
      for (std::uint64_t row = piece * piece_rows; row < end; ++row) {
        numbers[row * width + value] = formula.value(batch, row).rounded;
      }
    }
  });
  return numbers;
}

void DerivedColumns::add_to(RecordBatch& batch) const {
  for (const Recipe& recipe : recipes_) {
    const Result& result = results_[recipe.result];
    std::vector<double> numbers = evaluate(recipe, batch);
    batch.columns[recipe.result] =
        result.derived->table.empty()
            ? Column{Scalar::f64, result.column.values, Bytes::owning(std::move(numbers))}
            : look_up_rows(plan_, result, numbers);
  }
}

}  // namespace clyoke::exec
