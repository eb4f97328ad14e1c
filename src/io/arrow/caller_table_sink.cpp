#include <cerrno>
#include <exception>
#include <utility>

#include "data/arrow_export.h"
#include "io/arrow/caller_table.h"
#include "io/memory/array_sink.h"

namespace clyoke::io {
namespace {

struct HeldTable {
  std::vector<Field> fields;
  std::vector<RecordBatch> batches;
  std::uint64_t rows = 0;
};

class ExportedStream {
 public:
  static ArrowArrayStream of(std::shared_ptr<const HeldTable> table) {
    return {.get_schema = [](auto* stream, auto* out) { return self(stream).get_schema(out); },
            .get_next = [](auto* stream, auto* out) { return self(stream).get_next(out); },
            .get_last_error = [](auto* stream) { return self(stream).error_.c_str(); },
            .release =
                [](ArrowArrayStream* stream) {
                  delete &self(stream);
                  stream->release = nullptr;
                },
            .private_data = new ExportedStream(std::move(table))};
  }

 private:
  explicit ExportedStream(std::shared_ptr<const HeldTable> table) : table_(std::move(table)) {}
  static ExportedStream& self(ArrowArrayStream* stream) {
    return *static_cast<ExportedStream*>(stream->private_data);
  }

  int get_schema(ArrowSchema* out) {
    return as_code([&] { *out = export_schema(table_->fields).release(); });
  }

  int get_next(ArrowArray* out) {
    return as_code([&] {
      *out = {};
      if (next_ == table_->batches.size()) return;
      *out = export_batch(table_->batches[next_++], table_->fields).release();
    });
  }

  template <class Work>
  int as_code(const Work& work) {
    try {
      work();
      return 0;
    } catch (const std::exception& error) {
      error_ = error.what();
      return EINVAL;
    }
  }

  std::shared_ptr<const HeldTable> table_;
  std::size_t next_ = 0;
  std::string error_;
};

ResultArray array_of(const HeldTable& table, std::size_t column) {
  ResultArray made;
  const ArrayOutput output{[&](ResultArray array) { made = std::move(array); }};
  const auto sink = make_array_sink(output, {table.fields.at(column), column}, table.rows, true, {},
                                    {std::make_shared<ThreadPool>(1)});
  for (const RecordBatch& batch : table.batches) sink->write(batch);
  sink->finish();
  return made;
}

class CallerTableSink final : public Sink {
 public:
  CallerTableSink(TableReceiver receiver, bool in_pieces, TableRows rows)
      : receiver_(std::move(receiver)), in_pieces_(in_pieces), rows_(std::move(rows)) {}

  void write(const RecordBatch& batch) override { write_all({&batch, 1}); }

  void write_all(std::span<const RecordBatch> batches) override {
    rows_.copy(batches, [this](RecordBatch piece) { held_.push_back(std::move(piece)); });
    if (in_pieces_ && !held_.empty()) send();
  }

  void finish() override {
    if (!has_sent_) send();
  }

 private:
  void send() {
    has_sent_ = true;
    const auto table =
        std::make_shared<HeldTable>(HeldTable{rows_.fields(), std::exchange(held_, {})});
    for (const RecordBatch& batch : table->batches) table->rows += batch.rows;
    ResultTable result{
        .rows = table->rows,
        .export_to = [table](ArrowArrayStream* out) { *out = ExportedStream::of(table); },
        .array = [table](std::size_t column) { return array_of(*table, column); }};
    for (const Field& field : table->fields) result.names.push_back(field.name);
    receiver_(std::move(result));
  }

  TableReceiver receiver_;
  bool in_pieces_;
  TableRows rows_;
  std::vector<RecordBatch> held_;
  bool has_sent_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_caller_table_sink(TableReceiver receiver, bool in_pieces,
                                             TableRows rows) {
  return std::make_unique<CallerTableSink>(std::move(receiver), in_pieces, std::move(rows));
}

}  // namespace clyoke::io
