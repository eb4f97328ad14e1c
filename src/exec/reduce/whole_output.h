#pragma once

#include <algorithm>
#include <string>

#include "exec/output/destinations.h"
#include "exec/reduce/reducer.h"

namespace clyoke::exec {

/// Gathers an output until the end, since its length is its own.
class WholeOutput : public Reducer {
 public:
  WholeOutput(const std::vector<Result>& results, std::size_t result)
      : result_(result),
        field_name_("whole/" + results[result].column.name),
        column_(zero_column(results[result].column, *results[result].rows)) {}

  void combine(const RecordBatch& results, std::uint64_t /*first*/) override {
    const auto added = results.columns[result_].values.view();
    std::ranges::copy(added, column_.values.writable().subspan(filled_).begin());
    filled_ += added.size();
  }
  void finalize(std::vector<Column>& columns) const override { columns[result_] = column_; }

  /// What is filled never changes, so the checkpoint can share it.
  void save_to(io::Checkpoint& checkpoint) const override {
    checkpoint.share(field_name_, column_.values.view().first(filled_), column_.values.memory);
  }
  void restore_from(const io::Checkpoint& checkpoint) override {
    filled_ = std::min(checkpoint.text(field_name_).size(), column_.values.size);
    checkpoint.copy_to(field_name_, column_.values.writable().first(filled_));
  }
  std::uint64_t state_bytes() const override { return filled_; }

 private:
  const std::size_t result_;
  const std::string field_name_;
  Column column_;
  std::size_t filled_ = 0;
};

}  // namespace clyoke::exec
