#include "cli/dependencies.h"

#include <fmt/core.h>

#include <algorithm>

#include "clyoke/error.h"

namespace clyoke::cli {

void Dependencies::Index::add(const FileIds& files, std::uint64_t line) {
  for (const FileId& file : files) {
    by_key_[file.key] = line;
    for (const std::string& family : file.families) by_family_[family] = line;
  }
}

std::uint64_t Dependencies::Index::find(const FileId& file) const {
  const auto line_in = [](const auto& lines, const std::string& key) -> std::uint64_t {
    const auto found = lines.find(key);
    return found == lines.end() ? 0 : found->second;
  };
  std::uint64_t line = std::max(line_in(by_key_, file.key), line_in(by_family_, file.key));
  for (const std::string& family : file.families) line = std::max(line, line_in(by_key_, family));
  return line;
}

Dependencies::Writers Dependencies::writers_of(const FileIds& files) const {
  const std::scoped_lock lock(mutex_);
  Writers writers;
  for (const FileId& file : files) {
    const std::uint64_t line = std::max(outputs_.find(file), unwritten_.find(file));
    if (line != 0) writers.emplace(line, file.name);
  }
  return writers;
}

void Dependencies::protect(const FileIds& sources) {
  const std::scoped_lock lock(mutex_);
  sources_.add(sources, 1);
}

Dependencies::Earlier Dependencies::add(std::uint64_t line, const RunFiles& files) {
  Earlier earlier{writers_of(files.reads)};
  const std::scoped_lock lock(mutex_);
  for (const FileId& file : files.writes) {
    if (sources_.find(file) != 0) {
      refuse("{} would replace '{}', which holds the batch or one of its jobs", file.option,
             file.name);
    }
    if (const std::uint64_t other = outputs_.find(file)) {
      refuse("line {} writes '{}' too; give each line its own output", other, file.name);
    }
    for (const auto& [other, reads] : unfinished_) {
      if (files.lacks_folder || file.first_overlap(reads) != nullptr) earlier.readers.insert(other);
    }
  }
  outputs_.add(files.writes, line);
  unfinished_[line] = files.reads;
  return earlier;
}

void Dependencies::add_failed(std::uint64_t line, const FileIds& outputs) {
  const std::scoped_lock lock(mutex_);
  unwritten_.add(outputs, line);
  failed_.insert(line);
}

void Dependencies::wait_for(const Earlier& earlier) {
  std::unique_lock lock(mutex_);
  const auto wait_until_finished = [&](std::uint64_t line) {
    finished_.wait(lock, [&] { return !unfinished_.contains(line); });
  };
  for (const auto& [line, file] : earlier.writers) {
    wait_until_finished(line);
    if (!failed_.contains(line)) continue;
    throw Error(
        ErrorKind::cancelled,
        fmt::format("not run, since it reads '{}' and line {} failed to write it", file, line));
  }
  std::ranges::for_each(earlier.readers, wait_until_finished);
}

void Dependencies::finish(std::uint64_t line, bool has_succeeded) {
  const std::scoped_lock lock(mutex_);
  unfinished_.erase(line);
  if (!has_succeeded) failed_.insert(line);
  finished_.notify_all();
}

}  // namespace clyoke::cli
