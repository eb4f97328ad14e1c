#include "data/arrow_export.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/utf8.h"
#include "clyoke/error.h"
#include "data/rows.h"

namespace clyoke {
namespace {

/// What an exported structure points to. Its children are freed with it unless they were moved on.
template <class Structure>
struct Exported {
  std::vector<Owned<Structure>> children;
  std::vector<Structure*> child_pointers;
  Owned<Structure> dictionary;
  std::string format;
  std::string name;
  std::string metadata;
  std::vector<Bytes> memory;
  std::vector<const void*> buffers;

  static Owned<Structure> hand_over(std::unique_ptr<Exported> parts, Structure structure) {
    for (Owned<Structure>& child : parts->children) parts->child_pointers.push_back(child.get());
    structure.n_children = std::ssize(parts->children);
    structure.children = parts->child_pointers.data();
    structure.dictionary = parts->dictionary ? parts->dictionary.get() : nullptr;
    structure.private_data = parts.release();
    structure.release = [](Structure* self) {
      delete static_cast<Exported*>(self->private_data);
      self->release = nullptr;
    };
    return Owned<Structure>(structure);
  }
};

bool is_own_list(const Field& field) {
  return field.format.empty() && !field.is_text && field.values != 1;
}

Field item_of(const Field& own_list) {
  return {.name = "item", .type = own_list.type};
}

std::string arrow_format_of(const Field& field) {
  // In the order of Scalar.
  constexpr std::string_view scalars = "cCsSiIlLefgb";
  if (!field.format.empty()) return field.format;
  if (field.is_text) return "u";
  if (is_own_list(field)) return fmt::format("+w:{}", field.values);
  return {scalars[static_cast<std::size_t>(field.type)]};
}

Owned<ArrowSchema> export_field(const Field& field) {
  auto parts = std::make_unique<Exported<ArrowSchema>>();
  parts->format = arrow_format_of(field);
  parts->name = field.name;
  parts->metadata = field.metadata;
  if (field.nesting == Nesting::dictionary) {
    parts->dictionary = export_field(field.children.front());
  } else if (is_own_list(field)) {
    parts->children.push_back(export_field(item_of(field)));
  } else {
    for (const Field& child : field.children) parts->children.push_back(export_field(child));
  }
  const ArrowSchema schema{.format = parts->format.c_str(),
                           .name = parts->name.c_str(),
                           .metadata = field.metadata.empty() ? nullptr : parts->metadata.data(),
                           .flags = field.format.empty() ? ARROW_FLAG_NULLABLE : field.flags};
  return Exported<ArrowSchema>::hand_over(std::move(parts), schema);
}

Bytes pack_bits(std::span<const std::uint8_t> bytes) {
  std::vector<std::uint8_t> bits((bytes.size() + 7) / 8);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bits[i / 8] |= static_cast<std::uint8_t>((bytes[i] != 0 ? 1 : 0) << i % 8);
  }
  return Bytes::owning(std::move(bits));
}

class ArrayExport {
 public:
  ArrayExport(const Column& column, const Field& field, std::uint64_t rows)
      : column_(column), field_(field), format_(arrow_format_of(field)), rows_(rows) {}

  Owned<ArrowArray> run() && {
    ArrowArray array{.length = static_cast<std::int64_t>(rows_)};
    if (format_ == "n") {
      array.null_count = array.length;
    } else {
      const auto valid = column_.valid.view<std::uint8_t>();
      array.null_count = std::ranges::count(valid, 0);
      parts_->buffers.push_back(nullptr);
      if (array.null_count > 0) {
        parts_->buffers.clear();
        add_buffer(pack_bits(valid));
      }
      add_content();
    }
    array.n_buffers = std::ssize(parts_->buffers);
    array.buffers = parts_->buffers.data();
    return Exported<ArrowArray>::hand_over(std::move(parts_), array);
  }

 private:
  std::span<const LineSpan> spans() const { return column_.spans.view<LineSpan>(); }
  std::uint64_t covered() const {
    return spans().empty() ? 0 : std::uint64_t{spans().back().start} + spans().back().length;
  }

  /// Some consumers take no null pointer, even to nothing.
  void add_buffer(Bytes bytes) {
    alignas(16) static constexpr std::array<std::byte, 16> nothing = {};
    parts_->buffers.push_back(bytes.size > 0 ? bytes.memory.get() : nothing.data());
    parts_->memory.push_back(std::move(bytes));
  }

  Owned<ArrowArray> child(std::size_t index, std::uint64_t rows) const {
    const Column none;
    const Column& column = index < column_.children.size() ? column_.children[index] : none;
    return ArrayExport(column, field_.children[index], rows).run();
  }

