#include "data/rows.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "clyoke/error.h"

namespace clyoke {
namespace {

/// Consecutive rows of a column.
struct RowRun {
  const Column* column;
  std::uint64_t first;
  std::uint64_t count;
};

std::size_t row_size(const Column& column) {
  return column.width * size_of(column.type);
}

void add_run(std::vector<RowRun>& runs, RowRun run) {
  if (run.count == 0) return;
  if (!runs.empty() && runs.back().column == run.column &&
      runs.back().first + runs.back().count == run.first) {
    runs.back().count += run.count;
  } else {
    runs.push_back(run);
  }
}

Bytes gather_bytes(std::span<const RowRun> runs, std::uint64_t rows, Bytes Column::* part,
                   std::size_t size) {
  Bytes all = Bytes::allocate(rows * size);
  std::byte* into = all.writable().data();
  for (const RowRun& run : runs) {
    const Bytes& from = run.column->*part;
    // Only `valid` may be left out.
    into = from.size == 0
               ? std::fill_n(into, run.count * size, std::byte{1})
               : std::copy_n(from.memory.get() + run.first * size, run.count * size, into);
  }
  return all;
}

/// Gives `all` consecutive spans, and returns what they cover: bytes of text, or a child's rows.
std::vector<RowRun> gather_spans(std::span<const RowRun> runs, std::uint64_t rows, Column& all,
                                 std::uint64_t& covered) {
  all.spans = Bytes::allocate(rows * sizeof(LineSpan));
  LineSpan* into = all.spans.writable<LineSpan>().data();
  std::vector<RowRun> inner;
  for (const RowRun& run : runs) {
    const Column* holder = all.nesting == Nesting::list ? run.column->children.data() : run.column;
    for (const LineSpan span : run.column->spans.view<LineSpan>().subspan(run.first, run.count)) {
      *into++ = {static_cast<std::uint32_t>(covered), span.length};
      covered += span.length;
      add_run(inner, {holder, span.start, span.length});
    }
  }
  if (covered > UINT32_MAX) {
    throw Error(ErrorKind::input, "rows that are held together have over 4 GiB in one column");
  }
  return inner;
}

std::string_view bytes_of_entry(const Column& entries, std::uint64_t row) {
  if (entries.is_text()) return entries.text(row);
  return {entries.values.view<char>().data() + row * row_size(entries), row_size(entries)};
}

void set_entry(Column& dictionary, std::uint64_t row, std::uint64_t entry) {
  visit_scalar(dictionary.type, [&]<class Index>(Index) {
    if constexpr (std::is_integral_v<Index>) {
      if (entry > static_cast<std::uint64_t>(std::numeric_limits<Index>::max())) {
        throw Error(ErrorKind::input, "a dictionary has more entries than its indices can tell");
      }
      dictionary.values.writable<Index>()[row] = static_cast<Index>(entry);
    }
  });
}

Column gather(std::span<const RowRun> runs, const Column& like);

/// Gives `all` each entry of the runs' dictionaries once, and renumbers its rows.
void merge_dictionaries(std::span<const RowRun> runs, Column& all) {
  std::vector<RowRun> entries;
  std::uint64_t count = 0;
  std::unordered_map<std::string_view, std::uint64_t> known;
  std::unordered_map<const Column*, std::vector<std::uint64_t>> renumbered;
  std::uint64_t row = 0;
  for (const RowRun& run : runs) {
    const Column& own = run.column->children.front();
    std::vector<std::uint64_t>& numbers = renumbered[&own];
    for (std::uint64_t entry = numbers.size(); entry < rows_in(own); ++entry) {
      const bool is_plain = own.nesting == Nesting::none && own.has_value(entry);
      numbers.push_back(is_plain ? known.emplace(bytes_of_entry(own, entry), count).first->second
                                 : count);
      if (numbers.back() < count) continue;
      add_run(entries, {&own, entry, 1});
      ++count;
    }
    for (const std::uint64_t end = row + run.count; row < end; ++row) {
      set_entry(all, row, all.has_value(row) ? numbers[entry_of(all, row)] : 0);
    }
  }
  all.children = {gather(entries, runs.front().column->children.front())};
}

bool is_same_memory(const Column& one, const Column& other) {
  const auto is_same = [&](Bytes Column::* part) {
    return (one.*part).memory == (other.*part).memory && (one.*part).size == (other.*part).size;
  };
  return is_same(&Column::values) && is_same(&Column::spans) && is_same(&Column::valid) &&
         std::ranges::equal(one.children, other.children, is_same_memory);
}

/// No run is empty. `like` gives the types, in case there is none.
Column gather(std::span<const RowRun> runs, const Column& like) {
  std::uint64_t rows = 0;
  for (const RowRun& run : runs) rows += run.count;
  const Column& first = runs.empty() ? like : *runs.front().column;
  Column all{.type = first.type, .width = first.width, .nesting = first.nesting};
  if (std::ranges::any_of(runs, [](const RowRun& run) { return run.column->valid.size > 0; })) {
    all.valid = gather_bytes(runs, rows, &Column::valid, 1);
  }
  if (first.nesting == Nesting::record) {
    std::vector<RowRun> inner(runs.begin(), runs.end());
    for (std::size_t child = 0; child < first.children.size(); ++child) {
      for (std::size_t i = 0; i < runs.size(); ++i)
        inner[i].column = &runs[i].column->children[child];
      all.children.push_back(gather(inner, first.children[child]));
    }
  } else if (first.nesting == Nesting::list || first.is_text()) {
    std::uint64_t covered = 0;
    const std::vector<RowRun> inner = gather_spans(runs, rows, all, covered);
    if (first.is_text()) all.values = gather_bytes(inner, covered, &Column::values, 1);
    if (!first.is_text()) all.children = {gather(inner, first.children.front())};
  } else {
    all.values = gather_bytes(runs, rows, &Column::values, row_size(first));
    all.children = first.children;
    const auto shares_entries = [&](const RowRun& run) {
      return std::ranges::equal(run.column->children, first.children, is_same_memory);
    };
    if (!std::ranges::all_of(runs, shares_entries)) merge_dictionaries(runs, all);
  }
  return all;
}

}  // namespace

std::uint64_t rows_in(const Column& column) {
  if (column.valid.size > 0) return column.valid.size;
  if (column.nesting == Nesting::record) {
    return column.children.empty() ? 0 : rows_in(column.children.front());
  }
  if (column.spans.size > 0) return column.spans.size / sizeof(LineSpan);
  return column.width == 0 ? 0 : column.values.size / row_size(column);
}

std::uint64_t entry_of(const Column& dictionary, std::uint64_t row) {
  return visit_scalar(dictionary.type, [&]<class Index>(Index) {
    return static_cast<std::uint64_t>(dictionary.values.view<Index>()[row]);
  });
}

Column slice(const Column& column, std::uint64_t first, std::uint64_t count) {
  Column part = column;
  if (rows_in(column) == 0) return part;
  if (column.valid.size > 0) part.valid = column.valid.part(first, count);
  if (column.nesting == Nesting::record) {
    for (Column& child : part.children) child = slice(child, first, count);
  } else if (column.spans.size > 0) {
    part.spans = column.spans.part(first * sizeof(LineSpan), count * sizeof(LineSpan));
    if (count == 0) part.values = {};
  } else {
    part.values = column.values.part(first * row_size(column), count * row_size(column));
  }
  return part;
}

RecordBatch slice(const RecordBatch& batch, std::uint64_t first, std::uint64_t count) {
  RecordBatch part{count};
  for (const Column& column : batch.columns) part.columns.push_back(slice(column, first, count));
  return part;
}

Column take(const Column& column, std::span<const std::uint64_t> rows) {
  if (rows_in(column) == 0) return column;
  std::vector<RowRun> runs;
  for (const std::uint64_t row : rows) add_run(runs, {&column, row, 1});
  return gather(runs, column);
}

RecordBatch take(const RecordBatch& batch, std::span<const std::uint64_t> rows) {
  RecordBatch taken{rows.size()};
  for (const Column& column : batch.columns) taken.columns.push_back(take(column, rows));
  return taken;
}

Column concatenate(std::span<const Column> parts) {
  std::vector<RowRun> runs;
  for (const Column& part : parts) add_run(runs, {&part, 0, rows_in(part)});
  return parts.empty() ? Column() : gather(runs, parts.front());
}

RecordBatch concatenate(std::span<const RecordBatch> parts) {
  RecordBatch all;
  for (const RecordBatch& part : parts) all.rows += part.rows;
  for (std::size_t index = 0; !parts.empty() && index < parts.front().columns.size(); ++index) {
    std::vector<Column> columns;
    for (const RecordBatch& part : parts) columns.push_back(part.columns[index]);
    all.columns.push_back(concatenate(columns));
  }
  return all;
}

Column decode(const Column& dictionary) {
  const Column& entries = dictionary.children.front();
  const std::uint64_t rows = rows_in(dictionary);
  // Without entries every row is missing, and no span shows whether it would be text.
  const bool is_text = entries.is_text() || (rows_in(entries) == 0 && row_size(entries) == 1);
  std::vector<std::uint64_t> picked(rows);
  std::vector<std::uint8_t> valid(rows);
  std::vector<LineSpan> spans(is_text ? rows : 0);
  for (std::uint64_t row = 0; row < rows; ++row) {
    if (!dictionary.has_value(row)) continue;
    picked[row] = entry_of(dictionary, row);
    valid[row] = entries.has_value(picked[row]) ? 1 : 0;
    if (is_text) spans[row] = entries.spans.view<LineSpan>()[picked[row]];
  }
  Column all = is_text ? Column{.values = entries.values, .spans = Bytes::owning(std::move(spans))}
                       : take(entries, picked);
  if (rows_in(entries) == 0)
    all.values = Bytes::owning(std::vector<std::byte>(rows * row_size(entries)));
  const bool lacks_any = std::ranges::count(valid, 0) > 0;
  all.valid = lacks_any ? Bytes::owning(std::move(valid)) : Bytes();
  return all;
}

}  // namespace clyoke
