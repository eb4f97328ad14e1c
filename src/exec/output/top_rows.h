#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/thread_pool.h"
#include "data/record_batch.h"
#include "io/journal/checkpoint.h"
#include "job/row_condition.h"

namespace clyoke::exec {

/// Finds the rows of `--top N --by KEY`: those with the greatest keys, and the earliest on a tie.
/// A row whose key is NaN or missing has no rank. It holds up to 2N rows and then drops all but the
/// best N, whose least key is the floor that later rows must exceed. Most blocks of rows have none
/// that does, and cost only their keys.
class TopRows {
 public:
  struct Query {
    std::uint64_t count;
    job::RowCondition key;
    std::optional<job::RowCondition> filter;
  };

  /// Of each batch's columns, it keeps those for which `is_kept`.
  TopRows(Query query, std::vector<bool> is_kept, std::shared_ptr<ThreadPool> pool);

  /// Takes the next rows, and holds on to none of their memory.
  void add(const RecordBatch& batch);
  /// The best first.
  RecordBatch ranked() const;

  /// These keep what has been added, in the fields of docs/resume.md.
  void save_to(io::Checkpoint& checkpoint);
  void restore_from(const io::Checkpoint& checkpoint);
  std::uint64_t state_bytes() const { return held_bytes_; }

 private:
  void hold(RecordBatch rows);
  /// Leaves the best N in one part.
  void prune();

  Query query_;
  /// A copy for each piece of a batch that is scanned at once.
  std::vector<Query> queries_;
  std::vector<bool> is_kept_;
  std::shared_ptr<ThreadPool> pool_;
  /// The rows that are held and their keys, in the order of the input.
  std::vector<RecordBatch> parts_;
  std::vector<job::ExactNumber> keys_;
  std::uint64_t held_bytes_ = 0;
  std::uint64_t rows_seen_ = 0;
  std::optional<job::ExactNumber> floor_;
};

}  // namespace clyoke::exec
