#include "io/arrow/table_sink.h"

#include <utility>

#include "base/pipeline.h"
#include "data/arrow_export.h"
#include "data/rows.h"
#include "io/arrow/plugin.h"

namespace clyoke::io {
namespace {

// A row group ends once it has either. Each thread holds one, and an encoded copy.
constexpr std::uint64_t group_rows = std::uint64_t{1} << 19;
constexpr std::uint64_t group_bytes = std::uint64_t{16} << 20;
/// Smaller batches cost a reader more than joining them costs here.
constexpr std::uint64_t least_batch_rows = 8192;

plugin::Container container_for(TableFormat format, const OutputFile& file) {
  if (format == TableFormat::parquet) return plugin::Container::parquet;
  const bool is_file = format == TableFormat::arrow && file.partial() != nullptr;
  return is_file ? plugin::Container::ipc_file : plugin::Container::ipc_stream;
}

/// Joins runs of small batches, such as those that a strict filter leaves.
std::vector<RecordBatch> with_small_ones_joined(const std::vector<RecordBatch>& batches) {
  std::vector<RecordBatch> joined;
  for (std::size_t begin = 0, end = 0; begin < batches.size(); begin = end) {
    for (std::uint64_t rows = 0; end < batches.size() && rows < least_batch_rows;) {
      rows += batches[end++].rows;
    }
    const auto run = std::span(batches).subspan(begin, end - begin);
    joined.push_back(run.size() == 1 ? run.front() : concatenate(run));
  }
  return joined;
}

class TableSink final : public Sink {
 public:
  TableSink(OutputFile& file, plugin::Container container, TableRows rows, std::size_t threads)
      : file_(file),
        rows_(std::move(rows)),
        is_live_(container == plugin::Container::ipc_stream && file.partial() == nullptr),
        writer_(plugin::library().open_writer(
            container, export_schema(rows_.fields()),
            {file.name(), [&file](std::span<const std::byte> bytes) { file.write(bytes); }})),
        encoding_(threads) {}

  void write(const RecordBatch& batch) override { write_all({&batch, 1}); }

  void write_all(std::span<const RecordBatch> batches) override {
    rows_.copy(batches, [this](RecordBatch piece) {
      held_rows_ += piece.rows;
      for (const Column& column : piece.columns) held_bytes_ += own_bytes(column);
      held_.push_back(std::move(piece));
      if (held_rows_ >= group_rows || held_bytes_ >= group_bytes) end_group();
    });
    if (is_live_) append_all();
    while (encoding_.has_result()) encoding_.pop()();
  }

  std::string flush() override {
    append_all();
    return writer_->save();
  }

  void restore(std::string_view saved) override {
    const auto read = [this](std::uint64_t offset, std::span<std::byte> into) {
      file_.read_back(offset, into);
    };
    writer_->restore({file_.name(), file_.size(), read}, saved);
  }

  void finish() override {
    append_all();
    writer_->finish();
  }

 private:
  void end_group() {
    if (held_.empty()) return;
    if (encoding_.is_full()) encoding_.pop()();
    held_rows_ = held_bytes_ = 0;
    encoding_.push([this, group = std::exchange(held_, {})] {
      plugin::Batches batches;
      for (const RecordBatch& batch : with_small_ones_joined(group)) {
        batches.push_back(export_batch(batch, rows_.fields()));
      }
      return writer_->encode(std::move(batches));
    });
  }

  void append_all() {
    end_group();
    while (!encoding_.empty()) encoding_.pop()();
  }

  OutputFile& file_;
  const TableRows rows_;
  /// A reader waits for each row.
  const bool is_live_;
  const std::unique_ptr<plugin::TableWriter> writer_;
  std::vector<RecordBatch> held_;
  std::uint64_t held_rows_ = 0;
  std::uint64_t held_bytes_ = 0;
  Pipeline<plugin::TableWriter::Append> encoding_;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(OutputFile& file, TableFormat format, TableRows rows,
                                      std::size_t threads) {
  rows.share_input();
  return std::make_unique<TableSink>(file, container_for(format, file), std::move(rows), threads);
}

}  // namespace clyoke::io
