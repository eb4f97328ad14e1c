#include "io/file/cache_file.h"

#include <fmt/core.h>

#include <fstream>
#include <map>

#include "clyoke/error.h"
#include "io/checksum.h"
#include "io/file/output_file.h"

namespace clyoke::io {

std::string CacheFile::with_checksum(const std::string& text) const {
  return fmt::format("{:08x}\n{}", checksum(path_.filename().string() + text), text);
}

std::optional<std::string> CacheFile::load() const {
  if (path_.empty()) return std::nullopt;
  constexpr std::uintmax_t largest = 64 << 20;
  std::error_code is_no_file;
  const std::uintmax_t size = std::filesystem::file_size(path_, is_no_file);
  if (is_no_file || size > largest) return std::nullopt;
  std::string whole(size, '\0');
  std::ifstream(path_).read(whole.data(), std::ssize(whole));
  const std::string text = whole.substr(whole.find('\n') + 1);
  return whole == with_checksum(text) ? std::optional(text) : std::nullopt;
}

void CacheFile::save(const std::string& text, std::size_t capacity) const {
  namespace fs = std::filesystem;
  // If the folder cannot be made, opening the file says why.
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);
  const bool is_new = !fs::exists(path_, ignored);
  OutputFile(path_, -1, std::make_shared<Interrupt>()).save(with_checksum(text));
  if (!is_new) return;

  std::multimap<fs::file_time_type, fs::path> others;
  for (const fs::path& file : fs::directory_iterator(path_.parent_path(), ignored)) {
    const std::string name = file.filename();
    const bool is_entry = name.size() == Hash().hex().size() &&
                          name.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (is_entry && file != path_) others.emplace(fs::last_write_time(file, ignored), file);
  }
  while (others.size() >= capacity) fs::remove(others.extract(others.begin()).mapped(), ignored);
}

void CacheFile::try_to_save(const std::string& text) const {
  try {
    if (!path_.empty()) save(text);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run does without.
  }
}

}  // namespace clyoke::io
