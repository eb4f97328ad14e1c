#include "data/arrow_import.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "clyoke/error.h"

namespace clyoke {
namespace {

std::size_t leading_number(std::string_view text) {
  std::size_t number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

std::int32_t int32_at(const char* bytes) {
  std::int32_t number = 0;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

/// It is a count of pairs, and then each key and value after its length.
std::string copy_metadata(const char* metadata) {
  if (metadata == nullptr) return "";
  const char* end = metadata + 4;
  for (std::int32_t left = 2 * int32_at(metadata); left > 0; --left) end += 4 + int32_at(end);
  return {metadata, end};
}

/// Returns false for a format that a Column cannot hold.
bool settle_layout(Field& field) {
  // In the order of Scalar.
  constexpr std::string_view scalars = "cCsSiIlLefgb";
  const std::string_view format = field.format;
  const auto is_one_of = [&](std::initializer_list<std::string_view> formats) {
    return std::ranges::find(formats, format) != formats.end();
  };
  if (format.size() == 1 && scalars.find(format) != scalars.npos) {
    field.type = static_cast<Scalar>(scalars.find(format));
  } else if (is_one_of({"u", "U", "vu", "z", "Z", "vz"})) {
    field.is_text = true;
  } else if (is_one_of({"tdD", "tts", "ttm"})) {
    field.type = Scalar::i32;
  } else if (format.starts_with('t') && !format.starts_with("ti")) {
    field.type = Scalar::i64;
  } else if (is_one_of({"tiM", "tiD", "tin"})) {
    field.values = format == "tiM" ? 4 : format == "tiD" ? 8 : 16;
  } else if (format.starts_with("d:")) {
    const bool states_bits = std::ranges::count(format, ',') == 2;
    field.values = states_bits ? leading_number(format.substr(format.rfind(',') + 1)) / 8 : 16;
  } else if (format.starts_with("w:")) {
    field.values = leading_number(format.substr(2));
  } else if (is_one_of({"+l", "+L", "+vl", "+vL", "+m"}) || format.starts_with("+w:")) {
    field.nesting = Nesting::list;
  } else if (format == "+s") {
    field.nesting = Nesting::record;
    return !field.children.empty();
  } else {
    return format == "n";
  }
  return field.values > 0;
}

/// Imports some rows of one array.
class ArrayImport {
 public:
  ArrayImport(std::shared_ptr<const void> owner, const ArrowArray& array, const Field& field,
              std::uint64_t first, std::uint64_t rows)
      : owner_(std::move(owner)),
        array_(array),
        field_(field),
        first_(first + static_cast<std::uint64_t>(array.offset)),
        rows_(rows),
        column_{.type = field.type, .width = field.values, .nesting = field.nesting} {}

  Column run() && {
    const std::string_view format = field_.format;
    if (format == "n") {
      column_.values = column_.valid = Bytes::owning(std::vector<std::byte>(rows_));
      return std::move(column_);
    }
    if (array_.null_count != 0 && array_.buffers[0] != nullptr) column_.valid = unpack_bits(0);
    if (field_.nesting == Nesting::record) {
      for (std::size_t i = 0; i < field_.children.size(); ++i)
        add_child(*array_.children[i], first_, rows_);
    } else if (format.starts_with('v')) {
      copy_views();
    } else if (format.starts_with("+w:")) {
      const std::size_t size = leading_number(format.substr(3));
      set_spans([&](std::uint64_t row) { return std::pair(row * size, size); });
    } else if (field_.is_text || field_.nesting == Nesting::list) {
      const bool is_large = std::string_view("UZL").find(format.back()) != format.npos;
      is_large ? follow_offsets<std::int64_t>() : follow_offsets<std::int32_t>();
    } else if (format == "b") {
      column_.values = unpack_bits(1);
    } else {
      column_.values = shared(1, first_ * field_.record_bytes(), rows_ * field_.record_bytes());
    }
    if (field_.nesting == Nesting::dictionary) {
      add_child(*array_.dictionary, 0, static_cast<std::uint64_t>(array_.dictionary->length));
    }
    return std::move(column_);
  }

 private:
  template <class Value>
  const Value* buffer(std::size_t index) const {
    return static_cast<const Value*>(array_.buffers[index]);
  }

  Bytes shared(std::size_t index, std::size_t offset, std::size_t size) const {
    return size == 0 ? Bytes() : Bytes{{owner_, buffer<std::byte>(index) + offset}, size};
  }

  void add_child(const ArrowArray& child, std::uint64_t first, std::uint64_t rows) {
    const Field& field = field_.children.at(column_.children.size());
    column_.children.push_back(ArrayImport(owner_, child, field, first, rows).run());
  }

  Bytes unpack_bits(std::size_t index) const {
    Bytes bytes = Bytes::allocate(rows_);
    const auto* const bits = buffer<std::uint8_t>(index);
    std::uint64_t at = first_;
    for (std::uint8_t& byte : bytes.writable<std::uint8_t>()) {
      byte = static_cast<std::uint8_t>((bits[at / 8] >> at % 8) & 1);
      ++at;
    }
    return bytes;
  }

  void check_reach(std::uint64_t size) const {
    if (size <= UINT32_MAX) return;
    throw Error(ErrorKind::input,
                fmt::format("the column '{}' has over 4 GiB in one batch of rows", field_.name));
  }

  /// `place` gives a row's start and length among the text's bytes or the child's rows.
  template <class Place>
  void set_spans(const Place& place) {
    std::uint64_t begin = UINT64_MAX;
    std::uint64_t end = 0;
    for (std::uint64_t row = first_; row < first_ + rows_; ++row) {
      const auto [start, length] = place(row);
      begin = std::min<std::uint64_t>(begin, start);
      end = std::max<std::uint64_t>(end, start + length);
    }
    begin = std::min(begin, end);
    check_reach(end - begin);
    column_.spans = Bytes::allocate(rows_ * sizeof(LineSpan));
    const auto spans = column_.spans.writable<LineSpan>();
    // A list of a fixed size has its values even where it is missing.
    const bool is_fixed = field_.format.starts_with("+w:");
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const auto [start, length] = place(first_ + row);
      spans[row] = {static_cast<std::uint32_t>(start - begin),
                    static_cast<std::uint32_t>(is_fixed || column_.has_value(row) ? length : 0)};
    }
    if (field_.is_text) column_.values = shared(2, begin, end - begin);
    if (!field_.is_text) add_child(*array_.children[0], begin, end - begin);
  }

  template <class Offset>
  void follow_offsets() {
    const auto* const offsets = buffer<Offset>(1);
    const Offset* const sizes = field_.format.starts_with("+v") ? buffer<Offset>(2) : nullptr;
    set_spans([=](std::uint64_t row) {
      const Offset size = sizes != nullptr ? sizes[row] : offsets[row + 1] - offsets[row];
      return std::pair(static_cast<std::uint64_t>(offsets[row]), static_cast<std::uint64_t>(size));
    });
  }

  /// A view is a length, and then up to 12 bytes, or else 4 of them, a buffer and an offset.
  void copy_views() {
    std::string text;
    std::vector<LineSpan> spans(rows_);
    for (std::uint64_t row = 0; row < rows_; ++row) {
      const char* const view = buffer<char>(1) + 16 * (first_ + row);
      const auto size = static_cast<std::size_t>(column_.has_value(row) ? int32_at(view) : 0);
      const char* const letters =
          size <= 12 ? view + 4
                     : buffer<char>(2 + static_cast<std::size_t>(int32_at(view + 8))) +
                           int32_at(view + 12);
      check_reach(text.size() + size);
      spans[row] = append_text(text, {letters, size});
    }
    column_.values = Bytes::owning(std::move(text));
    column_.spans = Bytes::owning(std::move(spans));
  }

  std::shared_ptr<const void> owner_;
  const ArrowArray& array_;
  const Field& field_;
  std::uint64_t first_;
  std::uint64_t rows_;
  Column column_;
};

}  // namespace

Field import_field(const ArrowSchema& schema) {
  Field field{.name = schema.name != nullptr ? schema.name : "",
              .format = schema.format,
              .metadata = copy_metadata(schema.metadata),
              .flags = schema.flags};
  for (std::int64_t i = 0; i < schema.n_children; ++i)
    field.children.push_back(import_field(*schema.children[i]));
  if (schema.dictionary != nullptr) {
    field.nesting = Nesting::dictionary;
    field.children = {import_field(*schema.dictionary)};
  }
  field.is_supported =
      settle_layout(field) && std::ranges::all_of(field.children, &Field::is_supported);
  return field;
}

RecordBatch import_batch(ArrowArray&& array, std::span<const Field> fields) {
  const auto release = [](ArrowArray* held) {
    held->release(held);
    delete held;
  };
  const std::shared_ptr<ArrowArray> all(new ArrowArray(std::exchange(array, {})), release);
  RecordBatch batch{static_cast<std::uint64_t>(all->length)};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const auto first = static_cast<std::uint64_t>(all->offset);
    batch.columns.push_back(
        ArrayImport(all, *all->children[i], fields[i], first, batch.rows).run());
  }
  return batch;
}

}  // namespace clyoke
