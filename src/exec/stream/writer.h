#pragma once

#include <map>
#include <memory>
#include <vector>

#include "exec/output/outputs.h"
#include "exec/reduce/total.h"
#include "exec/stream/derived_columns.h"
#include "exec/stream/results.h"

namespace clyoke::exec {

/// Takes finished chunks in input order. It writes their rows, hands them to the reducers, and
/// keeps the journal in step with both.
class Writer {
 public:
  /// Opens the outputs, and with `resume` goes back to their journal's checkpoint.
  Writer(const job::Plan& plan, Source& source, const std::vector<Result>& results,
         const io::ReadContext& context, Monitor& monitor);
  /// A run that stops early saves how far it has come.
  ~Writer();

  /// Whether `commit` reads a chunk's input.
  bool reads_inputs() const { return origins_.reads_inputs(); }

  /// By buffer, the memory in which outputs will be kept just as the kernels write them.
  std::map<std::size_t, io::ResultPlace> places() const;

  /// Where the first chunk to commit begins.
  Position start() const { return start_; }

  /// It began at the input's start, and has not started over.
  bool is_first_pass() const { return is_first_pass_; }
  bool has_written_rows() const { return has_streamed_rows_ && position_.rows > 0; }

  /// The next chunk is the whole input. Its rows that are written already will be passed over, and
  /// the totals start again.
  void start_over();
  void commit(const Chunk& chunk);
  /// Writes the totals and publishes the files.
  void finish();

 private:
  void save();
  void write_rows(const Chunk& chunk, const RecordBatch& batch, std::uint64_t begin);
  void write_untouched_rows();

  const job::Plan& plan_;
  /// The rows of the streamed outputs, unless that is one for each record.
  std::optional<std::uint64_t> length_;
  Outputs outputs_;
  Journal journal_;
  Origins origins_;
  DerivedColumns derived_;
  std::vector<std::unique_ptr<Reducer>> reducers_;
  Position start_;
  Position position_;
  std::uint64_t rows_to_pass_ = 0;
  bool is_first_pass_ = true;
  bool has_streamed_rows_ = false;
  /// The files and totals match the position, and the journal does not.
  bool has_unsaved_work_ = false;
};

}  // namespace clyoke::exec
