#include "exec/stream/results.h"

#include <fmt/core.h>

#include "clyoke/error.h"
#include "exec/reduce/total.h"
#include "job/shapes.h"

namespace clyoke::exec {
namespace {

std::size_t add_result(StreamResults& results, Result result) {
  results.all.push_back(std::move(result));
  return results.all.size() - 1;
}

OriginColumns add_origin(StreamResults& results, bool is_lines, std::optional<std::uint64_t> rows,
                         const std::string& owner) {
  const auto add = [&](const char* name, bool is_text) {
    return add_result(results, {.column = {name, is_text, Scalar::u64},
                                .rows = rows,
                                .is_optional = true,
                                .owner = owner});
  };
  if (!is_lines) return {add("line", false)};
  return {add("line", false), add("file", true), add("text", true)};
}

void name_values(const job::Buffer& buffer, io::Column& column) {
  column.value_names = buffer.spec->columns;
  if (column.value_names.empty() || column.value_names.size() == column.values) return;
  throw Error(ErrorKind::job, fmt::format("{}: '{}' has {} values in a row, but 'columns' names {}",
                                          buffer.spec->origin, buffer.name(), column.values,
                                          column.value_names.size()));
}

Result describe_output(const job::Buffer& buffer, job::Plan& plan, const OpenedSource& source) {
  const std::uint64_t width = job::stated_width(buffer, plan.scope).value_or(1);
  plan.scope.set(buffer.name() + "_width", width);
  const std::uint64_t lanes = job::scalars_per_element(buffer);
  Result result{{buffer.name(), buffer.content == job::Content::lines, buffer.type.scalar,
                 job::checked_product(width, lanes, buffer)}};
  name_values(buffer, result.column);
  result.is_bytes =
      buffer.content == job::Content::bytes || buffer.content == job::Content::structs;

  const job::Buffer& input = plan.buffers[source.first_input];
  const std::uint64_t input_lanes = job::scalars_per_element(input);
  Shape& shape = result.column.row_shape;
  if (input.content == job::Content::numbers &&
      result.column.values == job::named_size(plan.scope, input.name() + "_width") * input_lanes &&
      (!source.row_shape.empty() || result.column.values == 1)) {
    shape = source.row_shape;
    result.is_single_record = source.is_single_value;
    return result;
  }
  // Where records are single values, each row of the file holds several.
  if (input.spec->single_values && !source.row_shape.empty()) {
    shape = input_lanes == 1 ? source.row_shape : Shape{values_in(source.row_shape) / input_lanes};
    if (input_lanes > 1 && shape.front() == 1) shape.clear();
  }
  if (buffer.spec->width ? buffer.spec->width->text() != "1" : width > 1) shape.push_back(width);
  if (lanes > 1) shape.push_back(lanes);
  return result;
}

StreamResults::TotalColumns add_total(StreamResults& results, const job::Plan& plan,
                                      std::size_t index, bool is_lines) {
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
  total.column.type = Total(buffer, 0).type();
  name_values(buffer, total.column);

  StreamResults::TotalColumns columns{index, *total.rows * total.column.values,
                                      add_result(results, total)};
  columns.index = add_result(results, {.column = {"index", false, Scalar::u64},
                                       .rows = total.rows,
                                       .is_optional = true,
                                       .owner = buffer.name()});
  if (!job::picks_a_record(*buffer.spec)) return columns;
  total.column.name += "_at";
  for (std::string& name : total.column.value_names) name += "_at";
  total.column.type = Scalar::i64;
  columns.at = add_result(results, total);
  if (total.column.values == 1) {
    columns.origin = add_origin(results, is_lines, total.rows, buffer.name());
  }
  return columns;
}

}  // namespace

StreamResults describe_results(job::Plan& plan, const OpenedSource& source) {
  StreamResults results;
  for (std::size_t index = 0; index < plan.buffers.size(); ++index) {
    const job::Buffer& buffer = plan.buffers[index];
    if (buffer.role() == job::Role::output) {
      results.outputs.push_back(
          {index, add_result(results, describe_output(buffer, plan, source))});
    } else if (buffer.access == job::Access::reduction) {
      results.totals.push_back(add_total(results, plan, index, source.is_lines));
    }
  }
  results.origin = add_origin(results, source.is_lines, std::nullopt, "");
  return results;
}

}  // namespace clyoke::exec
