#include "io/table/cell_survey.h"

#include <algorithm>
#include <utility>

#include "io/csv/cell_types.h"

namespace clyoke::io {
namespace {

class CellSurvey {
 public:
  CellSurvey(const Table& table, std::shared_ptr<ThreadPool> pool)
      : spool_(table.spool), columns_(table.passed), pool_(std::move(pool)) {}

  std::optional<Scalar> type_of(std::size_t column) {
    if (types_.empty()) {
      types_.resize(columns_.size());
      spool_->look_through([this](const std::vector<TablePart>& parts) { return add(parts); });
    }
    return types_[column].best();
  }

 private:
  /// Returns whether more rows could change the result.
  bool add(const std::vector<TablePart>& parts) {
    std::vector<std::vector<CellTypes>> found(parts.size(), types_);
    pool_->for_each(parts.size(), [&](std::size_t part) {
      for (std::size_t i = 0; i < columns_.size(); ++i)
        found[part][i].add(parts[part].column(columns_[i].index), columns_[i].field.style);
    });
    for (const std::vector<CellTypes>& own : found) {
      for (std::size_t i = 0; i < own.size(); ++i) types_[i].add(own[i]);
    }
    return !std::ranges::all_of(types_, &CellTypes::must_be_text);
  }

  std::shared_ptr<TableSpool> spool_;
  std::vector<PassedColumn> columns_;
  std::shared_ptr<ThreadPool> pool_;
  std::vector<CellTypes> types_;
};

}  // namespace

void offer_cell_types(Table& table, std::shared_ptr<ThreadPool> pool) {
  if (table.passed.empty() || !table.passed.front().field.is_cell) return;
  const auto survey = std::make_shared<CellSurvey>(table, std::move(pool));
  for (std::size_t i = 0; i < table.passed.size(); ++i)
    table.passed[i].find_type = [survey, i] { return survey->type_of(i); };
}

}  // namespace clyoke::io
