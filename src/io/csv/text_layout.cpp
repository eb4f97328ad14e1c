// A text file is titles, then perhaps a header, then rows. The first row of values gives the
// separator and the width. The header is the topmost line of that width, so that nothing below it
// is ever passed over: whatever follows it goes to the parser.

#include "io/csv/text_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "io/csv/head.h"
#include "io/csv/header_row.h"
#include "io/csv/text_columns.h"

namespace clyoke::io {
namespace {

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, bool is_whole_file, const ArrayRequest& request,
               std::string_view name)
      : text_(text),
        head_(text, 1, true),
        is_whole_file_(is_whole_file),
        request_(request),
        name_(name) {}

  std::optional<NumberLayout> find() {
    const std::size_t searched = std::min(rows_.size(), most_title_rows + 1);
    for (std::size_t index = 0; index < searched; ++index) {
      if (const auto separator = separator_of_names(rows_[index].text)) {
        const bool is_last = index + 1 == rows_.size();
        if (is_last && !is_whole_file_) return std::nullopt;
        if (is_last || !is_title_of_next(index, *separator)) {
          return under_names(index, *separator);
        }
      } else if (const auto found = separator_of_values(index)) {
        return from_first_values(index, *found);
      }
    }
    if (!is_whole_file_ && searched <= most_title_rows) return std::nullopt;
    if (head_.has_open_quote && is_whole_file_) {
      refuse_line(name_, head_.next_line, "a quote is not closed");
    }
    if (!rows_.empty()) refuse_for_lack_of_numbers(searched);
    return NumberLayout{.start = text_.size()};
  }

  /// Whether a header has the one column that is asked for, beside another that holds only text.
  bool finds_column_beside_text() {
    for (std::size_t index = 0; index < std::min(rows_.size(), most_title_rows); ++index) {
      const auto separator = separator_of_names(rows_[index].text);
      if (!separator && separator_of_values(index)) return false;
      if (!separator) continue;
      take_samples(index + 1, *separator, false);
      const TextRow header = header_at(index);
      if (samples_.empty() || samples_[0].cells.size() < header.width) continue;
      for (std::size_t cell = unnamed_cells(header); cell < header.width; ++cell) {
        if (header.width > 1 && holds_only_text(samples_, cell)) return true;
      }
    }
    return false;
  }

 private:
  /// Whether all the cells after the first `labels` are numbers or missing, and not all are empty.
  bool holds_values(const TextRow& row, std::size_t labels = 0) const {
    if (row.width <= labels) return row.text == quoted_empty_cell;
    return std::ranges::all_of(std::span(row.cells).subspan(labels), [&](std::string_view cell) {
      return is_missing(cell) || is_number(cell) ||
             (request_.type == Scalar::boolean && truth_of(cell));
    });
  }

  std::optional<char> separator_of_names(std::string_view text) const {
    if (columns_.empty()) return std::nullopt;
    const auto separator = head_.find_separator(text, false, [this](const TextRow& row) {
      return count_names(row, columns_) == columns_.size();
    });
    // "id,first name" has no column "name".
    const bool splits_name =
        request_.is_table && separator == blank_separator && text.find_first_of(",;|") != text.npos;
    return splits_name ? std::nullopt : separator;
  }

  /// A title may mention the names too. But so may a row of text.
  bool is_title_of_next(std::size_t index, char separator) const {
    const auto next = separator_of_names(rows_[index + 1].text);
    const auto cells = [&](std::size_t at) { return rows_[at].split(separator, false).width; };
    return next && (!request_.is_table || next != separator || cells(index) != cells(index + 1));
  }

  std::optional<char> separator_of_values(std::size_t index) const {
    const std::string_view text = rows_[index].text;
    const auto is_plain = [this](const TextRow& row) { return holds_values(row); };
    if (const auto separator = head_.find_separator(text, true, is_plain)) return separator;
    for (const char separator : head_.separators) {
      const TextRow row = split_row(text, separator, false);
      if (row.width < 2 || !holds_values(row, row.width - 1)) continue;
      for (const HeadRow& above : std::span(rows_).first(index)) {
        const TextRow header = above.split(separator, false);
        const std::size_t labels = lacks_label_cell(header, row) ? 1 : unnamed_cells(header);
        if (labels > 0 && holds_values(row, labels)) return separator;
      }
    }
    return std::nullopt;
  }

