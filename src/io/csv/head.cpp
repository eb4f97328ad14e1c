#include "io/csv/head.h"

#include <algorithm>
#include <cctype>

namespace clyoke::io {
namespace {

/// Empty rows and rules say nothing about the layout.
bool says_nothing(const TextRow& row) {
  return (row.width == 0 && row.text != quoted_empty_cell) || is_rule(row.text);
}

bool starts_with_hash_label(const TextRow& row) {
  return row.is_comment && row.text.size() > 1 && row.text[0] == '#' &&
         std::isalnum(static_cast<unsigned char>(row.text[1])) != 0;
}

/// The separator in a spreadsheet's line such as sep=; or an empty string.
std::string_view declared_separator(std::string_view text) {
  if (text.starts_with('"')) text.remove_prefix(1);
  return text.starts_with("sep=") || text.starts_with("SEP=") ? text.substr(4, 1) : "";
}

}  // namespace

TextHead::TextHead(std::string_view text, std::uint64_t first_line, bool has_labels)
    : next_line(first_line) {
  const RowSplitter splitter(any_separator, true);
  TextRow row;
  bool is_below_unnamed_column = false;
  for (; !text.empty() && !is_full(); next_line += row.lines) {
    has_open_quote = !splitter.take_row(text, row);
    if (has_open_quote) break;
    if (rows.empty() && !declared_separator(row.text).empty()) {
      separators = declared_separator(row.text);
    } else if (rows.empty() && row.is_comment) {
      comments.push_back({row.text.substr(row.text.find('#') + 1), next_line});
    } else if (has_labels && is_below_unnamed_column && starts_with_hash_label(row)) {
      rows.push_back({row.text.substr(1), next_line});
    } else if (!says_nothing(row)) {
      is_below_unnamed_column |=
          row.text.starts_with("\"\"") || row.text.find_first_of(",;\t") == 0;
      rows.push_back({row.text, next_line});
    }
  }
}

std::optional<char> TextHead::find_separator(
    std::string_view row, bool cuts_comments,
    const std::function<bool(const TextRow&)>& test) const {
  std::optional<char> for_one_cell;
  bool is_seen = false;
  for (const char separator : separators) {
    const TextRow split = split_row(row, separator, cuts_comments);
    if (!test(split)) continue;
    if (split.filled_cells() > 1) return separator;
    // With no separator in sight a comma is assumed, so that a later "2,5" is refused, not guessed.
    if (!for_one_cell || (separator == ',' && !is_seen)) for_one_cell = separator;
    is_seen |= split.cells.size() > 1;
  }
  return for_one_cell;
}

bool is_rule(std::string_view line) {
  if (line.find_first_not_of("-=:+|,; \t") != line.npos) return false;
  const TextRow row = split_row(line, any_separator);
  return row.width > 0 && std::ranges::all_of(row.cells, [](std::string_view cell) {
           return cell.empty() || cell.size() >= 3;
         });
}

TextRow HeadRow::split(char separator, bool cuts_comments) const {
  TextRow row;
  std::string_view rest = text;
  if (!RowSplitter(separator, cuts_comments).take_row(rest, row)) row = {text, {text}, {text}, 1};
  row.line = line;
  return row;
}

}  // namespace clyoke::io
