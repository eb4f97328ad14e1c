#include <arrow/array.h>
#include <arrow/array/concatenate.h>
#include <arrow/chunked_array.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include <utility>

#include "arrow_plugin/adapters.h"
#include "arrow_plugin/call.h"
#include "arrow_plugin/formats.h"

namespace clyoke::io::plugin {
namespace {

/// Reads the footer, unless it is given.
std::unique_ptr<parquet::arrow::FileReader> open_reader(
    const File& file, std::shared_ptr<parquet::FileMetaData> footer) {
  parquet::ReaderProperties pages(bounded_pool());
  // A column is then read page by page, however large its row group is.
  pages.enable_buffered_stream();
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays;
  arrays.set_pre_buffer(false);
  arrays.set_arrow_extensions_enabled(true);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(as_arrow(file), pages, std::move(footer)));
  return check(builder.memory_pool(bounded_pool())->properties(arrays)->Build());
}

class GroupReader final : public RowGroup {
 public:
  GroupReader(Call call, std::unique_ptr<parquet::arrow::FileReader> file,
              std::shared_ptr<arrow::Schema> schema)
      : call_(std::move(call)),
        file_(std::move(file)),
        schema_(std::move(schema)),
        columns_(schema_->num_fields()) {}

  Owned<ArrowArray> read(std::size_t column, std::uint64_t rows) override {
    return call_([&] {
      const auto index = static_cast<int>(column);
      const auto length = static_cast<std::int64_t>(rows);
      if (!columns_[column]) check(file_->GetColumn(index, &columns_[column]));
      std::shared_ptr<arrow::ChunkedArray> chunks;
      check(columns_[column]->NextBatch(length, &chunks));
      if (chunks->length() != length) {
        throw std::runtime_error("the column '" + schema_->field(index)->name() +
                                 "' has fewer rows than its row group");
      }
      // The reader vouches for the offsets of text, but not for indices or levels.
      const bool is_flat =
          chunks->type()->num_fields() == 0 && chunks->type()->id() != arrow::Type::DICTIONARY;
      check(is_flat ? chunks->Validate() : chunks->ValidateFull());
      const auto array = chunks->num_chunks() == 1
                             ? chunks->chunk(0)
                             : check(arrow::Concatenate(chunks->chunks(), bounded_pool()));
      if (!array->type()->Equals(schema_->field(index)->type())) {
        throw std::runtime_error("a column's values are not of its type");
      }
      return exported(
          *arrow::RecordBatch::Make(arrow::schema({schema_->field(index)}), length, {array}));
    });
  }

 private:
  Call call_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<parquet::arrow::ColumnReader>> columns_;
};

class FooterReader final : public ParquetFile {
 public:
  explicit FooterReader(File file)
      : file_(std::move(file)), call_(Call::reading(file_.name, "Parquet", file_.size)) {
    call_([&] {
      const auto reader = open_reader(file_, nullptr);
      footer_ = reader->parquet_reader()->metadata();
      check(reader->GetSchema(&schema_));
    });
  }

  Owned<ArrowSchema> schema() const override {
    return call_([&] { return exported(*schema_); });
  }

  std::vector<std::uint64_t> groups() const override {
    return call_([&] {
      std::vector<std::uint64_t> rows;
      for (int group = 0; group < footer_->num_row_groups(); ++group) {
        const std::int64_t count = footer_->RowGroup(group)->num_rows();
        if (count < 0) throw std::runtime_error("a row group has a negative size");
        rows.push_back(count);
      }
      return rows;
    });
  }

  /// A column's reader goes through all row groups, so it is shown a file that has only the one.
  std::unique_ptr<RowGroup> open_group(std::size_t group) const override {
    return call_([&] {
      auto reader = open_reader(file_, footer_->Subset({static_cast<int>(group)}));
      return std::make_unique<GroupReader>(call_, std::move(reader), schema_);
    });
  }

 private:
  File file_;
  Call call_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::unique_ptr<ParquetFile> open_parquet(const File& file) {
  return std::make_unique<FooterReader>(file);
}

}  // namespace clyoke::io::plugin
