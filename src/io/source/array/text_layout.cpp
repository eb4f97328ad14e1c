#include "io/source/array/text_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "io/source/file/input_file.h"
#include "io/source/table/head.h"
#include "io/source/table/header_row.h"

namespace clyoke::io {
namespace {

bool starts_with_row_number(const TextRow& header, const TextRow& first) {
  return header.width == first.width && header.cells[0].empty() &&
         (first.cells[0] == "0" || first.cells[0] == "1");
}

class LayoutFinder {
 public:
  LayoutFinder(std::string_view text, const std::vector<std::string>& columns,
               std::string_view name)
      : text_(text), head_(text), columns_(columns), name_(name) {}

  std::optional<NumberLayout> find(bool is_whole_file) {
    const std::size_t searched = std::min(rows_.size(), most_title_rows + 1);
    for (std::size_t index = 0; index < searched; ++index) {
      if (const auto separator = separator_of_header(index)) {
        const bool is_last = index + 1 == rows_.size();
        if (is_last && !is_whole_file) return std::nullopt;
        // A title may mention the names too.
        if (is_last || !separator_of_header(index + 1)) return under_header(index, *separator);
      } else if (const auto found = separator_of_numbers(rows_[index].text)) {
        return from_first_numbers(index, *found);
      }
    }
    if (!is_whole_file && searched <= most_title_rows) return std::nullopt;
    if (head_.has_open_quote && is_whole_file)
      refuse_line(name_, head_.next_line, "a quote is not closed");
    if (!rows_.empty()) refuse_for_lack_of_numbers(searched);
    return NumberLayout{.start = text_.size(), .first_line = head_.next_line};
  }

  bool has_header() const {
    const auto is_header = [this](const HeadRow& row) {
      return separator_of_names(row.text).has_value();
    };
    return std::ranges::any_of(rows_, is_header);
  }

 private:
  std::optional<char> separator_of_numbers(std::string_view text) const {
    return head_.find_separator(text, true, holds_only_numbers);
  }

  std::optional<char> separator_of_names(std::string_view text) const {
    if (columns_.empty()) return std::nullopt;
    return head_.find_separator(text, false, [this](const TextRow& row) {
      return count_names(row, columns_) == columns_.size();
    });
  }

  std::optional<char> separator_of_header(std::size_t index) const {
    return separator_of_names(rows_[index].text);
  }

  NumberLayout under_header(std::size_t index, char separator) const {
    const TextRow header = split_row(rows_[index].text, separator, false);
    // Under a lone name, a comma can only be part of a number.
    if (header.cells.size() == 1 && head_.separators.size() > 1) separator = ';';
    NumberLayout layout = {.separator = separator,
                           .width = header.width,
                           .picks = pick_by_name(header, rows_[index].line),
                           .has_other_columns = header.width > columns_.size()};
    return starting_at(index + 1, std::move(layout));
  }

  std::vector<std::size_t> pick_by_name(const TextRow& header, std::uint64_t line) const {
    std::vector<std::size_t> picks;
    for (const std::string& column : columns_) {
      const std::vector<std::size_t> cells = cells_named(header, column);
      if (cells.size() != 1) {
        refuse_line(name_, line,
                    fmt::format("the header {} has {} column named '{}'", quote_cell(header.text),
                                cells.empty() ? "no" : "more than one", column));
      }
      picks.push_back(cells[0]);
    }
    return picks;
  }

  NumberLayout from_first_numbers(std::size_t index, char separator) const {
    const std::span data = std::span(rows_).subspan(index);
    const auto needs_blanks = [](const HeadRow& row) {
      return !holds_only_numbers(split_row(row.text, '\t')) &&
             holds_only_numbers(split_row(row.text, blank_separator));
    };
    if (separator == '\t' && std::ranges::any_of(data, needs_blanks)) separator = blank_separator;

    const TextRow first = split_row(data[0].text, separator);
    NumberLayout layout = {.separator = separator, .width = first.width};
    const TextRow header = check_titles(index, first, separator);
    if (header.width == first.cells.size()) layout.width = std::max(header.width, first.width);
    layout.picks = used_cells(data, header, layout);
    if (columns_.empty() && starts_with_row_number(header, first)) {
      refuse_line(name_, data[0].line,
                  "the first column has no name and seems to number the rows; save the file "
                  "without it (index=False in pandas, row.names=FALSE in R), or name it");
    }
    if (!columns_.empty()) pick_without_header(index, header, layout);
    return starting_at(index, std::move(layout));
  }

  /// Returns the row above the numbers, which is empty if there is none.
  TextRow check_titles(std::size_t index, const TextRow& first, char separator) const {
    // Above a header, rows such as "Samples,100" are safe to pass over.
    for (std::size_t above = index; above-- > 0;) {
      const TextRow row = split_row(rows_[above].text, separator);
      if (resembles_data(row, first.width) ||
          (first.width == 1 && mentions_value(row, above > 0))) {
        refuse_first_word(row, rows_[above].line,
                          "if the line is a title or header, start it with #");
      }
      if (row.width == first.width) break;
    }
    if (index == 0) return {};
    TextRow header = split_header(rows_[index - 1].text, separator, first);
    const auto is_one_number = [](const HeadRow& row) { return is_number(row.text); };
    if (head_.separators.size() > 1 && header.cells.size() == 1 && first.width > 1 &&
        std::ranges::all_of(std::span(rows_).subspan(index), is_one_number)) {
      refuse_line(name_, rows_[index].line,
                  fmt::format("{} could be one number or several; start the file with the line "
                              "'sep=;' for one, or 'sep=,' for several",
                              quote_cell(first.text)));
    }
    return header;
  }

