#pragma once

#include <map>

#include "io/table/table.h"
#include "job/plan.h"

namespace clyoke::exec {

struct OpenArrays {
  std::map<const job::Buffer*, io::ArrayInput> inputs;
  /// That of the first input, without its `inputs`. It has no spool if that input is no table.
  io::Table table;
};

/// Whether an input of lines is a table's column, rather than the lines of its files.
bool takes_text_column(const job::Plan& plan, const job::Buffer& input,
                       const io::ReadContext& context);

/// Opens each of the plan's inputs that holds numbers or a column of text. Several may take columns
/// of the same files.
OpenArrays open_arrays(const job::Plan& plan, const io::ReadContext& context);

}  // namespace clyoke::exec
