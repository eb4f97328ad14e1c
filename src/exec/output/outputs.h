#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "exec/journal/journal.h"
#include "exec/output/destinations.h"
#include "io/csv/text_sink.h"
#include "io/file/output_file.h"
#include "io/store/byte_store.h"
#include "job/plan.h"

namespace clyoke::exec {

/// Makes folders, and removes them again if they end up empty.
class NewFolders {
 public:
  NewFolders() = default;
  NewFolders(const NewFolders&) = delete;
  NewFolders& operator=(const NewFolders&) = delete;
  ~NewFolders();
  void make(const std::filesystem::path& folder);

 private:
  std::vector<std::filesystem::path> made_;
};

/// The files that a run writes. They are opened at once, so that a bad name is found before the
/// work starts, and none appears until all are complete. Cells are indexed like the results.
class Outputs {
 public:
  /// `records` is the length of the streamed results, if it is known. The files of `earlier`,
  /// which has the same destinations and has written nothing, are used instead of opening them.
  Outputs(std::vector<Result> results, const std::vector<Destination>& destinations,
          std::optional<std::uint64_t> records, const job::Scope& parameters,
          const RunOptions& options, const io::ReadContext& context,
          const Outputs* earlier = nullptr);

  /// Whether some file or the `--where` condition reads that result.
  bool reads(std::size_t result) const { return is_read_[result]; }

  const Journal::Files& files() const { return files_; }
  /// The journal has wound the files back to that many records of the streamed results.
  void go_on_after(std::uint64_t records);

  /// Appends rows of the streamed results.
  void write(const io::Rows& rows);
  /// Writes the other results. The journal, or else `publish`, then gives every file its name.
  void complete(const std::vector<io::Cells>& cells);
  void publish();

 private:
  struct Open {
    std::shared_ptr<io::OutputFile> file;
    std::unique_ptr<io::Sink> sink;
    /// Empty for streamed results.
    std::optional<std::uint64_t> rows;
  };

  io::TextLayout text_layout(const Destination& destination, const job::Scope& parameters,
                             const RunOptions& options);
  std::function<io::RowFilter()> filter_maker(const Destination& destination,
                                              const job::Scope& parameters,
                                              const std::string& condition);

  std::vector<Result> results_;
  std::vector<bool> is_read_;
  std::shared_ptr<NewFolders> folders_;
  Journal::Files files_;
  std::vector<Open> open_;
};

}  // namespace clyoke::exec
