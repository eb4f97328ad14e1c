#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/arrow/plugin.h"
#include "io/file/stream.h"
#include "io/store/byte_store.h"
#include "io/table/table_reader.h"

namespace clyoke::io {

inline constexpr std::string_view arrow_file_magic("ARROW1\0\0", 8);

std::unique_ptr<TableReader> open_parquet_table(const std::vector<std::string>& paths,
                                                const ReadContext& context);
std::unique_ptr<TableReader> open_ipc_table(const std::vector<std::string>& paths,
                                            const ReadContext& context);
std::unique_ptr<TableReader> open_json_table(const std::vector<std::string>& paths,
                                             const ReadContext& context);

/// A file's bytes in order, unpacked if it is an archive.
class UnpackedFile {
 public:
  UnpackedFile(std::shared_ptr<const InputFile> file, const StopSignal& stop);
  Stream& stream() { return unpacked_ ? *unpacked_ : packed_; }
  /// Of a pipe, what has been read so far.
  std::uint64_t packed_size() const {
    return file_->is_plain() ? file_->size() : packed_.fetched();
  }
  /// The same bytes at any offset. A pipe or an archive is first copied into $TMPDIR.
  plugin::File as_whole();

 private:
  std::shared_ptr<const InputFile> file_;
  FileStream packed_;
  std::unique_ptr<Stream> unpacked_;
};

/// Throws if `size` bytes of a file would unpack to more than the limit.
void check_unpacked_size(const std::string& name, std::uint64_t size, double unpacked);

/// What the readers of a table that lies in files have in common.
class FileTable : public TableReader {
 public:
  const std::vector<Field>& fields() const final { return fields_; }
  void select(const std::vector<std::size_t>& columns) override;
  std::string describe_row(std::uint64_t row) const final;
  void stop() final { stop_.raise(); }

 protected:
  explicit FileTable(const ReadContext& context)
      : threads_(context.pool->size()), stop_(context.interrupt) {}

  /// The first file's columns are the table's. Throws if those of a later one differ.
  void adopt_fields(const std::string& file, std::vector<Field> fields);
  /// That file's rows begin at the table's `row`.
  void note_start(const std::string& file, std::uint64_t row);
  /// The selected ones of a file's own fields, which may store the same types in another way.
  std::vector<Field> selected_of(const std::vector<Field>& fields) const;

  const std::size_t threads_;
  StopSignal stop_;
  plugin::Columns selected_;

 private:
  std::vector<Field> fields_;
  std::string first_file_;
  mutable std::mutex mutex_;
  std::vector<std::pair<std::uint64_t, std::string>> starts_;
};

}  // namespace clyoke::io
