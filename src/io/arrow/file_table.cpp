#include "io/arrow/file_table.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "io/file/unpack.h"
#include "io/store/kept_store.h"

namespace clyoke::io {
namespace {

// A file may unpack to this much, or to that many times its size.
constexpr double always_allowed = 4.0 * (1 << 30);
constexpr double most_expansion = 20'000;

/// Types that differ only in how their values are stored have the same name.
std::string type_name(const Field& field) {
  std::vector<std::string> inner;
  inner.reserve(field.children.size());
  for (const Field& child : field.children) {
    inner.push_back((field.nesting == Nesting::record ? child.name + ": " : "") + type_name(child));
  }
  if (field.nesting == Nesting::dictionary) {
    return fmt::format("a dictionary of {} with {} indices", inner.front(), name_of(field.type));
  }
  if (field.nesting == Nesting::record)
    return fmt::format("a struct {{{}}}", fmt::join(inner, ", "));
  if (field.format.starts_with("+w:")) {
    return fmt::format("a list of {} {}", field.format.substr(3), inner.front());
  }
  if (field.nesting == Nesting::list) return "a list of " + inner.front();
  if (field.is_text)
    return field.format.find_first_of("zZ") == std::string::npos ? "text" : "binary";
  if (field.format == "n") return "null";
  if (field.format.size() == 1) return std::string(name_of(field.type));
  return fmt::format("of Arrow's type '{}'", field.format);
}

/// Empty if they agree.
std::string difference_between(const std::vector<Field>& own, const std::vector<Field>& first) {
  const auto lacks = [](const std::vector<Field>& fields, const Field& field) {
    return std::ranges::find(fields, field.name, &Field::name) == fields.end();
  };
  for (std::size_t i = 0; i < std::max(own.size(), first.size()); ++i) {
    if (i < own.size() && i < first.size() && own[i].name == first[i].name) {
      if (type_name(own[i]) == type_name(first[i])) continue;
      return fmt::format("'{}' is {} here, and {} there", own[i].name, type_name(own[i]),
                         type_name(first[i]));
    }
    if (i < first.size() && (i >= own.size() || lacks(own, first[i]))) {
      return fmt::format("'{}' is missing here", first[i].name);
    }
    if (i >= first.size() || lacks(first, own[i])) {
      return fmt::format("'{}' is missing there", own[i].name);
    }
    return fmt::format("column {} is '{}' here, and '{}' there", i + 1, own[i].name, first[i].name);
  }
  return "";
}

}  // namespace

UnpackedFile::UnpackedFile(std::shared_ptr<const InputFile> file, const StopSignal& stop)
    : file_(std::move(file)), packed_(file_, &stop), unpacked_(unpack(packed_)) {}

plugin::File UnpackedFile::as_whole() {
  std::shared_ptr<const InputFile> whole = file_;
  if (!file_->is_plain() || unpacked_) {
    const Descriptor copy = nameless_file();
    std::vector<std::byte> block(std::size_t{1} << 20);
    double size = 0;
    while (const std::size_t got = stream().read_some(block)) {
      check_unpacked_size(file_->name(), packed_size(), size += static_cast<double>(got));
      append_to_copy(copy, std::span(block).first(got));
    }
    lseek(copy.get(), 0, SEEK_SET);
    whole = std::make_shared<InputFile>(fmt::format("/dev/fd/{}", copy.get()), true);
  }
  return {file_->name(), whole->size(), [whole](std::uint64_t offset, std::span<std::byte> into) {
            whole->read(whole->begin() + offset, into);
          }};
}

void check_unpacked_size(const std::string& name, std::uint64_t size, double unpacked) {
  if (unpacked <= std::max(always_allowed, most_expansion * static_cast<double>(size))) return;
  refuse_input(name, "{} bytes of it unpack to {:.1f} GiB; the limit is 4 GiB or {} times the size",
               size, unpacked / (1 << 30), most_expansion);
}

void FileTable::select(const std::vector<std::size_t>& columns) {
  selected_ = columns;
}

std::vector<Field> FileTable::selected_of(const std::vector<Field>& fields) const {
  std::vector<Field> picked;
  picked.reserve(selected_.size());
  for (const std::size_t column : selected_) picked.push_back(fields[column]);
  return picked;
}

void FileTable::adopt_fields(const std::string& file, std::vector<Field> fields) {
  if (first_file_.empty()) {
    first_file_ = file;
    fields_ = std::move(fields);
  } else if (const std::string how = difference_between(fields, fields_); !how.empty()) {
    refuse_input(file, "its schema differs from that of {}: {}", first_file_, how);
  }
}

void FileTable::note_start(const std::string& file, std::uint64_t row) {
  const std::scoped_lock lock(mutex_);
  starts_.emplace_back(row, file);
}

std::string FileTable::describe_row(std::uint64_t row) const {
  const std::scoped_lock lock(mutex_);
  const auto later = std::ranges::upper_bound(starts_, row, {}, [](auto& it) { return it.first; });
  const auto& [start, file] = *std::prev(later);
  return fmt::format("{}, row {}", file, row - start + 1);
}

}  // namespace clyoke::io
