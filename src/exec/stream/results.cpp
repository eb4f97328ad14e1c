#include "exec/stream/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/letter_case.h"
#include "clyoke/error.h"
#include "exec/reduce/total.h"
#include "exec/stream/cut_rules.h"
#include "exec/stream/derived_columns.h"
#include "job/input_columns.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

/// Of the records, or of the winners of a total with that many `rows`.
void add_origins(std::vector<Result>& results, const job::Plan& plan, const Source::FileShape& file,
                 std::optional<std::uint64_t> rows = {}, const std::string& owner = "") {
  const auto add = [&](io::Field column) {
    results.push_back(
        {.column = std::move(column), .rows = rows, .is_optional = true, .owner = owner});
  };
  add({"line", false, Scalar::u64});
  if (plan.buffers[plan.first_input()].content != job::Content::lines) return;
  if (!file.passed) add({"file", true, Scalar::u64});
  const auto is_text = [](const io::PassedColumn& it) {
    return in_lower_case(it.field.name) == "text";
  };
  if (rows || !file.passed || std::ranges::none_of(*file.passed, is_text))
    add({"text", true, Scalar::u64});
}

void add_passed(std::vector<Result>& results, const std::vector<io::PassedColumn>& columns) {
  for (const auto& [field, index, find_type] : columns) {
    results.push_back(
        {.column = field, .is_optional = true, .passed = index, .find_type = find_type});
    results.back().column.name.insert(0, job::input_prefix);
  }
}

void name_values(const job::Buffer& buffer, io::Field& column) {
  column.value_names = buffer.spec->columns;
  if (column.value_names.empty() || column.value_names.size() == column.values) return;
  throw Error(ErrorKind::job, fmt::format("{}: '{}' has {} values in a row, but 'columns' names {}",
                                          buffer.spec->origin, buffer.name(), column.values,
                                          column.value_names.size()));
}

std::optional<std::uint64_t> length_of(const job::Plan& plan, std::size_t index,
                                       const Source::FileShape& file) {
  const auto other = file.other_lengths.find(index);
  return other != file.other_lengths.end() ? other->second : plan.buffers[index].spec->length;
}

/// Its rows are shaped like those of `file`, if they can be.
Result describe_output(const job::Buffer& buffer, const job::Plan& plan,
                       const Source::FileShape& file) {
  const std::uint64_t width = job::named_size(plan.scope, buffer.name() + "_width");
  const std::uint64_t lanes = job::scalars_per_element(buffer);
  Result result{{buffer.name(), buffer.content == job::Content::lines, buffer.type.scalar,
                 job::checked_product(width, lanes, buffer)}};
  name_values(buffer, result.column);
  result.is_bytes =
      buffer.content == job::Content::bytes || buffer.content == job::Content::structs;

  const job::Buffer& input = plan.buffers[plan.first_input()];
  const std::uint64_t input_lanes = job::scalars_per_element(input);
  Shape& shape = result.column.row_shape;
  if (input.content == job::Content::numbers &&
      result.column.values == job::named_size(plan.scope, input.name() + "_width") * input_lanes &&
      (!file.row.empty() || result.column.values == 1)) {
    shape = file.row;
    result.column.is_single_record = file.is_single_value;
    return result;
  }
  // Where records are single values, each row of the file holds several.
  if (input.spec->single_values && !file.row.empty()) {
    shape = input_lanes == 1 ? file.row : Shape{values_in(file.row) / input_lanes};
    if (input_lanes > 1 && shape.front() == 1) shape.clear();
  }
  const bool states_width = buffer.spec->width && !buffer.spec->squeeze;
  if (states_width ? buffer.spec->width->text() != "1" : width > 1) shape.push_back(width);
  if (lanes > 1) shape.push_back(lanes);
  return result;
}

