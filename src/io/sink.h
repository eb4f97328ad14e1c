#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/thread_pool.h"
#include "data/record_batch.h"
#include "io/file/output_file.h"

namespace clyoke::io {

using clyoke::Field;

/// Memory for all the rows of a column, in which a sink will keep them.
struct ResultPlace {
  Bytes memory;
  /// It holds zeros, and its pages have not been touched.
  bool is_fresh = false;
};

/// Writes its columns of each batch to a file in some format.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(const RecordBatch& batch) = 0;
  /// The same for consecutive batches, which may be too small to share out among threads.
  virtual void write_all(std::span<const RecordBatch> batches) {
    for (const RecordBatch& batch : batches) write(batch);
  }
  /// Called first if the file holds what a stopped run wrote for that many records.
  virtual void go_on_after(std::uint64_t /*records*/) {}
  /// Writes what it holds back, for a checkpoint. Returns what `restore` needs besides the file.
  virtual std::string flush() { return ""; }
  /// Comes after `go_on_after`, if that is not empty.
  virtual void restore(std::string_view /*saved*/) {}
  /// Asked before the first batch. Rows that are made there need not be copied.
  virtual std::optional<ResultPlace> place() const { return std::nullopt; }
  /// Called once, after the last batch.
  virtual void finish() {}
};

/// A column to write, and where it stands in each batch.
struct PickedColumn : Field {
  std::size_t index = 0;
};

/// Says whether to keep a row. Each thread uses a copy of its own.
using RowFilter = std::function<bool(const RecordBatch&, std::uint64_t row)>;

struct TextStyle {
  /// Commas and a spreadsheet's quoting, rather than tabs.
  bool is_csv = false;
  bool header = false;
  /// Without one, every row is kept.
  RowFilter filter;
};

/// Writes lines of text, formatting them in parallel.
std::unique_ptr<Sink> make_text_sink(OutputFile& file, const std::vector<PickedColumn>& columns,
                                     TextStyle style, std::shared_ptr<ThreadPool> pool);

/// Writes the values as they lie in memory.
std::unique_ptr<Sink> make_raw_sink(OutputFile& file, PickedColumn column, std::size_t threads,
                                    std::optional<std::uint64_t> records);

/// `records` is needed if the file is a pipe, whose header cannot be put right afterwards.
std::unique_ptr<Sink> make_npy_sink(OutputFile& file, PickedColumn column, std::size_t threads,
                                    std::optional<std::uint64_t> records);

/// Draws a PNG heat map, with the first row at the top. Colours run from black at the least finite
/// value through red to pale yellow at the greatest; NaN and infinity are cyan. A small grid is
/// enlarged by a whole factor. Throws ErrorKind::arguments unless `records` is known, and the
/// column, or its slice at `indices` such as "[5,:,:]", is a 2D array or a row of not too many
/// values.
std::unique_ptr<Sink> make_picture_sink(OutputFile& file, const PickedColumn& column,
                                        const std::string& indices,
                                        std::optional<std::uint64_t> records);

}  // namespace clyoke::io
