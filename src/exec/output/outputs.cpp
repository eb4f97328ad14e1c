#include "exec/output/outputs.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/arrow/caller_table.h"
#include "io/arrow/table_sink.h"
#include "io/csv/cell_types.h"
#include "io/csv/number_text.h"
#include "io/csv/rows.h"
#include "io/memory/array_sink.h"
#include "job/row_condition.h"

namespace clyoke::exec {
namespace {

/// A condition can name the values of a row that is no wider.
constexpr std::size_t widest_named_row = 1024;

std::optional<job::Value> value_of_cell(const NumberStyle& style, std::string_view spelled) {
  const std::string_view cell = io::trim_cell(spelled);
  const auto is_read_as = [&](Scalar type, auto& number) {
    return io::parse_number(cell, style, type, reinterpret_cast<std::byte*>(&number)) ==
           io::NumberStatus::parsed;
  };
  double real = 0;
  if (!is_read_as(Scalar::f64, real) || std::isnan(real)) {
    if (const auto truth = io::truth_of(cell)) return std::int64_t{*truth};
    return io::is_missing(cell) ? std::nullopt : std::optional<job::Value>(std::string(spelled));
  }
  if (std::abs(real) < job::exact_integer_limit) return real;
  if (std::int64_t whole = 0; is_read_as(Scalar::i64, whole)) return whole;
  if (std::uint64_t whole = 0; is_read_as(Scalar::u64, whole)) return whole;
  return real;
}

/// What is written only at the end can go anywhere but the caller's memory.
std::optional<std::string> obstacle_to_resuming(const Destination& destination,
                                                const io::OutputFile& file, bool grows) {
  if (destination.receiver) return "an output is the caller's memory";
  if (!grows || destination.path == "/dev/null") return std::nullopt;
  if (file.partial() == nullptr) return file.name() + " is not a file; name one with -o";
  return std::nullopt;
}

std::vector<std::optional<Scalar>> cell_types(const std::vector<Result>& results,
                                              const Destination& destination) {
  std::vector<std::optional<Scalar>> types;
  types.reserve(destination.results.size());
  for (const std::size_t index : destination.results)
    types.push_back(results[index].find_type ? results[index].find_type() : std::nullopt);
  return types;
}

TableFormat table_format_of(OutputFormat format) {
  if (format == OutputFormat::parquet) return TableFormat::parquet;
  return format == OutputFormat::arrow ? TableFormat::arrow : TableFormat::arrow_stream;
}

std::shared_ptr<io::OutputFile> open_file(const Destination& destination, const RunOptions& options,
                                          const io::ReadContext& context) {
  if (destination.receiver) return std::make_shared<io::OutputFile>(destination.receiver);
  return std::make_shared<io::OutputFile>(destination.path, options.standard_output,
                                          context.interrupt);
}

std::string sink_field(std::size_t output) {
  return "sink/" + std::to_string(output);
}

}  // namespace

NewFolders::~NewFolders() {
  std::error_code still_in_use;
  for (; !made_.empty(); made_.pop_back()) std::filesystem::remove(made_.back(), still_in_use);
}

void NewFolders::make(const std::filesystem::path& folder) {
  std::filesystem::path so_far;
  // If one cannot be made, opening the file in it says why.
  std::error_code ignored;
  for (const auto& step : folder) {
    so_far /= step;
    if (std::filesystem::create_directory(so_far, ignored)) made_.push_back(so_far);
  }
}

Outputs::Outputs(std::vector<Result> results, const std::vector<Destination>& destinations,
                 std::optional<std::uint64_t> records, const job::Scope& parameters,
                 const RunOptions& options, const io::ReadContext& context, const Outputs* earlier)
    : results_(std::move(results)),
      folders_(earlier != nullptr ? earlier->folders_ : std::make_shared<NewFolders>()) {
  if (options.top) plan_top(destinations, parameters, options, context.pool);
  const bool has_streamed_rows = std::ranges::any_of(
      destinations, [this](const Destination& it) { return !results_[it.results.front()].rows; });
  for (const Destination& destination : destinations) {
    const std::vector<io::PickedColumn> picked = pick(destination);
    const io::PickedColumn& first = picked.front();
    if (destination.is_in_named_folder) {
      folders_->make(std::filesystem::path(destination.path).parent_path());
    }
    Open& open = open_.emplace_back();
    open.rows = results_[first.index].rows;
    open.is_ranked = top_ && open.rows == ranked_rows_;
    open.first_result = first.index;
    open.file = earlier != nullptr ? earlier->open_[open_.size() - 1].file
                                   : open_file(destination, options, context);
    const auto packing = io::packing_of_extension(destination.path);
    if (packing && is_text(destination.format)) open.file->pack(*packing, context.pool->size());
    const bool grows = (!open.rows && !open.is_ranked) || options.snapshot_every;
    files_.add({{open.file}, obstacle_to_resuming(destination, *open.file, grows)});
    const std::string where = top_ ? "" : options.where;
    if (destination.array) {
      // Beside streamed rows, a total is not what the condition is about.
      const bool is_filtered = destination.array->table || !open.rows || !has_streamed_rows;
      open_memory_sink(open, *destination.array, picked,
                       filter_for(destination, parameters, is_filtered ? where : ""), records,
                       context);
    } else if (is_table(destination.format)) {
      open.sink =
          table_sink(*open.file, destination, picked, filter_for(destination, parameters, where),
                     options.header, context.pool);
    } else {
      open_array_sink(open, destination, first, context.pool->size());
    }
  }
  make_sized_sinks(records, options.top.value_or(0));
}

void Outputs::make_sized_sinks(std::optional<std::uint64_t> records, std::uint64_t top) {
  for (Open& open : open_) {
    std::optional<std::uint64_t> rows = open.rows ? open.rows : records;
    if (open.is_ranked) rows = std::min(top, rows.value_or(top));
    if (open.make_sink) open.sink = open.make_sink(rows);
  }
}

std::vector<io::PickedColumn> Outputs::pick(const Destination& destination) {
  std::vector<io::PickedColumn> picked;
  for (const std::size_t result : destination.results) {
    results_[result].is_read = true;
    picked.push_back({results_[result].column, result});
    picked.back().name = shown_name(results_, result, destination.results);
  }
  return picked;
}

void Outputs::open_memory_sink(Open& open, const ArrayOutput& array,
                               const std::vector<io::PickedColumn>& picked,
                               const io::RowFilter& filter, std::optional<std::uint64_t> records,
                               const io::ReadContext& context) {
  if (array.table) {
    open.sink =
        io::make_caller_table_sink(array.table, array.in_pieces, {picked, filter, context.pool});
    return;
  }
  const bool has_every_row = !filter && !open.is_ranked;
  const std::optional<std::uint64_t> all = open.rows ? open.rows : records;
  open.sink = io::make_array_sink(array, picked.front(), has_every_row ? all : std::nullopt,
                                  !open.rows, filter, context);
}

std::unique_ptr<io::Sink> Outputs::table_sink(io::OutputFile& file, const Destination& destination,
                                              const std::vector<io::PickedColumn>& picked,
                                              const io::RowFilter& filter, bool has_header,
                                              const std::shared_ptr<ThreadPool>& pool) const {
  const bool is_json = destination.format == OutputFormat::jsonl;
  if (is_text(destination.format) && !is_json) {
    return io::make_text_sink(file, picked,
                              {destination.format == OutputFormat::csv, has_header, filter}, pool);
  }
  const auto make = [&](const std::vector<io::PickedColumn>& typed) {
    if (is_json) return io::make_json_sink(file, {typed, filter, pool}, pool->size());
    return io::make_table_sink(file, table_format_of(destination.format), {typed, filter, pool},
                               pool->size());
  };
  return io::make_typing_sink(picked, cell_types(results_, destination), results_.size(), make,
                              pool);
}

void Outputs::open_array_sink(Open& open, const Destination& destination,
                              const io::PickedColumn& column, std::size_t threads) {
  if (destination.format == OutputFormat::png) {
    if (!open.rows && !open.is_ranked) {
      files_.obstacle = "a picture of streamed rows is not written until the end";
    }
    open.make_sink =
        std::bind_front(io::make_picture_sink, std::ref(*open.file), column, destination.slice);
  } else {
    const auto make =
        destination.format == OutputFormat::npy ? io::make_npy_sink : io::make_raw_sink;
    open.make_sink = std::bind_front(make, std::ref(*open.file), column, threads);
  }
}

job::RowCondition Outputs::bind(const Destination& destination, const job::Scope& parameters,
                                const std::string& text, const std::string& option) {
  std::vector<job::RowCondition::Column> columns;
  for (std::size_t index = 0; index < results_.size(); ++index) {
    const io::Field& column = results_[index].column;
    const bool is_beside = results_[index].rows == results_[destination.results.front()].rows &&
                           find_result(results_, column.name, destination.results) == index;
    if (is_beside && (column.is_text || results_[index].passed)) {
      columns.push_back({column.name, column.type, index, 0, column.record_bytes(),
                         std::make_shared<const Field>(column),
                         std::bind_front(value_of_cell, column.style)});
      continue;
    }
    if (!is_beside || column.values > widest_named_row) continue;
    for (std::size_t value = 0; value < column.values; ++value) {
      columns.push_back({column.name_of_value(value, column.values), column.type, index,
                         value * size_of(column.type), column.record_bytes()});
    }
  }
  job::RowCondition compiled(text, columns, parameters, option);
  for (std::size_t index = 0; index < results_.size(); ++index) {
    if (compiled.reads(index)) results_[index].is_read = true;
  }
  return compiled;
}

io::RowFilter Outputs::filter_for(const Destination& destination, const job::Scope& parameters,
                                  const std::string& condition) {
  if (condition.empty()) return {};
  return std::bind_front(&job::RowCondition::holds,
                         bind(destination, parameters, condition, "--where"));
}

void Outputs::save_to(io::Checkpoint& checkpoint) {
  if (top() != nullptr) return top_->save_to(checkpoint);
  for (std::size_t i = 0; i < open_.size(); ++i) {
    const Open& open = open_[i];
    if (open.rows || open.file->partial() == nullptr) continue;
    std::string saved = open.sink->flush();
    open.file->flush();
    if (!saved.empty() || open.file->is_packed()) checkpoint.set(sink_field(i), std::move(saved));
  }
}

void Outputs::go_on_after(std::uint64_t records, const io::Checkpoint& checkpoint) {
  if (top() != nullptr) return top_->restore_from(checkpoint);
  for (std::size_t i = 0; i < open_.size(); ++i) {
    const Open& open = open_[i];
    if (open.rows || open.file->partial() == nullptr) continue;
    open.sink->go_on_after(records);
    if (checkpoint.has(sink_field(i))) {
      open.sink->restore(checkpoint.text(sink_field(i)));
    } else if (open.file->is_packed() || !open.sink->flush().empty()) {
      io::refuse_to_resume("clyoke 0.1 began " + open.file->name() + " as plain text");
    }
  }
}

std::optional<io::ResultPlace> Outputs::place_of(std::size_t result) const {
  const auto open = std::ranges::find(open_, result, &Open::first_result);
  return open == open_.end() || open->rows ? std::nullopt : open->sink->place();
}

void Outputs::write(std::span<const RecordBatch> batches) {
  if (top() != nullptr) {
    for (const RecordBatch& batch : batches) top_->add(batch);
    return;
  }
  for (const Open& open : open_) {
    if (!open.rows) open.sink->write_all(batches);
  }
}

void Outputs::complete(std::vector<Column> columns) {
  for (std::size_t index = 0; index < results_.size(); ++index) {
    const Result& result = results_[index];
    if (!result.is_optional || !result.is_read || result.column.name != "index") continue;
    std::vector<std::uint64_t> numbers(*result.rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    columns[index] = {Scalar::u64, 1, Bytes::owning(std::move(numbers))};
  }
  if (top_ && ranked_rows_) top_->add({*ranked_rows_, columns});
  const RecordBatch ranked = top_ ? top_->ranked() : RecordBatch();
  for (Open& open : open_) {
    if (open.is_ranked) {
      if (open.make_sink) open.sink = open.make_sink(ranked.rows);
      if (ranked.rows > 0) open.sink->write(ranked);
    } else if (open.rows) {
      open.sink->write({*open.rows, columns});
    }
    open.sink->finish();
  }
}

void Outputs::publish() {
  for (const Open& open : open_) open.file->close();
  for (const Open& open : open_) open.file->publish();
}

}  // namespace clyoke::exec
