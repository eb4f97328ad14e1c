#include <arrow/array.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/config.h>

#include <utility>

#include "arrow_plugin/adapters.h"
#include "arrow_plugin/call.h"
#include "arrow_plugin/formats.h"

namespace clyoke::io::plugin {
namespace {

/// A file, unlike a stream, cannot replace a column's dictionary, but only add to it.
class GrowingDictionaries {
 public:
  std::shared_ptr<arrow::RecordBatch> renumber(const arrow::RecordBatch& batch) {
    arrow::ArrayDataVector columns = batch.column_data();
    next_ = 0;
    for (auto& column : columns) column = renumber(column);
    auto renumbered =
        arrow::RecordBatch::Make(batch.schema(), batch.num_rows(), std::move(columns));
    last_ = renumbered->Slice(0, 0);
    return renumbered;
  }

  /// By their ids in the file.
  arrow::Result<arrow::ipc::DictionaryVector> all() const {
    if (!last_) return arrow::ipc::DictionaryVector();
    return CollectDictionaries(*last_, arrow::ipc::DictionaryFieldMapper(*last_->schema()));
  }

 private:
  std::shared_ptr<arrow::ArrayData> renumber(const std::shared_ptr<arrow::ArrayData>& array) {
    if (array->type->id() != arrow::Type::DICTIONARY) {
      auto copy = array->Copy();
      for (auto& child : copy->child_data) child = renumber(child);
      return copy;
    }
    const arrow::DictionaryArray coded(array);
    if (next_ == known_.size()) known_.push_back(coded.dictionary());
    std::shared_ptr<arrow::Array>& known = known_[next_++];
    if (known->Equals(coded.dictionary())) return array;
    const auto unifier = check(arrow::DictionaryUnifier::Make(known->type()));
    std::shared_ptr<arrow::Buffer> numbers;
    check(unifier->Unify(*known));
    check(unifier->Unify(*coded.dictionary(), &numbers));
    check(unifier->GetResultWithIndexType(coded.dict_type()->index_type(), &known));
    return check(coded.Transpose(array->type, known, numbers->data_as<std::int32_t>()))->data();
  }

  /// In the order in which a walk through a batch meets them.
  arrow::ArrayVector known_;
  std::size_t next_ = 0;
  std::shared_ptr<arrow::RecordBatch> last_;
};

/// Polars takes no additions to a dictionary. So those stand among the batches only for whoever
/// reads the file as a stream, and the footer lists a whole copy of each that comes at the end.
class FileMessages final : public arrow::ipc::internal::IpcPayloadWriter {
 public:
  FileMessages(DrainStream& out, const std::shared_ptr<arrow::Schema>& schema,
               const GrowingDictionaries& dictionaries)
      : file_(check(arrow::ipc::internal::MakePayloadFileWriter(&out, schema))),
        dictionaries_(dictionaries) {}

  arrow::Status Start() override { return file_->Start(); }

  arrow::Status WritePayload(const arrow::ipc::IpcPayload& payload) override {
    arrow::ipc::IpcPayload listed = payload;
    if (payload.type == arrow::ipc::MessageType::DICTIONARY_BATCH) {
      listed.type = arrow::ipc::MessageType::NONE;
    }
    return file_->WritePayload(listed);
  }

  arrow::Status Close() override {
    ARROW_ASSIGN_OR_RAISE(const auto all, dictionaries_.all());
    for (const auto& [id, entries] : all) {
      arrow::ipc::IpcPayload payload;
      ARROW_RETURN_NOT_OK(arrow::ipc::GetDictionaryPayload(id, entries, {}, &payload));
      ARROW_RETURN_NOT_OK(file_->WritePayload(payload));
    }
    return file_->Close();
  }

 private:
  std::unique_ptr<IpcPayloadWriter> file_;
  const GrowingDictionaries& dictionaries_;
};

class IpcWriter final : public TableWriter {
 public:
  IpcWriter(std::shared_ptr<arrow::Schema> schema, const Drain& drain, bool is_file)
      : call_(Call::writing(drain.name)),
        schema_(std::move(schema)),
        is_file_(is_file),
        out_(drain),
        writer_(check(is_file ? arrow::ipc::internal::OpenRecordBatchWriter(
                                    std::make_unique<FileMessages>(out_, schema_, dictionaries_),
                                    schema_, {.emit_dictionary_deltas = true})
                              : arrow::ipc::MakeStreamWriter(&out_, schema_))) {}

  Append encode(Batches batches) override {
    return [this, all = call_([&] { return imported(std::move(batches), schema_); })] {
      call_([&] {
        for (const auto& batch : all) append(*batch);
      });
    };
  }

  std::string save() const override { return ARROW_VERSION_STRING; }

  /// Arrow's writer learns of the earlier batches and dictionaries by writing them again, in vain.
  void restore(const File& written, std::string_view saved) override {
    if (written.size == 0) return;
    call_([&] {
      constexpr std::int64_t padded_magic = 8;
      const auto earlier = as_arrow(written);
      check(earlier->Seek(is_file_ ? padded_magic : 0));
      out_.mute_until(UINT64_MAX / 2);
      const auto reader = check(arrow::ipc::RecordBatchStreamReader::Open(earlier));
      while (const auto batch = check(reader->Next())) append(*batch);
      if (saved != save() || std::cmp_not_equal(check(out_.Tell()), written.size)) {
        throw std::runtime_error(
            "another version of Arrow began it; run it again without --resume");
      }
      out_.mute_until(0);
    });
  }

  void finish() override {
    call_([&] { check(writer_->Close()); });
  }

 private:
  void append(const arrow::RecordBatch& batch) {
    check(writer_->WriteRecordBatch(is_file_ ? *dictionaries_.renumber(batch) : batch));
  }

  Call call_;
  std::shared_ptr<arrow::Schema> schema_;
  bool is_file_;
  DrainStream out_;
  GrowingDictionaries dictionaries_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<TableWriter> open_ipc_writer(std::shared_ptr<arrow::Schema> schema,
                                             const Drain& drain, bool is_file) {
  return std::make_unique<IpcWriter>(std::move(schema), drain, is_file);
}

}  // namespace clyoke::io::plugin
