// A table in Parquet files. Its rows are planned ahead as batches, and each column of each row
// group is decoded by a task of its own, so both many row groups and many columns use many cores.
#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

#include "data/arrow_import.h"
#include "data/rows.h"
#include "io/arrow/file_table.h"
#include "io/arrow/parquet_folder.h"

namespace clyoke::io {
namespace {

constexpr std::uint64_t most_batch_rows = std::uint64_t{1} << 17;
constexpr std::uint64_t most_batch_bytes = std::uint64_t{16} << 20;
/// Shows how long the texts and lists are, which the footer does not tell.
constexpr std::uint64_t probe_rows = 1024;
constexpr std::uint64_t bytes_ahead_for_each_thread = std::uint64_t{8} << 20;
constexpr std::size_t batches_ahead_for_each_thread = 16;

std::uint64_t least_row_bytes(const Field& field) {
  return field.is_text || field.nesting == Nesting::list ? sizeof(LineSpan) : field.record_bytes();
}

class ParquetTable final : public FileTable {
 public:
  ParquetTable(const std::vector<std::string>& paths, const ReadContext& context)
      : FileTable(context), listed_(list_parquet_files(paths)), pool_(threads_) {
    for (const auto& input : open_files(listed_.paths)) {
      const plugin::File file = UnpackedFile(input, stop_).as_whole();
      footer_ = plugin::library().open_parquet(file);
      adopt_fields(file.name, with_partitions(import_field(*footer_->schema()).children));
      note_start(file.name, rows_);
      files_.push_back({file});
      const std::vector<std::uint64_t> sizes = footer_->groups();
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        if (sizes[i] > 0) groups_.push_back({files_.size() - 1, i, sizes[i]});
        files_.back().rows += static_cast<double>(sizes[i]);
        rows_ += sizes[i];
      }
      check_unpacked_size(file.name, file.size, files_.back().rows);
    }
    footer_file_ = files_.size() - 1;
  }

  std::optional<std::uint64_t> rows() const override { return rows_; }

  void select(const std::vector<std::size_t>& columns) override {
    FileTable::select(columns);
    for (const Field& field : selected_of(fields())) {
      row_bytes_ += least_row_bytes(field);
      needs_probe_ = needs_probe_ || field.is_text || field.nesting != Nesting::none;
    }
    for (const Part& part : files_) {
      check_unpacked_size(part.file.name, part.file.size,
                          part.rows * static_cast<double>(row_bytes_));
    }
  }

  std::uint64_t skip(std::uint64_t rows) override {
    std::uint64_t skipped = 0;
    for (; next_group_ < groups_.size() && groups_[next_group_].rows <= rows - skipped;
         ++next_group_) {
      skipped += groups_[next_group_].rows;
    }
    return skipped;
  }

  std::optional<RecordBatch> next() override {
    stop_.check();
    plan_ahead();
    if (planned_.empty()) return std::nullopt;
    const std::shared_ptr<Planned> oldest = std::move(planned_.front());
    planned_.pop_front();
    rows_ahead_ -= oldest->batch.rows;
    {
      std::unique_lock lock(mutex_);
      decoded_.wait(lock, [&] { return oldest->missing == 0 || error_; });
      if (error_) std::rethrow_exception(error_);
    }
    learn_from(*oldest);
    plan_ahead();
    return std::move(oldest->batch);
  }

 private:
  struct Part {
    plugin::File file;
    double rows = 0;
    double unpacked = 0;
  };
  struct Group {
    std::size_t file;
    std::size_t index;
    std::uint64_t rows;
  };
  struct Planned {
    std::size_t file = 0;
    RecordBatch batch;
    /// The columns that are still being decoded.
    std::size_t missing = 0;
  };
  struct OpenGroup {
    std::size_t file = 0;
    std::unique_ptr<plugin::RowGroup> reader;
    /// The file's own, for the selected columns that it holds.
    std::vector<Field> fields;
    /// For each of those, the batches that wait for it. A task is at work unless there is none.
    std::vector<std::deque<std::shared_ptr<Planned>>> waiting;
  };

  /// A column that the files hold too is taken from them.
  std::vector<Field> with_partitions(std::vector<Field> fields) {
    stored_columns_ = fields.size();
    partitions_.clear();
    for (std::size_t i = 0; i < listed_.partition_fields.size(); ++i) {
      const Field& field = listed_.partition_fields[i];
      if (std::ranges::count(fields, field.name, &Field::name) > 0) continue;
      fields.push_back(field);
      partitions_.push_back(listed_.partition_values[i]);
    }
    return fields;
  }

