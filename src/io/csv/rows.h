#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/array.h"
#include "io/file/input_file.h"

namespace clyoke::io {

/// Stands for any run of spaces and tabs.
inline constexpr char blank_separator = ' ';
/// Stands for all the separators, where only the ends of rows matter.
inline constexpr char any_separator = '\0';

/// How pandas writes a missing value in a single column. Unlike an empty row, it is not passed
/// over.
inline constexpr std::string_view quoted_empty_cell = R"("")";

struct TextRow {
  std::size_t filled_cells() const { return cells.size() - std::ranges::count(cells, ""); }

  /// Without the line end.
  std::string_view text;
  /// Without quotes and surrounding space. A comment has none.
  std::vector<std::string_view> cells;
  /// The same as they stand between the separators.
  std::vector<std::string_view> spellings;
  /// The cells up to the last one that is not empty.
  std::size_t width = 0;
  /// More than one if a quoted cell holds line ends.
  std::uint64_t lines = 0;
  bool is_comment = false;
  /// Its number in the file. Only the rows of a TextHead have one.
  std::uint64_t line = 0;
};

/// Cuts text into rows and cells. Rows end with LF, CRLF or CR, or with the text.
class RowSplitter {
 public:
  /// With `cuts_comments`, a # after a space ends the row's cells.
  RowSplitter(char separator, bool cuts_comments);

  /// Moves the first row of `text` into `row`. False, leaving `text`, if a quote is not closed.
  bool take_row(std::string_view& text, TextRow& row) const;

 private:
  std::size_t skip_space(std::string_view text, std::size_t at) const;
  std::size_t find_cell_end(std::string_view text, std::size_t at) const;
  bool starts_comment(std::string_view text, std::size_t at) const;

  char separator_;
  bool cuts_comments_;
  std::array<bool, 256> ends_cell_ = {};
};

std::string_view trim_cell(std::string_view cell);

/// Copies the text that a cell spells, and returns where the copy ends.
char* copy_unquoted(std::string_view cell, char* into);

/// The size of the LF, CRLF or CR that `text` starts with, or 0.
inline std::size_t line_end_size(std::string_view text) {
  if (text.starts_with('\n')) return 1;
  return text.starts_with("\r\n") ? 2 : static_cast<std::size_t>(text.starts_with('\r'));
}

inline bool starts_with_line(std::string_view text, std::string_view line) {
  return !line.empty() && text.starts_with(line) && line_end_size(text.substr(line.size())) > 0;
}

inline LineSpan span_within(std::string_view text, std::string_view part) {
  return {static_cast<std::uint32_t>(part.data() - text.data()),
          static_cast<std::uint32_t>(part.size())};
}

/// The offset after the first line end from `from` on, or the size of `text`.
std::size_t end_of_line(std::string_view text, std::size_t from);

std::uint64_t count_line_ends(std::string_view text);

/// Whether `text` starts with what a spreadsheet shows for a failed formula, such as #N/A.
bool starts_with_formula_error(std::string_view text);

/// A cell in quotes, short and safe enough for a message.
std::string quote_cell(std::string_view cell);

}  // namespace clyoke::io
