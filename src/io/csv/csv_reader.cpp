#include "io/csv/csv_reader.h"

#include <algorithm>
#include <numeric>

#include "data/names.h"
#include "io/array/arrays.h"
#include "io/csv/text_reader.h"
#include "io/file/unpack.h"

namespace clyoke::io {
namespace {

class CsvReader final : public TableReader {
 public:
  CsvReader(const std::vector<std::string>& paths, const std::vector<std::string>& names,
            const TableRequest& request, const ReadContext& context)
      : request_{.columns = names,
                 .empty_rows = request.empty_rows,
                 .first_row = request.first_row,
                 .is_table = true},
        takes_all_(std::ranges::count(request.passed, "*") > 0),
        context_(context),
        stop_(context.interrupt),
        files_(open_files(paths)) {
    if (!request.format.empty()) request_.format = format_named(request.format);
    open(0);
    header_ = text_->layout().header;
    for (std::size_t cell = 0; cell < header_.size(); ++cell) {
      fields_.push_back({.name = header_[cell], .is_text = true, .is_cell = true});
      cells_.push_back(cell);
    }
    may_miss_.resize(fields_.size());
  }

  const std::vector<Field>& fields() const override { return fields_; }

  std::size_t as_numbers(std::size_t column, Scalar type, bool may_miss) override {
    fields_.push_back({.name = header_[column], .type = type});
    cells_.push_back(column);
    may_miss_.push_back(may_miss);
    return fields_.size() - 1;
  }

  void select(const std::vector<std::size_t>& columns) override {
    selected_ = columns;
    pick(text_->layout());
    for (std::size_t cell = 0; cell < header_.size(); ++cell) {
      NumberStyle& style = fields_[cell].style = text_->layout().style;
      style.add(text_->layout().styles[cell]);
    }
  }

  std::optional<RecordBatch> next() override {
    while (true) {
      stop_.check();
      if (auto batch = text_->next()) {
        rows_ += batch->rows;
        return batch;
      }
      if (file_ + 1 == files_.size()) return std::nullopt;
      try {
        open(file_ + 1);
      } catch (const MissingColumns& error) {
        throw Error(error.kind(), error.what());
      }
      pick(text_->layout());
    }
  }

  double share_read() const override {
    const auto size_of_first = [this](std::size_t count) {
      return std::transform_reduce(
          files_.data(), files_.data() + count, 0.0, std::plus(),
          [](const auto& file) { return static_cast<double>(file->size()); });
    };
    if (!all_plain(files_)) return 0;
    const double fetched = size_of_first(file_) + static_cast<double>(packed_->fetched());
    const auto rows = static_cast<double>(rows_);
    return fetched / size_of_first(files_.size()) * rows /
           (rows + static_cast<double>(text_->rows_ahead()));
  }

  std::string describe_row(std::uint64_t row) const override {
    return fmt::format("row {}", row + 1);
  }

  void stop() override { stop_.raise(); }

 private:
  const std::string& name() const { return files_[file_]->name(); }

  void open(std::size_t index) {
    text_.reset();
    unpacked_.reset();
    file_ = index;
    if (!is_text_format(format_of_file(*files_[index], request_))) {
      throw MissingColumns(name() + ": is not text with a header", request_.columns);
    }
    packed_.emplace(files_[index], &stop_);
    packed_->read_with(*context_.pool);
    unpacked_ = unpack(*packed_);
    text_.emplace(unpacked_ ? *unpacked_ : *packed_, request_, *context_.pool);
    if (text_->layout().header.empty())
      throw MissingColumns(name() + ": is empty", request_.columns);
    if (text_->layout().was_once_misread) *context_.was_once_misread = true;
  }

  /// Where this file has a cell of the first.
  std::size_t find_cell(const NumberLayout& layout, std::size_t cell) const {
    if (layout.header == header_) return cell;
    const std::vector<std::size_t> found = matching_names(layout.header, header_[cell]);
    if (found.size() == 1) return found.front();
    refuse_input(name(), "its header has {} column named {}, which {} has",
                 found.empty() ? "no" : "more than one", quote_cell(header_[cell]),
                 files_.front()->name());
  }

  void pick(NumberLayout& layout) const {
    if (takes_all_ && layout.header.size() > header_.size()) {
      refuse_input(name(), "has {} columns, but {} has {}", layout.header.size(),
                   files_.front()->name(), header_.size());
    }
    layout.picks.clear();
    layout.types.clear();
    layout.style = {.may_be_continental = layout.style.may_be_continental};
    for (const std::size_t field : selected_) {
      const std::size_t cell = find_cell(layout, cells_[field]);
      if (fields_[field].is_text) {
        layout.texts.push_back(cell);
        continue;
      }
      layout.picks.push_back(cell);
      layout.types.push_back(fields_[field].type);
      layout.may_miss.push_back(may_miss_[field]);
      layout.style.add(layout.styles[cell]);
    }
    layout.has_other_columns = false;
    for (std::size_t cell = 0; cell < layout.width; ++cell)
      layout.has_other_columns |= std::ranges::count(layout.picks, cell) == 0;
  }

  ArrayRequest request_;
  bool takes_all_;
  ReadContext context_;
  StopSignal stop_;
  InputFiles files_;
  /// The first file's.
  std::vector<std::string> header_;
  /// Each cell as text, and then those that are parsed as numbers.
  std::vector<Field> fields_;
  std::vector<std::size_t> cells_;
  std::vector<bool> may_miss_;
  std::vector<std::size_t> selected_;

  std::size_t file_ = 0;
  std::optional<FileStream> packed_;
  std::unique_ptr<Stream> unpacked_;
  std::optional<TextReader> text_;
  std::uint64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<TableReader> open_csv_table(const std::vector<std::string>& paths,
                                            const std::vector<std::string>& names,
                                            const TableRequest& request,
                                            const ReadContext& context) {
  if (context.borrowed_buffers.contains(paths.front())) {
    throw MissingColumns("an input in memory has no header", names);
  }
  return std::make_unique<CsvReader>(paths, names, request, context);
}

}  // namespace clyoke::io
