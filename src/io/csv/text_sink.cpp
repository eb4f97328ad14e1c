#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <type_traits>

#include "clyoke/error.h"
#include "io/sink.h"

namespace clyoke::io {
namespace {

/// The longest number, with the separator that follows it.
constexpr std::size_t widest_number = 26;
/// Enough to make handing a piece to a thread worth while, and few enough to stay in its cache.
constexpr std::size_t values_per_piece = std::size_t{1} << 15;
constexpr std::size_t most_header_names = std::size_t{1} << 20;

template <class Number>
char* put_number(char* out, Number value) {
  if constexpr (std::is_integral_v<Number>) {
    return std::to_chars(out, out + widest_number, value).ptr;
  } else {
    const std::conditional_t<std::is_same_v<Number, double>, double, float> wide = value;
    // The sign of a NaN differs between devices and means nothing.
    return fmt::format_to(out, FMT_COMPILE("{}"), std::isnan(wide) ? std::fabs(wide) : wide);
  }
}

/// Writes `count` numbers, each followed by the separator.
using PutNumbers = char* (*)(char* out, const std::byte* values, std::size_t count, char separator);

template <class Number>
char* put_numbers(char* out, const std::byte* values, std::size_t count, char separator) {
  for (std::size_t i = 0; i < count; ++i) {
    Number value{};
    std::memcpy(&value, values + i * sizeof(Number), sizeof(Number));
    out = put_number(out, value);
    *out++ = separator;
  }
  return out;
}

char* put_csv_text(char* out, std::string_view text) {
  *out++ = '"';
  // A spreadsheet would run such a cell as a formula.
  if (text.substr(0, 1).find_first_of("=+-@\t\r") == 0) *out++ = '\'';
  for (const char letter : text) {
    if (letter == '"') *out++ = '"';
    *out++ = letter;
  }
  *out++ = '"';
  return out;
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
        pieces_(2 * pool_->size()) {
    const Field& first = columns.front();
    if (!style_.filter && columns.size() == 1 && first.values > 0) {
      records_per_line_ = std::max(values_in(first.row_shape) / first.values, 1UL);
    }
    for (const PickedColumn& column : columns) add_column(column);
    if (!header_.empty()) header_.back() = '\n';
  }

  void write(const RecordBatch& batch) override {
    write_header();
    const std::uint64_t piece_rows = std::max<std::size_t>(values_per_piece / row_values_, 1);
    for (std::uint64_t done = 0; done < batch.rows; done += piece_rows * pieces_.size()) {
      const std::size_t count =
          std::min<std::uint64_t>((batch.rows - done - 1) / piece_rows + 1, pieces_.size());
      pool_->for_each(count, [&](std::size_t index) {
        const std::uint64_t begin = done + index * piece_rows;
        format(batch, begin, std::min(begin + piece_rows, batch.rows), pieces_[index]);
      });
      for (const Piece& piece : std::span(pieces_).first(count)) {
        file_.write(std::as_bytes(std::span(piece.text).first(piece.size)));
      }
    }
    records_ += batch.rows;
  }

  void go_on_after(std::uint64_t records) override {
    records_ = records;
    if (file_.size() > 0) header_.clear();
  }

  void finish() override { write_header(); }

 private:
  struct Format {
    std::size_t column;
    std::size_t values;
    std::size_t record_bytes;
    /// Null for text.
    PutNumbers put;
  };

  struct Piece {
    std::vector<char> text;
    std::size_t size = 0;
    RowFilter filter;
  };

  void add_column(const PickedColumn& column) {
    const PutNumbers put = visit_scalar(
        column.type, [](auto zero) -> PutNumbers { return put_numbers<decltype(zero)>; });
    formats_.push_back(
        {column.index, column.values, column.record_bytes(), column.is_text ? nullptr : put});
    row_values_ += column.values;
    if (!style_.header) return;
    const std::size_t names = column.values * records_per_line_;
    if (names > most_header_names) {
      throw Error(ErrorKind::arguments,
                  fmt::format("--header: '{}' has {} columns; the limit is {}", column.name, names,
                              most_header_names));
    }
    for (std::size_t i = 0; i < names; ++i) {
      const std::string name = column.name_of_value(i, names);
      header_ += name.find(separator_) == std::string::npos ? name : '"' + name + '"';
      header_ += separator_;
    }
  }

  void write_header() {
    file_.write(std::as_bytes(std::span(header_)));
    header_.clear();
  }

  std::size_t most_bytes(const RecordBatch& batch, std::uint64_t begin, std::uint64_t end) const {
    std::size_t bytes = (end - begin) * row_values_ * widest_number;
    for (const Format& how : formats_) {
      if (how.put != nullptr) continue;
      const auto spans = batch.columns[how.column].spans.view<LineSpan>();
      for (std::uint64_t row = begin; row < end; ++row) bytes += 2 * std::size_t{spans[row].length};
    }
    return bytes;
  }

  char* put_text(char* out, std::string_view text, bool is_last) const {
    if (style_.is_csv) return put_csv_text(out, text);
    return is_last ? std::ranges::copy(text, out).out : put_inner_tsv_text(out, text);
  }

  void format(const RecordBatch& batch, std::uint64_t begin, std::uint64_t end,
              Piece& piece) const {
    if (!piece.filter) piece.filter = style_.filter;
    piece.text.resize(std::max(piece.text.size(), most_bytes(batch, begin, end)));
    char* out = piece.text.data();
    std::uint64_t in_line = (records_ + begin) % records_per_line_;
    for (std::uint64_t row = begin; row < end; ++row) {
      if (piece.filter && !piece.filter(batch, row)) continue;
      const char* const row_start = out;
      for (const Format& how : formats_) {
        const Column& cells = batch.columns[how.column];
        if (how.put != nullptr) {
          out = how.put(out, cells.values.memory.get() + row * how.record_bytes, how.values,
                        separator_);
        } else {
          out = put_text(out, cells.text(row), &how == &formats_.back());
          *out++ = separator_;
        }
      }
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
