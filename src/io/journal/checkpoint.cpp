#include "io/journal/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <deque>

#include "clyoke/error.h"
#include "io/checksum.h"
#include "io/file/input_file.h"

namespace clyoke::io {
namespace {

constexpr std::string_view journal_magic = "clyoke journal ";
constexpr std::uint64_t journal_format = 1;

std::string journal_trailer(std::uint32_t sum) {
  return fmt::format("crc32 {:08x}\n", sum);
}

std::string_view as_letters(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

void refuse_to_resume(const std::string& cause) {
  throw Error(ErrorKind::input,
              fmt::format("cannot resume: {}. To start afresh, leave out --resume", cause));
}

std::optional<Checkpoint> Checkpoint::read(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return std::nullopt;
  const InputFile file(path, true);
  std::string content(file.end(), '\0');
  file.read(0, std::as_writable_bytes(std::span(content)));
  return parse(std::move(content), path);
}

Checkpoint Checkpoint::parse(std::string content, std::string origin) {
  Checkpoint parsed;
  parsed.origin_ = std::move(origin);
  const auto owner = std::make_shared<const std::string>(std::move(content));
  const std::string_view whole = *owner;
  const std::size_t trailer_size = journal_trailer(0).size();
  if (!whole.starts_with(journal_magic) || whole.size() < journal_magic.size() + trailer_size) {
    parsed.refuse_as_damaged();
  }
  std::string_view rest = whole.substr(journal_magic.size());
  if (const std::uint64_t format = parsed.take_number(rest, '\n'); format != journal_format) {
    refuse_to_resume(fmt::format("'{}' has format {}, and this clyoke reads format {}",
                                 parsed.origin_, format, journal_format));
  }
  if (!rest.ends_with(journal_trailer(checksum(whole.substr(0, whole.size() - trailer_size))))) {
    parsed.refuse_as_damaged();
  }
  for (rest.remove_suffix(trailer_size); !rest.empty();) {
    const std::uint64_t name_size = parsed.take_number(rest, ' ');
    const std::uint64_t size = parsed.take_number(rest, '\n');
    const std::string name(parsed.take_line(rest, name_size));
    parsed.fields_[name] = {owner, parsed.take_line(rest, size)};
  }
  return parsed;
}

std::uint64_t Checkpoint::take_number(std::string_view& text, char end) const {
  std::uint64_t number = 0;
  const auto [stop, status] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(stop - text.data());
  if (status != std::errc() || !text.starts_with(end)) refuse_as_damaged();
  text.remove_prefix(1);
  return number;
}

std::string_view Checkpoint::take_line(std::string_view& text, std::uint64_t size) const {
  if (size >= text.size() || text[size] != '\n') refuse_as_damaged();
  return std::exchange(text, text.substr(size + 1)).substr(0, size);
}

void Checkpoint::write(
    const std::function<void(const std::vector<std::string_view>&)>& write) const {
  // Small values are joined, so that they do not take a system call each.
  constexpr std::size_t most_copied = 1 << 16;
  std::deque<std::string> joined{fmt::format("{}{}\n", journal_magic, journal_format)};
  std::vector<std::string_view> pieces;
  for (const auto& [name, field] : fields_) {
    joined.back() += fmt::format("{} {}\n{}\n", name.size(), field.bytes.size(), name);
    if (field.bytes.size() <= most_copied) {
      joined.back() += field.bytes;
    } else {
      pieces.insert(pieces.end(), {joined.back(), field.bytes});
      joined.emplace_back();
    }
    joined.back() += '\n';
  }
  pieces.emplace_back(joined.back());
  std::uint32_t sum = 0;
  for (const std::string_view piece : pieces) sum = checksum(piece, sum);
  pieces.emplace_back(joined.emplace_back(journal_trailer(sum)));
  write(pieces);
}

void Checkpoint::set(const std::string& name, std::string text) {
  const auto owner = std::make_shared<const std::string>(std::move(text));
  fields_[name] = {owner, *owner};
}

void Checkpoint::set(const std::string& name, std::span<const std::byte> bytes) {
  set(name, std::string(as_letters(bytes)));
}

void Checkpoint::share(const std::string& name, std::span<const std::byte> bytes,
                       std::shared_ptr<const void> owner) {
  fields_[name] = {std::move(owner), as_letters(bytes)};
}

std::string_view Checkpoint::text(const std::string& name) const {
  if (!has(name)) refuse_as_damaged();
  return fields_.at(name).bytes;
}

std::uint64_t Checkpoint::number(const std::string& name) const {
  const std::string line = std::string(text(name)) + '\n';
  std::string_view rest = line;
  return take_number(rest, '\n');
}

void Checkpoint::copy_to(const std::string& name, std::span<std::byte> bytes) const {
  const std::span saved = std::as_bytes(std::span(text(name)));
  if (saved.size() != bytes.size()) refuse_as_damaged();
  std::ranges::copy(saved, bytes.begin());
}

std::map<std::string, std::string_view> Checkpoint::under(const std::string& prefix) const {
  std::map<std::string, std::string_view> found;
  for (auto at = fields_.lower_bound(prefix); at != fields_.end(); ++at) {
    if (!at->first.starts_with(prefix)) break;
    found[at->first.substr(prefix.size())] = at->second.bytes;
  }
  return found;
}

void Checkpoint::refuse_as_damaged() const {
  refuse_to_resume(fmt::format("'{}' is damaged", origin_));
}

}  // namespace clyoke::io
