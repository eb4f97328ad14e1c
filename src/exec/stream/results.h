#pragma once

#include <vector>

#include "exec/output/destinations.h"
#include "exec/stream/source.h"

namespace clyoke::exec {

/// The rows that all the outputs have, unless that is one for each record or they differ.
std::optional<std::uint64_t> shared_length(const job::Plan& plan, const Source::FileShape& file);

/// All that a stream job can write, once its cut is settled. Where outputs differ in length, only
/// those with a row for each record are streamed.
std::vector<Result> describe_results(const job::Plan& plan, const Source::FileShape& file);

/// What the kernels left in a chunk, as columns that are indexed like the `results`: the rows of
/// each output, and the chunk's own copy of each total for its Reducer. Call it once, since it
/// packs triples in the chunk's memory. Throws ErrorKind::result if a line lies outside its
/// output, counting records from `first`.
RecordBatch result_columns(const job::Plan& plan, const std::vector<Result>& results,
                           const Chunk& chunk, std::uint64_t first);

}  // namespace clyoke::exec
