#pragma once

#include <string_view>

#include "data/record_batch.h"
#include "io/csv/text_parser.h"

namespace clyoke::io {

/// The rows that were parsed from `text`. A table has a column for each of the layout's texts, and
/// then for each of its picks. An array has one column of all the picks, which borrows its memory
/// from `parsed`.
RecordBatch batch_of(const ParsedRows& parsed, std::string_view text, const NumberLayout& layout);

}  // namespace clyoke::io
