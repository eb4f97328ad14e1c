#include "io/table/number_store.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "data/rows.h"
#include "io/array/convert.h"
#include "io/file/input_file.h"

namespace clyoke::io {
namespace {

NumberView view_within_lists(const Field& field, const Feed& feed, const std::string& file) {
  const Field* inner = &field;
  while (inner->nesting == Nesting::list) inner = &inner->children.front();
  if (const auto view = NumberView::of(*inner)) return *view;
  refuse_input(file, "the column '{}' holds {}{}, but '{}' takes numbers", field.name,
               inner != &field ? "lists of " : "", describe_values(*inner), feed.buffer);
}

std::size_t values_in_row(const std::vector<NumberColumn>& columns) {
  std::size_t values = 0;
  for (const NumberColumn& column : columns) values += values_in(column.shape);
  return values;
}

class NumberStore final : public ColumnStore {
 public:
  NumberStore(std::shared_ptr<TableSpool> table, std::vector<NumberColumn> columns,
              const Feed& feed, bool may_miss, bool is_presence)
      : ColumnStore(std::move(table), values_in_row(columns) * size_of(feed.type)),
        columns_(std::move(columns)),
        buffer_(feed.buffer),
        type_(feed.type),
        may_miss_(may_miss),
        is_presence_(is_presence) {}

 private:
  void read_rows(const TablePart& part, std::byte* into) const override {
    if (columns_.size() == 1) return read_column(columns_.front(), part, into);
    const std::size_t stride = values_in_row(columns_) * size_of(type_);
    for (const NumberColumn& column : columns_) {
      const std::size_t size = values_in(column.shape) * size_of(type_);
      const Bytes own = Bytes::allocate(part.rows * size);
      read_column(column, part, own.writable().data());
      for (std::uint64_t row = 0; row < part.rows; ++row)
        std::memcpy(into + row * stride, own.memory.get() + row * size, size);
      into += size;
    }
  }

  template <class... Values>
  [[noreturn]] void refuse(const NumberColumn& column, std::uint64_t row,
                           fmt::format_string<Values...> cause, Values&&... values) const {
    refuse_input(table().describe_row(row), "the column '{}' {}", column.name,
                 fmt::format(cause, std::forward<Values>(values)...));
  }

  /// The values of lists that are `size` long, where those of a missing list are missing.
  Column flatten(const Column& lists, std::uint64_t size,
                 const std::function<void(std::uint64_t row, std::uint32_t length)>& misfit) const {
    const auto spans = lists.spans.view<LineSpan>();
    bool is_dense = lists.valid.size == 0;
    for (std::uint64_t row = 0; row < spans.size(); ++row) {
      if (lists.has_value(row) && spans[row].length != size) misfit(row, spans[row].length);
      is_dense = is_dense && spans[row].start == spans[0].start + row * size;
    }
    const Column& child = lists.children.front();
    if (is_dense) return slice(child, spans.empty() ? 0 : spans[0].start, spans.size() * size);
    std::vector<std::uint64_t> picked(spans.size() * size);
    std::vector<std::uint8_t> valid(picked.size());
    for (std::uint64_t at = 0; at < picked.size(); ++at) {
      if (!lists.has_value(at / size)) continue;
      picked[at] = spans[at / size].start + at % size;
      valid[at] = child.has_value(picked[at]) ? 1 : 0;
    }
    Column values = take(child, picked);
    values.valid = Bytes::owning(std::move(valid));
    return values;
  }

