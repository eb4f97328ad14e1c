#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "exec/journal/journal.h"
#include "exec/output/destinations.h"
#include "exec/output/top_rows.h"
#include "io/store/byte_store.h"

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
/// work starts, and none appears until all are complete. Columns are indexed like the results.
class Outputs {
 public:
  /// `records` is the length of the streamed results, if it is known. The files of `earlier`,
  /// which has the same destinations and has written nothing, are used instead of opening them.
  Outputs(std::vector<Result> results, const std::vector<Destination>& destinations,
          std::optional<std::uint64_t> records, const job::Scope& parameters,
          const RunOptions& options, const io::ReadContext& context,
          const Outputs* earlier = nullptr);

  /// With `is_read` filled in.
  const std::vector<Result>& results() const { return results_; }

  const Journal::Files& files() const { return files_; }
  /// Writes the rows that are held back, and notes what else the files need to go on.
  void save_to(io::Checkpoint& checkpoint);
  /// The journal has wound the files back to that many records of the streamed results.
  void go_on_after(std::uint64_t records, const io::Checkpoint& checkpoint);

  /// What `--top` holds of the streamed results, which a checkpoint must keep. It may be null.
  TopRows* top() { return top_ && !ranked_rows_ ? top_.get() : nullptr; }

  /// Where the rows of a streamed result will be kept in memory, if they will.
  std::optional<io::ResultPlace> place_of(std::size_t result) const;

  /// Appends rows of the streamed results.
  void write(const RecordBatch& batch) { write({&batch, 1}); }
  void write(std::span<const RecordBatch> batches);
  /// Writes the other results. The journal, or else `publish`, then gives every file its name.
  void complete(std::vector<Column> columns);
  void publish();

 private:
  struct Open {
    std::shared_ptr<io::OutputFile> file;
    std::unique_ptr<io::Sink> sink;
    /// Empty for streamed results.
    std::optional<std::uint64_t> rows;
    /// It gets the rows of `--top`, at the end.
    bool is_ranked = false;
    /// For a format that takes the number of rows before the first.
    std::function<std::unique_ptr<io::Sink>(std::optional<std::uint64_t>)> make_sink;
    std::size_t first_result = 0;
  };

  void make_sized_sinks(std::optional<std::uint64_t> records, std::uint64_t top);
  /// Marks the destination's results as read.
  std::vector<io::PickedColumn> pick(const Destination& destination);
  static void open_memory_sink(Open& open, const ArrayOutput& array,
                               const std::vector<io::PickedColumn>& picked,
                               const io::RowFilter& filter, std::optional<std::uint64_t> records,
                               const io::ReadContext& context);
  std::unique_ptr<io::Sink> table_sink(io::OutputFile& file, const Destination& destination,
                                       const std::vector<io::PickedColumn>& picked,
                                       const io::RowFilter& filter, bool has_header,
                                       const std::shared_ptr<ThreadPool>& pool) const;
  void open_array_sink(Open& open, const Destination& destination, const io::PickedColumn& column,
                       std::size_t threads);

  /// An expression on the rows that go to `destination`. What it reads is marked so.
  job::RowCondition bind(const Destination& destination, const job::Scope& parameters,
                         const std::string& text, const std::string& option);
  io::RowFilter filter_for(const Destination& destination, const job::Scope& parameters,
                           const std::string& condition);
  /// These two are in ranking.cpp.
  TopRows::Query bind_query(const std::vector<Destination>& destinations,
                            const job::Scope& parameters, const RunOptions& options);
  void plan_top(const std::vector<Destination>& destinations, const job::Scope& parameters,
                const RunOptions& options, std::shared_ptr<ThreadPool> pool);

  std::vector<Result> results_;
  std::shared_ptr<NewFolders> folders_;
  Journal::Files files_;
  std::vector<Open> open_;
  std::unique_ptr<TopRows> top_;
  /// The length of the results that it ranks, as in `Result::rows`.
  std::optional<std::uint64_t> ranked_rows_;
};

}  // namespace clyoke::exec
