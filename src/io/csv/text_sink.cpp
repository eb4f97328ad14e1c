#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/in_order.h"
#include "clyoke/error.h"
#include "data/meaning.h"
#include "data/rows.h"
#include "io/csv/number_text.h"
#include "io/csv/value_text.h"
#include "io/sink.h"

namespace clyoke::io {
namespace {

/// Enough to make handing a piece to a thread worth while, and few enough to stay in its cache.
constexpr std::size_t values_per_piece = std::size_t{1} << 15;
constexpr std::size_t most_header_names = std::size_t{1} << 20;

/// A spreadsheet would run such a cell as a formula.
bool starts_formula(std::string_view text) {
  const char first = text.empty() ? ' ' : text[0];
  return first == '=' || first == '+' || first == '-' || first == '@' || first == '\t' ||
         first == '\r';
}

char* put_csv_text(char* out, std::string_view text, bool is_formula) {
  *out++ = '"';
  if (is_formula) *out++ = '\'';
  for (const char letter : text) {
    if (letter == '"') *out++ = '"';
    *out++ = letter;
  }
  *out++ = '"';
  return out;
}

/// Whether `text` is a sign, and then digits with at most one point.
bool is_signed_decimal(std::string_view text) {
  std::size_t digits = 0;
  std::size_t points = 0;
  for (const char letter : text.substr(1)) {
    digits += letter >= '0' && letter <= '9' ? 1 : 0;
    points += letter == '.' ? 1 : 0;
  }
  return text[0] == '-' && digits > 0 && points < 2 && 1 + digits + points == text.size();
}

/// For what may be a number, which gets quotes only if it needs them.
char* put_csv_cell(char* out, std::string_view cell) {
  const bool is_formula = starts_formula(cell) && !is_signed_decimal(cell) && !is_number(cell);
  bool is_plain = !is_formula && !cell.empty() && cell[0] != '#';
  char* end = out;
  for (const char letter : cell) {
    is_plain &= letter != ',' && letter != '"' && letter != '\n' && letter != '\r' &&
                letter != ';' && letter != '\t';
    *end++ = letter;
  }
  return is_plain ? end : put_csv_text(out, cell, is_formula);
}

/// Text that other columns follow must not seem to end early.
char* put_inner_tsv_text(char* out, std::string_view text) {
  for (const char letter : text) {
    if (letter == '\t' || letter == '\n') {
      *out++ = '\\';
      *out++ = letter == '\t' ? 't' : 'n';
    } else {
      *out++ = letter;
    }
  }
  return out;
}

class TextSink : public Sink {
 public:
  TextSink(OutputFile& file, const std::vector<PickedColumn>& columns, TextStyle style,
           std::shared_ptr<ThreadPool> pool)
      : file_(file),
        style_(std::move(style)),
        separator_(style_.is_csv ? ',' : '\t'),
        pool_(std::move(pool)),
        pieces_(4 * pool_->size()) {
    const Field& first = columns.front();
    if (!style_.filter && columns.size() == 1 && first.values > 0) {
      records_per_line_ = std::max(values_in(first.row_shape) / first.values, 1UL);
    }
    for (const PickedColumn& column : columns) add_column(column, &column == &columns.back());
    if (!header_.empty()) header_.back() = '\n';
  }

  void write(const RecordBatch& batch) override { write_all({&batch, 1}); }

  void write_all(std::span<const RecordBatch> batches) override {
    write_header();
    const std::uint64_t piece_rows = std::max<std::size_t>(values_per_piece / row_values_, 1);
    std::vector<Rows> all;
    for (const RecordBatch& batch : batches) {
      for (std::uint64_t begin = 0; begin < batch.rows; begin += piece_rows)
        all.push_back({&batch, begin, std::min(begin + piece_rows, batch.rows), records_ + begin});
      records_ += batch.rows;
    }
    const auto piece = [this](std::size_t index) -> Piece& {
      return pieces_[index % pieces_.size()];
    };
    make_in_order(
        *pool_, all.size(), pieces_.size(),
        [&](std::size_t index) { format(all[index], piece(index)); },
        [&](std::size_t index) {
          file_.write(std::as_bytes(std::span(piece(index).text).first(piece(index).size)));
        });
  }

  void go_on_after(std::uint64_t records) override {
    records_ = records;
    if (file_.size() > 0) header_.clear();
  }

  void finish() override { write_header(); }

 private:
  struct Format {
    PickedColumn field;
    std::size_t record_bytes;
    /// Null for what is written as text.
    PutNumbers put;
    /// It is not text by its type.
    bool may_be_number;
    /// It may hold tabs and line feeds.
    bool is_verbatim;
  };

  struct Rows {
    const RecordBatch* batch;
    std::uint64_t begin;
    std::uint64_t end;
    /// The first one's number in the file.
    std::uint64_t record;
  };

