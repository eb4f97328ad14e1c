#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/record_batch.h"
#include "job/evaluator.h"

namespace clyoke::job {

/// A condition that one thread tests on many rows. Failures are ErrorKind::arguments.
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

  /// Names are looked up in `columns`, then in `constants`.
  RowCondition(const std::string& text, const std::vector<Column>& columns, const Scope& constants);

  bool reads(std::size_t array) const;

  bool holds(const RecordBatch& batch, std::uint64_t row) {
    for (const auto& [column, node, load] : operands_) {
      const std::byte* values = batch.columns[column.array].values.memory.get();
      load(*evaluator_, node, values + column.offset + row * column.stride);
    }
    try {
      return evaluator_->holds();
    } catch (const ExpressionError& error) {
      fail(error);
    }
  }

 private:
  struct Operand {
    Column column;
    std::size_t node;
    void (*load)(Evaluator&, std::size_t node, const std::byte*);
  };

  [[noreturn]] void fail(const ExpressionError& error) const;

  std::string text_;
  std::vector<Operand> operands_;
  std::optional<Evaluator> evaluator_;
};

}  // namespace clyoke::job