  /// Splits the rows from `index` on, and finds how many cells they fill.
  void take_samples(std::size_t index, char separator, bool cuts_comments) {
    layout_.separator = separator;
    layout_.width = 1;
    samples_.clear();
    for (const HeadRow& row : std::span(rows_).subspan(index)) {
      const std::size_t width = samples_.emplace_back(row.split(separator, cuts_comments)).width;
      if (width <= samples_[0].cells.size()) layout_.width = std::max(layout_.width, width);
    }
  }

  /// R's labels get an empty cell, as pandas writes it.
  TextRow header_at(std::size_t index) const {
    TextRow header = rows_[index].split(layout_.separator, false);
    const auto is_labelled = [&](const TextRow& row) { return lacks_label_cell(header, row); };
    const auto is_quoted = [](const TextRow& row) { return row.text.starts_with('"'); };
    if (std::ranges::any_of(samples_, is_labelled) && std::ranges::all_of(samples_, is_quoted)) {
      header.cells.insert(header.cells.begin(), "");
      header.spellings.insert(header.spellings.begin(), "");
      ++header.width;
    }
    return header;
  }

  NumberLayout under_names(std::size_t index, char separator) {
    const bool is_lone = rows_[index].split(separator, false).cells.size() == 1;
    if (!is_lone || head_.separators.size() == 1 || index + 1 == rows_.size()) {
      take_samples(index + 1, separator, false);
      return under_header(index);
    }
    // A lone name shows no separator. Below it are R's labels, or else a comma is part of a number.
    take_samples(index + 1, separator_of_values(index + 1).value_or(','), false);
    if (header_at(index).width > 1) return under_header(index);
    check_not_one_number(index + 1);
    take_samples(index + 1, '|', false);
    return under_header(index);
  }

  std::optional<NumberLayout> from_first_values(std::size_t index, char separator) {
    const auto needs_blanks = [](const HeadRow& row) {
      return !holds_only_numbers(row.split('\t')) && holds_only_numbers(row.split(blank_separator));
    };
    if (separator == '\t' && std::ranges::any_of(std::span(rows_).subspan(index), needs_blanks)) {
      separator = blank_separator;
    }
    take_samples(index, separator, holds_values(rows_[index].split(separator)));
    for (std::size_t above = 0; above < index; ++above) {
      if (!is_header(above, above + 1 == index)) continue;
      if (above + 1 < index) refuse_text_below(above);
      return under_header(above);
    }
    check_titles(index);
    // As two columns, 1,05 and -0,5 would be oddly spelled.
    const auto shows_decimal_comma = [](const TextRow& row) {
      return row.width == 2 &&
             (row.cells[0] == "-0" || (row.cells[1].size() > 1 && row.cells[1][0] == '0'));
    };
    if (std::ranges::any_of(samples_, shows_decimal_comma)) check_not_one_number(index);

    const RowKind kind = kind_of_first(index);
    if (kind == RowKind::needs_more_rows) return std::nullopt;
    if (kind == RowKind::data) return without_header(index);
    samples_.erase(samples_.begin());
    return under_header(index);
  }

  bool is_header(std::size_t index, bool is_last) const {
    const TextRow header = header_at(index);
    const std::size_t width = layout_.width;
    // Names may be missing at the end, but a single cell that is padded out is a title.
    const bool is_full = header.width >= width ||
                         (is_last && header.cells.size() >= width && header.filled_cells() > 1);
    if (!is_full || header.width > samples_[0].cells.size()) return false;
    if (is_last && asks_for_header()) return true;
    return !resembles_data(header, header.width) && (width > 1 || !mentions_value(header, false));
  }

  /// The parser would refuse it too, but could not say why it is not a header.
  void refuse_text_below(std::size_t header) const {
    const TextRow row = rows_[header + 1].split(layout_.separator);
    if (row.width != layout_.width || unnamed_cells(header_at(header)) > 0) return;
    refuse_first_word(row, fmt::format("if line {} is a title and not the header, start it with #",
                                       rows_[header].line));
  }

  bool asks_for_header() const {
    return request_.first_row == FirstRow::header ||
           request_.first_row == FirstRow::header_if_in_doubt;
  }

