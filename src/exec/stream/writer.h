#pragma once

#include <memory>
#include <vector>

#include "exec/output/outputs.h"
#include "exec/reduce/total.h"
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

  /// Where the first chunk to commit begins.
  Position start() const { return start_; }

  void commit(const Chunk& chunk);
  /// Writes the totals and publishes the files.
  void finish();

 private:
  void save();

  const job::Plan& plan_;
  Outputs outputs_;
  Journal journal_;
  Origins origins_;
  std::vector<std::unique_ptr<Reducer>> reducers_;
  Position start_;
  Position position_;
  /// The files and totals match the position, and the journal does not.
  bool has_unsaved_work_ = false;
};

}  // namespace clyoke::exec