  void read_column(const NumberColumn& column, const TablePart& part, std::byte* into) const {
    Column values = part.column(column.index);
    std::uint64_t per_row = 1;
    for (const std::uint64_t size : column.shape) {
      if (values.spans.size == 0) break;
      values = flatten(values, size, [&](std::uint64_t row, std::uint32_t length) {
        refuse(column, part.first + row / per_row, "has a list of {} values, and not {} as before",
               length, size);
      });
      per_row *= size;
    }
    const std::uint64_t count = part.rows * values_in(column.shape);
    if (!column.shape.empty() && values.values.size == 0) {
      // Every list is missing.
      const Bytes zeros = Bytes::owning(std::vector<std::byte>(count * sizeof(double)));
      values = {column.view.type(),
                1,
                zeros.part(0, count * size_of(column.view.type())),
                {},
                zeros.part(0, count)};
    } else if (is_presence_ && values.nesting == Nesting::dictionary) {
      values = decode(values);
    } else {
      values = column.view.convert(values);
    }
    if (is_presence_) {
      std::vector<std::uint8_t> present(count);
      for (std::uint64_t at = 0; at < count; ++at) present[at] = values.has_value(at) ? 1 : 0;
      values = {Scalar::u8, 1, Bytes::owning(std::move(present))};
    }
    convert(column, part, values, into);
  }

  void convert(const NumberColumn& column, const TablePart& part, Column values,
               std::byte* into) const {
    const std::uint64_t count = rows_in(values);
    const auto row_of = [&](std::uint64_t at) { return part.first + at / (count / part.rows); };
    const std::size_t stored = size_of(values.type);
    std::vector<std::uint64_t> missing;
    for (std::uint64_t at = 0; at < values.valid.size; ++at) {
      if (!values.has_value(at)) missing.push_back(at);
    }
    if (!missing.empty() && !may_miss_ && !is_float(type_)) {
      refuse(column, row_of(missing.front()),
             "has no value, which does not fit the type {}; to allow that, take {}_valid too",
             name_of(type_), buffer_);
    }
    if (!missing.empty()) values = compact(values);
    for (const std::uint64_t at : missing)
      std::memset(&values.values.writable()[at * stored], 0, stored);

    const Converter converter{{values.type}, type_};
    if (converter.changes_nothing()) {
      std::copy_n(values.values.memory.get(), values.values.size, into);
    } else if (const auto misfit = converter.convert_fitting(values.values.view(), into);
               misfit < count) {
      refuse(column, row_of(misfit), "has the value {}, which does not fit the type {}",
             converter.value_text(values.values.view(), misfit), name_of(type_));
    }
    visit_scalar(type_, [&]<class Number>(Number) {
      if constexpr (!std::is_integral_v<Number>) {
        const auto nan = static_cast<Number>(NAN);
        for (const std::uint64_t at : missing)
          std::memcpy(into + at * sizeof nan, &nan, sizeof nan);
      }
    });
  }

  std::vector<NumberColumn> columns_;
  std::string buffer_;
  Scalar type_;
  bool may_miss_;
  bool is_presence_;
};

/// The length of the first list that is not missing, that many levels into a column.
std::uint64_t first_length(const TableSpool& table, std::size_t index, std::size_t depth) {
  for (std::uint64_t seen = 0;;) {
    table.wait_beyond(seen);
    const std::uint64_t ready = table.extent().ready;
    if (ready == seen) return 1;
    for (const TablePart& part : table.parts(seen, ready - seen)) {
      Column lists = part.column(index);
      for (std::size_t level = 0; level < depth; ++level) lists = Column(lists.children.front());
      for (std::uint64_t row = 0; row < rows_in(lists); ++row) {
        if (lists.has_value(row)) return lists.spans.view<LineSpan>()[row].length;
      }
    }
    seen = ready;
  }
}

}  // namespace

NumberColumn::NumberColumn(const Field& field, std::size_t column, const Feed& feed,
                           const TableSpool& table, const std::string& file)
    : name(field.name), index(column), view(view_within_lists(field, feed, file)) {
  for (const Field* list = &field; list->nesting == Nesting::list; list = &list->children.front()) {
    shape.push_back(list->format.starts_with("+w:") ? std::stoull(list->format.substr(3))
                                                    : first_length(table, index, shape.size()));
    if (shape.back() == 0) refuse_input(file, "the column '{}' begins with an empty list", name);
  }
}

std::unique_ptr<ColumnStore> make_number_store(std::shared_ptr<TableSpool> table,
                                               std::vector<NumberColumn> columns, const Feed& feed,
                                               bool may_miss, bool is_presence) {
  return std::make_unique<NumberStore>(std::move(table), std::move(columns), feed, may_miss,
                                       is_presence);
}

}  // namespace clyoke::io