  /// Refuses the lines above rows with no header, unless they can only be titles.
  void check_titles(std::size_t index) const {
    if (index == 0) return;
    for (std::size_t above = index; above-- > 0;) {
      const TextRow row = rows_[above].split(layout_.separator);
      if (resembles_data(row, layout_.width) ||
          (layout_.width == 1 && mentions_value(row, above > 0))) {
        refuse_first_word(row,
                          "if the line is a header, pass --first-row header, and if it is a "
                          "title, start it with #");
      }
    }
    refuse_partial_header(index);
    const TextRow title = rows_[index - 1].split(layout_.separator, false);
    if (title.cells.size() == 1) check_not_one_number(index);
    const bool is_blank = layout_.separator == blank_separator;
    const bool is_set_apart = title.line + title.lines < rows_[index].line;
    const bool is_padded = title.cells.size() >= layout_.width && title.filled_cells() == 1;
    const bool is_short = title.width < layout_.width;
    if (is_padded || (is_set_apart && (!is_short || is_blank || title.width == 1))) return;
    if (is_blank && !is_short && columns_.empty()) return;
    refuse_line(name_, title.line,
                "the header {} has {} {}, but the rows have {}; name every column, or "
                "if the line is a title, start it with #",
                quote_cell(title.text), title.width, title.width == 1 ? "cell" : "cells",
                layout_.width);
  }

  /// Refuses rows such as 1,5 below a line of one cell.
  void check_not_one_number(std::size_t index) const {
    const auto is_split_number = [](const TextRow& row) {
      return row.width > 1 && is_number(row.text);
    };
    if (head_.separators.size() == 1 || !std::ranges::all_of(samples_, is_split_number)) return;
    refuse_line(name_, rows_[index].line,
                "{} could be one number or several; start the file with the line "
                "'sep=;' for one, or with a name for each column",
                quote_cell(rows_[index].text));
  }

  RowKind kind_of_first(std::size_t index) {
    if (request_.first_row == FirstRow::data) return RowKind::data;
    if (request_.first_row == FirstRow::header) return RowKind::header;
    const RowKind kind = kind_of_first_row(samples_, is_whole_file_ || head_.is_full(), name_);
    if (kind == RowKind::header) {
      layout_.numeric_header = rows_[index].text;
      return kind;
    }
    if (header_in_comments(head_, layout_, columns_)) return RowKind::data;
    if (kind != RowKind::either) return kind;
    if (asks_for_header()) return RowKind::header;
    refuse_line(name_, rows_[index].line,
                "{} could be data, or a header as pandas writes it; pass --first-row "
                "data or --first-row header",
                quote_cell(rows_[index].text));
  }

  NumberLayout under_header(std::size_t index) {
    const TextRow header = header_at(index);
    layout_.width = std::max(header.width, std::min(layout_.width, header.cells.size()));
    layout_.has_header = true;
    pick_by_header(header, samples_, columns_, name_, layout_);
    name_cells(header);
    std::size_t start = end_of_line(text_, rows_[index].text.end() - text_.begin());
    const std::string_view next = text_.substr(start, end_of_line(text_, start) - start);
    const std::string_view line = next.substr(0, next.find_first_of("\r\n"));
    if (is_rule(line) && line.find_first_of(",;") == line.npos) start += next.size();
    return finished(start);
  }

  NumberLayout without_header(std::size_t index) {
    if (const auto header = header_in_comments(head_, layout_, columns_)) {
      pick_by_header(*header, samples_, columns_, name_, layout_);
      name_cells(*header);
    } else {
      pick_by_place(samples_, request_, name_, layout_);
    }
    // Empty rows above the first values may be data, but not the blank lines after a title.
    const std::string_view above = text_.substr(0, rows_[index].text.data() - text_.data());
    const std::size_t title = above.find_last_not_of(" \t\r\n,;|\"");
    if (title == above.npos) return finished(0);
    return finished(
        std::min(text_.find_first_not_of("\r\n", end_of_line(text_, title)), text_.size()));
  }

