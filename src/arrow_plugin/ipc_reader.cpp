#include <arrow/array/data.h>
#include <arrow/ipc/reader.h>

#include <utility>

#include "arrow_plugin/adapters.h"
#include "arrow_plugin/call.h"
#include "arrow_plugin/formats.h"

namespace clyoke::io::plugin {
namespace {

arrow::ipc::IpcReadOptions read_options(const Columns& columns = {}) {
  return {.memory_pool = bounded_pool(),
          .included_fields = {columns.begin(), columns.end()},
          .use_threads = false,
          .ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment};
}

/// A column of nulls takes no room in a file, but a byte for each row in the core.
void count_nulls(const arrow::ArrayData& array) {
  if (array.type->id() == arrow::Type::NA) Call::count_bytes(array.length);
  for (const auto& child : array.child_data) count_nulls(*child);
  if (array.dictionary) count_nulls(*array.dictionary);
}

/// The arrays lie just as the file has them, so their offsets may point anywhere.
Owned<ArrowArray> validated(const arrow::RecordBatch& batch) {
  for (const auto& column : batch.column_data()) count_nulls(*column);
  check(batch.ValidateFull());
  return exported(batch);
}

class IpcFileReader final : public BatchStream {
 public:
  explicit IpcFileReader(File file)
      : file_(std::move(file)),
        call_(Call::reading(file_.name, "Arrow", file_.size)),
        reader_(call_([&] { return open({}); })),
        schema_(reader_->schema()) {}

  Owned<ArrowSchema> schema() const override {
    return call_([&] { return exported(*schema_); });
  }

  Decode next(const Columns& columns) override {
    if (next_ == reader_->num_record_batches()) return {};
    const int index = next_++;
    std::shared_ptr<arrow::RecordBatch> first;
    if (index == 0) {
      // With the first batch come the dictionaries. After that, threads can share the reader.
      call_([&] {
        reader_ = open(columns);
        first = check(reader_->ReadRecordBatch(0));
      });
    }
    return [call = call_, reader = reader_, first, index] {
      return call(
          [&] { return validated(first ? *first : *check(reader->ReadRecordBatch(index))); });
    };
  }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> open(const Columns& columns) const {
    return check(arrow::ipc::RecordBatchFileReader::Open(as_arrow(file_), read_options(columns)));
  }

  File file_;
  Call call_;
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
  int next_ = 0;
};

class IpcStreamReader final : public BatchStream {
 public:
  explicit IpcStreamReader(const Pipe& pipe)
      : call_(Call::reading(pipe.name, "an Arrow stream", 0)), reader_(call_([&] {
          return check(arrow::ipc::RecordBatchStreamReader::Open(as_arrow(pipe), read_options()));
        })) {}

  Owned<ArrowSchema> schema() const override {
    return call_([&] { return exported(*reader_->schema()); });
  }

  Decode next(const Columns& columns) override {
    return call_([&]() -> Decode {
      const auto all = check(reader_->Next());
      if (!all) return {};
      return [call = call_, batch = check(all->SelectColumns({columns.begin(), columns.end()}))] {
        return call([&] { return validated(*batch); });
      };
    });
  }

 private:
  Call call_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> reader_;
};

}  // namespace

std::unique_ptr<BatchStream> open_ipc_file(const File& file) {
  return std::make_unique<IpcFileReader>(file);
}

std::unique_ptr<BatchStream> open_ipc_stream(const Pipe& pipe) {
  return std::make_unique<IpcStreamReader>(pipe);
}

}  // namespace clyoke::io::plugin
