#include "io/npy/binary_sinks.h"

#include <fmt/core.h>

#include <bit>

#include "clyoke/error.h"

namespace clyoke::io {
namespace {

class RawSink : public Sink {
 public:
  RawSink(OutputFile& file, const Column& column, std::size_t index)
      : file_(file), record_bytes_(column.record_bytes()), index_(index) {}

  void write(const Rows& rows) override {
    file_.write({rows.columns[index_].bytes, rows.count * record_bytes_});
  }

  void finish() override {}

 private:
  OutputFile& file_;
  std::size_t record_bytes_;
  std::size_t index_;
};

char byte_order_mark(Scalar type) {
  if (size_of(type) == 1) return '|';
  return std::endian::native == std::endian::little ? '<' : '>';
}

class NpySink : public Sink {
 public:
  NpySink(OutputFile& file, Column column, std::size_t index, NpyLayout layout)
      : file_(file), column_(std::move(column)), index_(index), layout_(layout) {
    if (!layout_.records && !file_.can_overwrite()) {
      throw Error(ErrorKind::arguments,
                  fmt::format("a .npy header holds the length, which is not known in time for {}: "
                              "write to a file, or choose --output-format raw",
                              file_.name()));
    }
  }

  void write(const Rows& rows) override {
    begin();
    file_.write({rows.columns[index_].bytes, rows.count * column_.record_bytes()});
    records_ += rows.count;
  }

  void go_on_after(std::uint64_t records) override {
    records_ = records;
    // The stopped run may not have known the length.
    layout_.records.reset();
  }

  void finish() override {
    begin();
    if (layout_.records) return;
    const std::string text = header(records_);
    file_.overwrite_start(std::as_bytes(std::span(text)));
  }

 private:
  void begin() {
    if (file_.size() > 0) return;
    const std::string text = header(layout_.records.value_or(0));
    file_.write(std::as_bytes(std::span(text)));
  }

  /// Its size does not depend on `records`.
  std::string header(std::uint64_t records) const {
    std::string inner;
    for (const std::uint64_t size : column_.row_shape) inner += fmt::format(" {},", size);
    const std::uint64_t row_values = values_in(column_.row_shape);
    const std::uint64_t rows = row_values == 0 ? records : records * column_.values / row_values;
    const std::string outer = layout_.is_single_record ? "" : fmt::format("{},", rows);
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

  OutputFile& file_;
  Column column_;
  std::size_t index_;
  NpyLayout layout_;
  std::uint64_t records_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_raw_sink(OutputFile& file, const Column& column, std::size_t index) {
  return std::make_unique<RawSink>(file, column, index);
}

std::unique_ptr<Sink> make_npy_sink(OutputFile& file, const Column& column, std::size_t index,
                                    NpyLayout layout) {
  return std::make_unique<NpySink>(file, column, index, layout);
}

}  // namespace clyoke::io
