#include "io/csv/column_order.h"

#include <algorithm>
#include <map>

#include "base/letter_case.h"
#include "io/csv/rows.h"
#include "io/file/input_file.h"

namespace clyoke::io {

void ColumnOrder::apply(NumberLayout& layout, const std::string& file) {
  if (layout.names.empty()) {
    if (layout.picks.empty() || reordered_.empty()) return;
    refuse_input(file,
                 "has no header, and the columns of {} are in another order than "
                 "the job takes; give this file a header too",
                 reordered_);
  }
  if (names_.empty()) {
    names_ = layout.names;
    named_by_ = file;
  }
  // Rows of another size are refused with their shape.
  if (layout.names != names_ && layout.names.size() == names_.size()) {
    std::multimap<std::string, std::size_t> cells;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      cells.emplace(in_lower_case(layout.names[i]), layout.picks[i]);
    }
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::string name = in_lower_case(names_[i]);
      if (cells.count(name) != 1) {
        refuse_input(file, "its header has {} column named {}, which {} has",
                     cells.contains(name) ? "more than one" : "no", quote_cell(names_[i]),
                     named_by_);
      }
      layout.picks[i] = cells.extract(name).mapped();
    }
  }
  if (!std::ranges::is_sorted(layout.picks)) reordered_ = file;
}

}  // namespace clyoke::io