  /// Leaves out an empty margin, and columns with neither a name nor values.
  static std::vector<std::size_t> used_cells(std::span<const HeadRow> data, const TextRow& header,
                                             const NumberLayout& layout) {
    std::vector<bool> is_used(layout.width);
    const auto note = [&](const TextRow& row) {
      for (std::size_t cell = 0; cell < std::min(row.width, layout.width); ++cell) {
        if (!row.cells[cell].empty()) is_used[cell] = true;
      }
    };
    const bool has_header = header.width == layout.width;
    if (has_header) note(header);
    for (const HeadRow& row : data) {
      if (std::find(is_used.begin(), is_used.end(), false) == is_used.end()) break;
      note(split_row(row.text, layout.separator));
    }
    std::vector<std::size_t> cells;
    for (std::size_t cell = 0; cell < layout.width; ++cell) {
      if (is_used[cell] || (!has_header && !cells.empty())) cells.push_back(cell);
    }
    return cells;
  }

  void pick_without_header(std::size_t index, const TextRow& above, NumberLayout& layout) const {
    // Either call throws, since a row with all the names would have been taken as the header.
    if (above.width == layout.width) pick_by_name(above, rows_[index - 1].line);
    refuse_partial_header(index);
    // numpy.savetxt writes the names as a comment.
    if (const auto separator = separator_of_names(head_.last_comment.text)) {
      const TextRow header = split_row(head_.last_comment.text, *separator, false);
      if (header.width == layout.width) {
        layout.picks = pick_by_name(header, head_.last_comment.line);
        layout.has_other_columns = header.width > columns_.size();
        return;
      }
    }
    if (layout.picks.size() == columns_.size()) return;
    refuse_line(name_, rows_[index].line,
                fmt::format("the row has {} values and no header, but the job needs the columns {}",
                            layout.picks.size(), fmt::join(columns_, ", ")));
  }

  /// Throws if one of the first `rows` has some of the names between real separators.
  void refuse_partial_header(std::size_t rows) const {
    for (const HeadRow& row : std::span(rows_).first(rows)) {
      for (const char separator : head_.separators) {
        const TextRow header = split_row(row.text, separator, false);
        if (separator != blank_separator && count_names(header, columns_) > 0) {
          pick_by_name(header, row.line);
        }
      }
    }
  }

  NumberLayout starting_at(std::size_t index, NumberLayout layout) const {
    const bool has_rows = index < rows_.size();
    layout.start = has_rows ? rows_[index].text.data() - text_.data() : end_of_last_row();
    layout.first_line = has_rows ? rows_[index].line : rows_.back().line;
    for (const HeadRow& sample : std::span(rows_).subspan(index)) {
      const TextRow row = split_row(sample.text, layout.separator, !layout.has_other_columns);
      for (const std::size_t cell : layout.picks) {
        if (cell < row.width) layout.style.learn_from(row.cells[cell]);
      }
    }
    return layout;
  }

  std::size_t end_of_last_row() const { return rows_.back().text.end() - text_.begin(); }

  [[noreturn]] void refuse_first_word(const TextRow& row, std::uint64_t line,
                                      std::string_view advice) const {
    const auto bad = std::ranges::find_if(
        row.cells, [](std::string_view cell) { return !cell.empty() && !is_number(cell); });
    refuse_line(name_, line,
                fmt::format("{} is not a number; {}",
                            quote_cell(bad == row.cells.end() ? row.text : *bad), advice));
  }

  [[noreturn]] void refuse_for_lack_of_numbers(std::size_t searched) const {
    refuse_partial_header(searched);
    if (!columns_.empty()) {
      refuse_input(name_, fmt::format("no header names the columns {}", fmt::join(columns_, ", ")));
    }
    for (const HeadRow& row : std::span(rows_).first(searched)) {
      const auto separator = head_.find_separator(
          row.text, true, [](const TextRow& split) { return resembles_data(split, split.width); });
      if (!separator) continue;
      refuse_first_word(split_row(row.text, *separator), row.line,
                        "every column must hold numbers, unless the job picks columns by name");
    }
    refuse_line(
        name_, rows_[0].line,
        fmt::format("{} is not a row of numbers, and none follows", quote_cell(rows_[0].text)));
  }

  std::string_view text_;
  const TextHead head_;
  const std::vector<HeadRow>& rows_ = head_.rows;
  const std::vector<std::string>& columns_;
  std::string_view name_;
};

}  // namespace

std::optional<NumberLayout> find_text_layout(std::string_view head, bool is_whole_file,
                                             const std::vector<std::string>& columns,
                                             std::string_view name) {
  return LayoutFinder(head, columns, name).find(is_whole_file);
}

bool has_header_with(std::string_view head, const std::vector<std::string>& columns) {
  return LayoutFinder(head, columns, "").has_header();
}

}  // namespace clyoke::io