  struct Piece {
    std::vector<char> text;
    std::size_t size = 0;
    RowFilter filter;
  };

  void add_column(const PickedColumn& column, bool is_last) {
    // A table's booleans are words, so that other programs read them back as such.
    const bool is_number = column.nesting == Nesting::none &&
                           meaning_of(column) == Meaning::number &&
                           (column.type != Scalar::boolean || column.format.empty());
    const bool is_own = column.format.empty() && !column.is_cell;
    formats_.push_back({column, column.record_bytes(),
                        is_number ? number_writer(column.type) : nullptr,
                        column.is_cell || meaning_of(column) != Meaning::text, is_last && is_own});
    const std::size_t values = is_number ? column.values : 1;
    row_values_ += values;
    if (!style_.header) return;
    const std::size_t names = values * records_per_line_;
    if (names > most_header_names) {
      throw Error(ErrorKind::arguments,
                  fmt::format("--header: '{}' has {} columns; the limit is {}", column.name, names,
                              most_header_names));
    }
    for (std::size_t i = 0; i < names; ++i) {
      const std::string name = column.name_of_value(i, names);
      std::string cell(2 * name.size() + 3, '\0');
      const auto put = style_.is_csv && !name.empty() ? put_csv_cell : put_inner_tsv_text;
      header_.append(cell.data(), put(cell.data(), name));
      header_ += separator_;
    }
  }

  void write_header() {
    file_.write(std::as_bytes(std::span(header_)));
    header_.clear();
  }

  /// The piece's rows of each column, as numbers or text.
  std::vector<Column> columns_of(const RecordBatch& batch, std::uint64_t begin,
                                 std::uint64_t end) const {
    std::vector<Column> columns;
    for (const Format& how : formats_) {
      const Column part = slice(batch.columns[how.field.index], begin, end - begin);
      columns.push_back(how.put != nullptr ? part : column_as_text(part, how.field));
    }
    return columns;
  }

  std::size_t most_bytes(const std::vector<Column>& columns, std::uint64_t rows) const {
    std::size_t bytes = rows * row_values_ * widest_number;
    for (const Column& column : columns) {
      for (const LineSpan span : column.spans.view<LineSpan>())
        bytes += 2 * std::size_t{span.length};
    }
    return bytes;
  }

  char* put_text(char* out, std::string_view text, const Format& how) const {
    if (style_.is_csv) {
      return how.may_be_number ? put_csv_cell(out, text)
                               : put_csv_text(out, text, starts_formula(text));
    }
    return how.is_verbatim ? std::ranges::copy(text, out).out : put_inner_tsv_text(out, text);
  }

  /// Each value is followed by the separator.
  char* put_row(char* out, const std::vector<Column>& columns, std::uint64_t row) const {
    for (const Column* cells = columns.data(); const Format& how : formats_) {
      if (!cells->has_value(row)) {
        // A blank line would pass for spacing.
        if (formats_.size() == 1 && style_.is_csv) out = put_csv_text(out, "", false);
        *out++ = separator_;
      } else if (how.put != nullptr) {
        out = how.put(out, cells->values.memory.get() + row * how.record_bytes, how.field.values,
                      separator_);
      } else {
        out = put_text(out, cells->text(row), how);
        *out++ = separator_;
      }
      ++cells;
    }
    return out;
  }

  void format(const Rows& rows, Piece& piece) const {
    const RecordBatch& batch = *rows.batch;
    const std::uint64_t begin = rows.begin;
    const std::uint64_t end = rows.end;
    if (!piece.filter) piece.filter = style_.filter;
    const std::vector<Column> columns = columns_of(batch, begin, end);
    piece.text.resize(std::max(piece.text.size(), most_bytes(columns, end - begin)));
    char* out = piece.text.data();
    std::uint64_t in_line = rows.record % records_per_line_;
    for (std::uint64_t row = begin; row < end; ++row) {
      if (piece.filter && !piece.filter(batch, row)) continue;
      const char* const row_start = out;
      out = put_row(out, columns, row - begin);
      if (++in_line < records_per_line_) continue;
      in_line = 0;
      if (out == row_start) ++out;
      out[-1] = '\n';
    }
    piece.size = out - piece.text.data();
  }

  OutputFile& file_;
  TextStyle style_;
  char separator_;
  std::shared_ptr<ThreadPool> pool_;
  std::vector<Piece> pieces_;
  std::vector<Format> formats_;
  /// Starts at 1, for the line end of a row that has no values.
  std::size_t row_values_ = 1;
  /// More than 1 where each record is a single value of a larger row.
  std::uint64_t records_per_line_ = 1;
  std::string header_;
  std::uint64_t records_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_text_sink(OutputFile& file, const std::vector<PickedColumn>& columns,
                                     TextStyle style, std::shared_ptr<ThreadPool> pool) {
  return std::make_unique<TextSink>(file, columns, std::move(style), std::move(pool));
}

}  // namespace clyoke::io
