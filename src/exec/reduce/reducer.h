#pragma once

#include <cstdint>
#include <vector>

#include "data/record_batch.h"
#include "io/journal/checkpoint.h"

namespace clyoke::exec {

/// Folds a stream into results that are known only at its end, in three steps like DuckDB's Sink,
/// Combine and Finalize. The first is the kernel's: it sinks a chunk's records into a state that
/// is the chunk's own. The host combines those states in input order, so that it does not matter
/// which device ran what, and finalizes once. Columns are indexed like the job's results.
class Reducer {
 public:
  virtual ~Reducer() = default;

  /// Takes the results of the next chunk, which begins at record `first` of the input.
  virtual void combine(const RecordBatch& results, std::uint64_t first) = 0;
  /// Sets its own columns, which may borrow its memory.
  virtual void finalize(std::vector<Column>& columns) const = 0;

  /// These keep what has been combined, in the fields of docs/resume.md.
  virtual void save_to(io::Checkpoint& checkpoint) const = 0;
  virtual void restore_from(const io::Checkpoint& checkpoint) = 0;
  /// Roughly how much that is.
  virtual std::uint64_t state_bytes() const = 0;
};

}  // namespace clyoke::exec