  void name_cells(const TextRow& header) {
    if (!request_.is_table) return;
    layout_.is_table = true;
    layout_.styles.resize(layout_.width);
    layout_.is_padded = layout_.separator == blank_separator || !layout_.has_header;
    for (std::size_t cell = 0; cell < layout_.width; ++cell) {
      layout_.header.push_back(name_in(header, cell));
      layout_.is_padded |= trim_cell(header.spellings[cell]) != header.spellings[cell];
      for (const TextRow& row : samples_) {
        if (cell < row.width) learn_style(row.cells[cell], layout_.styles[cell]);
      }
    }
  }

  NumberLayout finished(std::size_t start) {
    layout_.start = start;
    layout_.types.resize(layout_.picks.size(), request_.type);
    layout_.style.may_be_continental = layout_.separator == ';';
    for (const TextRow& row : samples_) {
      for (const std::size_t cell : layout_.picks) {
        if (cell < row.width) learn_style(row.cells[cell], layout_.style);
      }
    }
    const auto starts_missing = [&](std::size_t cell) {
      return !samples_.empty() &&
             (cell >= samples_[0].width || is_missing(samples_[0].cells[cell]));
    };
    layout_.was_once_misread =
        !layout_.numeric_header.empty() || std::ranges::any_of(layout_.picks, starts_missing) ||
        (columns_.empty() ? layout_.has_other_columns
                          : !layout_.has_header && !std::ranges::is_sorted(layout_.picks));
    return std::move(layout_);
  }

  /// Throws for the one of the first `rows` that has most of the names, if any has some.
  void refuse_partial_header(std::size_t rows) const {
    TextRow best;
    for (const HeadRow& row : std::span(rows_).first(rows)) {
      for (const char separator : head_.separators) {
        if (separator == blank_separator && row.text.find_first_of(",;|\t") != row.text.npos)
          continue;
        TextRow header = row.split(separator, false);
        if (count_names(header, columns_) > count_names(best, columns_)) best = std::move(header);
      }
    }
    if (best.line > 0) cells_for(best, columns_, name_);
  }

  [[noreturn]] void refuse_first_word(const TextRow& row, std::string_view advice) const {
    const auto bad = std::ranges::find_if(
        row.cells, [](std::string_view cell) { return !is_missing(cell) && !is_number(cell); });
    refuse_line(name_, row.line, "{} is not a number; {}",
                quote_cell(bad == row.cells.end() ? row.text : *bad), advice);
  }

  [[noreturn]] void refuse_for_lack_of_numbers(std::size_t searched) const {
    refuse_partial_header(searched);
    if (!columns_.empty()) {
      throw MissingColumns(
          fmt::format("{}: no header names the columns {}", name_, fmt::join(columns_, ", ")),
          columns_);
    }
    for (const HeadRow& row : std::span(rows_).first(searched)) {
      const auto separator = head_.find_separator(
          row.text, true, [](const TextRow& split) { return resembles_data(split, split.width); });
      if (!separator) continue;
      refuse_first_word(row.split(*separator),
                        "every column must hold numbers, unless the job picks columns by name");
    }
    refuse_line(name_, rows_[0].line, "{} is not a row of numbers, and none follows",
                quote_cell(rows_[0].text));
  }

  std::string_view text_;
  const TextHead head_;
  bool is_whole_file_;
  const ArrayRequest& request_;
  std::string_view name_;
  const std::vector<HeadRow>& rows_ = head_.rows;
  const std::vector<std::string>& columns_ = request_.columns;
  /// The first rows of values.
  std::vector<TextRow> samples_;
  NumberLayout layout_;
};

}  // namespace

std::size_t NumberLayout::row_bytes() const {
  std::size_t bytes = 0;
  for (const Scalar type : types) bytes += size_of(type);
  return bytes;
}

std::optional<NumberLayout> find_text_layout(std::string_view head, bool is_whole_file,
                                             const ArrayRequest& request, std::string_view name) {
  if (request.columns.empty() && !request.own_name.empty()) {
    ArrayRequest named = request;
    named.columns = {request.own_name};
    if (LayoutFinder(head, is_whole_file, named, name).finds_column_beside_text()) {
      auto layout = LayoutFinder(head, is_whole_file, named, name).find();
      if (layout) layout->takes_own_name = true;
      return layout;
    }
  }
  return LayoutFinder(head, is_whole_file, request, name).find();
}

}  // namespace clyoke::io