  void learn_from(const Planned& done) {
    std::uint64_t bytes = 0;
    for (const Column& column : done.batch.columns) {
      bytes += column.nesting == Nesting::dictionary ? column.values.size : column.bytes();
    }
    // It falls slowly, so that a few short rows do not invite a huge batch.
    row_bytes_ = std::max(bytes / done.batch.rows, row_bytes_ - row_bytes_ / 8);
    needs_probe_ = false;
    Part& part = files_[done.file];
    check_unpacked_size(part.file.name, part.file.size,
                        part.unpacked += static_cast<double>(bytes));
  }

  bool has_room() const {
    if (planned_.size() < 2) return planned_.empty() || !needs_probe_;
    return planned_.size() < threads_ * batches_ahead_for_each_thread &&
           rows_ahead_ * row_bytes_ < threads_ * bytes_ahead_for_each_thread;
  }

  void plan_ahead() {
    while (has_room() && (rows_left_ > 0 || open_next_group())) {
      const std::uint64_t fitting = most_batch_bytes / std::max<std::uint64_t>(row_bytes_, 1);
      plan_batch(std::clamp<std::uint64_t>(
          fitting, 1, std::min(rows_left_, needs_probe_ ? probe_rows : most_batch_rows)));
    }
  }

  bool open_next_group() {
    if (next_group_ == groups_.size()) return false;
    const Group& group = groups_[next_group_++];
    // Only one footer is held at a time, since a folder may have very many.
    if (std::exchange(footer_file_, group.file) != group.file) {
      footer_ = plugin::library().open_parquet(files_[group.file].file);
    }
    const std::vector<Field> own = import_field(*footer_->schema()).children;
    open_ = std::make_shared<OpenGroup>(OpenGroup{group.file, footer_->open_group(group.index)});
    for (const std::size_t column : selected_) {
      if (column < stored_columns_) open_->fields.push_back(own.at(column));
    }
    open_->waiting.resize(open_->fields.size());
    rows_left_ = group.rows;
    return true;
  }

  void plan_batch(std::uint64_t rows) {
    const auto planned = std::make_shared<Planned>(
        Planned{open_->file, {rows, std::vector<Column>(selected_.size())}, open_->fields.size()});
    for (std::size_t i = open_->fields.size(); i < selected_.size(); ++i) {
      planned->batch.columns[i] = take(partitions_[selected_[i] - stored_columns_],
                                       std::vector<std::uint64_t>(rows, open_->file));
    }
    planned_.push_back(planned);
    rows_ahead_ += rows;
    rows_left_ -= rows;
    const std::scoped_lock lock(mutex_);
    for (std::size_t i = 0; i < open_->waiting.size(); ++i) {
      open_->waiting[i].push_back(planned);
      if (open_->waiting[i].size() == 1)
        pool_.post([this, group = open_, i] { decode(*group, i); });
    }
  }

  void decode(OpenGroup& group, std::size_t i) {
    std::unique_lock lock(mutex_);
    for (auto& waiting = group.waiting[i]; !waiting.empty() && !error_; waiting.pop_front()) {
      Planned& planned = *waiting.front();
      lock.unlock();
      try {
        stop_.check();
        Owned<ArrowArray> array = group.reader->read(selected_[i], planned.batch.rows);
        planned.batch.columns[i] = import_batch(array.release(), {&group.fields[i], 1}).columns[0];
        lock.lock();
        --planned.missing;
      } catch (...) {
        lock.lock();
        error_ = std::current_exception();
      }
      if (planned.missing == 0 || error_) decoded_.notify_one();
    }
  }

  const ParquetFiles listed_;
  std::vector<Part> files_;
  std::vector<Group> groups_;
  std::uint64_t rows_ = 0;
  std::size_t stored_columns_ = 0;
  std::vector<Column> partitions_;

  std::unique_ptr<plugin::ParquetFile> footer_;
  std::size_t footer_file_ = 0;
  std::size_t next_group_ = 0;
  std::shared_ptr<OpenGroup> open_;
  std::uint64_t rows_left_ = 0;
  std::deque<std::shared_ptr<Planned>> planned_;
  std::uint64_t rows_ahead_ = 0;
  std::uint64_t row_bytes_ = 0;
  bool needs_probe_ = false;

  std::mutex mutex_;
  std::condition_variable decoded_;
  std::exception_ptr error_;
  /// Last, so that its tasks end first.
  ThreadPool pool_;
};

}  // namespace

std::unique_ptr<TableReader> open_parquet_table(const std::vector<std::string>& paths,
                                                const ReadContext& context) {
  return std::make_unique<ParquetTable>(paths, context);
}

}  // namespace clyoke::io
