#include <fmt/core.h>

#include <bit>

#include "clyoke/error.h"
#include "io/sink.h"

namespace clyoke::io {
namespace {

class RawSink : public Sink {
 public:
  RawSink(OutputFile& file, PickedColumn column) : file_(file), column_(std::move(column)) {}

  void write(const RecordBatch& batch) override {
    file_.write(batch.columns[column_.index].values.view());
  }

 protected:
  OutputFile& file_;
  const PickedColumn column_;
};

char byte_order_mark(Scalar type) {
  if (size_of(type) == 1) return '|';
  return std::endian::native == std::endian::little ? '<' : '>';
}

class NpySink : public RawSink {
 public:
  NpySink(OutputFile& file, PickedColumn column, std::optional<std::uint64_t> records)
      : RawSink(file, std::move(column)), foreseen_(records) {
    if (!foreseen_ && !file_.can_overwrite()) {
      throw Error(ErrorKind::arguments,
                  fmt::format("a .npy header holds the length, which is not known in time for {}: "
                              "write to a file, or choose --output-format raw",
                              file_.name()));
    }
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

  /// Its size does not depend on `records`.
  std::string header(std::uint64_t records) const {
    std::string inner;
    for (const std::uint64_t size : column_.row_shape) inner += fmt::format(" {},", size);
    const std::uint64_t row_values = values_in(column_.row_shape);
    const std::uint64_t rows = row_values == 0 ? records : records * column_.values / row_values;
    const std::string outer = column_.is_single_record ? "" : fmt::format("{},", rows);
    const std::string fields =
        fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                    byte_order_mark(column_.type), npy_type_code(column_.type), outer, inner);

    constexpr std::size_t preamble = 10;
    constexpr std::size_t widest_outer = 22;
    // Kernels on a CPU read a mapped file in place if its values begin on such a boundary.
    constexpr std::size_t boundary = 128;
    const std::size_t longest = preamble + fields.size() - outer.size() + widest_outer;
    const std::size_t length = (longest / boundary + 1) * boundary - preamble;
    // Version 1.0, and the length as two bytes.
    return fmt::format("{}{:c}{:c}{:c}{:c}{:<{}}\n", npy_file_magic, 1, 0,
                       static_cast<char>(length & 0xff), static_cast<char>(length >> 8), fields,
                       length - 1);
  }

  /// The records that the header will tell of, if they are known before it is written.
  std::optional<std::uint64_t> foreseen_;
  std::uint64_t records_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_raw_sink(OutputFile& file, PickedColumn column) {
  return std::make_unique<RawSink>(file, std::move(column));
}

std::unique_ptr<Sink> make_npy_sink(OutputFile& file, PickedColumn column,
                                    std::optional<std::uint64_t> records) {
  return std::make_unique<NpySink>(file, std::move(column), records);
}

}  // namespace clyoke::io
