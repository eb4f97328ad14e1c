#pragma once

#include <memory>
#include <vector>

#include "base/thread_pool.h"
#include "exec/output/destinations.h"
#include "job/row_condition.h"

// The columns of a job's `[derived]`, which the host makes from the outputs: the value of a
// formula, or the row of a table that a formula picks. A formula is applied to each value of the
// outputs' rows in turn.
namespace clyoke::exec {

/// Appends them to `results`, which describe the outputs.
void describe_derived(const job::Plan& plan, std::vector<Result>& results);

class DerivedColumns {
 public:
  /// It makes those of the `results` that are read. Both they and the plan must outlive it.
  DerivedColumns(const job::Plan& plan, const std::vector<Result>& results,
                 std::shared_ptr<ThreadPool> pool);

  /// The batch holds the outputs. Text borrows the table's memory.
  void add_to(RecordBatch& batch) const;

 private:
  struct Recipe {
    std::size_t result;
    /// The formula, bound to each value of a row that the result follows.
    std::vector<job::RowCondition> formulas;
  };

  std::vector<double> evaluate(const Recipe& recipe, const RecordBatch& batch) const;

  const job::Plan& plan_;
  const std::vector<Result>& results_;
  std::shared_ptr<ThreadPool> pool_;
  std::vector<Recipe> recipes_;
};

}  // namespace clyoke::exec
