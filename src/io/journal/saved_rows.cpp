#include "io/journal/saved_rows.h"

#include <algorithm>
#include <array>
#include <utility>

#include "data/rows.h"

namespace clyoke::io {
namespace {

constexpr std::array<std::pair<const char*, Bytes Column::*>, 3> saved_parts = {
    {{"values", &Column::values}, {"spans", &Column::spans}, {"valid", &Column::valid}}};

std::string prefix_of(const std::string& parent, std::size_t index) {
  return parent + std::to_string(index) + '/';
}

void save_column(Checkpoint& checkpoint, const std::string& prefix, const Column& column) {
  checkpoint.set(prefix + "type", std::string(name_of(column.type)));
  checkpoint.set(prefix + "width", column.width);
  checkpoint.set(prefix + "nesting", static_cast<std::uint64_t>(column.nesting));
  for (const auto& [name, part] : saved_parts) {
    checkpoint.share(prefix + name, (column.*part).view(), (column.*part).memory);
  }
  for (std::size_t index = 0; index < column.children.size(); ++index) {
    save_column(checkpoint, prefix_of(prefix, index), column.children[index]);
  }
}

Column restore_column(const Checkpoint& checkpoint, const std::string& prefix) {
  const auto type = static_cast<std::size_t>(
      std::ranges::find(scalar_names, checkpoint.text(prefix + "type")) - scalar_names.begin());
  const std::uint64_t nesting = checkpoint.number(prefix + "nesting");
  if (type == scalar_names.size() || nesting > static_cast<std::uint64_t>(Nesting::dictionary)) {
    checkpoint.refuse_as_damaged();
  }
  Column column{.type = static_cast<Scalar>(type),
                .width = checkpoint.number(prefix + "width"),
                .nesting = static_cast<Nesting>(nesting)};
  for (const auto& [name, part] : saved_parts) {
    column.*part = Bytes::allocate(checkpoint.text(prefix + name).size());
    checkpoint.copy_to(prefix + name, (column.*part).writable());
  }
  for (std::size_t index = 0; checkpoint.has(prefix_of(prefix, index) + "type"); ++index) {
    column.children.push_back(restore_column(checkpoint, prefix_of(prefix, index)));
  }
  return column;
}

}  // namespace

void save_rows(Checkpoint& checkpoint, const std::string& prefix, const RecordBatch& batch) {
  for (std::size_t index = 0; index < batch.columns.size(); ++index) {
    if (rows_in(batch.columns[index]) == 0 && batch.columns[index].width > 0) continue;
    save_column(checkpoint, prefix_of(prefix, index), batch.columns[index]);
  }
}

RecordBatch restore_rows(const Checkpoint& checkpoint, const std::string& prefix,
                         std::uint64_t rows, const std::vector<bool>& is_held) {
  RecordBatch batch{rows, std::vector<Column>(is_held.size())};
  for (std::size_t index = 0; index < is_held.size(); ++index) {
    if (!is_held[index]) continue;
    batch.columns[index] = restore_column(checkpoint, prefix_of(prefix, index));
    const Column& column = batch.columns[index];
    if (rows_in(column) != rows && column.width > 0) checkpoint.refuse_as_damaged();
  }
  return batch;
}

}  // namespace clyoke::io
