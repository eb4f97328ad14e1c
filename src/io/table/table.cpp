#include "io/table/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "data/names.h"
#include "io/arrow/open_table.h"
#include "io/csv/csv_reader.h"
#include "io/store/bytes.h"
#include "io/table/cell_survey.h"
#include "io/table/number_store.h"

namespace clyoke::io {
namespace {

/// The X that the feed X_valid may stand for.
std::optional<std::size_t> subject_of(const Feed& feed, const std::vector<Feed>& feeds) {
  if (!feed.columns.empty() || feed.is_lines) return std::nullopt;
  const auto found = std::ranges::find(feeds, feed.buffer,
                                       [](const Feed& other) { return other.buffer + "_valid"; });
  if (found == feeds.end()) return std::nullopt;
  return found - feeds.begin();
}

std::vector<std::string> columns_of(const Feed& feed) {
  return feed.columns.empty() ? std::vector{feed.buffer} : feed.columns;
}

/// Matches a request with the columns of a table, and selects those.
class ColumnBinding {
 public:
  struct Bound {
    std::vector<std::size_t> fields;
    std::optional<std::size_t> subject;
    bool may_miss = false;
  };

  ColumnBinding(const std::vector<std::string>& paths, const TableRequest& request,
                const ReadContext& context)
      : request_(request), file_(paths.front() == "-" ? "standard input" : paths.front()) {
    reader = is_typed_table(paths, request.format, context)
                 ? open_typed_table(paths, request.format, context)
                 : open_csv_table(paths, needed_names(), request, context);
    for (const Field& field : reader->fields()) names.push_back(field.name);
    for (const Feed& feed : request.feeds) bind(feed);
    if (!missing_.empty()) refuse_missing();
    for (const Bound& bound : feeds) {
      if (bound.subject) feeds[*bound.subject].may_miss = true;
    }
    for (std::size_t i = 0; i < feeds.size(); ++i) parse_as_numbers(request.feeds[i], feeds[i]);
    for (const std::string& name : request.passed) pass(name);
    select();
  }

  /// Where the batches hold a field.
  std::size_t place_of(std::size_t field) const {
    return static_cast<std::size_t>(std::distance(selected_.begin(), selected_.find(field)));
  }
  const std::string& file() const { return file_; }

  std::unique_ptr<TableReader> reader;
  std::vector<std::string> names;
  std::vector<Bound> feeds;
  std::set<std::size_t> passed;

 private:
  std::vector<std::string> needed_names() const {
    std::vector<std::string> needed;
    for (const Feed& feed : request_.feeds) {
      if (!subject_of(feed, request_.feeds))
        std::ranges::copy(columns_of(feed), std::back_inserter(needed));
    }
    return needed;
  }

  std::optional<std::size_t> find(const std::string& name) const {
    const std::vector<std::size_t> found = matching_names(names, name);
    if (found.size() > 1) refuse_input(file_, "has more than one column named '{}'", name);
    return found.empty() ? std::nullopt : std::optional(found.front());
  }

  void bind(const Feed& feed) {
    Bound& bound = feeds.emplace_back();
    if (!find(feed.buffer)) bound.subject = subject_of(feed, request_.feeds);
    if (bound.subject) return;
    // There is no other column that it could mean.
    const bool is_alone = names.size() == 1 && feed.columns.empty() && needed_names().size() == 1;
    for (const std::string& name : columns_of(feed)) {
      const auto field = is_alone ? 0 : find(name);
      field ? bound.fields.push_back(*field) : missing_.push_back(name);
    }
  }

  [[noreturn]] void refuse_missing() const {
    throw MissingColumns(fmt::format("{}: has no column named '{}'; it has {}", file_,
                                     missing_.front(), names.empty() ? "none" : some_names(names)),
                         missing_);
  }

  void parse_as_numbers(const Feed& feed, Bound& bound) const {
    if (feed.is_lines) return;
    for (std::size_t& field : bound.fields)
      field = reader->as_numbers(field, feed.type, bound.may_miss);
  }

  void pass(const std::string& name) {
    for (std::size_t field = 0; name == "*" && field < names.size(); ++field) passed.insert(field);
    if (const auto field = find(name)) passed.insert(*field);
  }

  void select() {
    selected_ = passed;
    for (const Bound& bound : feeds) selected_.insert(bound.fields.begin(), bound.fields.end());
    for (const std::size_t index : selected_) {
      const Field& field = reader->fields()[index];
      if (field.is_supported) continue;
      if (field.format.starts_with("+u")) {
        refuse_input(file_, "the column '{}' holds values of several types, which is not supported",
                     field.name);
      }
      refuse_input(file_, "the column '{}' has a type that is not supported (Arrow's format '{}')",
                   field.name, field.format);
    }
    reader->select({selected_.begin(), selected_.end()});
  }

