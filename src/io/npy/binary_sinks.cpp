#include <fmt/core.h>

#include "clyoke/error.h"
#include "data/meaning.h"
#include "io/npy/binary_array.h"
#include "io/sink.h"

namespace clyoke::io {
namespace {

class RawSink : public Sink {
 public:
  RawSink(OutputFile& file, PickedColumn column) : file_(file), column_(std::move(column)) {}

  void expect(std::uint64_t header_bytes, std::optional<std::uint64_t> records,
              std::size_t threads) {
    if (records) file_.expect(header_bytes + *records * column_.record_bytes(), threads);
  }

  void write(const RecordBatch& batch) override {
    file_.write(without_missing(batch.columns[column_.index], column_.name).values);
  }

 protected:
  OutputFile& file_;
  const PickedColumn column_;
};

class NpySink : public RawSink {
 public:
  NpySink(OutputFile& file, PickedColumn column, std::size_t threads,
          std::optional<std::uint64_t> records)
      : RawSink(file, std::move(column)), foreseen_(records) {
    if (!foreseen_ && !file_.can_overwrite()) {
      throw Error(ErrorKind::arguments,
                  fmt::format("a .npy header holds the length, which is not known in time for {}: "
                              "write to a file, or choose --output-format raw",
                              file_.name()));
    }
    expect(header(records.value_or(0)).size(), records, threads);
  }

  void write(const RecordBatch& batch) override {
    begin();
    RawSink::write(batch);
    records_ += batch.rows;
  }

  void go_on_after(std::uint64_t records) override {
    records_ = records;
    // The stopped run may not have known the length.
    foreseen_.reset();
  }

  void finish() override {
    begin();
    if (foreseen_) return;
    const std::string text = header(records_);
    file_.overwrite_start(std::as_bytes(std::span(text)));
  }

 private:
  void begin() {
    if (file_.size() > 0) return;
    const std::string text = header(foreseen_.value_or(0));
    file_.write(std::as_bytes(std::span(text)));
  }

  std::string header(std::uint64_t records) const {
    const std::uint64_t row_values = values_in(column_.row_shape);
    const std::uint64_t rows = row_values == 0 ? records : records * column_.values / row_values;
    return npy_header(column_.type, column_.is_single_record ? std::nullopt : std::optional(rows),
                      column_.row_shape);
  }

  /// The records that the header will tell of, if they are known before it is written.
  std::optional<std::uint64_t> foreseen_;
  std::uint64_t records_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_raw_sink(OutputFile& file, PickedColumn column, std::size_t threads,
                                    std::optional<std::uint64_t> records) {
  auto sink = std::make_unique<RawSink>(file, std::move(column));
  sink->expect(0, records, threads);
  return sink;
}

std::unique_ptr<Sink> make_npy_sink(OutputFile& file, PickedColumn column, std::size_t threads,
                                    std::optional<std::uint64_t> records) {
  return std::make_unique<NpySink>(file, std::move(column), threads, records);
}

}  // namespace clyoke::io
