#pragma once

#include "exec/output/destinations.h"
#include "exec/reduce/reducer.h"

namespace clyoke::exec {

/// Holds an output of a whole run until the end, since its length is its own. Such a run has at
/// most one chunk.
class WholeOutput : public Reducer {
 public:
  WholeOutput(const std::vector<Result>& results, std::size_t result)
      : result_(result), field_(results[result].column), rows_(*results[result].rows) {}

  void combine(const RecordBatch& results, std::uint64_t /*first*/) override {
    column_ = results.columns[result_];
  }
  void finalize(std::vector<Column>& columns) const override {
    columns[result_] = column_ ? *column_ : zero_column(field_, rows_);
  }

  void save_to(io::Checkpoint& checkpoint) const override {
    const Bytes& values = column_.value().values;
    checkpoint.share("whole/" + field_.name, values.view(), values.memory);
  }
  void restore_from(const io::Checkpoint& checkpoint) override {
    column_ = zero_column(field_, rows_);
    checkpoint.copy_to("whole/" + field_.name, column_->values.writable());
  }
  std::uint64_t state_bytes() const override { return rows_ * field_.record_bytes(); }

 private:
  const std::size_t result_;
  const io::Field field_;
  const std::uint64_t rows_;
  std::optional<Column> column_;
};

}  // namespace clyoke::exec