  const TableRequest& request_;
  std::string file_;
  std::vector<std::string> missing_;
  std::set<std::size_t> selected_;
};

bool can_reopen(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ||
         (kind_of_input(path) == PathKind::ordinary && std::filesystem::exists(path, ignored));
}

std::vector<std::size_t> line_columns(const ColumnBinding& binding, const TableRequest& request) {
  std::set<std::size_t> lines;
  for (std::size_t i = 0; i < request.feeds.size(); ++i) {
    if (!request.feeds[i].is_lines) continue;
    const Field& field = binding.reader->fields()[binding.feeds[i].fields.at(0)];
    if (!without_dictionary(field).is_text && meaning_of(field) != Meaning::nothing) {
      refuse_input(binding.file(), "the column '{}' holds {}, but '{}' takes text", field.name,
                   describe_values(field), request.feeds[i].buffer);
    }
    lines.insert(binding.place_of(binding.feeds[i].fields[0]));
  }
  return {lines.begin(), lines.end()};
}

/// Only whether it has a value counts.
Field as_presence(const Field& text) {
  return {.name = text.name, .format = "n"};
}

}  // namespace

Table open_table(const std::vector<std::string>& paths, const TableRequest& request,
                 const ReadContext& context) {
  ColumnBinding binding(paths, request, context);
  const std::vector<Field> fields = binding.reader->fields();
  TableSpool::Open reopen;
  if (std::ranges::all_of(paths, can_reopen)) {
    reopen = [=] { return ColumnBinding(paths, request, context).reader; };
  }
  const std::vector<std::size_t> lines = line_columns(binding, request);
  Table table{std::make_shared<TableSpool>(std::move(binding.reader), reopen, lines, context)};
  table.names = binding.names;
  for (const std::size_t field : binding.passed)
    table.passed.push_back({fields[field], binding.place_of(field)});
  offer_cell_types(table, context.pool);

  for (std::size_t i = 0; i < request.feeds.size(); ++i) {
    const Feed& feed = request.feeds[i];
    const ColumnBinding::Bound& bound = binding.feeds[i];
    ArrayInput& input = table.inputs.emplace_back();
    if (feed.is_lines) {
      input.store = std::make_unique<LineStore>(table.spool, binding.place_of(bound.fields[0]));
      continue;
    }
    const std::size_t source = bound.subject.value_or(i);
    std::vector<NumberColumn> columns;
    std::uint64_t width = 0;
    for (const std::size_t field : binding.feeds[source].fields) {
      columns.emplace_back(
          request.feeds[source].is_lines ? as_presence(fields[field]) : fields[field],
          binding.place_of(field), request.feeds[source], *table.spool, binding.file());
      width += values_in(columns.back().shape);
    }
    input.row_shape = columns.size() == 1 ? columns.front().shape : Shape{width};
    input.store = make_number_store(table.spool, std::move(columns), feed, bound.may_miss,
                                    bound.subject.has_value());
  }
  return table;
}

Array read_number_column(const std::string& path, const TableRequest& request,
                         std::uint64_t most_bytes, const ReadContext& context) {
  const Table table = open_table({path}, request, context);
  const ArrayInput& input = table.inputs.front();
  Array array{request.feeds.front().type, input.row_shape,
              read_all(*input.store, path, most_bytes, context)};
  array.shape.insert(array.shape.begin(), *table.spool->rows());
  return array;
}

Lines read_text_column(const std::string& path, const TableRequest& request,
                       const ReadContext& context) {
  const Table table = open_table({path}, request, context);
  auto& store = static_cast<LineStore&>(*table.inputs.front().store);
  Lines lines;
  for (bool is_complete = false; !is_complete;) {
    const std::uint64_t first = lines.spans.size();
    table.spool->wait_beyond(first);
    context.interrupt->throw_if_raised();
    const Extent extent = table.spool->extent();
    const LinesExtent added = store.measure(first, extent.ready - first);
    const std::size_t start = lines.text.size();
    check_limit(path, start + added.bytes, UINT32_MAX);
    lines.text.resize(start + added.bytes);
    lines.spans.resize(extent.ready);
    lines.longest = std::max(lines.longest, static_cast<decltype(lines.longest)>(added.longest));
    store.copy(first, std::span(lines.spans).subspan(first), static_cast<std::uint32_t>(start),
               lines.text.data() + start, *context.pool);
    store.release_before(extent.ready * sizeof(LineSpan));
    is_complete = extent.complete;
  }
  return lines;
}

}  // namespace clyoke::io
