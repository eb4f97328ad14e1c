#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "io/store/byte_store.h"
#include "io/table/held_batch.h"
#include "io/table/table_reader.h"

namespace clyoke::io {

/// A table that a thread reads ahead into a bounded window of batches, for any thread to take rows
/// from. Its methods mean what those of a ByteStore do, counted in rows.
class TableSpool {
 public:
  using Open = std::function<std::unique_ptr<TableReader>()>;

  /// The reader's columns are selected. `reopen` gives another like it, and is empty for a pipe.
  /// `lines` are the columns that are read as lines, which it measures.
  TableSpool(std::unique_ptr<TableReader> reader, Open reopen, std::vector<std::size_t> lines,
             const ReadContext& context);
  ~TableSpool();

  /// If the files state it, or all have been read.
  std::optional<std::uint64_t> rows() const;
  Extent extent() const;
  void wait_beyond(std::uint64_t ready) const;
  void demand(std::uint64_t row);

  /// Rows that are ready and not let go of.
  std::vector<TablePart> parts(std::uint64_t first, std::uint64_t count) const;
  /// The bytes of all the lines of that column that are ready, with their line ends.
  std::uint64_t text_bytes(std::size_t column) const;
  std::string describe_row(std::uint64_t row) const;

  /// A row is held until each reader has released it. Those that are released before they are
  /// ready may not be read at all.
  std::size_t add_reader();
  void release_before(std::size_t reader, std::uint64_t row);
  /// Files are opened again instead, if `keep_all` finds some of them gone.
  void keep_up_to(std::uint64_t bytes);
  void keep_all();

  /// Shows all the rows to `look`, until that returns false, and leaves them to be read as before.
  /// A pipe is kept for that.
  void look_through(const std::function<bool(const std::vector<TablePart>&)>& look);

 private:
  void start();
  void stop();
  void read_batches();
  bool wait_for_room();
  void skip_released();
  void add(RecordBatch batch);
  bool has_room() const;
  void keep_released();
  void show(const std::function<bool(const std::vector<TablePart>&)>& look);
  void announce() const;

  std::unique_ptr<TableReader> reader_;
  const Open reopen_;
  const std::vector<std::size_t> lines_;
  const ReadContext context_;
  const std::optional<std::uint64_t> stated_rows_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::condition_variable room_made_;
  /// Those that are kept after their release, and then the window.
  std::deque<std::shared_ptr<const HeldBatch>> batches_;
  std::size_t kept_batches_ = 0;
  std::uint64_t kept_bytes_ = 0;
  std::uint64_t window_bytes_ = 0;
  std::vector<std::uint64_t> text_bytes_;
  Extent extent_;
  std::vector<std::uint64_t> released_;
  std::uint64_t demanded_ = 0;
  bool has_tried_to_skip_ = false;
  bool is_closing_ = false;
  std::exception_ptr error_;

  std::uint64_t most_kept_ = 0;
  bool must_keep_ = false;
  /// Why the start of the table is gone, if it is.
  std::optional<std::string> loss_;
  std::shared_ptr<const Descriptor> file_;
  std::uint64_t file_bytes_ = 0;
  std::thread thread_;
};

}  // namespace clyoke::io
