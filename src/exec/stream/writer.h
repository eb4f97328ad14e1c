#pragma once

#include <string>
#include <vector>

#include "exec/output/outputs.h"
#include "exec/reduce/total.h"
#include "exec/stream/origins.h"
#include "exec/stream/results.h"

namespace clyoke::exec {

/// The one place where chunks, in input order, become rows and totals.
class Writer {
 public:
  /// Opens the outputs, and with `resume` goes back to their journal's checkpoint.
  Writer(const job::Plan& plan, const OpenedSource& source, StreamResults results,
         const io::ReadContext& context, Monitor& monitor);
  /// A run that stops early saves how far it has come.
  ~Writer();

  /// Whether `commit` reads a chunk's input.
  bool reads_inputs() const { return reads_origins_ && is_lines_; }

  /// Where the first chunk to commit begins.
  Position start() const { return start_; }

  void commit(const Chunk& chunk);
  /// Writes the totals and publishes the files.
  void finish();

 private:
  /// A total, and where each of its winners stood.
  struct Tally {
    StreamResults::TotalColumns columns;
    Total total;
    std::vector<std::uint64_t> lines;
    std::vector<std::string> files;
    std::vector<std::string> texts;
  };

  bool reads(std::optional<std::size_t> result) const { return result && outputs_.reads(*result); }
  bool reads_any(const OriginColumns& origin) const;
  io::Cells cells_of(const Chunk& chunk, std::size_t buffer) const;
  void merge(Tally& tally, const Chunk& chunk, const io::Cells& text);
  io::Checkpoint checkpoint() const;
  void restore_from(const io::Checkpoint& checkpoint);

  const job::Plan& plan_;
  std::size_t input_;
  bool is_lines_;
  StreamResults results_;
  Outputs outputs_;
  Journal journal_;
  std::vector<Tally> tallies_;
  bool reads_origins_ = false;
  Origins origins_;
  std::uint64_t total_bytes_ = 0;
  Position start_;
  Position position_;
  /// The files and totals match the position, and the journal does not.
  bool has_unsaved_work_ = false;
};

}  // namespace clyoke::exec
