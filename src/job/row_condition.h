#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/record_batch.h"
#include "job/block_evaluator.h"
#include "job/evaluator.h"

namespace clyoke::job {

/// An expression that one thread evaluates on many rows. Failures are ErrorKind::arguments.
class RowCondition {
 public:
  /// Where a name's values lie: in which array, how many bytes into it, and how many apart.
  struct Column {
    std::string name;
    Scalar type;
    std::size_t array = 0;
    std::size_t offset = 0;
    std::size_t stride = 0;
  };

  /// Names are looked up in `columns`, then in `constants`. Messages begin with `origin`.
  RowCondition(const std::string& text, const std::vector<Column>& columns, const Scope& constants,
               std::string origin = "--where");

  bool reads(std::size_t array) const;

  bool holds(const RecordBatch& batch, std::uint64_t row) {
    load_row(batch, row);
    try {
      return evaluator_->holds();
    } catch (const ExpressionError& error) {
      fail(error);
    }
  }

  ExactNumber value(const RecordBatch& batch, std::uint64_t row) {
    load_row(batch, row);
    try {
      return evaluator_->number();
    } catch (const ExpressionError& error) {
      fail(error);
    }
  }

  /// The rounded values of up to `BlockEvaluator::most_rows` rows, at a fraction of the cost. They
  /// last until the next call. It gives nothing if these rows must be taken one by one.
  std::span<const double> values(const RecordBatch& batch, std::uint64_t first, std::size_t count);

 private:
  struct Operand {
    Column column;
    std::size_t node;
    void (*load)(Evaluator&, std::size_t node, const std::byte*);
  };

  void load_row(const RecordBatch& batch, std::uint64_t row) {
    for (const auto& [column, node, load] : operands_) {
      const std::byte* values = batch.columns[column.array].values.memory.get();
      load(*evaluator_, node, values + column.offset + row * column.stride);
    }
  }
  [[noreturn]] void fail(const ExpressionError& error) const;

  std::string text_;
  std::string origin_;
  std::vector<Operand> operands_;
  std::optional<Evaluator> evaluator_;
  std::optional<BlockEvaluator> blocks_;
};

}  // namespace clyoke::job
