#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/json/reader.h>
#include <arrow/table.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "arrow_plugin/adapters.h"
#include "arrow_plugin/call.h"
#include "arrow_plugin/formats.h"
#include "clyoke/error.h"

namespace clyoke::io::plugin {
namespace {

using Type = std::shared_ptr<arrow::DataType>;

/// Without a schema, it infers one.
arrow::Result<std::shared_ptr<arrow::Table>> parse_lines(
    std::string_view text, const std::shared_ptr<arrow::Schema>& schema) {
  using arrow::json::UnexpectedFieldBehavior;
  if (text.find_first_not_of(" \t\r\n") == text.npos) {
    return arrow::Table::MakeEmpty(schema ? schema : arrow::schema({}));
  }
  const auto bytes =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(text));
  ARROW_ASSIGN_OR_RAISE(
      const auto reader,
      arrow::json::TableReader::Make(
          bounded_pool(), bytes,
          {.use_threads = false, .block_size = static_cast<std::int32_t>(text.size() + 1)},
          {.explicit_schema = schema,
           .unexpected_field_behavior =
               schema ? UnexpectedFieldBehavior::Ignore : UnexpectedFieldBehavior::InferType}));
  return reader->Read();
}

/// Parses the lines together or, where that fails, in halves, down to the line that is at fault.
template <class Take>
void parse_in_parts(const JsonBlock& block, std::string_view text,
                    const std::shared_ptr<arrow::Schema>& schema, const Take& take) {
  const auto table = parse_lines(text, schema);
  if (table.ok()) return take(*table);
  if (table.status().IsOutOfMemory()) check(table.status());
  const std::string_view inner = text.substr(0, text.size() - 1);
  std::size_t middle = inner.find('\n', text.size() / 2);
  if (middle == text.npos) middle = inner.rfind('\n');
  if (middle != text.npos) {
    parse_in_parts(block, text.substr(0, middle + 1), schema, take);
    return parse_in_parts(block, text.substr(middle + 1), schema, take);
  }
  const std::uint64_t line =
      block.first_line + std::count(block.text.data(), std::to_address(text.begin()), '\n');
  const std::string& cause = table.status().message();
  throw Error(ErrorKind::input, block.name + ", line " + std::to_string(line) + ": " +
                                    (schema ? "a field has another type than in the first lines"
                                            : "is not one JSON object that fits a table") +
                                    " (" + cause.substr(0, cause.rfind(" in row ")) + ")");
}

arrow::FieldVector merged(arrow::FieldVector fields, const arrow::FieldVector& later);

Type merged(const Type& earlier, const Type& later) {
  const auto either = [&](arrow::Type::type id) {
    return earlier->id() == id || later->id() == id;
  };
  if (later->id() == arrow::Type::NA) return earlier;
  // What looks like a time stays text, as it is spelled.
  if (later->id() == arrow::Type::TIMESTAMP) return merged(earlier, arrow::utf8());
  const bool is_same_kind = earlier->id() == arrow::Type::NA || earlier->id() == later->id();
  if (is_same_kind && later->id() == arrow::Type::STRUCT) {
    return arrow::struct_(merged(earlier->fields(), later->fields()));
  }
  if (is_same_kind && later->id() == arrow::Type::LIST) {
    return arrow::list(merged(earlier->fields(), later->fields()).front());
  }
  if (is_same_kind) return later;
  if (either(arrow::Type::INT64) && either(arrow::Type::DOUBLE)) return arrow::float64();
  return arrow::dense_union(arrow::FieldVector());
}

arrow::FieldVector merged(arrow::FieldVector fields, const arrow::FieldVector& later) {
  std::unordered_map<std::string, std::size_t> places;
  for (const auto& field : fields) places.emplace(field->name(), places.size());
  for (const auto& field : later) {
    const auto [place, is_new] = places.emplace(field->name(), fields.size());
    if (is_new) fields.push_back(arrow::field(field->name(), arrow::null()));
    auto& known = fields[place->second];
    if (!known->type()->Equals(field->type())) {
      known = known->WithType(merged(known->type(), field->type()));
    }
  }
  return fields;
}

Call reading(const JsonBlock& block) {
  return Call::reading(block.name, "JSON Lines", block.text.size());
}

class InferredSchema final : public JsonSchema {
 public:
  explicit InferredSchema(const JsonBlock& block) {
    reading(block)([&] {
      parse_in_parts(block, block.text, nullptr, [&](const auto& table) {
        fields_ = merged(std::move(fields_), table->fields());
      });
    });
  }

  Owned<ArrowSchema> schema() const override { return exported(arrow::Schema(fields_)); }

  void merge(const JsonSchema& later) override {
    fields_ = merged(std::move(fields_), static_cast<const InferredSchema&>(later).fields_);
  }

  Owned<ArrowArray> parse(const JsonBlock& block, const Columns& columns) const override {
    return reading(block)([&] {
      arrow::FieldVector fields;
      for (const std::size_t column : columns) fields.push_back(fields_[column]);
      std::vector<std::shared_ptr<arrow::Table>> parts;
      parse_in_parts(block, block.text, arrow::schema(fields),
                     [&](const auto& table) { parts.push_back(table); });
      const auto batch = check(check(arrow::ConcatenateTables(parts))->CombineChunksToBatch());
      check(batch->Validate());
      return exported(*batch);
    });
  }

 private:
  arrow::FieldVector fields_;
};

}  // namespace

std::unique_ptr<JsonSchema> infer_json(const JsonBlock& block) {
  return std::make_unique<InferredSchema>(block);
}

}  // namespace clyoke::io::plugin
