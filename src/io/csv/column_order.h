#pragma once

#include <string>
#include <vector>

#include "io/csv/text_layout.h"

namespace clyoke::io {

/// Keeps the columns of an input's files in the order of the first header.
class ColumnOrder {
 public:
  /// Orders the picks of the next file. Throws ErrorKind::input if its columns are others.
  void apply(NumberLayout& layout, const std::string& file);

 private:
  std::vector<std::string> names_;
  std::string named_by_;
  /// A file whose columns were not in that order, which a file with no header might continue.
  std::string reordered_;
};

}  // namespace clyoke::io
