#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "job/scope.h"

namespace clyoke::job {

class Formula;

/// A condition that one thread tests on many rows. Failures are ErrorKind::arguments.
class RowCondition {
 public:
  /// Names are looked up in `columns`, then in `constants`.
  RowCondition(const std::string& text, const std::vector<std::string>& columns,
               const Scope& constants);
  RowCondition(RowCondition&&) noexcept;
  RowCondition& operator=(RowCondition&&) noexcept;
  ~RowCondition();

  /// The indices of the columns that it reads.
  const std::vector<std::size_t>& used_columns() const { return used_columns_; }
  /// Where to put a row's values, by column index.
  std::span<double> row() { return row_; }
  bool holds();
  /// The same for a row whose columns at `rounded` hold integers too large for a double. Throws if
  /// the rounding could change the answer.
  bool holds_despite(std::span<const std::size_t> rounded);

 private:
  std::vector<std::size_t> used_columns_;
  std::vector<double> row_;
  bool only_compares_ = true;
  std::unique_ptr<Formula> formula_;
};

}  // namespace clyoke::job
