#include "io/csv/rows.h"

#include <fmt/core.h>

#include <algorithm>

namespace clyoke::io {
namespace {

constexpr std::string_view no_break_space = "\u00a0";

bool is_cell_space(char letter) {
  constexpr char dos_end_of_file = 0x1a;
  return letter == ' ' || letter == '\t' || letter == '\f' || letter == dos_end_of_file;
}

std::string_view unquote_cell(std::string_view cell) {
  cell = trim_cell(cell);
  const bool is_quoted =
      cell.size() >= 2 && (cell[0] == '"' || cell[0] == '\'') && cell.back() == cell[0];
  return is_quoted ? trim_cell(cell.substr(1, cell.size() - 2)) : cell;
}

/// A doubled quote stands for one, and closes nothing.
std::size_t find_closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != std::string_view::npos && text.substr(at).starts_with("\"\"")) {
    at = text.find('"', at + 2);
  }
  return at;
}

}  // namespace

std::string_view trim_cell(std::string_view cell) {
  while (!cell.empty()) {
    if (is_cell_space(cell.front())) {
      cell.remove_prefix(1);
    } else if (is_cell_space(cell.back())) {
      cell.remove_suffix(1);
    } else if (cell.starts_with(no_break_space)) {
      cell.remove_prefix(no_break_space.size());
    } else if (cell.ends_with(no_break_space)) {
      cell.remove_suffix(no_break_space.size());
    } else {
      break;
    }
  }
  return cell;
}

char* copy_unquoted(std::string_view cell, char* into) {
  if (cell.empty() || (cell[0] != '"' && !is_cell_space(cell[0])))
    return into + cell.copy(into, cell.size());
  std::string_view rest = trim_cell(cell);
  if (!rest.starts_with('"')) return std::ranges::copy(cell, into).out;
  while (true) {
    const std::size_t quote = std::min(rest.find('"', 1), rest.size());
    into = std::ranges::copy(rest.substr(1, quote - 1), into).out;
    rest.remove_prefix(std::min(quote + 1, rest.size()));
    if (!rest.starts_with('"')) return std::ranges::copy(rest, into).out;
    *into++ = '"';
  }
}

RowSplitter::RowSplitter(char separator, bool cuts_comments)
    : separator_(separator), cuts_comments_(cuts_comments) {
  std::string letters = {'\r', '\n', '#', separator};
  if (separator == blank_separator) letters += '\t';
  if (separator == any_separator) letters += ",;|\t ";
  for (const char letter : letters) ends_cell_[static_cast<unsigned char>(letter)] = true;
}

bool RowSplitter::take_row(std::string_view& text, TextRow& row) const {
  row.cells.clear();
  row.spellings.clear();
  row.width = 0;
  row.lines = 1;
  std::size_t at = skip_space(text, 0);
  row.is_comment = text.substr(at).starts_with('#') && !starts_with_formula_error(text.substr(at));
  for (std::size_t spelled_from = 0; !row.is_comment;) {
    const std::size_t start = at;
    if (at < text.size() && text[at] == '"') {
      at = find_closing_quote(text, at);
      if (at == std::string_view::npos) return false;
      row.lines += count_line_ends(text.substr(start, at - start));
    }
    at = find_cell_end(text, at);
    row.cells.push_back(unquote_cell(text.substr(start, at - start)));
    row.spellings.push_back(text.substr(spelled_from, at - spelled_from));
    spelled_from = at + 1;
    if (!row.cells.back().empty()) row.width = row.cells.size();
    if (at == text.size() || text[at] == '\n' || text[at] == '\r' || text[at] == '#') break;
    at = skip_space(text, at + 1);
  }
  while (at < text.size() && text[at] != '\n' && text[at] != '\r') ++at;
  row.text = text.substr(0, at);
  text.remove_prefix(at + line_end_size(text.substr(at)));
  return true;
}

std::size_t RowSplitter::skip_space(std::string_view text, std::size_t at) const {
  const char kept = separator_ == '\t' ? '\t' : '\n';
  while (at < text.size() && is_cell_space(text[at]) && text[at] != kept) ++at;
  return at;
}

std::size_t RowSplitter::find_cell_end(std::string_view text, std::size_t at) const {
  for (; at < text.size(); ++at) {
    if (!ends_cell_[static_cast<unsigned char>(text[at])]) continue;
    if (text[at] != '#' || starts_comment(text, at)) break;
  }
  return at;
}

bool RowSplitter::starts_comment(std::string_view text, std::size_t at) const {
  return cuts_comments_ && at > 0 && is_cell_space(text[at - 1]) &&
         !starts_with_formula_error(text.substr(at));
}

std::size_t end_of_line(std::string_view text, std::size_t from) {
  while (from < text.size() && text[from] != '\n' && text[from] != '\r') ++from;
  return from < text.size() ? from + line_end_size(text.substr(from)) : text.size();
}

std::uint64_t count_line_ends(std::string_view text) {
  std::uint64_t count = 0;
  for (std::size_t at = 0; at < text.size(); ++at) count += line_end_size(text.substr(at)) == 1;
  return count;
}

bool starts_with_formula_error(std::string_view text) {
  // In English, German and French.
  constexpr std::array<std::string_view, 16> errors = {
      "#N/A",   "#DIV/0!", "#VALUE!", "#REF!",  "#NUM!",  "#NAME?",  "#NULL!",   "#SPILL!",
      "#CALC!", "#ERROR!", "#NV",     "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#NOMBRE!"};
  return std::ranges::any_of(errors, [&](auto error) { return text.starts_with(error); });
}

std::string quote_cell(std::string_view cell) {
  constexpr std::size_t most_bytes = 60;
  std::string shown(cell.substr(0, most_bytes));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, cell.size() > most_bytes ? "..." : "");
}

}  // namespace clyoke::io