  void add_content() {
    if (field_.nesting == Nesting::record) {
      for (std::size_t i = 0; i < field_.children.size(); ++i) {
        parts_->children.push_back(child(i, rows_));
      }
    } else if (is_own_list(field_)) {
      parts_->children.push_back(
          ArrayExport({.values = column_.values}, item_of(field_), rows_ * field_.values).run());
    } else if (field_.is_text || field_.nesting == Nesting::list) {
      add_spans();
    } else {
      add_buffer(format_ == "b" ? pack_bits(column_.values.view<std::uint8_t>()) : column_.values);
    }
    if (field_.nesting == Nesting::dictionary) {
      const Column entries = column_.children.empty() ? Column() : compact(column_.children[0]);
      parts_->dictionary = ArrayExport(entries, field_.children[0], rows_in(entries)).run();
    }
  }

  void add_spans() {
    const bool is_large = std::string_view("UZL").find(format_.back()) != std::string_view::npos;
    if (!is_large && covered() > INT32_MAX) refuse("has over 2 GiB in one batch of rows");
    if (field_.is_text && format_.find_first_of("zZ") == format_.npos) check_encoding();
    if (format_.starts_with('v')) return add_views();
    if (!format_.starts_with("+w:")) {
      is_large ? add_offsets<std::int64_t>() : add_offsets<std::int32_t>();
    }
    if (field_.is_text) return add_buffer(column_.values);
    parts_->children.push_back(child(0, covered()));
  }

  template <class Offset>
  void add_offsets() {
    std::vector<Offset> offsets(rows_ + 1, static_cast<Offset>(covered()));
    std::ranges::transform(spans(), offsets.begin(),
                           [](LineSpan span) { return static_cast<Offset>(span.start); });
    add_buffer(Bytes::owning(std::move(offsets)));
    if (!format_.starts_with("+v")) return;
    std::vector<Offset> sizes(rows_);
    std::ranges::transform(spans(), sizes.begin(),
                           [](LineSpan span) { return static_cast<Offset>(span.length); });
    add_buffer(Bytes::owning(std::move(sizes)));
  }

  /// A view is a length, and then up to 12 bytes, or else 4 of them, a buffer and an offset.
  void add_views() {
    std::vector<std::array<std::uint32_t, 4>> views(rows_);
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const std::string_view text = column_.text(row);
      views[row][0] = spans()[row].length;
      if (!text.empty())
        std::memcpy(&views[row][1], text.data(), text.size() > 12 ? 4 : text.size());
      if (text.size() > 12) views[row][3] = spans()[row].start;
    }
    add_buffer(Bytes::owning(std::move(views)));
    add_buffer(column_.values);
    add_buffer(Bytes::owning(std::vector{static_cast<std::int64_t>(column_.values.size)}));
  }

  void check_encoding() const {
    const std::string_view all(column_.values.view<char>().data(), covered());
    const std::size_t ascii = ascii_words(all);
    const auto is_ascii = [](char letter) { return (letter & 0x80) == 0; };
    if (std::ranges::all_of(all.substr(ascii), is_ascii)) return;
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const std::string_view text = column_.text(row);
      if (utf8_prefix(text) < text.size())
        throw not_utf8(fmt::format("the column '{}'", field_.name), text);
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error(ErrorKind::output, fmt::format("the column '{}' {}", field_.name, cause));
  }

  const Column& column_;
  const Field& field_;
  const std::string format_;
  const std::uint64_t rows_;
  std::unique_ptr<Exported<ArrowArray>> parts_ = std::make_unique<Exported<ArrowArray>>();
};

Field struct_of(std::span<const Field> fields) {
  return {.format = "+s", .nesting = Nesting::record, .children = {fields.begin(), fields.end()}};
}

}  // namespace

Error not_utf8(std::string_view holder, std::string_view text) {
  constexpr std::size_t shown = 40;
  const std::size_t bad = utf8_prefix(text);
  std::string before(text.substr(bad - std::min(bad, shown), std::min(bad, shown)));
  std::ranges::replace_if(before, [](char it) { return it < ' ' || it > '~'; }, '?');
  return {ErrorKind::output,
          fmt::format("{} has text that is not UTF-8, as this format demands: the byte "
                      "0x{:02X} after \"{}\"; convert the input with iconv, or write .csv or .tsv",
                      holder, static_cast<unsigned char>(text[bad]), before)};
}

Owned<ArrowSchema> export_schema(std::span<const Field> fields) {
  return export_field(struct_of(fields));
}

Owned<ArrowArray> export_batch(const RecordBatch& batch, std::span<const Field> fields) {
  return ArrayExport({.children = batch.columns}, struct_of(fields), batch.rows).run();
}

}  // namespace clyoke
