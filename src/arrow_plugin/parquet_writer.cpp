// Arrow writes a file's row groups one after another. To encode them at once, each is written as
// a file of its own in memory. Its pages are then appended to the real file, whose footer
// describes them at their new place.
#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/config.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "arrow_plugin/adapters.h"
#include "arrow_plugin/call.h"
#include "arrow_plugin/formats.h"

namespace clyoke::io::plugin {
namespace {

constexpr std::string_view magic = "PAR1";

/// The bytes of a number or a text. Empty for other types.
std::string_view value_at(const arrow::Array& array, std::int64_t row) {
  const arrow::Type::type type = array.type_id();
  if (arrow::is_binary_like(type))
    return static_cast<const arrow::BinaryArray&>(array).GetView(row);
  if (arrow::is_large_binary_like(type)) {
    return static_cast<const arrow::LargeBinaryArray&>(array).GetView(row);
  }
  if (arrow::is_binary_view_like(type)) {
    return static_cast<const arrow::BinaryViewArray&>(array).GetView(row);
  }
  const int width = type == arrow::Type::DICTIONARY ? 0 : array.type()->byte_width();
  if (width <= 0 || !array.data()->buffers[1]) return {};
  return {array.data()->GetValues<char>(1, (array.offset() + row) * width),
          static_cast<std::size_t>(width)};
}

/// Whether a dictionary would pay. Trying one takes longer than all the rest of the encoding.
bool has_repeats(const arrow::ChunkedArray& column) {
  constexpr std::int64_t sample = 1024;
  const std::int64_t step = std::max<std::int64_t>(column.length() / sample, 1) | 1;
  std::unordered_set<std::string_view> distinct;
  std::size_t seen = 0;
  for (const auto& chunk : column.chunks()) {
    for (std::int64_t row = 0; row < chunk->length(); row += step) {
      if (chunk->IsNull(row)) continue;
      distinct.insert(value_at(*chunk, row));
      ++seen;
    }
  }
  return distinct.size() <= seen - seen / 32;
}

std::shared_ptr<parquet::WriterProperties> properties_for(const arrow::Table& table) {
  parquet::WriterProperties::Builder builder;
  builder.compression(parquet::Compression::SNAPPY)->disable_write_page_index();
  builder.max_row_group_length(std::max<std::int64_t>(table.num_rows(), 1));
  for (int i = 0; i < table.num_columns(); ++i) {
    const arrow::Field& field = *table.field(i);
    if (has_repeats(*table.column(i))) continue;
    builder.disable_dictionary(field.name());
    const arrow::Type::type type = field.type()->id();
    if (type == arrow::Type::INT64 || type == arrow::Type::INT32 ||
        type == arrow::Type::TIMESTAMP) {
      builder.encoding(field.name(), parquet::Encoding::DELTA_BINARY_PACKED);
    }
  }
  return builder.build();
}

/// A Parquet file in memory.
struct SmallFile {
  std::shared_ptr<arrow::Buffer> bytes;
  std::shared_ptr<parquet::FileMetaData> footer;
  std::shared_ptr<parquet::WriterProperties> properties;
  /// The footer points to its schema.
  std::shared_ptr<parquet::arrow::FileWriter> writer;
};

SmallFile write_small_file(const arrow::Table& table) {
  SmallFile file{.properties = properties_for(table)};
  const auto memory = check(arrow::io::BufferOutputStream::Create(
      arrow::util::TotalBufferSize(table) + (std::int64_t{1} << 16), usual_pool()));
  file.writer = check(parquet::arrow::FileWriter::Open(
      *table.schema(), usual_pool(), memory, file.properties,
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  if (table.num_rows() > 0) check(file.writer->WriteTable(table, table.num_rows()));
  check(file.writer->Close());
  file.footer = file.writer->metadata();
  file.bytes = check(memory->Finish());
  return file;
}

void describe_moved(const parquet::ColumnChunkMetaData& chunk, std::int64_t shift,
                    parquet::ColumnChunkMetaDataBuilder& moved) {
  if (const auto statistics = chunk.statistics()) moved.SetStatistics(statistics->Encode());
  std::map<parquet::Encoding::type, std::int32_t> dictionary_pages;
  std::map<parquet::Encoding::type, std::int32_t> data_pages;
  for (const parquet::PageEncodingStats& pages : chunk.encoding_stats()) {
    const bool is_dictionary = pages.page_type == parquet::PageType::DICTIONARY_PAGE;
    (is_dictionary ? dictionary_pages : data_pages)[pages.encoding] = pages.count;
  }
  const bool has_dictionary = chunk.has_dictionary_page();
  moved.Finish(chunk.num_values(), has_dictionary ? chunk.dictionary_page_offset() + shift : 0, -1,
               chunk.data_page_offset() + shift, chunk.total_compressed_size(),
               chunk.total_uncompressed_size(), has_dictionary,
               has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages,
               data_pages);
}

class ParquetWriter final : public TableWriter {
 public:
  ParquetWriter(std::shared_ptr<arrow::Schema> schema, const Drain& drain)
      : call_(Call::writing(drain.name)),
        schema_(std::move(schema)),
        out_(drain),
        empty_(write_small_file(*check(arrow::Table::FromRecordBatches(schema_, {})))),
        footer_(empty_.footer) {}

  Append encode(Batches batches) override {
    return call_([&]() -> Append {
      const auto table =
          check(arrow::Table::FromRecordBatches(schema_, imported(std::move(batches), schema_)));
      return [this, group = write_small_file(*table)] { call_([&] { append(group); }); };
    });
  }

  std::string save() const override {
    return call_([&] { return footer_->SerializeToString(); });
  }

  void restore(const File& written, std::string_view saved) override {
    out_.go_on_from(written.size);
    call_([&] {
#if ARROW_VERSION_MAJOR >= 26
      footer_ = parquet::FileMetaData::Make(saved.data(), static_cast<std::int64_t>(saved.size()));
#else
      auto size = static_cast<std::uint32_t>(saved.size());
      footer_ = parquet::FileMetaData::Make(saved.data(), &size);
#endif
    });
  }

  void finish() override {
    call_([&] {
      begin();
      parquet::WriteFileMetaData(*footer_, &out_);
    });
  }

 private:
  void begin() {
    if (check(out_.Tell()) == 0) check(out_.Write(magic));
  }

  void append(const SmallFile& small) {
    if (small.footer->num_row_groups() == 0) return;
    begin();
    const auto start = static_cast<std::int64_t>(magic.size());
    const std::int64_t shift = check(out_.Tell()) - start;
    const auto group = small.footer->RowGroup(0);
    const auto builder =
        parquet::FileMetaDataBuilder::Make(small.footer->schema(), small.properties);
    parquet::RowGroupMetaDataBuilder& moved = *builder->AppendRowGroup();
    for (int i = 0; i < group->num_columns(); ++i) {
      describe_moved(*group->ColumnChunk(i), shift, *moved.NextColumnChunk());
    }
    moved.set_num_rows(group->num_rows());
    moved.Finish(group->total_byte_size());
    check(out_.Write(small.bytes->data() + start, group->total_compressed_size()));
    footer_->AppendRowGroups(*builder->Finish());
  }

  Call call_;
  std::shared_ptr<arrow::Schema> schema_;
  DrainStream out_;
  SmallFile empty_;
  std::shared_ptr<parquet::FileMetaData> footer_;
};

}  // namespace

std::unique_ptr<TableWriter> open_parquet_writer(std::shared_ptr<arrow::Schema> schema,
                                                 const Drain& drain) {
  return std::make_unique<ParquetWriter>(std::move(schema), drain);
}

}  // namespace clyoke::io::plugin
