#include "analyze/answers.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "clyoke/error.h"
#include "io/array/arrays.h"
#include "io/lines/lines.h"
#include "io/store/bytes.h"

namespace clyoke::analyze {
namespace {

constexpr std::uint64_t most_expected_bytes = std::uint64_t{2} << 30;

std::vector<exec::Result> results_of(const Workload& workload, const Answers& like) {
  if (workload.is_stream()) return workload.results();
  std::vector<exec::Result> results;
  for (const Answer& answer : like) {
    results.push_back(
        {.column = {answer.name, false, answer.type, answer.width},
         .rows = answer.size() / std::max(answer.width, 1UL),
         .is_bytes = workload.buffer(answer.part.buffer).content != job::Content::numbers});
  }
  return results;
}

/// The cells of one line of text output.
class Cells {
 public:
  Cells(std::string_view line, bool is_csv) : rest_(line), is_csv_(is_csv) {}

  bool has_more() const { return has_more_; }

  /// Text in the last column of a TSV file runs to the end of the line, tabs and all.
  std::string take(bool is_last_text) {
    if (is_csv_ && rest_.starts_with('"')) return take_quoted();
    const std::size_t end =
        is_last_text && !is_csv_ ? rest_.size() : rest_.find(is_csv_ ? ',' : '\t');
    std::string cell(rest_.substr(0, end));
    skip_past(end);
    return cell;
  }

 private:
  void skip_past(std::size_t separator) {
    has_more_ = separator < rest_.size();
    rest_.remove_prefix(has_more_ ? separator + 1 : rest_.size());
  }

  std::string take_quoted() {
    std::string cell;
    std::size_t at = 1;
    for (; at < rest_.size(); ++at) {
      if (rest_[at] == '"' && rest_.substr(++at, 1) != "\"") break;
      cell += rest_[at];
    }
    skip_past(at);
    // The apostrophe that keeps a spreadsheet from running a cell.
    const bool is_defused = cell.starts_with('\'') && cell.find_first_of("=+-@\t\r") == 1;
    return cell.substr(is_defused ? 1 : 0);
  }

  std::string_view rest_;
  bool is_csv_;
  bool has_more_ = true;
};

class ExpectedReader {
 public:
  ExpectedReader(const Workload& workload, const Answers& like)
      : workload_(workload),
        like_(like),
        results_(results_of(workload, like)),
        known_(like.size()) {}

  std::vector<std::optional<Answer>> read(const std::vector<Output>& files) {
    RunOptions options = workload_.plan().options;
    if (!options.where.empty() || options.top) {
      throw Error(ErrorKind::arguments,
                  "--expect compares every record, so it cannot take --where or --top");
    }
    options.outputs = files;
    for (const exec::Destination& file :
         exec::plan_destinations(results_, workload_.plan().spec->columns, options)) {
      // A folder need not hold every output.
      if (!file.is_in_named_folder || std::filesystem::exists(file.path)) read_file(file);
    }
    if (std::ranges::none_of(known_, &std::optional<Answer>::has_value)) {
      throw Error(ErrorKind::input,
                  fmt::format("{} holds none of the job's outputs", files.front().path));
    }
    return std::move(known_);
  }

 private:
  /// Null for `file`, `line` and `text`, which no kernel computes.
  Answer* begin_answer(std::size_t result) {
    if (results_[result].is_optional) return nullptr;
    const auto model = std::ranges::find(like_, results_[result].column.name, &Answer::name);
    Answer& answer = known_[model - like_.begin()].emplace(*model);
    answer.bytes.clear();
    answer.lines.clear();
    return &answer;
  }

  void read_file(const exec::Destination& file) {
    if (file.format == exec::OutputFormat::png) {
      throw Error(ErrorKind::arguments, "--expect needs the values, not a picture of them");
    }
    const exec::Result& first = results_[file.results.front()];
    if (file.results.size() > 1 || first.column.is_text) return read_rows(file);
    Answer* answer = begin_answer(file.results.front());
    if (answer == nullptr) return;
    const io::ReadContext& context = workload_.context();
    if (file.format == exec::OutputFormat::raw) {
      answer->bytes = io::read_all(*io::open_bytes({file.path}, context), file.path,
                                   most_expected_bytes, context);
      return;
    }
    io::ArrayRequest request{answer->type, ArrayFormat::npy};
    if (file.format == exec::OutputFormat::csv) request.format = ArrayFormat::csv;
    if (file.format == exec::OutputFormat::tsv) request.format = ArrayFormat::tsv;
    answer->bytes = io::read_array(file.path, request, most_expected_bytes, context).bytes;
  }

  void read_rows(const exec::Destination& file) {
    std::vector<Answer*> answers;
    answers.reserve(file.results.size());
    for (const std::size_t result : file.results) answers.push_back(begin_answer(result));
    const io::Lines text = io::read_lines(file.path, workload_.context());
    for (std::size_t row = workload_.plan().options.header ? 1 : 0; row < text.spans.size();
         ++row) {
      const LineSpan span = text.spans[row];
      Cells cells({reinterpret_cast<const char*>(text.text.data()) + span.start, span.length},
                  file.format == exec::OutputFormat::csv);
      try {
        for (std::size_t i = 0; i < answers.size(); ++i) {
          read_cells(cells, results_[file.results[i]].column, i + 1 == answers.size(), answers[i]);
        }
        if (cells.has_more()) throw Error(ErrorKind::input, "more columns than the job writes");
      } catch (const Error& error) {
        throw Error(ErrorKind::input, fmt::format("{}:{}: {}", file.path, row + 1, error.what()));
      }
    }
  }

  static void read_cells(Cells& cells, const io::Field& column, bool is_last, Answer* answer) {
    for (std::size_t i = 0; i < column.values; ++i) {
      if (!cells.has_more()) throw Error(ErrorKind::input, "no column for '" + column.name + "'");
      std::string cell = cells.take(is_last && column.is_text);
      if (answer == nullptr) continue;
      if (column.is_text) {
        answer->lines.push_back(std::move(cell));
        continue;
      }
      const auto number = io::parse_inline_list(cell, column.type, column.name);
      if (!number || number->bytes.size() != size_of(column.type)) {
        throw Error(ErrorKind::input,
                    fmt::format("'{}' is not a number; for a row of names, add --header", cell));
      }
      answer->bytes.insert(answer->bytes.end(), number->bytes.begin(), number->bytes.end());
    }
  }

  const Workload& workload_;
  const Answers& like_;
  std::vector<exec::Result> results_;
  std::vector<std::optional<Answer>> known_;
};

}  // namespace

std::vector<std::optional<Answer>> read_expected(const Workload& workload, const Answers& like,
                                                 const std::vector<Output>& files) {
  return ExpectedReader(workload, like).read(files);
}

}  // namespace clyoke::analyze
