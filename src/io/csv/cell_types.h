#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "io/sink.h"

// A CSV file does not say what its columns hold, but Parquet and its like must be told.
namespace clyoke::io {

/// The types that hold all the cells of a column so far, with nothing lost. So 007 and +1 are text.
class CellTypes {
 public:
  void add(const Column& cells, const NumberStyle& style);
  void add(const CellTypes& other);

  bool must_be_text() const { return possible_ == 0; }
  /// `long`, `double` or `bool`, or nothing for text.
  std::optional<Scalar> best() const;

 private:
  unsigned possible_ = ~0U;
  bool has_value_ = false;
};

using MakeSink = std::function<std::unique_ptr<Sink>(const std::vector<PickedColumn>&)>;

/// Gives the sink that `make` returns each column that has one of the `types` as numbers. They come
/// after the `batch_width` columns of a batch, so that its filter still finds the cells.
std::unique_ptr<Sink> make_typing_sink(std::vector<PickedColumn> columns,
                                       const std::vector<std::optional<Scalar>>& types,
                                       std::size_t batch_width, const MakeSink& make,
                                       std::shared_ptr<ThreadPool> pool);

}  // namespace clyoke::io
