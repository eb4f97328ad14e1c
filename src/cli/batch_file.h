#pragma once

#include <cstdint>
#include <cstdio>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The syntax of a batch: its lines, and their words.
namespace clyoke::cli {

/// The lines of a batch, which end in LF, CRLF or CR. A file is read whole before any line runs, so
/// that one which is no batch is refused whole. A pipe's lines are taken as they come.
class BatchFile {
 public:
  /// "-" is standard input. This and `next` throw ErrorKind::input.
  explicit BatchFile(const std::string& path);

  /// Nothing at the end, and after an error.
  std::optional<std::string> next();

 private:
  std::optional<std::string> read_line();

  std::string name_;
  /// Never closed, since a thread may still wait on it when the process ends.
  std::FILE* file_;
  std::deque<std::string> read_ahead_;
  std::uint64_t lines_read_ = 0;
  bool is_after_return_ = false;
  bool has_ended_ = false;
};

/// Splits a line at blanks, by a shell's rules for quotes, backslashes and `#`. Nothing is
/// expanded. Throws ErrorKind::arguments for a quote that is not closed.
std::vector<std::string> split_words(std::string_view line);

/// The paths that a line seems to write, even if it cannot be parsed.
std::vector<std::string> apparent_outputs(std::string_view line);

}  // namespace clyoke::cli
