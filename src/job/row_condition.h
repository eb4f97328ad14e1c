#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/meaning.h"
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
    /// Set for text, and for a column of the input, whose type then says how to read it.
    std::shared_ptr<const Field> field;
    /// For the cells of a CSV file: a number, or else the word, or nothing if it is missing.
    std::function<std::optional<Value>(std::string_view)> parse_cell;
  };

  /// Names are looked up in `columns`, then in `constants`. Messages begin with `origin`.
  RowCondition(const std::string& text, const std::vector<Column>& columns, const Scope& constants,
               std::string origin = "--where");

  bool reads(std::size_t array) const;

  bool holds(const RecordBatch& batch, std::uint64_t row) {
    try {
      load_row(batch, row);
      return evaluator_->holds();
    } catch (const ExpressionError& error) {
      fail(error);
    }
  }

  ExactNumber value(const RecordBatch& batch, std::uint64_t row) {
    try {
      load_row(batch, row);
      return evaluator_->number();
    } catch (const ExpressionError& error) {
      fail(error);
    }
  }

  /// The rounded values of up to `BlockEvaluator::most_rows` rows, at a fraction of the cost. They
  /// last until the next call. It gives nothing if these rows must be taken one by one.
  std::span<const double> values(const RecordBatch& batch, std::uint64_t first, std::size_t count);

 private:
  /// How a name is taken. Cells that meet cells are `either`: numbers if both are, and else text.
  /// A cell on its own, as in `--by -day`, counts only by its order, so a `moment` may be a date
  /// too. One that is to be before or after a date must be a `date`. One that is only to equal a
  /// date is a `date_or_word`, such as "pending".
  enum class Use : std::uint8_t {
    plain,
    converted,
    text,
    cell,
    moment,
    date,
    date_or_word,
    either,
    presence
  };
  static bool meets_date(Use use) { return use == Use::date || use == Use::date_or_word; }

  struct Operand {
    Column column;
    std::size_t node;
    Use use;
    void (*load)(Evaluator&, std::size_t node, const std::byte*);
    std::optional<NumberView> view;
  };

  void add_operand(const Column& column, std::size_t node, Use use, const std::string& key,
                   Scope& scope);
  static Use use_of_typed(const Column& column, bool asks_presence);
  static Use use_of(const Column& column, const Node* parent, const Node* other,
                    const std::vector<Column>& columns, const Scope& constants);
  void bind(std::vector<Node>& nodes, const std::vector<Column>& columns, Scope& scope);

  void load_row(const RecordBatch& batch, std::uint64_t row) {
    evaluator_->clear_missing();
    for (const Operand& operand : operands_) {
      const clyoke::Column& cells = batch.columns[operand.column.array];
      if (operand.use != Use::plain || !cells.has_value(row)) {
        load_other(operand, cells, row);
        continue;
      }
      operand.load(*evaluator_, operand.node,
                   cells.values.memory.get() + operand.column.offset + row * operand.column.stride);
    }
    evaluator_->spread_missing();
  }
  void load_other(const Operand& operand, const clyoke::Column& cells, std::uint64_t row);
  [[noreturn]] void fail(const ExpressionError& error) const;

  std::string text_;
  std::string origin_;
  std::vector<Operand> operands_;
  std::optional<Evaluator> evaluator_;
  std::optional<BlockEvaluator> blocks_;
};

}  // namespace clyoke::job
