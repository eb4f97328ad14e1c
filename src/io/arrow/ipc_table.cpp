#include <algorithm>

#include "base/pipeline.h"
#include "data/arrow_import.h"
#include "io/arrow/file_table.h"

namespace clyoke::io {
namespace {

/// Each file may be in either of Arrow's IPC formats, whatever its name.
class IpcTable final : public FileTable {
 public:
  IpcTable(const std::vector<std::string>& paths, const ReadContext& context)
      : FileTable(context), files_(open_files(paths)), decoding_(threads_) {
    open(0);
    // So that a schema which differs is found before the work. A pipe's must wait for its turn.
    for (const auto& file : std::span(files_).subspan(1)) {
      if (!file->is_plain()) continue;
      UnpackedFile bytes(file, stop_);
      adopt_fields(file->name(), import_field(*open_batches(bytes)->schema()).children);
    }
  }

  /// An empty choice would mean every column to Arrow, and the rows must still be counted.
  void select(const std::vector<std::size_t>& columns) override {
    FileTable::select(columns);
    read_ = columns.empty() && !fields().empty() ? plugin::Columns{0} : columns;
  }

  std::optional<RecordBatch> next() override {
    while (true) {
      stop_.check();
      decode_ahead();
      if (!decoding_.empty()) break;
      if (current_ + 1 == files_.size()) return std::nullopt;
      open(current_ + 1);
    }
    RecordBatch batch = decoding_.pop();
    rows_ += batch.rows;
    batch_bytes_ = std::max<std::uint64_t>(batch.bytes(), 1);
    unpacked_ += static_cast<double>(std::max(batch_bytes_, batch.rows));
    check_unpacked_size(files_[current_]->name(), bytes_->packed_size(), unpacked_);
    return batch;
  }

 private:
  static std::unique_ptr<plugin::BatchStream> open_batches(UnpackedFile& bytes) {
    Stream& stream = bytes.stream();
    if (stream.starts_with(arrow_file_magic))
      return plugin::library().open_ipc_file(bytes.as_whole());
    if (!stream.starts_with("\xff\xff\xff\xff")) {
      refuse_input(stream.name(), "{}",
                   stream.peek(1).empty() ? "is empty, and so no Arrow file or stream"
                                          : "does not begin as an Arrow file or stream does");
    }
    return plugin::library().open_ipc_stream(
        {stream.name(), [&stream](std::span<std::byte> into) { return stream.read_some(into); }});
  }

  void open(std::size_t index) {
    current_ = index;
    batches_.reset();
    bytes_ = std::make_unique<UnpackedFile>(files_[index], stop_);
    batches_ = open_batches(*bytes_);
    own_fields_ = import_field(*batches_->schema()).children;
    adopt_fields(files_[index]->name(), own_fields_);
    note_start(files_[index]->name(), rows_);
    unpacked_ = 0;
  }

  /// Rows that have come do not wait for a pipe to bring more.
  bool has_room() const {
    constexpr std::uint64_t bytes_for_each_thread = std::uint64_t{8} << 20;
    return decoding_.empty() ||
           (files_[current_]->is_plain() && batch_bytes_ > 0 && !decoding_.is_full() &&
            decoding_.size() * batch_bytes_ < threads_ * bytes_for_each_thread);
  }

  void decode_ahead() {
    while (batches_ && has_room()) {
      plugin::BatchStream::Decode decode = batches_->next(read_);
      if (!decode) return batches_.reset();
      decoding_.push([decode = std::move(decode), fields = selected_of(own_fields_)] {
        return import_batch(decode().release(), fields);
      });
    }
  }

  const InputFiles files_;
  plugin::Columns read_;
  std::size_t current_ = 0;
  std::unique_ptr<UnpackedFile> bytes_;
  /// Null once the current file has no more.
  std::unique_ptr<plugin::BatchStream> batches_;
  std::vector<Field> own_fields_;
  std::uint64_t rows_ = 0;
  std::uint64_t batch_bytes_ = 0;
  double unpacked_ = 0;
  Pipeline<RecordBatch> decoding_;
};

}  // namespace

std::unique_ptr<TableReader> open_ipc_table(const std::vector<std::string>& paths,
                                            const ReadContext& context) {
  return std::make_unique<IpcTable>(paths, context);
}

}  // namespace clyoke::io
