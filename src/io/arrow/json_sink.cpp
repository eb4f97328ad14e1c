#include <string>
#include <utility>

#include "base/pipeline.h"
#include "base/utf8.h"
#include "data/arrow_export.h"
#include "io/arrow/table_sink.h"
#include "io/csv/value_text.h"

namespace clyoke::io {
namespace {

/// Arrow reads JSON, but does not write it.
class JsonSink final : public Sink {
 public:
  JsonSink(OutputFile& file, TableRows rows, std::size_t threads)
      : file_(file), rows_(std::move(rows)), printing_(threads) {}

  void write(const RecordBatch& batch) override { write_all({&batch, 1}); }

  void write_all(std::span<const RecordBatch> batches) override {
    rows_.copy(batches, [this](RecordBatch piece) {
      if (printing_.is_full()) write_oldest();
      printing_.push([this, piece = std::move(piece)] { return lines_of(piece); });
    });
    // A pipe's reader waits for each row.
    while (file_.partial() == nullptr ? !printing_.empty() : printing_.has_result()) write_oldest();
  }

  std::string flush() override {
    finish();
    return "";
  }

  void finish() override {
    while (!printing_.empty()) write_oldest();
  }

 private:
  std::string lines_of(const RecordBatch& piece) const {
    std::string lines = json_lines(piece, rows_.fields());
    if (utf8_prefix(lines) < lines.size()) throw not_utf8(file_.name(), lines);
    return lines;
  }

  void write_oldest() {
    const std::string lines = printing_.pop();
    file_.write(std::as_bytes(std::span(lines)));
  }

  OutputFile& file_;
  const TableRows rows_;
  Pipeline<std::string> printing_;
};

}  // namespace

std::unique_ptr<Sink> make_json_sink(OutputFile& file, TableRows rows, std::size_t threads) {
  return std::make_unique<JsonSink>(file, std::move(rows), threads);
}

}  // namespace clyoke::io