void add_total(std::vector<Result>& results, const job::Plan& plan, std::size_t index,
               const Source::FileShape& file) {
  const job::Buffer& buffer = plan.buffers[index];
  const Shape shape = job::shape_of(buffer, plan.scope);
  // On the host each value takes up to 8 bytes, and as many again for its winner.
  constexpr std::uint64_t most_values = std::uint64_t{1} << 27;
  const std::uint64_t values = job::bytes_of(buffer, shape) / size_of(buffer.type.scalar);
  if (values > most_values) {
    throw Error(ErrorKind::job,
                fmt::format("{}: the total '{}' has {} values; the limit is {}",
                            buffer.spec->origin, buffer.name(), values, most_values));
  }
  Result total = whole_result(buffer, shape);
  total.column.type = combined_type(buffer);
  total.part = {index};
  name_values(buffer, total.column);
  results.push_back(total);
  results.push_back({.column = {"index", false, Scalar::u64},
                     .rows = total.rows,
                     .is_optional = true,
                     .owner = buffer.name()});
  if (!job::picks_a_record(*buffer.spec)) return;
  total.column.name += "_at";
  for (std::string& name : total.column.value_names) name += "_at";
  total.column.type = Scalar::i64;
  total.part.part = job::Part::at;
  results.push_back(total);
  if (total.column.values == 1) add_origins(results, plan, file, total.rows, buffer.name());
}

void check_spans(const Column& lines, const std::string& name, std::uint64_t record) {
  for (const LineSpan span : lines.spans.view<LineSpan>()) {
    if (std::uint64_t{span.start} + span.length > lines.values.size) {
      throw Error(
          ErrorKind::result,
          fmt::format("for record {}, the kernel put a line of {} bytes at {} in '{}', whose "
                      "capacity for that chunk is {}",
                      record, span.length, span.start, name, lines.values.size));
    }
    ++record;
  }
}

}  // namespace

std::optional<std::uint64_t> shared_length(const job::Plan& plan, const Source::FileShape& file) {
  std::set<std::optional<std::uint64_t>> lengths;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    if (is_output(plan.buffers[index])) lengths.insert(length_of(plan, index, file));
  }
  return lengths.size() == 1 ? *lengths.begin() : std::nullopt;
}

std::vector<Result> describe_results(const job::Plan& plan, const Source::FileShape& file) {
  const bool shares_length = shared_length(plan, file).has_value();
  std::vector<Result> results;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (is_output(buffer)) {
      const std::optional<std::uint64_t> length = length_of(plan, index, file);
      results.push_back(describe_output(buffer, plan, length ? Source::FileShape() : file));
      Shape& row = results.back().column.row_shape;
      row.insert(row.begin(), buffer.spec->inner_sizes.begin(), buffer.spec->inner_sizes.end());
      results.back().part = {index};
      results.back().is_hidden = buffer.spec->is_optional;
      if (length && !shares_length) results.back().rows = length;
    } else if (buffer.access == job::Access::reduction) {
      add_total(results, plan, index, file);
    }
  }
  describe_derived(plan, results);
  // Other rows do not stand for records.
  const auto follows_records = [&](const Result& result) {
    const job::BufferCut cut = cut_of(plan.cut, result.part.buffer);
    return result.rows || result.is_optional || cut.rows == cut.records;
  };
  if (!shares_length && std::ranges::all_of(results, follows_records)) {
    add_origins(results, plan, file);
    if (file.passed) add_passed(results, *file.passed);
  } else if (file.passed && !file.passed->empty()) {
    throw Error(
        ErrorKind::arguments,
        fmt::format("the column '{}' cannot go to the output, which does not have a row for "
                    "each row of the input",
                    file.passed->front().field.name));
  }
  return results;
}

RecordBatch result_columns(const job::Plan& plan, const std::vector<Result>& results,
                           const Chunk& chunk, std::uint64_t first) {
  RecordBatch batch{chunk.size.count, std::vector<Column>(results.size())};
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (result.is_optional) continue;
    const Column& raw = chunk.results.columns.at(column_of(result.part));
    check_spans(raw, result.column.name, first);
    Column& column = batch.columns[index];
    column = result.part.part == job::Part::at
                 ? Column{Scalar::u32, result.column.values, raw.values}
                 : packed_column(plan.buffers[result.part.buffer], result.column, raw.values);
    column.spans = raw.spans;
    if (!result.rows && !column.is_text() && result.column.values > 0)
      batch.rows = column.values.size / result.column.record_bytes();
    const job::Buffer& buffer = plan.buffers[result.part.buffer];
    if (buffer.access == job::Access::reduction && buffer.spec->combine == job::Combine::sum)
      add_carries(column, buffer, memory_of(chunk.results, {result.part.buffer, job::Part::at}));
  }
  return batch;
}

}  // namespace clyoke::exec
